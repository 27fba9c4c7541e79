"""Which blocks of someone's `ids` export a corpus has, and whether they still say the same."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ugcmill.core.batches import batched
from ugcmill.core.formats.tables import read_table
from ugcmill.core.query import Query
from ugcmill.export.writers import text_hash
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.store import open_store

BATCH = 200  # threads


class State(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    MISSING = "missing"


class Checked(NamedTuple):
    id: str
    state: State
    local_id: str | None  # differs where their corpus kept an id through an edit


def verify(folder: Path, ids: Path) -> Iterator[Checked]:
    """Look for each listed block by its id, or else by its hash within its thread."""
    listed: dict[str, list[tuple[str, str]]] = {}
    for row in read_table(ids, ["id", "thread_id", "sha256"]).rows:
        listed.setdefault(row["thread_id"], []).append((row["id"], row["sha256"].lower()))
    with open_store(folder) as corpus, corpus.database.read() as connection:
        for batch in map(tuple, batched(listed, BATCH)):
            hashes, by_hash = {}, {}
            for block in select_blocks(connection, Query(editorial=True, thread=batch)):
                hashes[block.id] = text_hash(block)
                by_hash[block.thread_id, hashes[block.id]] = block.id
            for thread in batch:
                for id_, wanted in listed[thread]:
                    found = id_ if id_ in hashes else by_hash.get((thread, wanted))
                    if found:
                        state = State.SAME if hashes[found] == wanted else State.CHANGED
                    else:
                        state = State.MISSING
                    yield Checked(id_, state, found)
