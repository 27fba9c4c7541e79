"""Positions, which count through a whole thread although its pages arrive in any order."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.extraction import UNKNOWN_PAGE
from ugcmill.core.identity.order import Placed, reading_order
from ugcmill.core.records import Kind
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, threads

LAST_PAGE = 2**62
_PLACES = sa.select(
    *blocks.c["number", "kind", "page_number", "page_position", "position", "first_run", "last_run"]
).where(blocks.c.thread_id == sa.bindparam("thread"), ~blocks.c.retired)
_RUNS = _PLACES.with_only_columns(sa.func.count(blocks.c.last_run.distinct()))
# What `reading_order` comes to where one run has seen all posts. An imported thread may have
# millions, and this holds none of them in memory.
_BY_SLOT = _PLACES.with_only_columns(
    blocks.c.number,
    sa.func.row_number()
    .over(
        partition_by=blocks.c.kind == Kind.TEXT.value,
        order_by=(
            blocks.c.page_number == UNKNOWN_PAGE,
            *blocks.c["page_number", "page_position", "number"],
        ),
    )
    .label("place"),
).subquery()
_NUMBER_BY_SLOT = (
    blocks.update()
    .where(blocks.c.number == _BY_SLOT.c.number, blocks.c.position != _BY_SLOT.c.place)
    .values(position=_BY_SLOT.c.place)
)
_MOVE = blocks.update().where(blocks.c.number == sa.bindparam("row"))
_DISORDER = (
    threads.update()
    .where(threads.c.id == sa.bindparam("thread"), threads.c.in_order)
    .values(in_order=False)
)


def mark_unordered(connection: Connection, thread_id: str) -> None:
    """Have a thread renumbered when it is counted again. To do so for each page would be slow."""
    connection.execute(_DISORDER, {"thread": thread_id})


def renumber_marked(connection: Connection, thread_ids: Collection[str]) -> None:
    """Renumber those of some threads that need it."""
    marked = threads.update().where(threads.c.id.in_(thread_ids), ~threads.c.in_order)
    for thread_id in connection.scalars(marked.values(in_order=True).returning(threads.c.id)).all():
        if connection.scalar(_RUNS, {"thread": thread_id}) == 1:
            connection.execute(_NUMBER_BY_SLOT, {"thread": thread_id})
            continue
        kinds = defaultdict(list)  # main text and posts are counted apart
        for row in connection.execute(_PLACES, {"thread": thread_id}):
            kinds[row.kind == Kind.TEXT].append(row)
        for rows in kinds.values():
            latest = max(row.last_run for row in rows)
            placed = (
                Placed(
                    r.number, slot_of(r), r.position, r.last_run == latest, r.first_run == latest
                )
                for r in rows
            )
            set_positions(connection, rows, reading_order(placed))


def slot_of(row: sa.Row[Any]) -> tuple[int, int]:
    """Give the page that showed a block last, and its place there."""
    return LAST_PAGE if row.page_number == UNKNOWN_PAGE else row.page_number, row.page_position


def set_positions(
    connection: Connection, rows: Iterable[sa.Row[Any]], order: Sequence[int]
) -> None:
    """Give rows the positions that their numbers have in an order."""
    before = {row.number: row.position for row in rows}
    if moved := [{"row": n, "position": p} for p, n in enumerate(order, 1) if before[n] != p]:
        connection.execute(_MOVE, moved)
