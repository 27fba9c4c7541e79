"""Matching the stored blocks and threads again when the corpus's queries change."""

import sqlalchemy as sa

from ugcmill.core.text.topic import Topic
from ugcmill.storage.database import Connection, Database, read_metadata, write_metadata
from ugcmill.storage.posts.topics import opens_thread
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.stats.totals import count_changed, invalidate_all_counts

BATCH = 5000


def queries_are_matched(database: Database, topic: Topic) -> bool:
    with database.read() as connection:
        return bool(read_metadata(connection, "queries") == topic.signature)


def rematch_queries(database: Database, topic: Topic) -> None:
    """Match everything again if the queries changed. The caller holds the `exclusive` lock."""
    if queries_are_matched(database, topic):
        return
    with database.write() as connection:
        write_metadata(connection, "queries", None)  # until done, no list of queries is in step
        titles = connection.execute(sa.select(threads.c.id, threads.c.title, threads.c.lang))
        _mark(connection, threads, {row.id: topic.matches(row.title, row.lang) for row in titles})
    last: int | None = 0
    while last is not None:
        with database.write() as connection:  # in batches, so that raters can vote meanwhile
            last = _match_batch(connection, topic, last)
    with database.write() as connection:
        write_metadata(connection, "queries", topic.signature)
        invalidate_all_counts(connection)
    count_changed(database)


def _match_batch(connection: Connection, topic: Topic, after: int) -> int | None:
    batch = sa.select(blocks).where(blocks.c.number > after).order_by(blocks.c.number).limit(BATCH)
    rows = connection.execute(batch).all()
    matches = {row.id: topic.matches(row.own_text, row.lang) for row in rows}
    _mark(connection, blocks, {r.id: matches[r.id] for r in rows if matches[r.id] != r.matches})
    openings = (r for r in rows if opens_thread(r.kind, r.page_number, r.page_position))
    _mark(connection, threads, {r.thread_id: True for r in openings if matches[r.id]})
    return rows[-1].number if rows else None


def _mark(connection: Connection, table: sa.Table, matches: dict[str, bool]) -> None:
    if matches:
        connection.execute(
            table.update().where(table.c.id == sa.bindparam("row")),
            [{"row": row, "matches": value} for row, value in matches.items()],
        )
