"""Reading the sheets of an XLSX workbook."""

import re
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

# openpyxl checks little, so a damaged part can raise nearly anything.
_WORKBOOK_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, ArithmeticError, AttributeError, EOFError, LookupError),
    *(OSError, RuntimeError, SyntaxError, TypeError, ValueError),
)
_PERCENT_FORMAT = re.compile(r"[0#](?:\.([0#]{1,9}))?(?:\\?\s)?%")


@contextmanager
def sheet_readings(file: InputFile) -> Iterator[list[Reading]]:
    """Give a way to read each sheet of a workbook, the hidden ones last."""
    import openpyxl

    # It warns of styles, which we do not read, and of dates that it gives as #VALUE! anyway.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    with file.binary() as stream:
        try:
            members = zipfile.ZipFile(stream).infolist()
            file.check_size(sum(member.file_size for member in members), MAX_BYTES)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        except _WORKBOOK_DAMAGE as error:
            raise UgcmillError(
                f"{file.path} is not an XLSX workbook. Unpack it if it is an archive. "
                "Save it as CSV, TSV, XLSX or JSONL."
            ) from error
        if not book.worksheets:  # openpyxl finds none in the strict form
            raise UgcmillError(
                f"{file.path} has no sheet that ugcmill can read. Save it as an Excel Workbook, "
                "not as Strict Open XML."
            )
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        yield [partial(_sheet, file.path, sheet) for sheet in sheets]


def _sheet(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # some programs write wrong ones
    count = 0
    try:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            count += len(cells)  # with the gaps, which take no room in the file
            check_cell_count(path, count)
            if number > MAX_SHEET_ROWS:
                raise ValueError("Excel has no such row")
            if cells:
                yield Line(number, ["" if cell.value is None else _written(cell) for cell in cells])
    except _WORKBOOK_DAMAGE as error:
        raise UgcmillError(f"{path} is damaged. Save it again from Excel.") from error


def _written(cell: Any) -> str:
    """Write a cell as it would stand in a CSV file. One that shows 80% holds the number 0.8."""
    value = cell.value
    if isinstance(value, str):
        return cell_text(_unescaped(value) if "_x" in value else value).replace("\r\n", "\n")
    if type(value) in (int, float) and (percent := _PERCENT_FORMAT.search(cell.number_format)):
        return f"{value:.{len(percent[1] or '')}%}"
    return cell_text(value)


def _unescaped(text: str) -> str:
    """Read escapes such as _x000D_. Some programs write an emoji as two, for its UTF-16 halves."""
    from openpyxl.utils.escape import unescape

    return str(unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
