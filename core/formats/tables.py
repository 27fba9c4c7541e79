"""The one reader of the tables that users bring: CSV, TSV, XLSX, JSON and JSONL, also packed."""

import difflib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import MAX_NAME, column_key
from ugcmill.core.formats.delimited import SEPARATORS, delimited_readings
from ugcmill.core.formats.json_rows import is_json, json_rows
from ugcmill.core.formats.rows import (
    MAX_BYTES,
    MAX_CELLS,
    Line,
    Reading,
    Row,
    check_cell_count,
    checked_row,
)
from ugcmill.core.formats.sheets import sheet_readings
from ugcmill.core.formats.spreadsheets import unguarded
from ugcmill.core.formats.streams import CHUNK, InputFile, open_input

HEADER_WITHIN = 20  # rows that are not empty; titles and notes may stand above the header

_FIRST_RECORDS = 100  # that stand in for the header of JSON
_NO_ROW = ("", "```")  # the second closes a table that was copied from Markdown


class MissingColumnError(UgcmillError):
    """A table lacks a column that is needed."""


@dataclass(frozen=True, slots=True)
class Table:
    """A table that was read whole."""

    path: Path
    columns: tuple[str, ...]  # by `column_key`
    rows: list[Row]

    def has(self, column: str) -> bool:
        """Tell whether the table has a column, however its name is spelled."""
        return column_key(column) in self.columns

    def where(self, row: Row) -> str:
        """Give the start of a message about a row."""
        return f"{self.path}, row {row.number}"


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read all of a table that has at least the `required` columns, less its empty rows."""
    with open_input(path, MAX_BYTES) as file:
        # Rows take far more room than the file, so a large one is counted first.
        if file.size > MAX_CELLS and not file.is_zip:
            check_cell_count(path, _count_cells(file))
        with stream_table(file, required) as (header, stream):
            rows = list(stream)
    columns = tuple(dict.fromkeys(chain(header, *(row.cells for row in rows))))
    require_columns(path, required, columns)
    return Table(path, columns, rows)


@contextmanager
def stream_table(
    file: InputFile, required: Sequence[str], *alternatives: Sequence[str]
) -> Iterator[tuple[tuple[str, ...], Iterator[Row]]]:
    """Give a table's columns, and its rows one at a time. JSON may have more columns further on.

    The content decides the format, not the file's name. The header is the first row that names
    the required columns, or else those of an alternative. That also settles a text file's
    separator and a workbook's sheet.
    """
    wanted = [[column_key(name) for name in names] for names in (required, *alternatives)]
    if file.is_zip:
        with sheet_readings(file) as sheets:
            yield _under_header(file, sheets, wanted)
    elif is_json(file):
        rows = json_rows(file, wanted)
        first = list(islice(rows, _FIRST_RECORDS))
        yield tuple(dict.fromkeys(chain(*(row.cells for row in first)))), chain(first, rows)
    else:
        yield _under_header(file, delimited_readings(file), wanted)


def require_columns(path: Path, required: Sequence[str], columns: Sequence[str]) -> None:
    """Raise an error that names the first required column that a table lacks."""
    wanted = [column_key(name) for name in required]
    if not (name := next((name for name in wanted if name not in columns), None)):
        return
    near = difflib.get_close_matches(name, [c for c in columns if c not in wanted], n=1)
    fix = f'Rename "{near[0]}" if that is it.' if near else "Add it, or rename one of those."
    listed = ", ".join(column[:30] for column in columns[:12]) + (", ..." if columns[12:] else "")
    raise MissingColumnError(f'{path} has no column "{name}". Its columns are: {listed}. {fix}')


def _under_header(
    file: InputFile, readings: Iterable[Reading], wanted: list[list[str]]
) -> tuple[tuple[str, ...], Iterator[Row]]:
    """Give the columns and rows of the reading whose header fits best."""
    candidates = []
    damage = None
    for reading in readings:
        try:
            for at, line in enumerate(islice(_filled(reading()), HEADER_WITHIN)):
                header = [column_key(cell[:MAX_NAME]) for cell in line.cells]
                whole = [set(names) <= set(header) for names in wanted]
                found = len(set(wanted[0]) & set(header))
                # With nothing to go by, the first row is the likeliest header.
                likely = any(whole) or bool(found) or at == 0
                fit = (whole[0], any(whole), found, likely, sum(map(bool, header)), -at)
                candidates.append((fit, header, reading, at))
                if whole[0]:
                    break
        except UgcmillError as error:  # perhaps only under this separator
            damage = damage or error
    if not candidates:
        needs = ", ".join(wanted[0])
        raise damage or UgcmillError(f"{file.path} is empty. It needs a header: {needs}.")
    (_, fits, *_), header, reading, at = max(candidates, key=lambda candidate: candidate[0])
    columns = tuple(dict.fromkeys(filter(None, header)))
    if not fits:
        require_columns(file.path, wanted[0], columns)
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise UgcmillError(
                f'{file.path} has {count} columns named "{name}". Rename all but one.'
            )
    return columns, _rows(file, header, islice(_filled(reading()), at + 1, None))


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if "".join(line.cells).strip() not in _NO_ROW)


def _rows(file: InputFile, header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    number = count = short = lacking = 0
    for number, cells in lines:
        if not file.is_zip and any(cell.strip() for cell in cells[len(header) :]):
            raise UgcmillError(
                f"{file.path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                "Put double quotes around a text that holds the separator."
            )
        count, lacking = count + 1, len(header) - len(cells)
        short += lacking > 0
        row = checked_row(
            file, number, {key: unguarded(c) for key, c in zip(header, cells, strict=False) if key}
        )
        repeats_header = all(
            len(cell) < 2 * len(key) and column_key(cell) == key for key, cell in row.cells.items()
        )  # as where files were joined
        if any(row.cells.values()) and not (repeats_header and len(row.cells) > 1):
            yield row
    # Someone who types a few rows may leave out the last one's last cell.
    stops_short = short == 1 and lacking > (count <= HEADER_WITHIN)
    if stops_short and not file.is_zip and not file.tail.endswith(("\n", "\r")):
        raise file.cut_short(f"row {number}", "If it is whole, end it with a line break.")


def _count_cells(file: InputFile) -> int:
    """Count the keys of JSON, or else the separators and line ends outside quotes."""
    counts: Counter[str] = Counter()
    quotes = 0
    with file.text() as stream:
        while chunk := stream.read(CHUNK):
            counts["keys"] += chunk.count('":') - chunk.count('\\":')
            outside = "".join(chunk.split('"')[quotes % 2 :: 2])
            quotes += chunk.count('"')
            counts.update({mark: outside.count(mark) for mark in f"{SEPARATORS}\n"})
    return counts["keys"] if is_json(file) else max(counts[s] for s in SEPARATORS) + counts["\n"]
