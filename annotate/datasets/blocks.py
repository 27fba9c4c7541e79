"""The blocks of a corpus, as models read them."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ugcmill.storage.posts.read import StoredBlock


def corpus_blocks(folder: Path, *, editorial: bool = False) -> Iterator["StoredBlock"]:
    """Thread by thread, in reading order."""
    # A table needs no database, and SQLAlchemy is slow to import.
    from ugcmill.core.query import Query
    from ugcmill.storage.posts.read import select_blocks
    from ugcmill.storage.store import open_store

    with open_store(folder) as corpus, corpus.database.read() as connection:
        yield from select_blocks(connection, Query(editorial=editorial))


def trainable_blocks(folder: Path, *, editorial: bool = False) -> Iterator["StoredBlock"]:
    """Less copies, and the blocks of sites that refuse training."""
    blocks = corpus_blocks(folder, editorial=editorial)
    return (each for each in blocks if each.train_ok and each.own_text and not each.duplicate_of)


def with_stories(blocks: Iterable["StoredBlock"]) -> Iterator[tuple["StoredBlock", str]]:
    """Each comment with its thread's title and main text, or else its opening post."""
    for _, thread in groupby(blocks, lambda block: block.thread_id):
        every = list(thread)
        story = [block for block in every if block.kind == "text"] or every[:1]
        text = "\n".join([every[0].title or "", *(block.own_text for block in story)]).strip()
        yield from ((block, text) for block in every[len(story) :])


def has_corpus(folder: Path) -> bool:
    return (folder / "corpus.toml").exists()
