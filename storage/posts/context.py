"""Posts with what they answer and the story that they stand under, as models read them."""

from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.core.records import Kind
from ugcmill.storage.annotations import predictions
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.schema import blocks, threads

_parents = blocks.alias("answered")


class InContext(NamedTuple):
    number: int
    text: str
    lang: str | None
    parent_text: str | None
    story: str | None  # the thread's title, and its article or opening post


def selected_numbers(connection: Connection, selection: Query) -> sa.ScalarResult[int]:
    query = sa.select(blocks.c.number).join_from(blocks, threads).where(*conditions(selection))
    return connection.scalars(query.order_by(blocks.c.number).execution_options(yield_per=5000))


def openings(connection: Connection, thread_ids: Collection[str]) -> dict[str, tuple[str, str]]:
    """The id and text of each thread's article, or else first post. A review opens nothing."""
    query = (
        sa.select(blocks.c.thread_id, blocks.c.id, blocks.c.own_text)
        .where(blocks.c.thread_id.in_(thread_ids), blocks.c.position == 1, ~blocks.c.retired)
        .where(blocks.c.kind.in_([Kind.POST, Kind.TEXT]))
        .order_by(blocks.c.kind == Kind.TEXT)
    )
    return {thread: (id_, text) for thread, id_, text in connection.execute(query)}


def in_context(connection: Connection, numbers: Collection[int]) -> list[InContext]:
    query = (
        sa.select(*blocks.c["number", "id", "thread_id", "own_text", "lang"], threads.c.title)
        .add_columns(_parents.c.own_text.label("parent_text"))
        .join_from(blocks, threads)
        .outerjoin(_parents, _parents.c.id == blocks.c.parent_id)
        .where(blocks.c.number.in_(numbers))
        .order_by(blocks.c.number)
    )
    rows = connection.execute(query).all()
    first = openings(connection, {row.thread_id for row in rows})

    def story(row: sa.Row[*tuple[Any, ...]]) -> str | None:
        id_, text = first.get(row.thread_id, (None, None))
        return "\n".join(filter(None, (row.title, None if id_ == row.id else text))) or None

    return [InContext(r.number, r.own_text, r.lang, r.parent_text, story(r)) for r in rows]


def judged_before(
    connection: Connection, numbers: Collection[int]
) -> set[tuple[int, str, str, str]]:
    """Each prediction's block number, model, version and basis."""
    query = sa.select(*predictions.c["block_number", "model", "version", "basis"])
    return set(map(tuple, connection.execute(query.where(predictions.c.block_number.in_(numbers)))))
