"""What has become more or less common, by the date of writing."""

from collections.abc import Hashable, Mapping
from datetime import date, timedelta
from typing import NamedTuple, TypeVar

import numpy as np

from ugcmill.report.records import Trend
from ugcmill.report.significance import Subset, compare_shares
from ugcmill.report.table import PostTable

WINDOWS = (7, 30, 91, 365)  # days, up to the newest post
MIN_SIDE = 15  # posts, in a window and before it
MIN_HITS = 6  # posts with a complaint or praise, for it to be tested
FALSE_ALARMS = 0.025  # the chance that a report on unchanging posts announces any trend
TOO_FEW = "too few posts"

Key = TypeVar("Key", bound=Hashable)


class Window(NamedTuple):
    start: date
    end: date
    recent: Subset
    earlier: Subset


def windows(table: PostTable, today: date) -> list[Window]:
    """Give the last week, month, quarter and year where they have enough posts, the longest first.

    The newer half of the posts stands in where none of these comes near it.
    """
    sizes = np.bincount(table.posts["day"][table.analysed], minlength=len(table.values["day"]))
    latest = (today + timedelta(1)).isoformat()  # time zones differ
    pairs = zip(table.values["day"], sizes.tolist(), strict=True)
    days = sorted((day, n) for day, n in pairs if n and len(day or "") == 10 and day <= latest)
    if not days or days[0][0] < "0003":
        return []
    totals = np.cumsum([size for _, size in days])
    end = date.fromisoformat(days[-1][0])
    middle = date.fromisoformat(
        days[min(np.searchsorted(totals, totals[-1] / 2) + 1, len(days) - 1)][0]
    )
    found: list[Window] = []
    for start in [*(end - timedelta(length - 1) for length in WINDOWS), middle]:
        recent = table.analysed & table.written(start.isoformat(), end.isoformat())
        earlier = table.analysed & table.written("0001", (start - timedelta(1)).isoformat())
        least = max(MIN_SIDE, 1.5 * found[-1].recent.sum() if found else 0)
        if recent.sum() >= least and earlier.sum() >= max(MIN_SIDE, recent.sum() / 2):
            found.append(Window(start, end, recent, earlier))
    return found[::-1]


def trends(table: PostTable, subjects: Mapping[Key, Subset], today: date) -> dict[Key, Trend]:
    """Test each subject in each window, and allow for the number of tests (Bonferroni)."""
    spans = windows(table, today)
    dated = spans[0].recent | spans[0].earlier if spans else np.zeros_like(table.analysed)
    tested = {key: hit for key, hit in subjects.items() if (hit & dated).sum() >= MIN_HITS}
    found = dict.fromkeys(subjects, Trend(TOO_FEW if any(table.values["day"]) else "no dates"))
    for key, hit in tested.items():
        results = [(compare_shares(hit, w.recent, w.earlier, table.voices), w) for w in spans]
        shares, window = min(results, key=lambda result: result[0].chance)
        verdict = "rising" if shares.is_higher else "falling"
        if shares.chance * len(tested) * len(spans) > FALSE_ALARMS:
            verdict, (shares, window) = "no clear change", results[0]
        found[key] = Trend(verdict, window.start, window.end, *shares[:4])
    return found
