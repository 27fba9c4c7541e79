"""Reading blocks back."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import THEMES, AnalysisInfo, AnalysisKind, Result
from ugcmill.core.query import Query
from ugcmill.core.sentiment import VALENCE
from ugcmill.core.stored_block import FIELDS, StoredBlock, ThemeSpan
from ugcmill.core.tags import tags_of
from ugcmill.storage.annotations import all_analyses, results_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import fields_of
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.schema import blocks, is_filled, thread_queries, threads

_SITES = sa.select(threads.c.site).where(is_filled(threads.c.site))
_QUERIES = (
    sa.select(sa.func.aggregate_strings(thread_queries.c.query, "\n"))
    .where(thread_queries.c.thread_id == threads.c.id)
    .scalar_subquery()
)
_COLUMNS: dict[str, Any] = {
    **{column.name: column for column in (*threads.c, *blocks.c)},
    "queries": _QUERIES,
}
_SELECTED = [name for name in FIELDS if name in _COLUMNS]
# For a query that `stored_blocks` can read.
STORED_BLOCKS = sa.select(
    blocks.c.number, *(_COLUMNS[name].label(name) for name in _SELECTED)
).join_from(blocks, threads)


def stored_blocks(connection: Connection, query: sa.Select[Any]) -> Iterator[StoredBlock]:
    """Stream the blocks that a query on `STORED_BLOCKS` finds, with their annotations."""
    taggers = all_analyses(connection, AnalysisKind.TAG)
    for rows in connection.execute(query.execution_options(yield_per=500)).partitions():
        numbers = [row[0] for row in rows]
        results, own = results_of(connection, numbers), fields_of(connection, numbers)
        yield from (_stored_block(row, results[row[0]], own[row[0]], taggers) for row in rows)


def _stored_block(
    row: sa.Row[Any], said: dict[str, Result], own: dict[str, str], taggers: Sequence[AnalysisInfo]
) -> StoredBlock:
    tagged = {info.name: said.pop(info.name) for info in taggers if info.name in said}
    themes = said.pop(THEMES).keyed if THEMES in said else ()
    values: dict[str, Any] = dict(zip(_SELECTED, row[1:], strict=True))
    queries = values["queries"]
    values["queries"] = tuple(sorted(queries.split("\n"))) if queries else ()
    for name in ("first_seen", "edited_at", "gone_at"):
        values[name] = values[name] and values[name].isoformat(timespec="seconds")
    standing = (name for name in said if said[name].is_active_flag)
    flags = tuple(sorted(standing, key=lambda name: -(said[name].score or 0)))
    return StoredBlock(
        **values,
        annotations=said,
        themes=tuple(ThemeSpan(each.key, each.score, *each.span) for each in themes if each.span),
        fields=own,
        tags=tags_of(tagged, taggers) if tagged else (),
        flags=flags,
        cause=next((said[name].cause for name in flags if said[name].cause), None),
        valence=said[VALENCE].score if VALENCE in said else None,
    )


def select_blocks(connection: Connection, selection: Query) -> Iterator[StoredBlock]:
    """Read a selection thread by thread, each in reading order: main text first, then posts."""
    order = (blocks.c.thread_id, blocks.c.kind != "text", blocks.c.position)
    query = STORED_BLOCKS.where(*conditions(selection)).order_by(*order)
    return stored_blocks(connection, query)


def blocks_by_id(connection: Connection, ids: Sequence[str]) -> Iterator[StoredBlock]:
    """Read the blocks with these ids, in the order in which they were stored."""
    query = STORED_BLOCKS.where(blocks.c.id.in_(ids)).order_by(blocks.c.number)
    return stored_blocks(connection, query)


def blocks_by_number(connection: Connection, numbers: Sequence[int]) -> dict[int, StoredBlock]:
    """Read the blocks with these numbers, which must exist."""
    query = STORED_BLOCKS.where(blocks.c.number.in_(numbers)).order_by(blocks.c.number)
    return dict(zip(sorted(set(numbers)), stored_blocks(connection, query), strict=True))


def all_sites(connection: Connection) -> list[str]:
    """List the sites that have a thread."""
    return list(connection.scalars(_SITES.distinct().order_by(threads.c.site)))


def has_site(connection: Connection, site: str) -> bool:
    """Tell whether a site has a thread."""
    return bool(connection.scalar(_SITES.where(threads.c.site == site).limit(1)))


def find_block(connection: Connection, block_id: str) -> StoredBlock | None:
    """Read one block by its id."""
    return next(stored_blocks(connection, STORED_BLOCKS.where(blocks.c.id == block_id)), None)


def ids_starting_with(connection: Connection, start: str) -> Sequence[str]:
    """List up to two ids that start like this."""
    query = sa.select(blocks.c.id).where(blocks.c.id >= start, blocks.c.id < start + "~")
    return connection.scalars(query.limit(2)).all()
