"""The one reader of the tables that users bring: CSV, TSV, XLSX, JSON and JSONL, also packed."""

import csv
import difflib
import json
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.streams import InputFile, open_input

MAX_BYTES = 1_000_000_000  # of a table that is read whole, and of a workbook unpacked
MAX_CELLS = 50_000_000  # likewise
MAX_CELL = 2_000_000  # characters
MAX_RECORD = 20_000_000  # characters in one line or JSON object
MAX_SHEET_ROWS = 1_048_576  # as in Excel
HEADER_WITHIN = 20  # rows that are not empty; titles and notes may stand above the header
SEPARATORS = "\t,;|"  # the first wins where they fit alike, as in a file of one column

_CHUNK = 2**20
_FIRST_RECORDS = 100  # that stand in for the header of JSON
_LISTS = ("reviews", "data", "comments", "posts", "items", "results")  # in an API's response
_FORMATS = "Save it as CSV, TSV, XLSX or JSONL."
_WORKBOOK_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError)
_REMARK = r"(?:```|//)[^\n]*+"  # between JSON objects: a fence of Markdown, or a comment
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
        """Tell whether the table has a column, however its name is spelled."""
        return column_key(column) in self.columns

    def where(self, row: Row) -> str:
        """Give the start of a message about a row."""
        return f"{self.path}, row {row.number}"


class _Line(NamedTuple):
    number: int
    cells: list[str]


# One way to read a file, afresh with each call: by one separator, or one sheet.
_Reading = Callable[[], Iterator[_Line]]


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalise a column's name, however it was typed: "Parent Text" is `parent_text`."""
    return re.sub(r"[\s_-]+", "_", name.lstrip("\ufeff").strip().casefold())


def label_key(label: str) -> str:
    """Normalise a label as people and spreadsheets write it: "Yes." is "yes", "+2.0" is "2"."""
    plain = unicodedata.normalize("NFKC", label).removeprefix("'").replace("\u2212", "-")
    key = " ".join(plain.casefold().split()).removesuffix(".")
    number = re.fullmatch(r"(?:\+|(-))?(\d+)(?:[.,]0{1,2}|(?:\.0+)?e\+00)?", key)
    return (number[1] or "") + number[2] if number else key


