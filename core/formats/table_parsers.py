"""From the bytes of a table to lines of cells. `tables` finds the header among them."""

import csv
import io
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from ugcmill.core.errors import UgcmillError

MAX_BYTES = 1_000_000_000  # of a file, and of a workbook unpacked
MAX_CELLS = 50_000_000
MAX_SHEET_ROWS = 1_048_576  # as in Excel
SEPARATORS = "\t,;|"

_QUOTED_TSV = re.compile(r'(?: *+(?:"(?:[^"]++|"")*+"|(?!")[^\t\r\n]*+)(?:[\t\r\n]|\Z))*+')
_QUOTED = re.compile(r'"[^"]*+"')
_FORMATS = "Save it as CSV, TSV, XLSX or JSONL."
_WORKBOOK_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError)


class Line(NamedTuple):
    number: int
    cells: list[str]
    separated: bool = True  # by a character, so that a stray one shifts the cells


def read_bytes(path: Path) -> bytes:
    if path.is_dir() or not path.exists():
        raise UgcmillError(f"There is no file {path}. Name a CSV, TSV, XLSX or JSONL table.")
    _check_size(path, path.stat().st_size)
    return path.read_bytes()


def delimited_readings(path: Path, text: str) -> Iterator[Iterator[Line]]:
    """The text read with each separator that it may have."""
    csv.field_size_limit(MAX_BYTES)
    if _delimited_cells(text) > MAX_CELLS:  # counting is quick, but also counts within quotes
        _check_cells(path, _delimited_cells(_QUOTED.sub("", text)))
    if declared := re.match(r'"?sep=([^\r\n"])"?[,;\t ]*(\r\n?|\n)', text, re.IGNORECASE):
        yield _delimited(path, text[declared.end() :], declared[1])
    else:
        # The first wins where they fit alike, as in a file of one column.
        yield from (_delimited(path, text, separator) for separator in SEPARATORS)


def _delimited_cells(text: str) -> int:
    return max(map(text.count, SEPARATORS)) + max(map(text.count, "\r\n"))


def _delimited(path: Path, text: str, separator: str) -> Iterator[Line]:
    # Excel quotes the cells of a TSV file; scripts and databases mostly do not.
    quoted = separator != "\t" or _QUOTED_TSV.fullmatch(text)
    reader = csv.reader(
        (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield Line(number, [cell.replace("\r\n", "\n") for cell in cells])
    except csv.Error as error:
        raise UgcmillError(
            f"{path}, row {number + 1}: a quotation mark is not closed where its cell ends. "
            'Put the whole cell in double quotes, and write those inside it twice ("").'
        ) from error


def workbook_readings(path: Path, content: bytes) -> Iterator[Iterator[Line]]:
    """Each sheet of a workbook, the hidden ones last."""
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        _check_size(path, sum(member.file_size for member in members))
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    except _WORKBOOK_DAMAGE as error:
        raise UgcmillError(f"{path} is not an XLSX workbook. {_FORMATS}") from error
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        yield _sheet(path, sheet)


def _sheet(path: Path, sheet: Any) -> Iterator[Line]:
    from openpyxl.utils.escape import unescape

    def written(value: object) -> str:
        return str(unescape(_cell(value))).replace("\r\n", "\n")

    sheet.reset_dimensions()  # some programs write wrong ones
    count = 0
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            count += len(values)  # with the gaps, which take no room in the file
            _check_cells(path, count)
            if number > MAX_SHEET_ROWS:
                raise ValueError("Excel has no such row")
            if values.count(None) < len(values):
                cells = ["" if value is None else written(value) for value in values]
                yield Line(number, cells, separated=False)
    except _WORKBOOK_DAMAGE as error:
        raise UgcmillError(f"{path} is damaged. Save it again from Excel.") from error


def json_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The objects of JSONL with their lines, be they one to a line, indented or in one array."""
    _check_cells(path, text.count('":') - text.count('\\":'))
    decoder = json.JSONDecoder(strict=False)
    start = re.compile(r"[^\s,\[\]]")
    number, counted, end = 1, 0, 0
    while found := start.search(text, end):
        number += text.count("\n", counted, found.start())
        counted = found.start()
        try:
            record, end = decoder.raw_decode(text, counted)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UgcmillError(
                f"{path}, row {number}: this is not valid JSONL. "
                'Write one object a line, like {"text": "..."}.'
            )
        yield number, {name: _cell(value) for name, value in record.items()}


def _cell(value: object) -> str:
    """A typed value as it would stand in a CSV file."""
    match value:
        case None:
            return ""
        case str():
            return value.encode(errors="replace").decode()  # JSON can hold half an emoji
        case float() if value != value:  # NaN, which is how pandas writes a gap
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case _:
            return json.dumps(value, ensure_ascii=False, default=str)


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise UgcmillError(f"{path} has over {MAX_CELLS:,} cells, the limit. Split it.")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UgcmillError(f"{path} holds over {MAX_BYTES // 10**6:,} MB, the limit. Split it.")
