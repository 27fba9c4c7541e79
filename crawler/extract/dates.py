"""Dates as sites write them, to ISO 8601 with only the precision and zone that they give."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from ugcmill.core.dates import FIRST_YEAR
from ugcmill.core.formats.packaged import packaged_toml

MAX_LENGTH = 160
MAX_SILENCE = 14  # days

_LANGUAGES = packaged_toml(__package__, "dates.toml")


def _numbered(topic: str, languages: Iterable[dict[str, str]]) -> dict[str, int]:
    """Each spelling, with the place of its entry. The first language to use a word keeps it."""
    places: dict[str, int] = {}
    for language in languages:
        for place, entry in enumerate(language.get(topic, "").split(",")):
            places = dict.fromkeys(entry.split(), place) | places
    return places


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_MONTHS, _UNITS, _ONES, _DAYS, _WEEKDAYS = (
    _numbered(topic, _LANGUAGES.values())
    for topic in ("months", "units", "one", "days", "weekdays")
)
_OWN_MONTHS = {code: _numbered("months", [words]) for code, words in _LANGUAGES.items()}
_AGO_WORDS = [word for words in _LANGUAGES.values() for word in words.get("ago", "").split(", ")]
_UNIT_SECONDS = (1, 60, 3600, 86400, 7 * 86400)
_MONTH_UNIT = 5
_ALSO_WORDS = frozenset(["ago", "des", "gen", "mag", "out", "set", "sie"])  # "4 out of 5"

_NAME = r"(?<![^\W\d_])(?P<name>[^\W\d_]{3,12})\b\.?"
_DAY = r"(?<![\d:#])(?P<day>\d\d?)(?:st|nd|rd|th|er|º|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d(?!\d)|(?<=['’-])\d\d(?![\d:]))"
_YEAR_FIRST = re.compile(
    r"(?<![\d./])((?:19|20)\d\d)(?:[-/]|\. ?| ?[年년] ?)"
    r"(\d\d?)(?:[-/]|\. ?| ?[月월] ?)(\d\d?)(?!\d)"
)
_YEAR_LAST = re.compile(
    r"(?<![\d.])(\d\d?) ?([-./]) ?(\d\d?) ?\2 ?((?:19|20)\d\d(?!\d)|\d\d(?![-./:]?\d))"
)
_NO_YEAR = re.compile(r"(?<![\d.])(\d\d?)\.(\d\d?)\.,? (?=(?:um )?\d\d?:\d\d)")
# Read only with a time of day, or they would be fractions and scores.
_MONTH_FIRST = re.compile(
    r"(?<![\d./-])(0\d|1[0-2])[/-]([0-3]\d) (?=\d\d?:\d\d)|(?<!\d)(\d\d?)[月월] ?(\d\d?)[日일]"
)
_SOLAR_HIJRI = re.compile(r"(?<![\d./])(13[6-9]\d|14[0-4]\d)[-/](\d\d?)[-/](\d\d?)(?!\d)")
_COMPACT = re.compile(r"^(20\d\d)(\d\d)(\d\d)t(\d\d)(\d\d)(?=\d\d)")
_YEAR_APART = re.compile(r"\b(?:19|20)\d\d\b")
_LAST = re.compile(r"^last (week|month|year)$")
_WITH_YEAR = (_YEAR_FIRST, _YEAR_LAST, _SOLAR_HIJRI)
_NUMERIC = (_YEAR_FIRST, _YEAR_LAST, _NO_YEAR, _COMPACT, _MONTH_FIRST, _SOLAR_HIJRI)
_NAMED = [
    re.compile(rf"{_DAY}[ /-]?(?:de |of )?{_NAME}[ ,/-]{{0,3}}(?:de |['’])?{_YEAR}"),
    re.compile(rf"{_NAME}[ -]?{_DAY}(?!\d)[ ,-]{{0,3}}['’]?{_YEAR}"),
    re.compile(rf"{_YEAR}\.?[ /-]{_NAME}[ /-]{_DAY}(?![\d:])"),
    re.compile(rf"{_DAY} {_NAME},? (?P<year>\d\d)(?=,| at | -| \d|$)"),
    re.compile(rf"{_NAME} {_DAY},? (?P<year>\d\d)(?=,| at | -| \d|$)"),
    re.compile(rf"{_NAME} {_DAY}(?![\d:])"),
    re.compile(rf"{_DAY} ?(?:de |of )?{_NAME}"),
    re.compile(rf"{_NAME},? (?:de )?{_YEAR}"),
]
_CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?)"
    r"(?:(?::| ?h ?|\.(?=\d\d ?(?:[ap]m|uhr)))(?P<minute>[0-5]\d)|(?= ?[ap]\.?m\b))"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?)?(?!\d)(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?P<zone>(?:utc|gmt)? ?[+-](?:0\d|1[0-4]):?[0-5]\d\b|"
    r"(?:z|utc|gmt|[ecmp][sd]t|[cm]es?[tz])\b(?![+-]\d)))?"
)
# CST and the like that name several zones are left out.
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6}
_ZONE_HOURS |= {"pst": -8, "pdt": -7, "cet": 1, "mez": 1, "cest": 2, "mesz": 2}
_EPOCH = re.compile(r"(?:[\dt:-]{19} )?(\d{9,10})(?:\d{3})?(?:\.\d+)?")
_AGO = re.compile(rf"\b(?:{_any_of(filter(None, _AGO_WORDS))})\b|[前전]|ที่แล้ว")
_AMOUNT = re.compile(
    rf"(?:(?<!\d)(\d{{1,3}}) ?|\b(?:{_any_of(_ONES)})[ '])({_any_of(_UNITS)})(?:\b|(?=[前전]|ที่แล้ว))"
)
_NEAR_DAY = re.compile(rf"\b({_any_of(_DAYS)})\b")
_WEEKDAY = re.compile(rf"^\W*({_any_of(_WEEKDAYS)})\b\D{{1,8}}\d\d?:\d\d\D*$")
_DIGIT = re.compile(r"\d").search
_MANY_DIGITS = re.compile(r"\d(?:\D{0,3}\d\D{0,3}\d\D{0,3}\d|[月월])")
# Quick enough for every short text of a page.
may_be_stamp = re.compile(r"[\d ](?:(?<=\d)|ago|ein(?<=vor ein)|(?<=^last ))").search
_LETTERS = re.compile(r"[a-z]+")
_DATE_WORDS = frozenset([*_MONTHS, *_UNITS, *_DAYS, *_WEEKDAYS, "hui"])
_WORD = re.compile(r"[^\W\d_]{3,}")


class Date(NamedTuple):
    iso: str
    relative: bool = False  # worked out from the fetch time


@dataclass(frozen=True, slots=True)
class Calendar:
    """What it takes to read a page's dates."""

    now: datetime
    lang: str | None = None  # with the region, where the page gives one: "en-gb"
    day_first: bool | None = None  # in 03/04/2020
    since: date | None = None  # when the thread began, if its dates may all lack their year


