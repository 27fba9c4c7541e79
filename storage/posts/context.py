"""Posts with what they answer and the story that they stand under, as analyses read them."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ugcmill.core.annotations import Post, story_of
from ugcmill.core.batches import batched
from ugcmill.core.query import Query
from ugcmill.core.records import Kind
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import selected
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.unread import unread

_parents = blocks.alias("answered")


def selected_numbers(connection: Connection, selection: Query) -> sa.ScalarResult[int]:
    """Stream the numbers of a selection's blocks, in the order of storing."""
    query = selected(selection, blocks.c.number)
    return connection.scalars(query.order_by(blocks.c.number).execution_options(yield_per=5000))


def unanalysed_numbers(
    connection: Connection, selection: Query, analysis: str, most: int, after: int = 0
) -> Sequence[int]:
    """Give the first numbers, above `after`, of selected blocks that an analysis has not read."""
    query = selected(selection, blocks.c.number)
    query = query.where(blocks.c.number > after, unread(connection, analysis))
    return connection.scalars(query.order_by(blocks.c.number).limit(most)).all()


def openings(connection: Connection, thread_ids: Collection[str]) -> dict[str, tuple[str, str]]:
    """Give the id and text of each thread's article, or else first post. A review opens nothing."""
    query = (
        sa.select(blocks.c.thread_id, blocks.c.id, blocks.c.own_text)
        .where(blocks.c.thread_id.in_(thread_ids), blocks.c.position == 1, ~blocks.c.retired)
        .where(blocks.c.kind.in_([Kind.POST, Kind.TEXT]))
        .order_by(blocks.c.kind == Kind.TEXT)
    )
    return {thread: (id_, text) for thread, id_, text in connection.execute(query)}


class ThreadText(NamedTuple):
    number: int
    position: int
    author: str | None
    own_text: str
    full_text: str | None  # if it has quotes


def texts_around(connection: Connection, thread_id: str, first: int, last: int) -> list[ThreadText]:
    """Read a thread's article, and its posts between two positions, also those that are gone."""
    query = sa.select(
        *blocks.c["number", "position", "author", "own_text"],
        sa.func.nullif(blocks.c.text, blocks.c.own_text),
    ).where(
        blocks.c.thread_id == thread_id,
        (blocks.c.kind == Kind.TEXT) | blocks.c.position.between(first, last),
        ~blocks.c.retired,
    )
    return list(map(ThreadText._make, connection.execute(query)))


def read_posts(connection: Connection, numbers: Collection[int]) -> list[Post]:
    """Read these blocks with their context. An opening is no part of its own story."""
    quoting = sa.func.nullif(blocks.c.text, blocks.c.own_text)
    query = (
        sa.select(*blocks.c["number", "id", "thread_id", "own_text", "lang"], threads.c.title)
        .add_columns(*blocks.c["kind", "position", "rating"], quoting.label("full_text"))
        .add_columns(_parents.c.own_text.label("parent_text"))
        .join_from(blocks, threads)
        .outerjoin(_parents, _parents.c.id == blocks.c.parent_id)
        .where(blocks.c.number.in_(numbers))
        .order_by(blocks.c.number)
    )
    rows = connection.execute(query).all()
    first = openings(connection, {row.thread_id for row in rows})

    def post(row: sa.Row[*tuple[Any, ...]]) -> Post:
        opening_id, opening = first.get(row.thread_id, (None, None))
        return Post(
            row.own_text,
            row.lang,
            story=story_of(row.title, None if opening_id == row.id else opening),
            parent_text=row.parent_text or "",
            number=row.number,
            id=row.id,
            thread_id=row.thread_id,
            title=row.title or "",
            kind=row.kind,
            position=row.position,
            rating=row.rating,
            full_text=row.full_text or "",
        )

    return list(map(post, rows))


def numbers_of(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """Give the number of each of these blocks that the corpus has."""
    query, found = sa.select(blocks.c.id, blocks.c.number), dict[str, int]()
    for batch in batched(ids, 2000):
        found.update(connection.execute(query.where(blocks.c.id.in_(batch))).all())
    return found
