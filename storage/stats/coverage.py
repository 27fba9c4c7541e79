"""What a corpus holds, and what it missed."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import Kind, Label
from ugcmill.core.runs import Run
from ugcmill.storage.crawl.runs import runs_ahead_of
from ugcmill.storage.database import Connection, count_rows
from ugcmill.storage.schema import MAY_BE_SHORT, blocks, hits, runs, threads, urls
from ugcmill.storage.stats.totals import POSTS_OF_THREAD, all_tallies, tallies_since

MIN_COLLAPSE = 3  # pages of one site
_CLOSED = (Outcome.TERMS, Outcome.ROBOTS, Outcome.WALL)


@dataclass(slots=True)
class Counts:
    urls: int = 0
    stored: int = 0  # URLs that gave UGC
    ugc: int = 0  # blocks; a copy is counted under `copies` only
    on_topic: int = 0
    copies: int = 0
    editorial: int = 0


@dataclass(frozen=True, slots=True)
class ShortThread:
    url: str
    stated: int
    stored: int


@dataclass
class Coverage:
    total: Counts = field(default_factory=Counts)
    outcomes: Counter[str] = field(default_factory=Counter)
    causes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    sites: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    queries: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    by_structure: Counter[str] = field(default_factory=Counter)  # blocks, by language
    edited: int = 0
    gone: int = 0
    queued: int = 0
    short_threads: list[ShortThread] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)  # sites that bar us, and comment services
    # For each outcome, the number of URLs by site.
    outcome_sites: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def as_dict(self) -> dict[str, Any]:
        """Give the counts as plain values."""
        # Not `asdict`, which turns a Counter into a count of its items.
        return {name: value for name, value in vars(self).items() if name != "outcome_sites"} | {
            "total": asdict(self.total),
            "sites": {site: asdict(counts) for site, counts in self.sites.items()},
            "queries": {query: asdict(counts) for query, counts in self.queries.items()},
            "short_threads": [asdict(thread) for thread in self.short_threads],
        }


def _count(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.func.count().filter(condition)


def measure(connection: Connection, since: datetime | None = None) -> Coverage:
    """Count URLs and blocks. With `since`, only those visited or first seen from then on."""
    coverage = Coverage()
    _count_urls(connection, coverage, since)
    _count_blocks(connection, coverage, since)
    coverage.short_threads = _short_threads(connection, since)
    return coverage


def _visited(since: datetime | None) -> sa.ColumnElement[bool]:
    if not since:
        return sa.true()
    later = sa.select(runs.c.id).where(runs.c.started_at >= since)
    return urls.c.run_id.in_(later.where(runs.c.id.not_in(runs_ahead_of(since))))


def _count_urls(connection: Connection, coverage: Coverage, since: datetime | None) -> None:
    groups = (urls.c.site, urls.c.outcome, urls.c.detail)
    query = sa.select(*groups, sa.func.count()).where(_visited(since)).group_by(*groups)
    closed = set()
    for site, outcome, detail, count in connection.execute(query):
        coverage.outcomes[outcome] += count
        coverage.outcome_sites[outcome][site] += count
        if detail:
            coverage.causes[outcome][detail] += count
        if outcome in _CLOSED:
            closed.add(site)
        elif outcome == Outcome.NEEDS_JAVASCRIPT and (detail or "").endswith(" comments"):
            closed.add(detail.removesuffix(" comments"))
        for counts in (coverage.total, coverage.sites[site]):
            counts.urls += count
            counts.stored += count * (outcome == Outcome.STORED)
    coverage.closed = sorted(closed)
    stored = _count(urls.c.outcome == Outcome.STORED)
    by_query = sa.select(hits.c.query, sa.func.count(), stored).join_from(hits, urls)
    for name, count, gave in connection.execute(
        by_query.where(_visited(since)).group_by(hits.c.query)
    ):
        coverage.queries[name] = Counts(count, gave)
    coverage.queued = count_rows(connection, urls, urls.c.queued == sa.true())


def _count_blocks(connection: Connection, coverage: Coverage, since: datetime | None) -> None:
    for tally in tallies_since(connection, since) if since else all_tallies(connection):
        if tally.query:
            summed = [coverage.queries[tally.query]]
        else:
            summed = [coverage.total, coverage.sites[tally.site]]
            if tally.unjudged:
                coverage.by_structure[tally.lang or "unknown"] += tally.unjudged
        for counts in summed:
            counts.ugc += tally.ugc
            counts.on_topic += tally.on_topic
            counts.copies += tally.copies
            counts.editorial += tally.editorial
    posts = sa.select(sa.func.count()).where(blocks.c.kind != Kind.TEXT)
    coverage.edited, coverage.gone = (
        connection.scalar(posts.where(column >= since if since else column.is_not(None))) or 0
        for column in (blocks.c.edited_at, blocks.c.gone_at)
    )


def _short_threads(connection: Connection, since: datetime | None) -> list[ShortThread]:
    stored = sa.func.coalesce(threads.c.stored_posts, POSTS_OF_THREAD)
    query = sa.select(threads.c.url, threads.c.stated_posts, stored)
    query = query.where(MAY_BE_SHORT, threads.c.stated_posts > stored)
    if since:
        query = query.where(threads.c.id.in_(sa.select(urls.c.thread_id).where(_visited(since))))
    found = (ShortThread(*row) for row in connection.execute(query))
    return sorted(found, key=lambda thread: (thread.stored - thread.stated, thread.url))


def collapsed_sites(connection: Connection, run: Run) -> dict[str, tuple[int, int]]:
    """Find sites where most pages that used to give UGC gave none: how many, of how many."""
    earlier_ugc = (blocks.c.first_run < run.id) & (blocks.c.label == Label.UGC)
    gave = sa.exists().where(blocks.c.url_id == urls.c.id, earlier_ugc)
    # A page that failed before has been reported before.
    is_lost = urls.c.outcome.not_in([Outcome.STORED, Outcome.LISTING]) & (urls.c.failures <= 1)
    visited = sa.select(urls.c.site).where(urls.c.run_id == run.id)
    losing = visited.where(is_lost).group_by(urls.c.site).having(sa.func.count() >= MIN_COLLAPSE)
    query = visited.add_columns(_count(is_lost), sa.func.count()).where(gave).group_by(urls.c.site)
    return {
        site: (lost, pages)
        for sites in batched(connection.scalars(losing).all(), 1000)  # only their blocks are read
        for site, lost, pages in connection.execute(query.where(urls.c.site.in_(sites)))
        if lost >= MIN_COLLAPSE and 2 * lost > pages
    }


def url_outcomes(
    connection: Connection, outcome: Outcome | None, since: datetime | None
) -> sa.MappingResult:
    """List URLs with their outcomes."""
    query = sa.select(urls.c.url, urls.c.outcome, urls.c.detail, urls.c.role).where(_visited(since))
    if outcome:
        query = query.where(urls.c.outcome == outcome)
    return connection.execute(
        query.order_by(urls.c.id).execution_options(yield_per=2000)
    ).mappings()
