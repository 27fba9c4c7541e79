"""The blocks of a selection, the most telling first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ugcmill.core.errors import UsageError
from ugcmill.core.query import Query
from ugcmill.core.sentiment import VALENCE
from ugcmill.core.stored_block import StoredBlock
from ugcmill.storage.annotations import IS_ACTIVE_FLAG, OF_BLOCK, REVIEWED, annotations, score_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import by_flag_models, conditions
from ugcmill.storage.posts.fulltext import numbers_matching, ranked
from ugcmill.storage.posts.read import blocks_by_id
from ugcmill.storage.posts.topics import topic_score
from ugcmill.storage.schema import blocks, threads

BATCH = 500
# To rank every match of a common word takes seconds, and finds no better first page.
RANKED = 10_000


def _score(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    total = sa.select(sa.func.sum(annotations.c.score)).select_from(REVIEWED)
    return total.where(OF_BLOCK, *conditions).correlate(blocks).scalar_subquery()


def _by_relevance(selection: Query, expression: str, limit: int | None) -> sa.Select[str]:
    """With a limit, the best of the matches that were stored last."""
    found = ranked(expression, selection.inflect)
    matches = (
        sa.select(blocks.c.id, found.c.number, found.c.rank)
        .select_from(found.join(blocks, found.c.number == blocks.c.number).join(threads))
        .where(*conditions(replace(selection, search=None)))
        .order_by(found.c.number.desc())
        .limit(limit and max(limit, RANKED))
        .subquery()
    )
    return sa.select(matches.c.id).order_by(matches.c.rank, matches.c.number)


def _is_common(connection: Connection, expression: str) -> bool:
    return connection.scalar(numbers_matching(expression).offset(RANKED).limit(1)) is not None


def _ids(connection: Connection, selection: Query, order: str, limit: int | None) -> Any:
    valence = score_of(VALENCE)
    flags = _score(IS_ACTIVE_FLAG, by_flag_models(selection)).desc()
    on_topic = topic_score(selection.query).desc()
    usual = on_topic if selection.query or selection.on_topic else blocks.c.date.desc()
    keys: dict[str, sa.UnaryExpression[Any]] = {
        "best": flags if selection.flag else usual,
        "newest": blocks.c.date.desc(),
        "oldest": blocks.c.date.asc(),
        "flags": flags,
        "topic": on_topic,
        "negative": valence.asc(),
        "positive": valence.desc(),
    }
    if order not in keys:
        raise UsageError(f"--sort {order}: choose from {', '.join(keys)}.")
    expression, passed = selection.search, conditions(selection)
    if expression is not None and order == "best":
        return _by_relevance(selection, expression, limit)
    if (
        expression
        and limit
        and order in ("newest", "oldest")
        and _is_common(connection, expression)
    ):
        # The sum hides the key, so that SQLite walks the dates and does not sort all matches.
        passed = conditions(replace(selection, search=None))
        passed.append((blocks.c.number + 0).in_(numbers_matching(expression, selection.inflect)))
    query = sa.select(blocks.c.id).join_from(blocks, threads).where(*passed)
    ties = [blocks.c.date.desc().nulls_last()] if keys[order] is on_topic else []
    return query.order_by(keys[order].nulls_last(), *ties, blocks.c.number)


def search_blocks(
    connection: Connection, selection: Query, order: str, limit: int | None
) -> Iterator[StoredBlock]:
    """Read a selection in an order. Only ids are sorted, so texts past the limit are not read."""
    query = _ids(connection, selection, order, limit).limit(limit)
    for ids in connection.scalars(query.execution_options(yield_per=BATCH)).partitions():
        found = {block.id: block for block in blocks_by_id(connection, ids)}
        yield from (found[id_] for id_ in ids)
