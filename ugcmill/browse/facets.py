"""For each filter, the values that a reader could choose and how many blocks each would give."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ugcmill.core.annotations import THEMES
from ugcmill.core.formatting import rounded
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import ANY_FLAG, FILTERS, Query, Span, rating_span
from ugcmill.core.runs import Run, RunKind
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.storage.crawl.runs import all_runs
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import field_names
from ugcmill.storage.stats.facets import (
    Sample,
    Traits,
    count_field_values,
    count_keys,
    count_queries,
    count_tag_values,
    count_up_to,
    sample,
)
from ugcmill.storage.tags import known_tags

MOST = 10_000  # blocks that are read for the choices; beyond that, their counts are estimates
MOST_COUNTED = 50_000  # for the total
OWN_COLUMNS = 8  # at most, and as many tags
RATINGS = ("5", "4..", "3", "..2", "1")
PERIODS = 12  # dates are grouped as finely as gives at most this many rows
RUNS = 4
SHOWN = 50  # choices of one filter


class Choice(NamedTuple):
    value: str  # as the filter takes it
    blocks: int


@dataclass(frozen=True, slots=True)
class Facet:
    option: str  # of its filter
    choices: list[Choice]
    exact: bool
    name: str = ""  # of the tag or the column, for a filter of the form NAME=VALUE


@dataclass(frozen=True, slots=True)
class Facets:
    total: int
    exact: bool
    facets: list[Facet]
    partly_scored: bool  # so valence is left out, since its counts would be too low


_Counts = Iterable[tuple[str, int]]


def _commonest(values: Iterable[str | None]) -> _Counts:
    return sorted(Counter(filter(None, values)).items(), key=lambda item: (-item[1], item[0]))


def _within(values: Iterable[float | None], spans: dict[str, Span]) -> _Counts:
    known = Counter(value for value in values if value is not None)
    for name, (low, high) in spans.items():
        yield name, sum(count for value, count in known.items() if low <= value <= high)


def _periods(traits: Sequence[Traits]) -> _Counts:
    """Count by years, months or days, the latest first. A single row would tell nothing."""
    dates = [one.date for one in traits if one.date]
    chosen: Counter[str] = Counter()
    for length in map(len, ("2026", "2026-03", "2026-03-15")):
        finer = Counter(date[:length] for date in dates if len(date) >= length)
        if len(chosen) > 1 and (length > len("2026-03") or len(finer) > PERIODS):
            break
        chosen = finer or chosen
    return sorted(chosen.items(), reverse=True)


def _on_topic(traits: Sequence[Traits]) -> _Counts:
    """Count the blocks on topic, unless all are and there is nothing to choose."""
    if (count := sum(one.on_topic for one in traits)) < len(traits):
        yield "1", count


def _flags(traits: Sequence[Traits]) -> _Counts:
    yield ANY_FLAG, sum(bool(one.flags) for one in traits)
    yield from _commonest(flag for one in traits for flag in one.flags)


def _since(traits: Sequence[Traits], runs: Sequence[Run]) -> _Counts:
    """Count what is new since each of the last runs. All is new since the first, so not that."""
    added = [run for run in runs if run.kind is not RunKind.REPROCESS][1:]
    for run in reversed(added[-RUNS:]):
        yield str(run.id), sum(one.first_seen >= run.started_at for one in traits)


class _Counter:
    """A filter's choices are counted without it, so that a reader can add or switch values."""

    def __init__(self, connection: Connection, selection: Query) -> None:
        self.connection, self.selection = connection, selection
        self.sample = cache(lambda query: sample(connection, query, MOST))

    def without(self, name: str) -> Sample:
        part: Sample = self.sample(replace(self.selection, **{name: getattr(Query(), name)}))
        return part

    def by_traits(self, name: str, count: Callable[[Sequence[Traits]], _Counts]) -> Facet:
        part = self.without(name)
        return _facet(FILTERS[name].option, part, count(part.traits))

    def by_keys(self, name: str, analysis: str) -> Facet:
        part = self.without(name)
        return _facet(name, part, count_keys(self.connection, analysis, part.numbers))

    def by_queries(self) -> Facet:
        part = self.without("query")
        counts = count_queries(self.connection, part.numbers)
        return _facet("query", part, counts if counts[1:] else ())  # one is the same as on topic

    def by_pairs(
        self, option: str, name: str, count: Callable[[Connection, str, Sequence[int]], _Counts]
    ) -> Facet:
        others = tuple(p for p in getattr(self.selection, option) if not p.startswith(f"{name}="))
        change: dict[str, Any] = {option: others}
        part = self.sample(replace(self.selection, **change))
        counts = ((f"{name}={value}", n) for value, n in count(self.connection, name, part.numbers))
        return replace(_facet(option, part, counts), name=name)


def _facet(option: str, part: Sample, counts: _Counts) -> Facet:
    def scaled(count: int) -> int:
        return count if part.whole else rounded(count * part.weight)

    choices = [Choice(value, scaled(count)) for value, count in counts if count]
    return Facet(option, choices[:SHOWN], part.whole)


def _own_columns(counter: _Counter, mask: Mask | None) -> Iterator[Facet]:
    """Give the imported columns that sort posts into groups, less values that name someone."""
    for name in field_names(counter.connection)[: 3 * OWN_COLUMNS]:
        facet = counter.by_pairs("where", name, count_field_values)
        values = {choice: choice.value.partition("=")[2] for choice in facet.choices}
        shown = [
            c for c, v in values.items() if v and (not mask or mask.cell(name, v, "", None) == v)
        ]
        if shown and (
            shown[0].blocks > 1 or any(c.value in counter.selection.where for c in shown)
        ):
            yield replace(facet, choices=shown)


def count_facets(connection: Connection, selection: Query, mask: Mask | None) -> Facets:
    """Count the blocks of a selection, and what each further filter would leave of them."""
    counter, runs = _Counter(connection, selection), all_runs(connection)
    ratings = {name: rating_span(name) for name in RATINGS}
    whole, scored = counter.sample(selection), counter.without("valence").traits
    partly = any(t.awaits_valence for t in scored) and any(t.valence is not None for t in scored)
    sentiment = counter.by_traits(
        "valence", lambda ts: _within((t.valence for t in ts), SENTIMENTS)
    )
    facets = [
        counter.by_traits("on_topic", _on_topic),
        counter.by_queries(),
        *([] if partly else [sentiment]),
        counter.by_keys("theme", THEMES),
        *(
            counter.by_pairs("tag", t, count_tag_values)
            for t in [*known_tags(connection)][:OWN_COLUMNS]
        ),
        *islice(_own_columns(counter, mask), OWN_COLUMNS),
        counter.by_traits("site", lambda ts: _commonest(t.site for t in ts)),
        _facet("date", whole, _periods(whole.traits)),  # with its filter: a year opens into months
        counter.by_traits("rating", lambda ts: _within((t.rating for t in ts), ratings)),
        counter.by_traits("flag", _flags),
        counter.by_traits("lang", lambda ts: _commonest(t.lang for t in ts)),
        counter.by_traits("kind", lambda ts: _commonest(t.kind for t in ts)),
        counter.by_traits("since", lambda ts: _since(ts, runs)),
    ]
    total = len(whole.traits) if whole.whole else rounded(len(whole.traits) * whole.weight)
    exact = whole.whole or total <= MOST_COUNTED
    if exact and not whole.whole:
        total = count_up_to(connection, selection, None)
    return Facets(total, exact, [facet for facet in facets if facet.choices], partly)
