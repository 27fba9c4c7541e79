"""A small table of strings, shown alike in the terminal and on a page."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TextTable:
    """The first column names the rows; the others hold figures."""

    title: str
    header: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        """A line break in a heading stacks it, which keeps its column narrow."""
        depth = max(heading.count("\n") for heading in self.header)
        stacked = [("\n" * (depth - h.count("\n")) + h).split("\n") for h in self.header]
        lines = [*map(list, zip(*stacked, strict=True)), *self.rows]
        lines = [[" ".join(cell.split()) for cell in line] for line in lines]
        first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        aligned = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in lines
        ]
        return "\n".join([self.title, *map(str.rstrip, aligned)])
