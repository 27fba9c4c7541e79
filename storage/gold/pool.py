"""The corpus as a pool to sample from."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.posts.read import STORED_BLOCKS, StoredBlock, stored_blocks
from ugcmill.storage.schema import blocks, threads


class PoolBlock(NamedTuple):
    id: str
    text: str
    site: str
    lang: str | None
    label: str | None
    kind: str
    thread_id: str


def pool_blocks(connection: Connection, selection: Query) -> Iterator[PoolBlock]:
    """Read what sampling needs of a selection, unsorted: many times quicker than an export."""
    query = (
        sa.select(blocks.c.id, blocks.c.own_text, threads.c.site)
        .add_columns(blocks.c.lang, blocks.c.label, blocks.c.kind, blocks.c.thread_id)
        .join_from(blocks, threads)
        .where(*conditions(selection), blocks.c.duplicate_of.is_(None))
    )
    return map(PoolBlock._make, connection.execute(query.execution_options(yield_per=2000)))


def find_block(connection: Connection, block_id: str) -> StoredBlock | None:
    """Read one block by its id."""
    return next(stored_blocks(connection, STORED_BLOCKS.where(blocks.c.id == block_id)), None)
