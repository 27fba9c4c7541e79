"""The cells of an imported post.

A cell that holds no value raises `UnreadableError`, and is left empty. One that could mean two
things raises a plain ValueError that names the fix, and stops the import.
"""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from ugcmill.core.formats.cells import SPREADSHEET_ERROR
from ugcmill.core.query import language_code
from ugcmill.core.records import Kind, now
from ugcmill.core.urls import fetchable
from ugcmill.crawler.extract.dates import Calendar, read_date
from ugcmill.crawler.extract.posts.ratings import scaled
from ugcmill.crawler.extract.text import fragment_text
from ugcmill.crawler.sources.base import as_html

_NUMERIC_DATE = re.compile(r"(?<![\d./:-])(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
# Times as Finnish and Spanish spreadsheets write them after a date: 14.05.00, and 2:05 p. m.
_DOTTED_TIME = re.compile(r"(?<=\d\d )([01]?\d|2[0-3])\.([0-5]\d)(?:\.([0-5]\d))?$")
_SPACED_HALF = re.compile(r"(?<=\b[ap]\.)\s(?=m\.)")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:-(?:0[1-9]|1[0-2]))?")
_COMPACT_DAY = re.compile(r"(?:19|20)\d{6}")
_SERIAL_DAY = re.compile(r"\d{5}(?:[.,]\d+)?")
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?[eE][-+]?\d\d?")
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_FIRST_SERIAL_DATE = date(1990, 1, 1)
_STARS = r"(?:stars?|sterne?n?|étoiles?|estrellas?|estrelas?|stell[ae]|sterren|★)"
_RATING = re.compile(
    r"(?:(?:rated|rating|bewertet mit|bewertung|noté|note|valorada con|valutata):? ?)?"
    rf"(?P<value>\d++(?:[.,](?:\d{{4,}}+|\d\d?0*+))?)(?P<percent> ?%)?(?:[ -]?{_STARS})?"
    rf"(?: ?(?:/|of|out of|von|sur|de|su|van) ?(?P<best>\d+)(?:[.,]0)?)?(?: ?{_STARS})?\.?"
    r"(?: ?[-–=(] ?[^\W\d]\D*)?",  # a survey's words for the step, as in "4 - Good"
    re.IGNORECASE,
)
_NUMBER_WORDS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5"}
_NUMBER_WORD = re.compile(rf"\b(?:{'|'.join(_NUMBER_WORDS)})\b")
# Google puts its translation before the writer's words, or after them.
_TRANSLATED = re.compile(
    r"\((?:Translated by|Übersetzt von|Traduit par|Traducido por|Tradotto da|Traduzido pelo"
    r"|Vertaald door) Google\)|\((?:Von Google übersetzt|Traducción de Google|Tradução do Google)\)"
)
_ORIGINAL = re.compile(r"\s\((?:Original|Originale|Origineel|Avis d.origine|Texto original)\)\s")
_BB_QUOTE = re.compile(r"\[(/?)quote\b[^\]\n]{0,500}+\]", re.IGNORECASE)
_BB_TAG = re.compile(
    r"\[/?(?:[bius*]|url|img|code|color|size|font|list|center|spoiler|email)(?:[=:](?:[^\[\]\n]|\[\])*+)?\]",
    re.IGNORECASE,
)
_MARKUP = {"html": re.compile(r"</(?:p|div|a|blockquote)>|<br ?/?>"), "bbcode": _BB_QUOTE}


class UnreadableError(ValueError):
    """A cell holds nothing that its field can use."""


def computed(cell: str) -> str:
    """Pass a cell on, unless it is a spreadsheet's error."""
    if SPREADSHEET_ERROR.fullmatch(cell):
        raise UnreadableError("a spreadsheet's error stands in for the value")
    return cell


def _untranslated(text: str) -> str:
    if not (mark := _TRANSLATED.search(text)):
        return text
    original = _ORIGINAL.search(text, mark.end())
    return (text[original.end() :] if original else text[: mark.start()]).strip() or text


def body(cell: str, markup: str) -> tuple[str, str]:
    """Give a post's text, and the same less its quotes."""
    text = cell.replace("\0", "").replace("\r", "\n").strip()
    if not text:
        return "", ""
    if "Google" in text:
        text = _untranslated(text)
    if markup == "html":
        return fragment_text(text)
    if markup == "bbcode":
        return fragment_text(_BB_QUOTE.sub(r"<\1blockquote>", _BB_TAG.sub("", as_html(text))))
    quotes = text.startswith(">") or "\n>" in text
    return text, fragment_text(as_html(text))[1] if quotes else text


