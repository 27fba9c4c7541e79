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
from ugcmill.storage.database import Connection, count_rows, is_postgres
from ugcmill.storage.planner import unindexed
from ugcmill.storage.posts.filters import LOOKUPS, by_flag_models, conditions, last_number
from ugcmill.storage.posts.fulltext import numbers_matching, ranked
from ugcmill.storage.posts.read import blocks_by_id
from ugcmill.storage.posts.topics import topic_score
from ugcmill.storage.schema import blocks, threads

BATCH = 500
# To rank every match of a common word takes seconds, and finds no better first page.
RANKED = 10_000
PASSED_OVER = 100  # blocks for each that is wanted, before the filters are looked up instead


def _score(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    total = sa.select(sa.func.sum(annotations.c.score)).select_from(REVIEWED)
    return total.where(OF_BLOCK, *conditions).correlate(blocks).scalar_subquery()


def _by_relevance(
    connection: Connection, selection: Query, expression: str, limit: int | None
) -> sa.Select[str]:
    """With a limit, the best of the matches that were stored last."""
    found, others = ranked(expression, selection.inflect), replace(selection, search=None)
    number = unindexed(found.c.number)  # FTS5 takes long to rank one block at a time
    matches = (
        sa.select(blocks.c.id, found.c.number, found.c.rank)
        .select_from(found.join(blocks, number == blocks.c.number).join(threads))
        .where(*conditions(others, number))
    )
    if limit and _is_common(connection, selection):
        wanted = max(limit, RANKED)
        if is_postgres(connection) and others.active():
            matches = _among_the_last(connection, matches, wanted)
        matches = matches.order_by(found.c.number.desc()).limit(wanted)
    rows = matches.subquery()
    return sa.select(rows.c.id).order_by(rows.c.rank, rows.c.number)


def _among_the_last(connection: Connection, matches: sa.Select[Any], wanted: int) -> sa.Select[Any]:
    """Keep to as many of the last blocks as hold enough matches.

    PostgreSQL expects too few to pass several filters, and would read them all.
    """
    last, span = last_number(connection), 2 * wanted
    while span < last:
        recent = matches.where(matches.selected_columns.number > last - span)
        if (count := count_rows(connection, recent.limit(wanted).subquery())) == wanted:
            return recent
        span = int(1.5 * span * wanted / (count or 1))
    return matches


def _is_common(connection: Connection, selection: Query) -> bool:
    (found,) = LOOKUPS["search"](selection)
    return connection.scalar(found.offset(RANKED).limit(1)) is not None


def _within_reach(connection: Connection, newest: bool, limit: int) -> sa.ColumnElement[bool]:
    """Select so many of the newest blocks, or the oldest."""
    date = blocks.c.date
    dates = sa.select(date).order_by((date.desc() if newest else date.asc()).nulls_last())
    if (last := connection.scalar(dates.offset(limit).limit(1))) is None:
        return sa.false()
    return date >= str(last) if newest else date <= str(last)


def _ids(connection: Connection, selection: Query, order: str, limit: int | None) -> Any:
    valence = score_of(VALENCE)
    flags = _score(IS_ACTIVE_FLAG, by_flag_models(selection)).desc()
    on_topic = topic_score(selection.query).desc()
    newest, oldest = blocks.c.date.desc(), blocks.c.date.asc()
    usual = on_topic if selection.query or selection.on_topic else newest
    keys: dict[str, sa.UnaryExpression[Any]] = {
        "best": flags if selection.flag else usual,
        "newest": newest,
        "oldest": oldest,
        "flags": flags,
        "topic": on_topic,
        "negative": valence.asc(),
        "positive": valence.desc(),
    }
    if order not in keys:
        raise UsageError(f"--sort {order}: choose from {', '.join(keys)}.")
    expression, key = selection.search, keys[order]
    if expression is not None and order == "best":
        return _by_relevance(connection, selection, expression, limit)
    ties = [newest.nulls_last()] if key is on_topic else []
    query = sa.select(blocks.c.id).join_from(blocks, threads)
    query = query.order_by(key.nulls_last(), *ties, blocks.c.number)
    if limit and (key is newest or key is oldest):
        # Where matches are common, to walk the dates is quicker than to sort them all.
        if expression and _is_common(connection, selection):
            matches = numbers_matching(expression, selection.inflect)
            others = conditions(replace(selection, search=None))
            return query.where(*others, unindexed(blocks.c.number).in_(matches))
        if not expression and selection.active().keys() & LOOKUPS.keys():
            near = _within_reach(connection, key is newest, PASSED_OVER * limit)
            walk = query.where(near, *conditions(selection, look_up=False))
            if connection.scalar(walk.offset(limit - 1).limit(1)):
                return walk
    return query.where(*conditions(selection))


def search_blocks(
    connection: Connection, selection: Query, order: str, limit: int | None
) -> Iterator[StoredBlock]:
    """Read a selection in an order. Only ids are sorted, so texts past the limit are not read."""
    query = _ids(connection, selection, order, limit).limit(limit)
    for ids in connection.scalars(query.execution_options(yield_per=BATCH)).partitions():
        found = {block.id: block for block in blocks_by_id(connection, ids)}
        yield from (found[id_] for id_ in ids)
