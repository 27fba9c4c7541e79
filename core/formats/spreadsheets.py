"""Writing text for spreadsheets, so that a cell stays text and shows all that it holds."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import TextIO

MAX_SHEET_ROWS = 1_048_576  # in Excel, with the header
LIST_SEPARATOR = "; "  # within a cell
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠\t\r\n")


def _control_picture(control: re.Match[str]) -> str:
    return chr(0x2400 + ord(control[0])) if control[0] < " " else "\ufffd"


def visible(text: str) -> str:
    """Put signs such as ␀ and ␛ for what XML forbids, pandas cuts at, or a terminal obeys."""
    return text if text.isprintable() else _CONTROLS.sub(_control_picture, text)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = visible(value)
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def unguarded(cell: str) -> str:
    """Take off the apostrophe that kept a cell of a CSV file from being a formula."""
    return cell[1:] if cell[:1] == "'" and cell.startswith(_FORMULA_STARTS, 1) else cell


def csv_writer(stream: TextIO) -> Callable[[Iterable[object]], object]:
    """Give a function that writes rows which Excel opens with accents right and no live formula.

    Open the stream with encoding="utf-8" and newline="".
    """
    stream.write("\ufeff")
    writer = csv.writer(stream, quoting=csv.QUOTE_ALL)
    return lambda row: writer.writerow(map(_cell, row))
