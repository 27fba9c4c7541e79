"""Matching the stored blocks and threads again when the corpus's queries change."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import completes_a_tenth
from ugcmill.core.text.topic import Topic
from ugcmill.storage.database import Connection, Database, count_rows, read_metadata, write_metadata
from ugcmill.storage.posts.topics import BATCH, clear_scores, read_subjects, score_blocks
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.stats.totals import count_changed, invalidate_all_counts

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
        if not topic.queries:
            clear_scores(connection)
    if topic.queries:
        _in_batches(database, threads.c.id, lambda c, ids: read_subjects(c, topic, ids))
        _in_batches(database, blocks.c.number, lambda c, numbers: score_blocks(c, topic, numbers))
    with database.write() as connection:
        write_metadata(connection, "queries", topic.signature)
        invalidate_all_counts(connection)
    count_changed(database)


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
        if total > QUIET_ROWS and completes_a_tenth(done, total, len(keys)):
            _log.warning("Matching the queries: %s of %s %s", f"{done:,}", f"{total:,}", key.table)
