"""The one reader of the tables that users bring: CSV, TSV, XLSX and JSONL."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import decode
from ugcmill.core.formats.table_parsers import (
    Line,
    delimited_readings,
    json_records,
    read_bytes,
    workbook_readings,
)

MAX_CELL = 2_000_000  # characters
HEADER_WITHIN = 20  # rows that are not empty; titles and notes may stand above the header

_NO_ROW = ("", "```")  # the second closes a table that was copied from Markdown
_TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "yes", "y", "ja", "1"), True),
    **dict.fromkeys(("false", "falsch", "faux", "no", "n", "nein", "0"), False),
}


@dataclass(frozen=True, slots=True)
class Row:
    """`row["text"]` is a cell without its outer spaces, and "" where the row has none."""

    number: int  # as a spreadsheet shows it; the line, in JSONL
    cells: Mapping[str, str]  # by `column_key`

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column) or self.cells.get(column_key(column), "")


@dataclass(frozen=True, slots=True)
class Table:
    path: Path
    columns: tuple[str, ...]  # by `column_key`
    rows: list[Row]

    def has(self, column: str) -> bool:
        return column_key(column) in self.columns

    def where(self, row: Row) -> str:
        """The start of a message about a row."""
        return f"{self.path}, row {row.number}"


def column_key(name: str) -> str:
    """A column's name however it was typed: "Parent Text" is `parent_text`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def label_key(label: str) -> str:
    """A label however a person or a spreadsheet wrote it: "Yes." is "yes", and "+2.0" is "2"."""
    plain = unicodedata.normalize("NFKC", label).removeprefix("'").replace("\u2212", "-")
    key = " ".join(plain.casefold().split()).removesuffix(".")
    number = re.fullmatch(r"(?:\+|(-))?(\d+)(?:[.,]0{1,2}|(?:\.0+)?e\+00)?", key)
    return (number[1] or "") + number[2] if number else key


def truth(cell: str) -> bool | None:
    """A yes or a no, as people and spreadsheets write them. None for anything else."""
    return _TRUTHS.get(label_key(cell))


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Every column of a table that has at least the `required` ones, less its empty rows.

    The content decides the format, not the file's name. The header is the first row that names
    the required columns; that also settles a text file's separator and a workbook's sheet.
    """
    wanted = [column_key(name) for name in required]
    content = read_bytes(path)
    if content.startswith(b"PK\x03\x04"):
        return _under_header(path, workbook_readings(path, content), wanted)
    text = decode(path, content)
    del content  # a large table needs the room
    if re.match(r"\s*(\[\s*)?\{", text):
        return _of_records(path, json_records(path, text), wanted)
    return _under_header(path, delimited_readings(path, text), wanted)


def _of_records(
    path: Path, records: Iterable[tuple[int, dict[str, str]]], wanted: list[str]
) -> Table:
    keys: dict[str, str] = {}
    rows = []
    for number, record in records:
        keys.update({name: column_key(name) for name in record.keys() - keys.keys()})
        rows.append(_row(path, number, {keys[name]: cell for name, cell in record.items()}))
    columns = tuple(dict.fromkeys(key for row in rows for key in row.cells))
    if not set(wanted) <= set(columns):
        raise _missing(path, wanted, columns)
    return Table(path, columns, [row for row in rows if any(row.cells.values())])


def _under_header(path: Path, readings: Iterable[Iterator[Line]], wanted: list[str]) -> Table:
    """The table in the reading whose header fits best."""
    candidates = []
    damage = None
    for reading in readings:
        lines = (line for line in reading if "".join(line.cells).strip() not in _NO_ROW)
        top: list[Line] = []
        try:
            for line in islice(lines, HEADER_WITHIN):
                top.append(line)
                if set(wanted) <= set(map(column_key, line.cells)):
                    break
        except UgcmillError as error:  # perhaps only under this separator
            damage = damage or error
        for at, line in enumerate(top):
            header = [column_key(cell) for cell in line.cells]
            found = len(set(wanted) & set(header))
            # With nothing to go by, the first row is the likeliest header.
            fit = (found, bool(found) or at == 0, sum(map(bool, header)), -at)
            candidates.append((fit, header, chain(top[at + 1 :], lines)))
    if not candidates:
        raise damage or UgcmillError(f"{path} is empty. It needs a header: {', '.join(wanted)}.")
    _, header, body = max(candidates, key=lambda candidate: candidate[0])
    columns = tuple(dict.fromkeys(filter(None, header)))
    if not set(wanted) <= set(columns):
        raise _missing(path, wanted, columns)
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise UgcmillError(f'{path} has {count} columns named "{name}". Rename all but one.')
    return Table(path, columns, list(_rows(path, header, body)))


def _rows(path: Path, header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    for number, cells, separated in lines:
        if separated and any(cell.strip() for cell in cells[len(header) :]):
            raise UgcmillError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                "Put double quotes around a text that holds the separator."
            )
        row = _row(path, number, {k: cell for k, cell in zip(header, cells, strict=False) if k})
        repeats_header = all(
            len(cell) < 2 * len(key) and column_key(cell) == key for key, cell in row.cells.items()
        )  # as where files were joined
        if any(row.cells.values()) and not (repeats_header and len(row.cells) > 1):
            yield row


def _row(path: Path, number: int, cells: Mapping[str, str]) -> Row:
    if any(len(cell) > MAX_CELL for cell in cells.values()):
        raise UgcmillError(
            f"{path}, row {number}: a cell has over {MAX_CELL:,} characters, the limit. Shorten it."
        )
    return Row(number, {key: cell.strip() for key, cell in cells.items()})


def _missing(path: Path, wanted: list[str], columns: Sequence[str]) -> UgcmillError:
    name = next(name for name in wanted if name not in columns)
    near = difflib.get_close_matches(name, [c for c in columns if c not in wanted], n=1)
    fix = f'Rename "{near[0]}" if that is it.' if near else "Add it, or rename one of those."
    listed = ", ".join(column[:30] for column in columns[:12]) + (", ..." if columns[12:] else "")
    return UgcmillError(f'{path} has no column "{name}". Its columns are: {listed}. {fix}')