ANY_CALENDAR = Calendar(datetime(2100, 1, 1, tzinfo=UTC))  # enough to put dates in order


def looks_like_date(text: str) -> bool:
    """Tell whether a short text holds a date in a common form, quickly and with no calendar."""
    return len(text) <= MAX_LENGTH and _looks_like_date(text.lower())


@lru_cache(maxsize=4096)
def _looks_like_date(text: str) -> bool:
    if _MANY_DIGITS.search(text) and any(form.search(text) for form in _NUMERIC):
        return True
    if text.isascii() and _DATE_WORDS.isdisjoint(_LETTERS.findall(text)):
        return False
    text = " ".join(text.split())
    # Any form will do, so the loosest come first.
    if (
        _named(text, _MONTHS, _NAMED[::-1])
        or _LAST.match(text)
        or (_AGO.search(text) and _AMOUNT.search(text))
    ):
        return True
    return bool(_WEEKDAY.search(text) or (_NEAR_DAY.search(text) and _CLOCK.search(text)))


def is_day_name(word: str) -> bool:
    """Tell whether a word is "today" or the like, or a weekday, which may be cut short."""
    word = word.lower().rstrip(".")
    return word in _DAYS or any(day.startswith(word) for day in _WEEKDAYS)


@lru_cache(maxsize=2048)
def has_clock(text: str) -> bool:
    """Tell whether a text holds a time of day."""
    return bool(_CLOCK.search(text.lower()))


@lru_cache(maxsize=2048)
def is_absolute(text: str) -> bool:
    """Tell whether the text names a day and its year."""
    text = text[:MAX_LENGTH].lower()
    if not _DIGIT(text):
        return False
    if any(form.search(text) for form in _WITH_YEAR) or _EPOCH.fullmatch(text):
        return not text.startswith("1970")  # what a missing time prints as
    found = _named(text, _MONTHS)
    parts = found.groupdict() if found else {}
    return "day" in parts and ("year" in parts or bool(_YEAR_APART.search(text)))


def read_dates(
    texts: Sequence[str | None], calendar: Calendar, page: str = "", published: str | None = None
) -> list[Date | None]:
    """Read the dates of one page, which may show one another's year and whether the day is first.

    `published` is the date of the page itself.
    """
    numeric = [m for text in texts if text and (m := _YEAR_LAST.search(text[:MAX_LENGTH].lower()))]
    if calendar.day_first is None and any(found[2] != "." for found in numeric):
        calendar = replace(calendar, day_first=_day_first(numeric, calendar.lang, page))
    if since := _thread_start(texts, published, calendar):
        calendar = replace(calendar, since=since)
    return [read_date(text, calendar) if text else None for text in texts]