def truth(cell: str) -> bool | None:
    """Read a yes or a no, as people and spreadsheets write them. None for anything else."""
    return _TRUTHS.get(label_key(cell))


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read all of a table that has at least the `required` columns, less its empty rows."""
    with open_input(path, MAX_BYTES) as file:
        # Rows take far more room than the file, so a large one is counted first.
        if file.size > MAX_CELLS and not file.is_zip:
            _check_cells(path, _count_cells(file))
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
        with _sheets(file) as sheets:
            yield _under_header(file, sheets, wanted)
    elif _is_json(file):
        rows = _json_rows(file, wanted)
        first = list(islice(rows, _FIRST_RECORDS))
        yield tuple(dict.fromkeys(chain(*(row.cells for row in first)))), chain(first, rows)
    else:
        yield _under_header(file, _by_separator(file), wanted)


def require_columns(path: Path, required: Sequence[str], columns: Sequence[str]) -> None:
    """Raise an error that names the first required column that a table lacks."""
    wanted = [column_key(name) for name in required]
    if not (name := next((name for name in wanted if name not in columns), None)):
        return
    near = difflib.get_close_matches(name, [c for c in columns if c not in wanted], n=1)
    fix = f'Rename "{near[0]}" if that is it.' if near else "Add it, or rename one of those."
    listed = ", ".join(column[:30] for column in columns[:12]) + (", ..." if columns[12:] else "")
    raise MissingColumnError(f'{path} has no column "{name}". Its columns are: {listed}. {fix}')


class MissingColumnError(UgcmillError):
    """A table lacks a column that is needed."""


def _under_header(
    file: InputFile, readings: Iterable[_Reading], wanted: list[list[str]]
) -> tuple[tuple[str, ...], Iterator[Row]]:
    """The table in the reading whose header fits best."""
    candidates = []
    damage = None
    for reading in readings:
        try:
            for at, line in enumerate(islice(_filled(reading()), HEADER_WITHIN)):
                header = [column_key(cell[:200]) for cell in line.cells]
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


def _filled(lines: Iterable[_Line]) -> Iterator[_Line]:
    return (line for line in lines if "".join(line.cells).strip() not in _NO_ROW)


def _rows(file: InputFile, header: list[str], lines: Iterable[_Line]) -> Iterator[Row]:
    number = count = short = lacking = 0
    for number, cells in lines:
        if not file.is_zip and any(cell.strip() for cell in cells[len(header) :]):
            raise UgcmillError(
                f"{file.path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                "Put double quotes around a text that holds the separator."
            )
        count, lacking = count + 1, len(header) - len(cells)
        short += lacking > 0
        row = _row(file, number, {key: c for key, c in zip(header, cells, strict=False) if key})
        repeats_header = all(
            len(cell) < 2 * len(key) and column_key(cell) == key for key, cell in row.cells.items()
        )  # as where files were joined
        if any(row.cells.values()) and not (repeats_header and len(row.cells) > 1):
            yield row
    # Someone who types a few rows may leave out the last one's last cell.
    stops_short = short == 1 and lacking > (count <= HEADER_WITHIN)
    if stops_short and not file.is_zip and not file.tail.endswith(("\n", "\r")):
        raise file.cut_short(f"row {number}", "If it is whole, end it with a line break.")


def _row(file: InputFile, number: int, cells: Mapping[str, str]) -> Row:
    if max(map(len, cells.values()), default=0) > MAX_CELL:
        raise UgcmillError(
            f"{file.path}, row {number}: a cell has over {MAX_CELL:,} characters, the limit. "
            "Shorten it."
        )
    return Row(number, {key: cell.strip() for key, cell in cells.items()})


def _by_separator(file: InputFile) -> list[_Reading]:
    csv.field_size_limit(MAX_RECORD)
    declared = re.match(r'"?sep=([^\n"])"?[,;\t ]*\n', file.head, re.IGNORECASE)
    # Another separator in the first line would win over a tab that is nowhere.
    may_be_tsv = "\t" in file.head or not re.match(r".*[,;|]", file.head)
    readings = []
    for separator in declared[1] if declared else SEPARATORS:
        reading = partial(_delimited, file, separator, bool(declared))
        # Excel quotes the cells of a TSV file; scripts and databases mostly do not.
        is_bare = separator == "\t" and may_be_tsv and not _reads_to_end(reading())
        readings.append(partial(reading, csv.QUOTE_NONE) if is_bare else reading)
    return list(readings)


def _reads_to_end(lines: Iterator[_Line]) -> bool:
    try:
        return all(lines)
    except UgcmillError:
        return False


def _delimited(
    file: InputFile, separator: str, skips_line: bool, quoting: Any = csv.QUOTE_MINIMAL
) -> Iterator[_Line]:
    lines = islice(file.lines(MAX_RECORD), int(skips_line), None)
    reader = csv.reader(
        lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield _Line(number, cells)
    except csv.Error as error:
        or_cut = ", or the file is cut short" * ("end of data" in str(error))
        raise UgcmillError(
            f"{file.path}, row {number + 1}: a quotation mark is not closed where its cell ends"
            f'{or_cut}. Put the whole cell in double quotes, and write those inside it twice ("").'
        ) from error


@contextmanager
def _sheets(file: InputFile) -> Iterator[list[_Reading]]:
    """Each sheet of a workbook, the hidden ones last."""
    import openpyxl

    with file.binary() as stream:
        try:
            members = zipfile.ZipFile(stream).infolist()
            file.check_size(sum(member.file_size for member in members), MAX_BYTES)
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except _WORKBOOK_DAMAGE as error:
            raise UgcmillError(
                f"{file.path} is not an XLSX workbook. Unpack it if it is an archive. {_FORMATS}"
            ) from error
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        yield [partial(_sheet, file.path, sheet) for sheet in sheets]


def _sheet(path: Path, sheet: Any) -> Iterator[_Line]:
    from openpyxl.utils.escape import unescape

    def written(value: object) -> str:
        return "" if value is None else str(unescape(cell_text(value))).replace("\r\n", "\n")

    sheet.reset_dimensions()  # some programs write wrong ones
    count = 0
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            count += len(values)  # with the gaps, which take no room in the file
            _check_cells(path, count)
            if number > MAX_SHEET_ROWS:
                raise ValueError("Excel has no such row")
            if values.count(None) < len(values):
                yield _Line(number, list(map(written, values)))
    except _WORKBOOK_DAMAGE as error:
        raise UgcmillError(f"{path} is damaged. Save it again from Excel.") from error


def _is_json(file: InputFile) -> bool:
    return bool(re.match(rf"(?:\s|{_REMARK})*+(?:\[\s*)?\{{", file.head))


def _json_rows(file: InputFile, wanted: list[list[str]]) -> Iterator[Row]:
    unwrapped = 0
    for number, record in _json_objects(file):
        numbered: Iterable[tuple[int, Any]] = [(number, record)]
        if items := _items_in(record, wanted):
            numbered = enumerate(items, unwrapped + 1)
            unwrapped += len(items)
        for place, item in numbered:
            row = _row(file, place, {column_key(name): cell_text(v) for name, v in item.items()})
            if any(row.cells.values()):
                yield row


def _json_objects(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects with their lines, be they one to a line, indented or in one array."""
    is_array, last = file.head.lstrip().startswith("["), file.tail.rstrip(",` \t\r\n")[-1:]
    if last != "]" if is_array else last != "}" and file.size > _CHUNK:
        raise file.cut_short("a record")  # at once, and not after millions of good ones
    decode, opening = json.JSONDecoder(strict=False).raw_decode, re.compile(r"[^\s,\[\]]")
    remark = re.compile(_REMARK)
    with file.text() as stream:
        text, number, counted, end = "", 1, 0, 0
        while True:
            found = opening.search(text, end)
            start = found.start() if found else len(text)
            number, counted = number + text.count("\n", counted, start), start
            if (skipped := remark.match(text, start)) and skipped.end() < len(text):
                end = skipped.end()
                continue
            try:
                record, end = decode(text, start)
            except (ValueError, RecursionError):
                rest = text[start:]
                if len(rest) < MAX_RECORD and (more := stream.read(max(_CHUNK, len(rest)))):
                    text, counted, end = rest + more, 0, 0
                    continue
                if not found or skipped:
                    return
                record = None
            if not isinstance(record, dict):
                raise UgcmillError(
                    f"{file.path}, row {number}: this is not valid JSONL, is cut short, or is an "
                    f'object of over {MAX_RECORD:,} characters. Write one a line: {{"text": "..."}}'
                )
            yield number, record


