"""Counts by day, gathered into as many periods as a chart can show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from itertools import accumulate, islice

from ugcmill.core.dates import start_of
from ugcmill.core.sentiment import SentimentCounts
from ugcmill.report.records import Period, Timeline

MAX_PERIODS = 36
MIN_PERIODS = 8  # however few the posts
POSTS_PER_PERIOD = 6  # on average, or else the periods are longer
STRAGGLERS = 0.02  # the share of the oldest posts that may not stretch the chart
# For each unit: a step that reaches the next period, and the length of a date that is exact enough.
_UNITS = {"day": (1, 10), "week": (7, 10), "month": (31, 7), "quarter": (92, 7), "year": (366, 4)}


def _start(day: date, unit: str) -> date:
    if unit in ("day", "week"):
        return day - timedelta(day.weekday() if unit == "week" else 0)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    return date(day.year, day.month - (day.month - 1) % months, 1)


def _next(start: date, unit: str) -> date:
    return _start(start + timedelta(_UNITS[unit][0]), unit)


def _dates(start: date, unit: str) -> str:
    """Write a period's range only as precisely as its unit, so "2026-05" falls in its month."""
    ends = start, _next(start, unit) - timedelta(1)
    return "..".join(day.isoformat()[: _UNITS[unit][1]] for day in ends)


def _starts(first: date, last: date, unit: str) -> Iterator[date]:
    start = _start(first, unit)
    while start <= last:
        yield start
        start = _next(start, unit)


def _first_days(days: Mapping[str | None, SentimentCounts]) -> dict[str, date]:
    """Give the first day of each date, which may be a year or a month, the earliest first."""
    found = {}
    for text in sorted(filter(None, days)):
        with suppress(ValueError):
            found[text] = start_of(text[:10]).date()
    return found


def _day_after(share: float, days: Mapping[str | None, SentimentCounts]) -> date | None:
    """Find the first day by whose end more than this share of the dated posts is written."""
    dates = _first_days(days)
    totals = list(accumulate(days[text].posts for text in dates))
    passed = (day for day, n in zip(dates.values(), totals, strict=True) if n > share * totals[-1])
    return next(passed, None)


def timeline(days: Mapping[str | None, SentimentCounts], today: date) -> Timeline:
    """Gather the counts of each day into at most 36 periods."""
    dates = _first_days(days)
    past = {text: day for text, day in dates.items() if day <= today + timedelta(1)}
    posts, dated = (sum(days[text].posts for text in each) for each in (days, dates))
    if not (first := _day_after(STRAGGLERS, {text: days[text] for text in past})):
        return Timeline("month", [], posts - dated, dated)
    earliest, last = min(past.values()), max(past.values())
    most = min(MAX_PERIODS, max(MIN_PERIODS, dated // POSTS_PER_PERIOD))
    if first - earliest < (last - first) / 4:
        first = earliest
    fitting = (u for u in _UNITS if len(list(islice(_starts(first, last, u), most + 1))) <= most)
    unit = next(fitting, "year")
    found: dict[date, SentimentCounts] = defaultdict(SentimentCounts)
    for text, day in dates.items():
        if len(text) >= _UNITS[unit][1]:
            found[_start(day, unit)] += days[text]
    placed = sum(counts.posts for counts in found.values())
    starts = list(_starts(first, last, unit))[-MAX_PERIODS:]
    periods = [Period(start, _dates(start, unit), found[start]) for start in starts]
    shown = sum(period.counts.posts for period in periods)
    return Timeline(unit, periods, posts - placed, placed - shown)
