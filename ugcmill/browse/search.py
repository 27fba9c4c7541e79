"""The blocks that a query selects, as a script or a command loops over them."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from ugcmill.core.query import Query
from ugcmill.core.stored_block import StoredBlock, all_masked
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.posts.search import search_blocks
from ugcmill.storage.stats.facets import count_up_to
from ugcmill.storage.store import Store


@dataclass(frozen=True, slots=True)
class Blocks:
    """Some blocks of a corpus. Each loop reads them anew, one at a time."""

    open: Callable[[], AbstractContextManager[Store]] = field(repr=False)
    selection: Query  # resolved
    identify: bool
    sort: str | None = None  # thread by thread
    limit: int | None = None

    def __iter__(self) -> Iterator[StoredBlock]:
        with self.open() as store, store.database.read() as connection:
            blocks = (
                search_blocks(connection, self.selection, self.sort, self.limit)
                if self.sort
                else select_blocks(connection, self.selection)
            )
            yield from all_masked(blocks, None if self.identify else store.mask())

    def count(self) -> int:
        """Count them, without reading them."""
        with self.open() as store, store.database.read() as connection:
            return count_up_to(connection, self.selection, self.limit)

    def hints(self) -> list[str]:
        """Say what the search expression may have meant: an operator, or another spelling."""
        from ugcmill.browse.hints import search_hints

        with self.open() as store, store.database.read() as connection:
            mask = None if self.identify else store.mask()
            return list(search_hints(connection, self.selection, mask))

    def to_pandas(self) -> Any:
        """Load them into a DataFrame, with the columns of a Parquet export."""
        from ugcmill.export.columns import corpus_columns, data_frame

        with self.open() as store, store.database.read() as connection:
            table = corpus_columns(connection)
        return data_frame(self, table)
