"""Which items are leased to a rater, and which are free for them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.gold import Item, Rater
from ugcmill.storage.database import Connection, count_rows, upsert
from ugcmill.storage.gold.schema import IS_GOLD_QUESTION, IS_WANTED, items, leases, votes
from ugcmill.storage.gold.sets import ITEMS


def _lacks(table: sa.Table, rater: Rater) -> sa.ColumnElement[bool]:
    return ~sa.exists().where(table.c.item == items.c.code, table.c.rater == rater.id)


def _has_room(rater: Rater, now: datetime) -> sa.ColumnElement[bool]:
    others = leases.alias()
    taken = sa.select(sa.func.count()).where(
        others.c.item == items.c.code, others.c.rater != rater.id, others.c.until > now
    )
    return items.c.wanted > taken.scalar_subquery()


def _open_to(rater: Rater, now: datetime) -> list[Any]:
    return [items.c.set_id == rater.set_id, IS_WANTED, _lacks(votes, rater), _has_room(rater, now)]


def leased_items(connection: Connection, rater: Rater, now: datetime) -> list[Item]:
    """List a rater's items in order. One whose lease ran out stays only if nobody took it."""
    query = (
        ITEMS.join_from(leases, items)
        .where(leases.c.rater == rater.id, (leases.c.until > now) | _has_room(rater, now))
        .order_by(None)
        .order_by(leases.c.turn)
    )
    return [Item(*row) for row in connection.execute(query)]


def free_items(
    connection: Connection, rater: Rater, now: datetime, limit: int | None
) -> list[Item]:
    """List some items that a rater could be given."""
    query = ITEMS.where(*_open_to(rater, now), _lacks(leases, rater)).limit(limit)
    return [Item(*row) for row in connection.execute(query)]


def count_open(connection: Connection, rater: Rater, now: datetime) -> int:
    """Count the items that a rater could still vote on, leased to them or not."""
    return count_rows(connection, items, *_open_to(rater, now))


def unanswered_gold(connection: Connection, rater: Rater) -> list[Item]:
    """List the gold questions that a rater has not answered."""
    query = ITEMS.where(items.c.set_id == rater.set_id, IS_GOLD_QUESTION, _lacks(votes, rater))
    return [Item(*row) for row in connection.execute(query)]


def lease(connection: Connection, rater: Rater, batch: Sequence[Item], until: datetime) -> None:
    """Make `batch` the rater's items, in that order. No lease is cut short."""
    row = upsert(connection, leases)
    later = sa.case((leases.c.until > row.excluded.until, leases.c.until), else_=row.excluded.until)
    changes = {"turn": row.excluded.turn, "until": later}
    rows = [
        {"item": item.code, "rater": rater.id, "turn": turn, "until": until}
        for turn, item in enumerate(batch)
    ]
    if rows:
        connection.execute(
            row.on_conflict_do_update(index_elements=["item", "rater"], set_=changes), rows
        )


def release(connection: Connection, rater: Rater, ended_by: datetime | None = None) -> None:
    """Return a rater's items to the pool: all, or those whose lease had ended by a time."""
    ended = [leases.c.until <= ended_by] if ended_by else []
    connection.execute(leases.delete().where(leases.c.rater == rater.id, *ended))


def release_items(connection: Connection, held: Collection[tuple[str, int]]) -> None:
    """Return items to the pool, each named by its code and the id of the rater who has it."""
    this = (leases.c.item == sa.bindparam("item"), leases.c.rater == sa.bindparam("rater"))
    if rows := [{"item": item, "rater": rater} for item, rater in held]:
        connection.execute(leases.delete().where(*this), rows)


def count_leased_to_others(connection: Connection, rater: Rater, now: datetime) -> int:
    """Count the items that would be free for a rater if they were not leased to others."""
    lacking = (items.c.set_id == rater.set_id, IS_WANTED, _lacks(votes, rater))
    return count_rows(connection, items, *lacking, ~_has_room(rater, now))
