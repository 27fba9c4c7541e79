"""The rows that the reader of each table format gives, and the limits that all share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import column_key
from ugcmill.core.formats.streams import InputFile

MAX_BYTES = 1_000_000_000  # of a table that is read whole, and of a workbook unpacked
MAX_CELLS = 50_000_000  # likewise
MAX_CELL = 2_000_000  # characters
MAX_RECORD = 20_000_000  # characters in one line or JSON object


@dataclass(frozen=True, slots=True)
class Row:
    """`row["text"]` is a cell without its outer spaces, and "" where the row has none."""

    number: int  # as a spreadsheet shows it; the line, in JSONL
    cells: Mapping[str, str]  # by `column_key`

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column) or self.cells.get(column_key(column), "")


class Line(NamedTuple):
    """A row's cells, before it is known which row is the header."""

    number: int
    cells: list[str]


# One way to read a file, afresh with each call: by one separator, or one sheet.
Reading = Callable[[], Iterator[Line]]


def checked_row(file: InputFile, number: int, cells: Mapping[str, str]) -> Row:
    """Make a row of trimmed cells without NUL, or refuse one with a cell that is too long."""
    if max(map(len, cells.values()), default=0) > MAX_CELL:
        raise UgcmillError(
            f"{file.path}, row {number}: a cell has over {MAX_CELL:,} characters, the limit. "
            "Shorten it."
        )
    return Row(number, {key: cell.replace("\0", "").strip() for key, cell in cells.items()})


def check_cell_count(path: Path, count: int) -> None:
    """Refuse a table with too many cells to hold."""
    if count > MAX_CELLS:
        raise UgcmillError(f"{path} has over {MAX_CELLS:,} cells, the limit. Split it.")
