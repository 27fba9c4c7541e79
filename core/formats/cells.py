"""Headings, labels and values, as people and spreadsheets write them in cells."""

import json
import re
import unicodedata
from datetime import date, datetime, time
from functools import lru_cache

from ugcmill.core.formatting import storable

MAX_NAME = 200  # characters of a column's name that count
SPREADSHEET_ERROR = re.compile(
    r"#(?:DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|WERT!|BEZUG!|NV|#{3,})"
)
NULLS = ("NULL", r"\N", "#N/A")  # as databases and Excel write a gap
_NO_LABELS = ("", *NULLS, "NA", "<NA>", "NaN", "nan")  # and as R, pandas and NumPy do
_EXACT_BELOW = 2**53  # a larger float has lost its last digits
_TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "yes", "y", "ja", "1"), True),
    **dict.fromkeys(("false", "falsch", "faux", "no", "n", "nein", "0"), False),
}


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Normalise a column's name, however it was typed: "Parent Text" is `parent_text`."""
    name = storable(name).lstrip("\ufeff").strip()[:MAX_NAME]
    return re.sub(r"[\s_-]+", "_", name.casefold())


def label_key(label: str) -> str:
    """Normalise a label as people and spreadsheets write it: "Yes." is "yes", "+2.0" is "2"."""
    plain = unicodedata.normalize("NFKC", label).removeprefix("'").replace("\u2212", "-")
    key = " ".join(plain.casefold().split()).removesuffix(".")
    number = re.fullmatch(r"(?:\+|(-))?(\d+)(?:[.,]0{1,2}|(?:\.0+)?e\+00)?", key)
    return (number[1] or "") + number[2] if number else key


def lacks_label(cell: str) -> bool:
    """Tell whether a cell is empty, or holds what a program writes in place of a missing label."""
    return cell in _NO_LABELS or bool(SPREADSHEET_ERROR.fullmatch(cell))


def truth(cell: str) -> bool | None:
    """Read a yes or a no, as people and spreadsheets write them. None for anything else."""
    return _TRUTHS.get(label_key(cell))


def cell_text(value: object) -> str:
    """Write a typed value as it would stand in a CSV file."""
    match value:
        case str():
            return storable(value)
        case None:
            return ""
        case int():
            return str(value).lower()
        case float() if value != value:  # NaN, which is how pandas writes a gap
            return ""
        case float() if value.is_integer():
            return str(int(value)) if abs(value) < _EXACT_BELOW else f"{value:.14E}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
        case _:
            return cell_text(json.dumps(value, ensure_ascii=False, default=str))
