"""What kinds of block a selection holds, from a bounded number of them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.core.records import Label
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.annotations import (
    IS_ACTIVE_FLAG,
    REVIEWED,
    annotations,
    is_analysed,
    row_of,
)
from ugcmill.storage.database import Connection, count_rows
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.posts.fulltext import numbers_matching
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import blocks, threads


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
    traits: list[Traits]
    weight: float  # how many blocks each stands for

    @property
    def whole(self) -> bool:
        return self.weight == 1


def _numbers(selection: Query, among: Sequence[int] | None = None) -> sa.Select[int]:
    query = sa.select(blocks.c.number).join_from(blocks, threads)
    query = query.where(*conditions(replace(selection, search=None)))
    number: sa.ColumnElement[int] = blocks.c.number
    if selection.search is not None:
        # The sum hides the index's key, so that its matches are walked once and never collected.
        found = numbers_matching(selection.search).subquery()
        number = found.c[0] + 0
        query = query.join(found, number == blocks.c.number)
    return query if among is None else query.where(number.in_(among))


def count_up_to(connection: Connection, selection: Query, most: int | None) -> int:
    return count_rows(connection, _numbers(selection).limit(most).subquery())


def count_without_valence(connection: Connection, selection: Query, most: int) -> int:
    """Of the blocks that the model was not yet asked about."""
    asked = is_analysed(VALENCE)
    return count_rows(connection, _numbers(selection).where(~asked).limit(most).subquery())


def sample(connection: Connection, selection: Query, most: int) -> Sample:
    """The whole selection if it has at most `most` blocks, and else a random part of it."""
    numbers, weight = connection.scalars(_numbers(selection).limit(most + 1)).all(), 1.0
    if len(numbers) > most:
        # Not the first ones, which come from a few sites. Seeded, so that a reload shows the same.
        last = connection.scalar(sa.select(sa.func.max(blocks.c.number))) or 0
        drawn = sorted(random.Random(0).sample(range(1, last + 1), most))
        numbers = connection.scalars(_numbers(selection, drawn)).all()
        weight = last / most
    return Sample(_traits(connection, numbers), weight)


def _traits(connection: Connection, numbers: Sequence[int]) -> list[Traits]:
    flags = defaultdict(list)
    standing = sa.select(*annotations.c["block_number", "analysis"]).select_from(REVIEWED)
    standing = standing.where(annotations.c.block_number.in_(numbers), IS_ACTIVE_FLAG)
    for number, model in connection.execute(standing):
        flags[number].append(model)
    query = (
        sa.select(blocks.c.number, threads.c.site)
        .add_columns(*blocks.c["lang", "kind", "date", "rating", "first_seen"], ON_TOPIC)
        .add_columns(annotations.c.score)
        .add_columns(annotations.c.analysis.is_(None) & (blocks.c.label == Label.UGC))
        .join_from(blocks, threads)
        .outerjoin(annotations, row_of(VALENCE))
        .where(blocks.c.number.in_(numbers))
    )
    rows = connection.execute(query)
    return [Traits._make((*row, flags.get(number, ()))) for number, *row in rows]