def _items_in(record: dict[str, Any], wanted: list[list[str]]) -> list[dict[str, Any]]:
    """The rows, where an object is an API's saved response and no row itself."""
    items = next((record[name] for name in _LISTS if isinstance(record.get(name), list)), None)
    if not items or not all(isinstance(item, dict) for item in items):
        return []
    keys = set(map(column_key, record))
    if any(keys.issuperset(names) for names in wanted):
        return []
    try:
        included = {(item["type"], item["id"]): item for item in record.get("included") or ()}
        return [_flat_resource(item, included) for item in items]
    except (TypeError, KeyError, AttributeError):
        return list(items)


def _flat_resource(item: Any, included: Mapping[tuple[str, str], Any]) -> dict[str, Any]:
    """A JSON:API resource as one object, with the attributes of those that it relates to."""
    flat = {"id": item["id"], **item["attributes"]}
    for name, relation in (item.get("relationships") or {}).items():
        if isinstance(other := relation.get("data"), dict):
            flat[name] = included.get((other["type"], other["id"]), {}).get("attributes")
    return flat


def cell_text(value: object) -> str:
    """Write a typed value as it would stand in a CSV file."""
    match value:
        case str():  # JSON can hold half an emoji
            return value if value.isascii() else value.encode(errors="replace").decode()
        case None:
            return ""
        case int():
            return str(value).lower()
        case float() if value != value:  # NaN, which is how pandas writes a gap
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case _:
            return cell_text(json.dumps(value, ensure_ascii=False, default=str))


def _count_cells(file: InputFile) -> int:
    """Count the keys of JSON, or else the separators and line ends outside quotes."""
    counts: Counter[str] = Counter()
    quotes = 0
    with file.text() as stream:
        while chunk := stream.read(_CHUNK):
            counts["keys"] += chunk.count('":') - chunk.count('\\":')
            outside = "".join(chunk.split('"')[quotes % 2 :: 2])
            quotes += chunk.count('"')
            counts.update({mark: outside.count(mark) for mark in f"{SEPARATORS}\n"})
    return counts["keys"] if _is_json(file) else max(counts[s] for s in SEPARATORS) + counts["\n"]


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise UgcmillError(f"{path} has over {MAX_CELLS:,} cells, the limit. Split it.")
