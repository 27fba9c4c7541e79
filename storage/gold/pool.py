"""The corpus as a pool to sample from."""

from collections.abc import Iterator
from typing import NamedTuple

from ugcmill.core.query import Query
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import selected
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
    columns = (
        *blocks.c["id", "own_text"],
        threads.c.site,
        *blocks.c["lang", "label", "kind", "thread_id"],
    )
    query = selected(selection, *columns).where(blocks.c.duplicate_of.is_(None))
    return map(PoolBlock._make, connection.execute(query.execution_options(yield_per=2000)))
