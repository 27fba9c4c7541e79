"""For each filter, the values that a reader could choose and how many blocks each would give."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ugcmill.core.formatting import rounded
from ugcmill.core.query import ANY_FLAG, Query, Span, rating_span
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.storage.crawl.runs import Run, RunKind, all_runs
from ugcmill.storage.database import Connection
from ugcmill.storage.stats.facets import Sample, Traits, sample

MOST = 10_000  # blocks that are counted; beyond that, counts are estimates
RATINGS = ("5", "4..", "3", "..2", "1")
PERIODS = 12  # dates are grouped as finely as gives at most this many rows
RUNS = 4


class Choice(NamedTuple):
    value: str  # as the filter takes it
    blocks: int


@dataclass(frozen=True, slots=True)
class Facet:
    choices: list[Choice]
    exact: bool


@dataclass(frozen=True, slots=True)
class Facets:
    total: int | None  # None if more than MOST
    by_filter: dict[str, Facet]
    partly_scored: bool  # so valence is left out, since its counts would be too low


_Counts = Iterable[tuple[str, int]]


def _commonest(values: Iterable[str | None]) -> _Counts:
    return sorted(Counter(filter(None, values)).items(), key=lambda item: (-item[1], item[0]))


def _within(values: Iterable[float | None], spans: dict[str, Span]) -> _Counts:
    known = Counter(value for value in values if value is not None)
    for name, (low, high) in spans.items():
        yield name, sum(count for value, count in known.items() if low <= value <= high)


def _periods(traits: Sequence[Traits]) -> _Counts:
    """Years, months or days, the latest first. A single row would tell nothing."""
    dates = [one.date for one in traits if one.date]
    chosen: Counter[str] = Counter()
    for length in map(len, ("2026", "2026-03", "2026-03-15")):
        finer = Counter(date[:length] for date in dates if len(date) >= length)
        if len(chosen) > 1 and (length > len("2026-03") or len(finer) > PERIODS):
            break
        chosen = finer or chosen
    return sorted(chosen.items(), reverse=True)


def _on_topic(traits: Sequence[Traits]) -> _Counts:
    """Where all is on topic, there is nothing to choose."""
    if (count := sum(one.on_topic for one in traits)) < len(traits):
        yield "1", count


def _flags(traits: Sequence[Traits]) -> _Counts:
    yield ANY_FLAG, sum(bool(one.flags) for one in traits)
    yield from _commonest(flag for one in traits for flag in one.flags)


def _since(traits: Sequence[Traits], runs: Sequence[Run]) -> _Counts:
    """All is new since the first run, so that is left out."""
    added = [run for run in runs if run.kind is not RunKind.REPROCESS][1:]
    for run in reversed(added[-RUNS:]):
        yield str(run.id), sum(one.first_seen >= run.started_at for one in traits)


def _facet(part: Sample, counts: _Counts) -> Facet:
    def scaled(count: int) -> int:
        return count if part.whole else rounded(count * part.weight)

    return Facet([Choice(value, scaled(count)) for value, count in counts if count], part.whole)


def count_facets(connection: Connection, selection: Query) -> Facets:
    """A filter's choices are counted without it, so that a reader can add or switch values."""
    runs = all_runs(connection)
    ratings = {name: rating_span(name) for name in RATINGS}
    ways: dict[str, tuple[Query, Callable[[Sequence[Traits]], _Counts]]] = {
        "on-topic": (replace(selection, on_topic=False), _on_topic),
        "valence": (
            replace(selection, valence=None),
            lambda all_: _within((t.valence for t in all_), SENTIMENTS),
        ),
        "site": (replace(selection, site=()), lambda all_: _commonest(t.site for t in all_)),
        "date": (selection, _periods),  # with its filter: a year opens into its months
        "rating": (
            replace(selection, rating=None),
            lambda all_: _within((t.rating for t in all_), ratings),
        ),
        "flag": (replace(selection, flag=()), _flags),
        "lang": (replace(selection, lang=()), lambda all_: _commonest(t.lang for t in all_)),
        "kind": (replace(selection, kind=()), lambda all_: _commonest(t.kind for t in all_)),
        "since": (replace(selection, since=None), lambda all_: _since(all_, runs)),
    }
    parts = {one: sample(connection, one, MOST) for one in {one for one, _ in ways.values()}}
    moods = parts[ways["valence"][0]].traits
    partly = any(t.awaits_valence for t in moods) and any(t.valence is not None for t in moods)
    if partly:
        del ways["valence"]
    return Facets(
        len(parts[selection].traits) if parts[selection].whole else None,
        {name: _facet(parts[one], count(parts[one].traits)) for name, (one, count) in ways.items()},
        partly,
    )
