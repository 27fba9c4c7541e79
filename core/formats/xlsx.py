"""XLSX whose cells are never formulas, and which loses nothing to Excel's limits."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from ugcmill.core.formats.files import LIST_SEPARATOR, visible

MAX_ROWS = 1_048_576  # of a sheet, with its header
MAX_CELL = 32_767  # UTF-16 units
PART = 16_000  # characters, which fit even if all are emoji
OVERFLOW = "long texts"
CONTINUES = f' [continues on the sheet "{OVERFLOW}"]'

_WIDTHS = {"text": 70, "own_text": 70, "title": 36, "url": 36, "permalink": 36}
_WIDTH = 20
# Excel reads _x0041_ as "A". Cut in two, it stays as it is for every reader.
_IN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


class _Sheets:
    """A table that goes on in a further sheet when one is full."""

    def __init__(self, book: Workbook, title: str, header: Iterable[str]) -> None:
        self._book, self._title, self._header = book, title, list(header)
        self.sheets: list[Any] = []
        self._rows = MAX_ROWS

    def begin_sheet(self) -> None:
        number = f" {len(self.sheets) + 1}" if self.sheets else ""
        sheet = self._book.create_sheet(self._title + number)
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._header))}{MAX_ROWS}"
        for at, name in enumerate(self._header, 1):
            sheet.column_dimensions[get_column_letter(at)].width = _WIDTHS.get(name, _WIDTH)
        self.sheets.append(sheet)
        self._rows = 1
        sheet.append([self._text(name, Font(bold=True)) for name in self._header])

    def append(self, row: Iterable[Any]) -> None:
        if self._rows == MAX_ROWS:
            self.begin_sheet()
        self._rows += 1
        self.sheets[-1].append([self._cell(value) for value in row])

    def _cell(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value.replace(tzinfo=None) if isinstance(value, datetime) else value
        if "_x" in value and _IN_ESCAPE.search(value):
            return CellRichText(_IN_ESCAPE.split(value))
        # openpyxl would make a formula or an error of these.
        return self._text(value) if value.startswith(("=", "#")) else value or None

    def _text(self, value: str, font: Font | None = None) -> Any:
        cell = WriteOnlyCell(self.sheets[-1], value)
        cell.data_type = "s"
        cell.quotePrefix = True  # so that it stays text when someone edits the cell
        if font:
            cell.font = font
        return cell


def write_workbook(
    columns: Mapping[str, type], rows: Iterable[list[Any]], stream: BinaryIO
) -> list[str]:
    """The first cell of a row is its id. Gives what a reader of the first sheet would miss."""
    book = Workbook(write_only=True)
    main = _Sheets(book, "blocks", columns)
    overflow = _Sheets(book, OVERFLOW, ("id", "column", "part", "text"))
    long_cells = 0
    try:
        main.begin_sheet()
        for row in rows:
            for at, name in enumerate(columns):
                value = LIST_SEPARATOR.join(row[at]) if columns[name] is list else row[at]
                if not isinstance(value, str):
                    continue
                row[at] = text = visible(value)
                if len(text) > PART and len(text.encode("utf-16-le")) > 2 * MAX_CELL:
                    long_cells += 1
                    row[at] = text[:PART] + CONTINUES
                    for part, start in enumerate(range(PART, len(text), PART), 2):
                        overflow.append((row[0], name, part, text[start : start + PART]))
            main.append(row)
        # Not `book.save`, which leaves its archive open when the disk is full.
        with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).write_data()
    except BaseException:
        _discard(book)
        raise
    notes = []
    if len(main.sheets) > 1:
        notes.append(
            f"A sheet holds {MAX_ROWS:,} rows, so the blocks fill {len(main.sheets)} sheets."
        )
    if long_cells:
        notes.append(
            f'Texts too long for a cell ({long_cells:,}) continue on the sheet "{OVERFLOW}".'
        )
    return notes


def _discard(book: Any) -> None:
    """openpyxl keeps each sheet in a temporary file until the process ends."""
    for sheet in book.worksheets:
        if not sheet.closed:
            with suppress(Exception):  # of the same cause, such as a full disk
                sheet.close()
        with suppress(OSError, ValueError):
            sheet._writer.cleanup()
