"""XLSX whose cells are never formulas, and which loses nothing to Excel's limits."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain, repeat
from tempfile import gettempdir
from typing import Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from lxml.etree import SerialisationError
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.writer.excel import ExcelWriter

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.spreadsheets import LIST_SEPARATOR, MAX_SHEET_ROWS, visible

MAX_CELL = 32_767  # UTF-16 units
PART = 16_000  # characters, which fit even if all are emoji
OVERFLOW = "long texts"
CONTINUES = f' [continues on the sheet "{OVERFLOW}"]'

_WIDTH = 14
_TOP, _WRAPPED = Alignment(vertical="top"), Alignment(vertical="top", wrap_text=True)
_BOLD, _SHADED = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="E0F0EC")
# Excel reads _x0041_ as "A". Cut in two, it stays as it is for every reader.
_IN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


class Heading(tuple[str, ...]):
    """A row in bold, above a further table on the same sheet."""


class Percent(float):
    """A share from 0 to 1, shown as a percentage."""


class DropDown(NamedTuple):
    cells: str  # that hold the choices, such as Labels!$A$1:$C$1
    prompt: str


@dataclass(frozen=True, slots=True)
class Sheet:
    """A table. Columns are named by their header."""

    title: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]
    widths: Mapping[str, int] = field(default_factory=dict)
    wrapped: Collection[str] = ()
    sortable: bool = True  # with a frozen header that has filters
    typed_in: Collection[str] = ()  # columns that people fill, where "1-2" must not become a date
    drop_downs: Mapping[str, DropDown] = field(default_factory=dict)
    hidden: bool = False


class _Writer:
    """Streams a table, which goes on in a further sheet when one is full."""

    def __init__(self, book: Workbook, table: Sheet) -> None:
        self._book, self._table = book, table
        self._wrapped = [name in table.wrapped for name in table.header]
        self._typed = [at for at, name in enumerate(table.header) if name in table.typed_in]
        self.sheets: list[Any] = []
        self.rows = MAX_SHEET_ROWS

    def begin_sheet(self) -> None:
        table, number = self._table, f" {len(self.sheets) + 1}" if self.sheets else ""
        self.sheets.append(sheet := self._book.create_sheet(table.title + number))
        sheet.sheet_state = "hidden" if table.hidden else "visible"
        if table.sortable:
            sheet.freeze_panes = "A2"
            sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.header))}{MAX_SHEET_ROWS}"
        for at, name in enumerate(table.header, 1):
            letter = get_column_letter(at)
            sheet.column_dimensions[letter].width = table.widths.get(
                name, max(_WIDTH, len(name) + 4)
            )
            if drop_down := table.drop_downs.get(name):
                choices = DataValidation("list", formula1=drop_down.cells, allow_blank=True)
                choices.showInputMessage, choices.prompt = True, visible(drop_down.prompt)[:255]
                choices.add(f"{letter}2:{letter}{MAX_SHEET_ROWS}")
                sheet.data_validations.append(choices)
        self.rows = 0
        self.append(Heading(map(visible, table.header)))

    def append(self, row: Sequence[Any]) -> None:
        if self.rows == MAX_SHEET_ROWS:
            self.begin_sheet()
        self.rows += 1
        cells = list(map(self._cell, row, chain(self._wrapped, repeat(False))))
        if isinstance(row, Heading):
            cells = [self._styled(name, font=_BOLD, fill=_SHADED) for name in row]
        else:
            for at in self._typed:
                cells[at] = self._styled(row[at] or None, number_format="@", alignment=_WRAPPED)
        self.sheets[-1].append(cells)

    def _cell(self, value: Any, wrapped: bool) -> Any:
        if isinstance(value, date):
            return self._styled(
                value.replace(tzinfo=None) if isinstance(value, datetime) else value
            )
        if not isinstance(value, str):
            return self._styled(value, number_format="0%") if isinstance(value, Percent) else value
        if wrapped and value:
            return self._styled(value, alignment=_WRAPPED)
        return (
            self._styled(value) if value.startswith(("=", "#")) or "_x" in value else value or None
        )

    def _styled(self, value: Any, alignment: Alignment = _TOP, **style: Any) -> Any:
        if isinstance(value, str) and "_x" in value and _IN_ESCAPE.search(value):
            value = CellRichText(_IN_ESCAPE.split(value))
        cell = WriteOnlyCell(self.sheets[-1], value)
        if isinstance(value, str) and value.startswith(("=", "#")):
            cell.data_type = "s"  # openpyxl would make a formula or an error of it
            cell.quotePrefix = True  # so that it stays text when someone edits the cell
        cell.alignment = alignment
        for name, setting in style.items():
            setattr(cell, name, setting)
        return cell


def write_workbook(sheets: Iterable[Sheet], stream: BinaryIO) -> list[str]:
    """Write sheets one after another, and give what a reader of them would miss."""
    book: Any = Workbook(write_only=True)
    # Beside a wrapped text, cells belong at the top. Styling each would take twice the time.
    book._cell_styles[0].alignmentId = book._alignments.add(_TOP)
    rest = Sheet(OVERFLOW, ("id", "column", "part", "text"), (), {"text": 70})
    overflow, notes, long_cells = _Writer(book, rest), [], 0
    try:
        for table in sheets:
            writer = _Writer(book, table)
            writer.begin_sheet()
            for row in table.rows:
                cells = [_plain(value) for value in row]
                long_cells += _cut_long(cells, table.header, writer.rows + 1, overflow)
                writer.append(Heading(cells) if isinstance(row, Heading) else cells)
            if (count := len(writer.sheets)) > 1:
                notes.append(
                    f"A sheet holds {MAX_SHEET_ROWS:,} rows, "
                    f"so the {table.title} fill {count} sheets."
                )
        # Not `book.save`, which leaves its archive open when the disk is full.
        with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).write_data()
    except BaseException as error:
        _discard(book)
        if isinstance(error, SerialisationError):
            raise UgcmillError(
                f"Cannot write the workbook's parts to {gettempdir()} ({error}). Is the disk full?"
            ) from None
        raise
    if long_cells:
        notes.append(
            f'Texts too long for a cell ({long_cells:,}) continue on the sheet "{OVERFLOW}".'
        )
    return notes


def _plain(value: Any) -> Any:
    value = LIST_SEPARATOR.join(value) if isinstance(value, tuple | list) else value
    return visible(value) if isinstance(value, str) else value


def _cut_long(cells: list[Any], header: Sequence[str], row: int, overflow: _Writer) -> int:
    """Move the ends of texts that no cell can hold to a sheet of their own, and count those."""
    cut = 0
    for at, text in enumerate(cells):
        if (
            isinstance(text, str)
            and len(text) > PART
            and len(text.encode("utf-16-le")) > 2 * MAX_CELL
        ):
            owner = cells[header.index("id")] if "id" in header else f"row {row}"
            cells[at], cut = text[:PART] + CONTINUES, cut + 1
            for part, start in enumerate(range(PART, len(text), PART), 2):
                overflow.append((owner, header[at], part, text[start : start + PART]))
    return cut


def _discard(book: Any) -> None:
    """Remove the sheets' temporary files, which openpyxl keeps until the process ends."""
    for sheet in book.worksheets:
        if not sheet.closed:
            with suppress(Exception):  # of the same cause, such as a full disk
                sheet.close()
        with suppress(OSError, ValueError):
            sheet._writer.cleanup()