def markup_in(cell: str) -> str | None:
    """Name the markup whose tags a cell has, if any."""
    return next((name for name, sign in _MARKUP.items() if sign.search(cell)), None)


def _with_usual_time(cell: str) -> str:
    if "." not in cell:
        return cell
    cell = _DOTTED_TIME.sub(lambda time: ":".join(filter(None, time.groups())), cell)
    return _SPACED_HALF.sub("", cell)


def _shown_order(cell: str) -> bool | None:
    """Whether the day comes first, where the date itself shows it."""
    if not (found := _NUMERIC_DATE.search(_with_usual_time(cell))):
        return None
    first, second = int(found[1]), int(found[3])
    return first > 12 if (first > 12) != (second > 12) else None


def depends_on_order(cell: str) -> bool:
    """Say whether a date is in numbers with the year last, such as 03/04/2026."""
    return bool(_NUMERIC_DATE.search(_with_usual_time(cell)))


def day_comes_first(cells: Iterable[str]) -> bool | None:
    """Give what the first date that shows its order says, such as 25/03/2024."""
    return next((order for order in map(_shown_order, cells) if order is not None), None)


def iso_date(cell: str, day_first: bool | None, lang: str | None) -> str:
    """Read a date with a year, as sites, programs and spreadsheets write it."""
    cell = _with_usual_time(cell)
    if _PERIOD.fullmatch(cell):
        return cell
    if _SERIAL_DAY.fullmatch(cell):
        return _serial_date(float(cell.replace(",", ".")))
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
    raise UnreadableError("this is no date with a year, such as 2026-03-31")


def _serial_date(days: float) -> str:
    moment = _EXCEL_EPOCH + timedelta(seconds=round(days * 86400))
    if not _FIRST_SERIAL_DATE <= moment.date() <= now().date() + timedelta(1):
        raise UnreadableError("this number is no spreadsheet's date in the past")
    return moment.isoformat().removesuffix("T00:00:00")


def stars(cell: str, best: int) -> float | None:
    """Read a rating, on the scale from 1 to 5. Sites write 0 for a review that has none."""
    shown = re.sub("[ \ufe0f]", "", cell).replace("⭐", "★")
    if set(shown) <= set("★☆"):
        return scaled(shown.count("★"), max(len(shown), 5))
    if _SCIENTIFIC.fullmatch(cell):
        cell = f"{float(cell.replace(',', '.')):.2f}"
    cell = _NUMBER_WORD.sub(lambda word: _NUMBER_WORDS[word[0]], " ".join(cell.lower().split()))
    cell = re.sub(r"(?<!\d)(\d++)つ星のうち ?(.+)", r"\2/\1", cell)
    if not (found := _RATING.fullmatch(cell)):
        raise UnreadableError("this is no rating, such as 4 or 8/10")
    stated = "100" if found["percent"] else found["best"]
    rating = scaled(found["value"], stated or best)
    if rating is None and found["value"].strip("0.,"):
        if stated:
            raise UnreadableError("this is more than the best rating")
        raise ValueError(f"the best rating is {best}; set it with --best-rating")
    return rating


def key(cell: str) -> str:
    """Read an id. pandas writes 12 as 12.0 in a column that has gaps."""
    if re.fullmatch(r"\d[.,]\d+[Ee]\+\d{2,3}", cell):
        raise ValueError("a spreadsheet has rounded this id; format its column as text")
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def kind(cell: str) -> Kind:
    """Read a block's kind."""
    if cell.lower() not in set(Kind):
        raise UnreadableError(f"this is none of {', '.join(Kind)}")
    return Kind(cell.lower())


def language(cell: str) -> str:
    """Read a language's code."""
    if not (code := language_code(cell)):
        raise UnreadableError("this is no two-letter code such as en, so the text decides")
    return code


def address(cell: str) -> str:
    """Read a web address."""
    if not fetchable(cell):
        raise UnreadableError("this is no address that starts with http:// or https://")
    return cell


def place(cell: str) -> int:
    """Read a post's position in its thread."""
    if not cell.isdecimal() or len(cell) > 18:
        raise UnreadableError("this is no whole number")
    return int(cell)