def _thread_start(
    texts: Sequence[str | None], published: str | None, calendar: Calendar
) -> date | None:
    """The day that replies without a year follow, if the first comes within days of it."""
    if not texts or any(text and is_absolute(text) for text in texts[1:]):
        return None
    opening, *replies = texts if texts[0] and is_absolute(texts[0]) else [published, *texts]
    start = read_date(opening, calendar) if opening and is_absolute(opening) else None
    if not start or len(start.iso) < 10:
        return None
    since = date.fromisoformat(start.iso[:10]) - timedelta(1)  # the zones may differ
    dates = (read_date(text, replace(calendar, since=since)) for text in replies[:20] if text)
    soon = str(since + timedelta(MAX_SILENCE))
    return since if any(each and str(since) <= each.iso <= soon for each in dates) else None


@lru_cache(maxsize=256)
def read_date(text: str, calendar: Calendar) -> Date | None:
    """Read one date as a page shows it."""
    text = " ".join(text[: 2 * MAX_LENGTH].lower().split())
    if last := _LAST.match(text):
        text = f"1 {last[1]} ago"
    elif compact := _COMPACT.match(text):
        text = compact.expand(r"\1-\2-\3t\4:\5:") + text[compact.end() :]
    if not text.isascii():
        text = re.sub(r"\d", lambda found: str(int(found[0])), text)  # digits of other scripts
    try:
        found = _read(text, calendar)
    except (ValueError, OverflowError):  # no such day or hour
        return None
    return found if found and int(found.iso.partition("-")[0]) >= FIRST_YEAR else None


def _read(text: str, calendar: Calendar) -> Date | None:
    now = calendar.now
    if found := _EPOCH.fullmatch(text):
        return Date(datetime.fromtimestamp(int(found[1]), UTC).isoformat())
    if found := _YEAR_FIRST.search(text):
        return _on(date(*map(int, found.groups())), _around(found))
    if found := _SOLAR_HIJRI.search(text):
        return _on(_from_solar_hijri(*map(int, found.groups())), _around(found))
    if found := _YEAR_LAST.search(text):
        first, second = int(found[1]), int(found[3])
        day_first = calendar.day_first
        if first > 12 or second > 12 or first == second or found[2] == ".":
            day_first = second <= 12
        if day_first is None:
            return None
        day, month = (first, second) if day_first else (second, first)
        return _on(date(_full_year(found[4], now), month, day), _around(found))
    if found := _NO_YEAR.search(text):
        return _without_year(int(found[2]), int(found[1]), _around(found), calendar)
    if found := _MONTH_FIRST.search(text):
        month, day = map(int, filter(None, found.groups()))
        is_sure = found[3] or day > 12 or (calendar.lang or "")[:2] in ("zh", "ja", "ko")
        return _without_year(month, day, _around(found), calendar) if is_sure else None
    if _AGO.search(text) and (found := _AMOUNT.search(text)) and not is_absolute(text):
        return _ago(int(found[1] or 1), _UNITS[found[2]], now)
    months = _MONTHS | _OWN_MONTHS["hr"] if (calendar.lang or "")[:2] == "hr" else _MONTHS
    if found := _named(text, months):
        return _from_names(found, months[found["name"]] + 1, calendar)
    if found := _AMOUNT.fullmatch(text):  # "3h"
        return _ago(int(found[1] or 1), _UNITS[found[2]], now)
    if found := _NEAR_DAY.search(text):
        return _on(now.date() - timedelta(_DAYS[found[1]]), text, relative=True)
    if (found := _WEEKDAY.search(text)) and _CLOCK.search(text):
        back = (now.weekday() - _WEEKDAYS[found[1]]) % 7 or 7
        return _on(now.date() - timedelta(back), text, relative=True)
    return _in_other_language(text, calendar)


def _named(
    text: str, months: dict[str, int], forms: Sequence[re.Pattern[str]] = _NAMED
) -> re.Match[str] | None:
    if months.keys().isdisjoint(_WORD.findall(text)):
        return None
    for pattern in forms:
        for found in pattern.finditer(text):
            is_sure = "year" in found.groupdict() or found["name"] not in _ALSO_WORDS
            if found["name"] in months and is_sure:
                return found
    return None


def _from_names(found: re.Match[str], month: int, calendar: Calendar) -> Date | None:
    parts, now = found.groupdict(), calendar.now
    if "day" not in parts:
        return Date(f"{_full_year(parts['year'], now)}-{month:02}")
    day, rest = int(parts["day"]), _around(found)
    if year := parts.get("year") or "".join(_YEAR_APART.findall(rest)[:1]):
        return _on(date(_full_year(year, now), month, day), rest)
    return _without_year(month, day, rest, calendar)


