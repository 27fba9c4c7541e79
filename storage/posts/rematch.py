"""Matching the stored blocks and threads again when the corpus's queries change."""

import logging
from collections.abc import Callable, Collection, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.text.topic import Topic
from ugcmill.storage.corrections import TOPIC, corrections
from ugcmill.storage.database import Connection, Database, count_rows, read_metadata, write_metadata
from ugcmill.storage.posts.topics import (
    BATCH,
    IMPORTED,
    TAKEN_WHOLE,
    clear_scores,
    read_subjects,
    score_blocks,
    sites_taken_whole,
)
from ugcmill.storage.schema import block_queries, blocks, threads
from ugcmill.storage.stats.totals import count_changed, invalidate_all_counts, invalidate_counts

QUIET_ROWS = 20_000  # with more, the command that opens the corpus would seem to hang

_log = logging.getLogger(__name__)


def queries_are_matched(database: Database, topic: Topic) -> bool:
    """Tell whether the stored posts were matched with these very queries."""
    with database.read() as connection:
        return bool(read_metadata(connection, "queries") == topic.signature)


def rematch_queries(database: Database, topic: Topic) -> None:
    """Match everything again if the queries changed. The caller holds the `exclusive` lock."""
    if queries_are_matched(database, topic):
        return
    with database.write() as connection:
        write_metadata(connection, "queries", None)  # until done, no list of queries is in step
        write_metadata(connection, TAKEN_WHOLE, None)
        if not topic.queries:
            clear_scores(connection)
    if topic.queries:
        _in_batches(database, threads.c.id, lambda c, ids: read_subjects(c, topic, ids))
        _in_batches(database, blocks.c.number, lambda c, numbers: score_blocks(c, topic, numbers))
    with database.write() as connection:
        write_metadata(connection, "queries", topic.signature)
        invalidate_all_counts(connection)
        if topic.queries:
            take_unmatched_imports(connection)
    count_changed(database)


def take_unmatched_imports(connection: Connection, sites: Collection[str] | None = None) -> None:
    """Put all that was imported for a site on topic, if none of it is about any query.

    The user chose those posts, and the queries cannot have been meant for them. This lasts until
    the queries change, so that one mention in next week's file does not take the rest out again.
    """
    imported = sa.select(threads.c.site).join_from(blocks, threads).where(IMPORTED).distinct()
    matched = imported.where(blocks.c.number.in_(sa.select(block_queries.c.block_number)))
    known = sites_taken_whole(connection)
    new = set(connection.scalars(imported) if sites is None else sites) - known
    if new:
        new -= set(connection.scalars(matched))
    if not new:
        return
    write_metadata(connection, TAKEN_WHOLE, sorted(known | new))
    corrected = sa.select(corrections.c.block_number).where(corrections.c.analysis == TOPIC)
    for batch in batched(new, BATCH):
        of_sites = sa.select(threads.c.id).where(threads.c.site.in_(batch))
        theirs = blocks.c.thread_id.in_(of_sites) & IMPORTED & blocks.c.number.not_in(corrected)
        invalidate_counts(connection, theirs)
        connection.execute(blocks.update().where(theirs).values(on_topic=True))


def _in_batches(
    database: Database, key: sa.Column[Any], change: Callable[[Connection, Sequence[Any]], object]
) -> None:
    """Go through a table in short transactions, so that raters can vote meanwhile."""
    with database.read() as connection:
        total, done = count_rows(connection, key.table), 0
    rest = first = sa.select(key).order_by(key).limit(BATCH)
    while True:
        with database.write() as connection:
            if not (keys := connection.scalars(rest).all()):
                return
            change(connection, keys)
        rest, done = first.where(key > keys[-1]), done + len(keys)
        if total > QUIET_ROWS and 10 * done // total > 10 * (done - len(keys)) // total:
            _log.warning("Matching the queries: %s of %s %s", f"{done:,}", f"{total:,}", key.table)
