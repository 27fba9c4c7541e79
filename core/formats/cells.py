"""Headings, labels and values, as people and spreadsheets write them in cells."""

import json
import re
import unicodedata
from datetime import date, datetime, time
from functools import lru_cache

_TRUTHS = {
    **dict.fromkeys(("true", "wahr", "vrai", "yes", "y", "ja", "1"), True),
    **dict.fromkeys(("false", "falsch", "faux", "no", "n", "nein", "0"), False),
}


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