def _without_year(month: int, day: int, rest: str, calendar: Calendar) -> Date | None:
    """The latest such day, unless the site never shows years and the thread is older."""
    if since := calendar.since:
        then = date(since.year + ((month, day) < (since.month, since.day)), month, day)
    else:
        then = _latest(month, day, calendar.now)
    # A weekday that does not fit shows that the year is another.
    weekdays = [_WEEKDAYS[word] for word in _WORD.findall(rest) if word in _WEEKDAYS]
    return _on(then, rest, relative=True) if then.weekday() in (weekdays or range(7)) else None


def _from_solar_hijri(year: int, month: int, day: int) -> date:
    """The calendar of Iran: six months of 31 days, then 30, and eight leap years in 33."""
    if not (1 <= month <= 12 and 1 <= day <= 31):
        raise ValueError
    years = 365 * (year - 1403) + (8 * year + 21) // 33 - (8 * 1403 + 21) // 33
    return date(2024, 3, 19) + timedelta(years + 30 * (month - 1) + min(month - 1, 6) + day)


def _latest(month: int, day: int, now: datetime) -> date:
    """Sites leave the year out of recent dates. The site's day may be one ahead of ours."""
    tomorrow = now.date() + timedelta(1)
    return date(tomorrow.year - ((month, day) > (tomorrow.month, tomorrow.day)), month, day)


def _around(found: re.Match[str]) -> str:
    return f"{found.string[found.end() :]} | {found.string[: found.start()]}"


def _full_year(digits: str, now: datetime) -> int:
    year = int(digits)
    if year >= 100:
        return year
    return 2000 + year if 2000 + year <= now.year + 1 else 1900 + year


def _on(day: date, rest: str, relative: bool = False) -> Date:
    """The day, with the time of day if the rest of the text has one."""
    clock = _CLOCK.search(rest)
    if not clock or int(clock["hour"]) > 23:
        return Date(day.isoformat(), relative)
    hour = int(clock["hour"])
    if clock["half"] == "p" or re.search("下午|午後|오후", rest):
        hour = hour % 12 + 12
    elif clock["half"] and hour == 12:
        hour = 0
    seconds = f":{clock['second']}" if clock["second"] else ""
    return Date(
        f"{day}T{hour:02}:{clock['minute'] or '00'}{seconds}{_offset(clock['zone'])}", relative
    )


def _offset(zone: str | None) -> str:
    if zone and (found := re.search(r"([+-]\d\d):?(\d\d)", zone)):
        return f"{found[1]}:{found[2]}"
    return f"{_ZONE_HOURS[zone]:+03}:00" if zone and zone in _ZONE_HOURS else ""


def _ago(amount: int, unit: int, now: datetime) -> Date:
    if unit > _MONTH_UNIT:
        return Date(f"{now.year - amount}", True)
    if unit == _MONTH_UNIT:
        year, month = divmod(now.year * 12 + now.month - 1 - amount, 12)
        return Date(f"{year}-{month + 1:02}", True)
    then = now - timedelta(seconds=amount * _UNIT_SECONDS[unit])
    if _UNIT_SECONDS[unit] >= 86400:
        return Date(then.date().isoformat(), True)
    return Date(then.isoformat(timespec="minutes"), True)


def _day_first(found: list[re.Match[str]], lang: str | None, page: str) -> bool | None:
    firsts, seconds = {int(m[1]) for m in found}, {int(m[3]) for m in found}
    if max(firsts | seconds) > 12:
        return max(firsts) > 12
    if lang and lang not in ("en", "en-us", "en-ca"):
        return True
    # Such as the days on which the authors joined.
    mark = re.escape(found[0][2])
    others = re.findall(rf"[>\s]([0-3]?\d){mark}([0-3]?\d){mark}(?:19|20)?\d\d[<\s,]", page)
    if len(orders := {int(a) > 12 for a, b in others if (int(a) > 12) != (int(b) > 12)}) == 1:
        return orders.pop()
    if len(found) > 2 and min(len(firsts), len(seconds)) == 1 < max(len(firsts), len(seconds)):
        return len(seconds) == 1  # a thread runs over days sooner than on one day of each month
    twelve_hours = any((clock := _CLOCK.search(m.string)) and clock["half"] for m in found)
    return False if lang == "en-us" or twelve_hours else None


def _in_other_language(text: str, calendar: Calendar) -> Date | None:
    """dateparser knows 200 languages, but is slow to load and takes nearly anything for a date."""
    lang = (calendar.lang or "en")[:2]
    if "months" in _LANGUAGES.get(lang, ()) or not re.search(r"\d{4}", text):
        return None
    import dateparser

    with suppress(ValueError):  # a language that it lacks
        if then := dateparser.parse(text, languages=[lang], settings={"STRICT_PARSING": True}):
            return _on(then.date(), text)
    return None
