"""Reading the sheets of an XLSX workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import cell_text
from ugcmill.core.formats.rows import MAX_BYTES, Line, Reading, check_cell_count
from ugcmill.core.formats.spreadsheets import MAX_SHEET_ROWS
from ugcmill.core.formats.streams import InputFile

_WORKBOOK_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError)


@contextmanager
def sheet_readings(file: InputFile) -> Iterator[list[Reading]]:
    """Give a way to read each sheet of a workbook, the hidden ones last."""
    import openpyxl

    with file.binary() as stream:
        try:
            members = zipfile.ZipFile(stream).infolist()
            file.check_size(sum(member.file_size for member in members), MAX_BYTES)
            with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except _WORKBOOK_DAMAGE as error:
            raise UgcmillError(
                f"{file.path} is not an XLSX workbook. Unpack it if it is an archive. "
                "Save it as CSV, TSV, XLSX or JSONL."
            ) from error
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        yield [partial(_sheet, file.path, sheet) for sheet in sheets]


def _sheet(path: Path, sheet: Any) -> Iterator[Line]:
    from openpyxl.utils.escape import unescape

    def written(value: object) -> str:
        return "" if value is None else str(unescape(cell_text(value))).replace("\r\n", "\n")

    sheet.reset_dimensions()  # some programs write wrong ones
    count = 0
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            count += len(values)  # with the gaps, which take no room in the file
            check_cell_count(path, count)
            if number > MAX_SHEET_ROWS:
                raise ValueError("Excel has no such row")
            if values.count(None) < len(values):
                yield Line(number, list(map(written, values)))
    except _WORKBOOK_DAMAGE as error:
        raise UgcmillError(f"{path} is damaged. Save it again from Excel.") from error
