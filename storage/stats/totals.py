"""Counts of blocks by site, language and query, kept so that no reader need scan the blocks.

Whoever is about to change a thread's blocks or queries takes the thread out of the counts. Readers
count such threads afresh, and the end of the job puts them back in.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.records import BY_STRUCTURE, Kind, Label
from ugcmill.storage.crawl.runs import runs_ahead_of
from ugcmill.storage.database import Connection, Database, upsert
from ugcmill.storage.posts.positions import renumber_marked
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import (
    UNCOUNTED,
    block_queries,
    blocks,
    tallies,
    thread_queries,
    threads,
)
from ugcmill.storage.site_locks import lock_idle_sites
from ugcmill.storage.unread import check_threads

BATCH = 2000  # threads
SITES_AT_ONCE = 100  # whose writers wait while they are counted


class Tally(NamedTuple):
    site: str
    lang: str
    query: str  # empty: whatever the query
    ugc: int  # less copies
    on_topic: int
    copies: int
    editorial: int
    unjudged: int  # labelled by structure alone


_KEY, _COUNTS = Tally._fields[:3], Tally._fields[3:]
_UGC = blocks.c.label == Label.UGC
_ORIGINAL = _UGC & blocks.c.duplicate_of.is_(None)
_COUNTED = (
    _ORIGINAL,
    _ORIGINAL & ON_TOPIC,
    _UGC & blocks.c.duplicate_of.is_not(None),
    blocks.c.label != Label.UGC,
    blocks.c.model == BY_STRUCTURE,
)
POSTS_OF_THREAD = (
    sa.select(sa.func.count())
    .where(blocks.c.thread_id == threads.c.id, blocks.c.kind != Kind.TEXT, ~blocks.c.retired)
    .scalar_subquery()
)


class _Counter:
    """Counts the blocks that fit a condition. Its statements are slow to build."""

    def __init__(self, these: sa.ColumnElement[bool]) -> None:
        counts = [sa.func.count().filter(condition) for condition in _COUNTED]
        groups = (threads.c.site, blocks.c.lang)
        self.whole = sa.select(*groups, *counts).join_from(blocks, threads).group_by(*groups)
        self.whole = self.whole.where(these, ~blocks.c.retired)
        query = thread_queries.c.query
        its_own = block_queries.c.block_number == blocks.c.number, block_queries.c.query == query
        counts[1] = sa.func.count().filter(_ORIGINAL & sa.exists().where(*its_own))
        by_query = self.whole.join(thread_queries).group_by(query)
        self.by_query = by_query.with_only_columns(*groups, *counts, query)

    def __call__(self, connection: Connection, **values: object) -> Iterator[Tally]:
        for site, lang, *counts in connection.execute(self.whole, values).all():
            yield Tally(site, lang or "", "", *counts)
        for site, lang, *counts, query in connection.execute(self.by_query, values).all():
            yield Tally(site, lang or "", query, *counts)


_IDS = sa.bindparam("ids", expanding=True, type_=threads.c.id.type)
_count_threads = _Counter(blocks.c.thread_id.in_(_IDS))
_STILL_COUNTED = sa.select(threads.c.id).where(threads.c.id.in_(_IDS), ~UNCOUNTED)
_STILL_UNCOUNTED = sa.select(threads.c.id).where(threads.c.id.in_(_IDS), UNCOUNTED)
_THESE = threads.update().where(threads.c.id.in_(_IDS))


def _add(connection: Connection, thread_ids: list[str], sign: int) -> None:
    rows = [
        tally._asdict() | {name: sign * getattr(tally, name) for name in _COUNTS}
        for tally in _count_threads(connection, ids=thread_ids)
    ]
    if rows:
        row = upsert(connection, tallies)
        sums = {name: tallies.c[name] + row.excluded[name] for name in _COUNTS}
        connection.execute(row.on_conflict_do_update(index_elements=_KEY, set_=sums), rows)


def invalidate_thread_counts(connection: Connection, thread_ids: Collection[str]) -> None:
    """Take threads out of the totals, before their blocks change."""
    for batch in batched(thread_ids, BATCH):
        if ids := list(connection.scalars(_STILL_COUNTED, {"ids": batch})):
            _add(connection, ids, -1)
            connection.execute(_THESE.values(stored_posts=None), {"ids": ids})


def invalidate_counts(connection: Connection, these: sa.ColumnElement[bool]) -> None:
    """Take the threads of these blocks out of the totals, before they change."""
    invalidate_thread_counts(
        connection, set(connection.scalars(sa.select(blocks.c.thread_id).where(these)))
    )


def invalidate_counts_of(connection: Connection, block_number: int) -> None:
    """Take the thread of one block out of the totals, before that block changes."""
    invalidate_counts(connection, blocks.c.number == block_number)


def invalidate_all_counts(connection: Connection) -> None:
    """Take every thread out of the totals."""
    connection.execute(tallies.delete())
    connection.execute(threads.update().values(stored_posts=None))


def count_changed(database: Database) -> None:
    """Put the threads that have changed back into the totals.

    A cluster's worker makes one pass and skips busy sites, since the others never stop writing.
    """
    uncounted = sa.select(*threads.c["site", "id"]).where(UNCOUNTED).order_by(threads.c.id)
    last = ""
    while True:  # in batches, so that raters can vote meanwhile
        with database.read() as connection:
            rows = connection.execute(uncounted.where(threads.c.id > last).limit(BATCH)).all()
        by_site = defaultdict(list)
        for site, id_ in rows:
            by_site[site].append(id_)
        for sites in batched(list(by_site), SITES_AT_ONCE):
            database.write_sites(partial(_count, {site: by_site[site] for site in sites}))
        if len(rows) < BATCH:
            break
        last = rows[-1].id
    empty = tallies.delete().where(*(tallies.c[name] == 0 for name in _COUNTS))
    database.write_sites(lambda connection: connection.execute(empty))  # of a forgotten site, say


def _count(by_site: Mapping[str, Sequence[str]], connection: Connection) -> None:
    given = [id_ for site in lock_idle_sites(connection, by_site) for id_ in by_site[site]]
    if ids := list(connection.scalars(_STILL_UNCOUNTED, {"ids": given})):
        renumber_marked(connection, ids)
        check_threads(connection, ids)
        _add(connection, ids, 1)
        connection.execute(_THESE.values(stored_posts=POSTS_OF_THREAD), {"ids": ids})


def all_tallies(connection: Connection) -> Iterator[Tally]:
    """Give the counts of all blocks. Several may share their site, language and query."""
    changed = sa.select(threads.c.id).where(UNCOUNTED).correlate(None)
    kept = map(Tally._make, connection.execute(sa.select(tallies)).all())
    return chain(kept, _Counter(blocks.c.thread_id.in_(changed))(connection))


def posts_by_language(connection: Connection) -> Counter[str]:
    """Count the posts in each language, as of the last finished job."""
    query = sa.select(tallies.c.lang, sa.func.sum(tallies.c.ugc)).where(tallies.c.query == "")
    rows = connection.execute(query.group_by(tallies.c.lang).order_by(tallies.c.lang))
    return Counter({lang: int(posts) for lang, posts in rows if posts})


def tallies_since(connection: Connection, since: datetime) -> Iterator[Tally]:
    """Count the blocks that were first seen from a moment on."""
    new = sa.select(blocks.c.number).where(blocks.c.first_seen >= since).correlate(None)
    new = new.where(blocks.c.first_run.not_in(runs_ahead_of(since)))
    return _Counter(blocks.c.number.in_(new))(connection)
