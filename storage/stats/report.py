"""What the report reads of a selection's posts: all but their text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import THEMES
from ugcmill.core.query import Query
from ugcmill.core.records import Kind
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.annotations import OF_BLOCK, annotations, is_analysed, score_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import field_values
from ugcmill.storage.posts.filters import selected
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import blocks, threads

BATCH = 300  # rows; with thousands, the garbage collector takes as long as the reading
Columns = list[tuple[Any, ...]]  # of one batch


@dataclass(frozen=True, slots=True)
class LeftOut:
    off_topic: int
    copies: int


def _in_columns(connection: Connection, query: sa.Select[Any]) -> Iterator[Columns]:
    for rows in connection.execute(query.execution_options(yield_per=BATCH)).partitions():
        yield list(zip(*rows, strict=True))


def post_columns(connection: Connection, selection: Query) -> Iterator[Columns]:
    """Stream for each post: number, thread, whether it is a review, day, site, language, rating,
    valence, and whether it was read for themes."""
    query = selected(
        selection,
        *blocks.c["number", "thread_id"],
        blocks.c.kind == Kind.REVIEW.value,
        sa.func.substr(blocks.c.date, 1, 10),
        threads.c.site,
        *blocks.c["lang", "rating"],
        score_of(VALENCE),
        is_analysed(THEMES),
    )
    return _in_columns(connection, query)


def theme_columns(connection: Connection, selection: Query) -> Iterator[Columns]:
    """Stream for each theme of each post: the post's number, the theme, its valence and its fit."""
    query = selected(selection, blocks.c.number, *annotations.c["key", "score", "confidence"])
    query = query.join(annotations, OF_BLOCK & (annotations.c.analysis == THEMES))
    return _in_columns(connection, query.where(annotations.c.rank > 0))


def left_out(connection: Connection, selection: Query) -> LeftOut:
    """Count the posts that fit the selection but for being off topic or a copy."""
    kept = ON_TOPIC if selection.on_topic else sa.true()
    copy = blocks.c.duplicate_of.is_not(None) if selection.no_copies else sa.false()
    left = {"off_topic": ~kept, "copies": kept & copy}
    counts = (sa.func.count().filter(which).label(name) for name, which in left.items())
    query = selected(replace(selection, on_topic=False, no_copies=False), *counts)
    return LeftOut(**connection.execute(query.where(~kept | copy)).mappings().one())


def values_of_field(connection: Connection, selection: Query, name: str) -> list[str]:
    """List the values that a field has in a selection's posts, the most common first."""
    return list(field_values(connection, name, selected(selection, blocks.c.number)))
