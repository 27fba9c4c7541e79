"""Tables for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass


def _aligned(lines: Sequence[Sequence[str]], right: Sequence[bool]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, right, strict=True)
        yield "  ".join(c.rjust(w) if is_right else c.ljust(w) for c, w, is_right in cells).rstrip()


def table(rows: Iterable[Sequence[str | int]]) -> Iterator[str]:
    """Lay rows out with numbers to the right and text to the left, as the last row has them."""
    if given := list(rows):
        lines = [[f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in given]
        right = [isinstance(cell, int) for cell in given[-1]]
        yield from (f"  {line}" for line in _aligned(lines, right))


@dataclass(frozen=True, slots=True)
class TextTable:
    """The first column names the rows; the others hold figures."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        """Lay the table out under its title."""
        return "\n".join([self.title, *self.lines()])

    def lines(self) -> list[str]:
        """Lay the rows out. A line break in a heading stacks it, which keeps its column narrow."""
        depth = max(heading.count("\n") for heading in self.header)
        stacked = [("\n" * (depth - h.count("\n")) + h).split("\n") for h in self.header]
        lines = [*map(list, zip(*stacked, strict=True)), *self.rows]
        lines = [[" ".join(cell.split()) for cell in line] for line in lines]
        right = [column > 0 for column in range(len(self.header))]
        return list(_aligned(lines, right))
