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


def completes_a_tenth(done: int, total: int, batch: int) -> bool:
    """Tell whether the last `batch` of the `done` items has finished another tenth of all."""
    return 10 * done // total > 10 * (done - batch) // total
