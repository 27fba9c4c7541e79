"""Whether two dates, as pages showed them, can be those of one post."""

from datetime import UTC, datetime, timedelta
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ugcmill.core.dates import start_of

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
ZONE_STEP, WIDEST_SHIFT = timedelta(minutes=15), timedelta(hours=26)
# By the length of an ISO date: how long it lasts, and how far off "2 months ago" may be.
_PRECISIONS = {4: (366 * DAY, 366 * DAY), 7: (31 * DAY, 31 * DAY), 10: (DAY, 8 * DAY)}


class TimeMatch(IntEnum):
    """From the best evidence for one post to the best against."""

    SAME_MINUTE = 0
    SAME_DAY = 1
    POSSIBLE = 2  # one date is missing or vague
    SHIFTED = 3  # as by another time zone, or summer time
    DIFFERENT = 4


class _Span(NamedTuple):
    start: datetime
    length: timedelta
    error: timedelta
    clock: datetime  # the start as it was shown, whatever its zone


@lru_cache(maxsize=4096)
def _span(date: str, relative: bool) -> _Span | None:
    length, error = _PRECISIONS.get(len(date), (MINUTE, 90 * MINUTE))
    try:
        start = start_of(date)
    except ValueError:
        return None
    if length == MINUTE and not (start.hour or start.minute or start.second or relative):
        length = DAY  # shops that know only the day write midnight
    start = start.replace(second=0, microsecond=0)
    return _Span(start, length, error * relative, start.replace(tzinfo=UTC))


def compare_times(
    date: str | None, relative: bool, other: str | None, other_relative: bool
) -> TimeMatch:
    """Compare two ISO dates of any precision. A relative one came from "3 days ago"."""
    a, b = date and _span(date, relative), other and _span(other, other_relative)
    if not a or not b:
        return TimeMatch.POSSIBLE

    def overlap(gap: timedelta, slack: timedelta) -> bool:
        return -a.length - slack < gap < b.length + slack

    gaps, error = (a.start - b.start, a.clock - b.clock), a.error + b.error
    longest = max(a.length, b.length)
    if any(overlap(gap, error) for gap in gaps):
        if error or longest > DAY:
            return TimeMatch.POSSIBLE
        return TimeMatch.SAME_MINUTE if longest == MINUTE else TimeMatch.SAME_DAY
    if longest == MINUTE and not error:
        shifted = abs(gaps[0]) <= WIDEST_SHIFT and not gaps[0] % ZONE_STEP
    else:
        shifted = overlap(gaps[0], error + DAY / 2)
    return TimeMatch.SHIFTED if shifted else TimeMatch.DIFFERENT


def exact_minute(date: str | None, relative: bool) -> str | None:
    """Give the minute that a date names, if it is that precise."""
    span = None if relative or not date else _span(date, False)
    return f"{span.clock:%Y-%m-%dT%H:%M}" if span and span.length == MINUTE else None


def days_around(date: str | None, relative: bool) -> list[str]:
    """Give a fixed date's day, and then the two that another time zone may show instead."""
    span = None if relative or not date else _span(date, False)
    if not span or span.length > DAY or not 1 < span.clock.year < 9999:
        return []
    return [f"{span.clock + shift * DAY:%Y-%m-%d}" for shift in (0, -1, 1)]
