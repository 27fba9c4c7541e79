"""Working through many values a batch at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    """Give lists of `size` values. The last may be shorter."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch
