"""Working through a long sequence a slice at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def batched(values: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Give slices of `size` values. The last may be shorter."""
    return (values[start : start + size] for start in range(0, len(values), size))
