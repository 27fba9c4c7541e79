"""The cells of an imported post. A cell that cannot be read raises a ValueError with the fix."""

import html
import re
from collections.abc import Iterable

from ugcmill.core.query import language_code
from ugcmill.core.records import Kind, now
from ugcmill.core.urls import fetchable
from ugcmill.crawler.extract.dates import Calendar, read_date
from ugcmill.crawler.extract.posts.ratings import scaled
from ugcmill.crawler.extract.text import fragment_text

_NUMERIC_DATE = re.compile(r"(?<![\d./:-])(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:-(?:0[1-9]|1[0-2]))?")
_COMPACT_DAY = re.compile(r"(?:19|20)\d{6}")
_SERIAL_DAY = re.compile(r"\d{5}(?:[.,]\d+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE][-+]?\d\d?")
_RATING = re.compile(
    r"(?P<value>\d+(?:[.,]\d\d?)?0*)"
    r"(?: ?(?:/|of|out of|von) ?(?P<best>\d+))?(?: ?(?:stars?|sterne?n?|★))?",
    re.IGNORECASE,
)
_BB_QUOTE = re.compile(r"\[(/?)quote\b[^\]\n]*\]", re.IGNORECASE)
_BB_TAG = re.compile(
    r"\[/?(?:[bius*]|url|img|code|color|size|font|list|center|spoiler|email)(?:[=:][^\]\n]*)?\]",
    re.IGNORECASE,
)
_MARKUP = {"html": re.compile(r"</(?:p|div|a|blockquote)>|<br ?/?>"), "bbcode": _BB_QUOTE}


def _as_html(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def body(cell: str, markup: str) -> tuple[str, str]:
    """A post's text, and the same less its quotes."""
    text = cell.replace("\0", "").replace("\r", "\n").strip()
    if markup == "html":
        return fragment_text(text)
    if markup == "bbcode":
        return fragment_text(_BB_QUOTE.sub(r"<\1blockquote>", _BB_TAG.sub("", _as_html(text))))
    quotes = text.startswith(">") or "\n>" in text
    return text, fragment_text(_as_html(text))[1] if quotes else text


def markup_in(cell: str) -> str | None:
    return next((name for name, sign in _MARKUP.items() if sign.search(cell)), None)


def _shown_order(cell: str) -> bool | None:
    """Whether the day comes first, where the date itself shows it."""
    if not (found := _NUMERIC_DATE.search(cell)):
        return None
    first, second = int(found[1]), int(found[3])
    return first > 12 if (first > 12) != (second > 12) else None


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """What the first date that shows its order says, such as 25/03/2024."""
    return next((order for order in map(_shown_order, cells) if order is not None), None)


def iso_date(cell: str, day_first: bool | None, lang: str | None) -> str:
    if _PERIOD.fullmatch(cell):
        return cell
    if _shown_order(cell) not in (None, day_first):
        part = "day" if day_first else "month"
        raise ValueError(
            f"the {part} does not come first, as in the other dates or by --date-order; "
            "write all dates one way"
        )
    if day_first is False:  # dots alone would mean that the day comes first
        cell = _NUMERIC_DATE.sub(r"\1/\3/\4", cell)
    if _COMPACT_DAY.fullmatch(cell):
        cell = f"{cell[:4]}-{cell[4:6]}-{cell[6:]}"
    found = read_date(cell, Calendar(now(), lang, day_first))
    if found and not found.relative:
        return found.iso
    if not found and read_date(cell, Calendar(now(), lang, day_first=True)):
        raise ValueError("the day or the month may come first; add --date-order dmy or mdy")
    if _SERIAL_DAY.fullmatch(cell):
        raise ValueError("a spreadsheet shows this date as a number; format its column as dates")
    raise ValueError("this is no date with a year; write it like 2026-03-31")


def stars(cell: str, best: int) -> float | None:
    """On the scale from 1 to 5. Sites write 0 for a review that has no rating."""
    if set(cell) <= set("★☆"):
        return scaled(cell.count("★"), max(len(cell), 5))
    if _SCIENTIFIC.fullmatch(cell):
        cell = f"{float(cell.replace(',', '.')):.2f}"
    if not (found := _RATING.fullmatch(cell)):
        raise ValueError("this is no rating; write a number such as 4, or 8/10")
    rating = scaled(found["value"], found["best"] or best)
    if rating is None and found["value"].strip("0.,"):
        raise ValueError(f"the best rating is {found['best'] or best}; set it with --best-rating")
    return rating


def kind(cell: str) -> Kind:
    if cell.lower() not in set(Kind):
        raise ValueError(f"write one of {', '.join(Kind)}, or pass it over with --column kind=")
    return Kind(cell.lower())


def language(cell: str) -> str:
    if not (code := language_code(cell)):
        raise ValueError("write a two-letter code such as en, or pass it over with --column lang=")
    return code


def address(cell: str) -> str:
    if not fetchable(cell):
        raise ValueError("write a whole address, which starts with http:// or https://")
    return cell


def place(cell: str) -> int:
    if not cell.isdecimal():
        raise ValueError("write a whole number, or pass it over with --column position=")
    return int(cell)
