"""The blocks of a corpus, as models read them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.core.annotations import Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import FILE_NAME

if TYPE_CHECKING:
    from ugcmill.core.stored_block import StoredBlock


def corpus_blocks(folder: Path, *, editorial: bool = False) -> Iterator["StoredBlock"]:
    """Read the corpus's blocks thread by thread, in reading order."""
    # A table needs no database, and SQLAlchemy is slow to import.
    from ugcmill.core.query import Query
    from ugcmill.storage.posts.read import select_blocks
    from ugcmill.storage.store import open_store

    with open_store(folder) as corpus, corpus.database.read() as connection:
        yield from select_blocks(connection, Query(editorial=editorial))


def trainable_blocks(folder: Path, *, editorial: bool = False) -> Iterator["StoredBlock"]:
    """Read the corpus's blocks, less copies and those of sites that refuse training."""
    blocks = corpus_blocks(folder, editorial=editorial)
    return (each for each in blocks if each.train_ok and each.own_text and not each.duplicate_of)


def corpus_posts(folder: Path) -> Iterator[Post]:
    """Read the corpus's UGC with its context, in the order of storing."""
    from ugcmill.core.query import Query
    from ugcmill.storage.posts.context import read_posts, selected_numbers
    from ugcmill.storage.store import open_store

    with open_store(folder) as corpus, corpus.database.read() as connection:
        for numbers in selected_numbers(connection, Query()).partitions(500):
            yield from read_posts(connection, numbers)


def has_corpus(folder: Path) -> bool:
    """Say whether a folder is a corpus."""
    return (folder / FILE_NAME).exists()


def recall_vectors(folder: Path, texts: Sequence[str]) -> None:
    """Hand the encoder what the corpus has stored of these texts, so none is encoded twice."""
    from ugcmill.annotate.vectors import encode_posts
    from ugcmill.storage.store import open_store

    with suppress(UgcmillError), open_store(folder) as corpus:  # a table needs no corpus
        encode_posts(corpus, list(map(Post, texts)), save=False)
