"""What kinds of block a selection holds, from a bounded number of them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.core.records import Label
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.annotations import (
    IS_ACTIVE_FLAG,
    REVIEWED,
    annotations,
    row_of,
)
from ugcmill.storage.database import Connection, count_rows
from ugcmill.storage.planner import listed, unindexed
from ugcmill.storage.posts.fields import block_fields
from ugcmill.storage.posts.filters import conditions, last_number
from ugcmill.storage.posts.fulltext import numbers_matching
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import block_queries, blocks, threads
from ugcmill.storage.tags import tag_values

Counts = list[tuple[str, int]]  # the commonest first


class Traits(NamedTuple):
    """What filters can ask of one block."""

    site: str
    lang: str | None
    kind: str
    date: str | None
    rating: float | None
    first_seen: datetime
    on_topic: bool
    valence: float | None
    awaits_valence: bool
    flags: Sequence[str]


@dataclass(frozen=True, slots=True)
class Sample:
    numbers: Sequence[int]
    traits: list[Traits]
    weight: float  # how many blocks each stands for

    @property
    def whole(self) -> bool:
        return self.weight == 1


def _numbers(selection: Query, among: Sequence[int] | None = None) -> sa.Select[int]:
    query = sa.select(blocks.c.number).join_from(blocks, threads)
    number: sa.ColumnElement[int] = blocks.c.number
    if selection.search is not None:
        # The matches are walked once, and never collected.
        found = numbers_matching(selection.search, selection.inflect).subquery()
        number = unindexed(found.c[0])
        query = query.join(found, number == blocks.c.number)
    is_led = among is not None or (selection.search and selection.rarest == "search")
    query = query.where(*conditions(replace(selection, search=None), number, look_up=not is_led))
    return query if among is None else query.where(number.in_(listed(among)))


def count_up_to(connection: Connection, selection: Query, most: int | None) -> int:
    """Count a selection's blocks, but no more than `most`."""
    return count_rows(connection, _numbers(selection).limit(most).subquery())


def sample(connection: Connection, selection: Query, most: int) -> Sample:
    """Read the whole selection if it has at most `most` blocks, and else a random part of it."""
    numbers, weight = connection.scalars(_numbers(selection).limit(most + 1)).all(), 1.0
    if len(numbers) > most:
        # Not the first ones, which come from a few sites. Seeded, so that a reload shows the same.
        last = last_number(connection)
        drawn = sorted(random.Random(0).sample(range(1, last + 1), most))
        numbers = connection.scalars(_numbers(selection, drawn)).all()
        weight = last / most
    return Sample(numbers, _traits(connection, numbers), weight)


def _traits(connection: Connection, numbers: Sequence[int]) -> list[Traits]:
    flags = defaultdict(list)
    standing = sa.select(*annotations.c["block_number", "analysis"]).select_from(REVIEWED)
    standing = standing.where(annotations.c.block_number.in_(listed(numbers)), IS_ACTIVE_FLAG)
    for number, model in connection.execute(standing):
        flags[number].append(model)
    query = (
        sa.select(blocks.c.number, threads.c.site)
        .add_columns(*blocks.c["lang", "kind", "date", "rating", "first_seen"], ON_TOPIC)
        .add_columns(annotations.c.score)
        .add_columns(annotations.c.analysis.is_(None) & (blocks.c.label == Label.UGC))
        .join_from(blocks, threads)
        .outerjoin(annotations, row_of(VALENCE))
        .where(blocks.c.number.in_(listed(numbers)))
    )
    rows = connection.execute(query)
    return [Traits._make((*row, flags.get(number, ()))) for number, *row in rows]


def _commonest(
    connection: Connection, values: sa.Select[*tuple[Any, ...]], numbers: Sequence[int]
) -> Counts:
    """`values` selects a block's number and one of its values."""
    rows = values.where(values.selected_columns[0].in_(listed(numbers))).subquery()
    query = sa.select(rows.c[1], sa.func.count()).group_by(rows.c[1])
    found = connection.execute(query.order_by(sa.func.count().desc(), rows.c[1]))
    return [(value, count) for value, count in found]


def count_keys(connection: Connection, analysis: str, numbers: Sequence[int]) -> Counts:
    """Count how many of these blocks have each key of an analysis, such as each theme."""
    keys = sa.select(*annotations.c["block_number", "key"])
    keyed = keys.where(annotations.c.analysis == analysis, annotations.c.rank > 0)
    return _commonest(connection, keyed, numbers)


def count_queries(connection: Connection, numbers: Sequence[int]) -> Counts:
    """Count how many of these blocks are on topic for each query."""
    return _commonest(connection, sa.select(*block_queries.c["block_number", "query"]), numbers)


def count_tag_values(connection: Connection, tag: str, numbers: Sequence[int]) -> Counts:
    """Count how many of these blocks have each value of a tag."""
    return _commonest(connection, tag_values(tag), numbers)


def count_field_values(connection: Connection, name: str, numbers: Sequence[int]) -> Counts:
    """Count how many of these blocks have each value in a column of an imported table."""
    fields = block_fields.c
    query = sa.select(sa.func.min(fields.value), sa.func.count()).group_by(fields.folded)
    query = query.where(fields.block_number.in_(listed(numbers)), unindexed(fields.name) == name)
    found = connection.execute(query.order_by(sa.func.count().desc(), fields.folded))
    return [(value, count) for value, count in found]
