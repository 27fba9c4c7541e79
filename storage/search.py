"""The blocks of a selection, the most telling first."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ugcmill.core.errors import UsageError
from ugcmill.storage.database import Connection
from ugcmill.storage.predictions import OF_BLOCK, REVIEWED, STANDS, VALENCE, predictions
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.selection import Selection, StoredBlock, blocks_by_id
from ugcmill.storage.text_index import ranked

BATCH = 500


def _score(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
    total = sa.select(sa.func.sum(predictions.c.score)).select_from(REVIEWED)
    return total.where(OF_BLOCK, *conditions).correlate(blocks).scalar_subquery()


def _ids(selection: Selection, order: str) -> sa.Select[str]:
    query = sa.select(blocks.c.id).join_from(blocks, threads)
    valence = _score(predictions.c.model == VALENCE)
    keys: dict[str, sa.UnaryExpression[Any]] = {
        "best": blocks.c.date.desc(),
        "newest": blocks.c.date.desc(),
        "oldest": blocks.c.date.asc(),
        "flags": _score(STANDS, selection.by_its_models()).desc(),
        "negative": valence.asc(),
        "positive": valence.desc(),
    }
    if order not in keys:
        raise UsageError(f"--sort {order}: choose from {', '.join(keys)}.")
    if selection.expression is not None:
        found = ranked(selection.expression)
        query = query.join(found, found.c.number == blocks.c.number)
        keys["best"] = found.c.rank.asc()
    elif selection.flags:
        keys["best"] = keys["flags"]
    others = replace(selection, expression=None).conditions()
    return query.where(*others).order_by(keys[order].nulls_last(), blocks.c.number)


def search_blocks(
    connection: Connection, selection: Selection, order: str, limit: int | None
) -> Iterator[StoredBlock]:
    """Only ids are sorted, so that the texts of blocks beyond the limit are never read."""
    query = _ids(selection, order).limit(limit).execution_options(yield_per=BATCH)
    for ids in connection.scalars(query).partitions():
        found = {block.id: block for block in blocks_by_id(connection, ids)}
        yield from (found[id_] for id_ in ids)
