"""Exact counts of a selection's posts, and a sample of them, for the report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.core.records import Kind
from ugcmill.core.sentiment import SENTIMENTS, VALENCE, SentimentCounts
from ugcmill.storage.annotations import annotations, row_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.posts.read import StoredBlock, blocks_by_id
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import blocks, runs, threads, urls

BATCH = 500
_SCORED = blocks.join(threads).outerjoin(annotations, row_of(VALENCE))
_ORIGINAL = blocks.c.duplicate_of.is_(None)
_KEYS: dict[str, sa.ColumnElement[Any]] = {
    "site": threads.c.site,
    "lang": blocks.c.lang,
    "rating": blocks.c.rating,
    "day": sa.func.substr(blocks.c.date, 1, 10),
}
# Knuth's multiplicative hash: the same even shuffle on every database, at every call.
_SHUFFLED = sa.cast(blocks.c.number, sa.BigInteger) * 2654435761 % 2**32


@dataclass(frozen=True, slots=True)
class LeftOut:
    off_topic: int
    copies: int


@dataclass(frozen=True, slots=True)
class Posts:
    """The posts of a selection, less copies."""

    connection: Connection
    selection: Query
    part: tuple[sa.ColumnElement[bool], ...] = ()

    def _select(self, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
        passed = (*conditions(self.selection), _ORIGINAL, *self.part)
        return sa.select(*columns).select_from(_SCORED).where(*passed)

    def moods_by(self, *keys: str) -> Iterator[tuple[tuple[Any, ...], SentimentCounts]]:
        """For each combination of site, lang, rating or day."""
        # A subquery, since PostgreSQL cannot group by an expression with parameters.
        rows = self._select(annotations.c.score, *(_KEYS[k].label(k) for k in keys)).subquery()
        groups, score = [rows.c[key] for key in keys], rows.c.score
        counts = (sa.func.count().filter(score.between(*span)) for span in SENTIMENTS.values())
        query = sa.select(*groups, sa.func.count(), *counts, sa.func.avg(score))
        for row in self.connection.execute(query.group_by(*groups).order_by(*groups)):
            yield tuple(row[: len(keys)]), SentimentCounts(*row[len(keys) :])

    def moods(self) -> SentimentCounts:
        ((_, moods),) = self.moods_by()
        return moods

    def variance_by_thread(self, share: float) -> float:
        """Of their negative `share`, if threads are what is drawn at random, and not posts."""
        score = annotations.c.score
        off = (
            sa.func.count().filter(score.between(*SENTIMENTS["negative"])) - share * sa.func.count()
        )
        each = self._select(off.label("off"), sa.func.count().label("posts"))
        # Reviews of one thing do not answer each other, so each is a thread to itself.
        alone = sa.case((blocks.c.kind == Kind.REVIEW, blocks.c.number))
        rows = each.where(score.is_not(None)).group_by(blocks.c.thread_id, alone).subquery()
        sums = (sa.func.count(), sa.func.sum(rows.c.off * rows.c.off), sa.func.sum(rows.c.posts))
        count, squares, posts = self.connection.execute(sa.select(*sums)).one()
        return float(squares) / int(posts) ** 2 * count / (count - 1) if count > 1 else 0.0

    def count_threads(self) -> int:
        query = self._select(sa.func.count(blocks.c.thread_id.distinct()))
        return self.connection.scalar(query) or 0

    def busiest_threads(
        self, limit: int, fewest: int
    ) -> Iterator[tuple[StoredBlock, SentimentCounts]]:
        """For each, its first post here and the moods of all."""
        query = self._select(blocks.c.thread_id).group_by(blocks.c.thread_id)
        query = query.having(sa.func.count() >= fewest)
        query = query.order_by(sa.func.count().desc(), blocks.c.thread_id).limit(limit)
        for thread in self.connection.scalars(query).all():
            own = replace(self, part=(*self.part, blocks.c.thread_id == thread))
            first = own._select(blocks.c.id).order_by(blocks.c.position, blocks.c.number).limit(1)
            (block,) = blocks_by_id(self.connection, self.connection.scalars(first).all())
            yield block, own.moods()

    def left_out(self) -> LeftOut:
        """Of the posts that fit the rest of the selection."""
        kept = ON_TOPIC if self.selection.on_topic else sa.true()
        query = sa.select(sa.func.count().filter(~kept), sa.func.count().filter(kept & ~_ORIGINAL))
        fits = conditions(replace(self.selection, on_topic=False))
        row = self.connection.execute(query.join_from(blocks, threads).where(*fits)).one()
        return LeftOut(*row)

    def sample(self, size: int) -> Iterator[StoredBlock]:
        """Only ids are shuffled, so that the texts of the others are never read."""
        query = self._select(blocks.c.id).order_by(_SHUFFLED).limit(size)
        ids = self.connection.scalars(query).all()
        for start in range(0, len(ids), BATCH):
            yield from blocks_by_id(self.connection, ids[start : start + BATCH])

    def seen_since(self, moment: datetime) -> tuple["Posts", "Posts"]:
        """Those first seen from then on, and those seen before, whatever the selection's start."""
        ever = replace(self, selection=replace(self.selection, since=None))
        return ever._split(blocks.c.first_seen >= moment)

    def written_since(self, day: str) -> tuple["Posts", "Posts"]:
        """Those written from that day on, and those before. A post with no date is in neither."""
        return self._split(_KEYS["day"] >= day)

    def _split(self, later: sa.ColumnElement[bool]) -> tuple["Posts", "Posts"]:
        return replace(self, part=(later,)), replace(self, part=(~later,))


def sites_by_outcome(connection: Connection, since: datetime | None) -> dict[str, list[str]]:
    """The sites that each outcome befell, the one with most such URLs first."""
    query = sa.select(urls.c.outcome, urls.c.site).group_by(urls.c.outcome, urls.c.site)
    if since:
        query = query.join_from(urls, runs).where(runs.c.started_at >= since)
    sites = defaultdict(list)
    for outcome, site in connection.execute(query.order_by(sa.func.count().desc(), urls.c.site)):
        sites[outcome].append(site)
    return sites
