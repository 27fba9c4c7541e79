"""Where the context of a post comes from: a table's columns, or the corpus."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.annotate.moderation.context import NO_CONTEXT, Comment, Context
from ugcmill.storage.tables import column_key

if TYPE_CHECKING:
    from ugcmill.storage.selection import StoredBlock


def row_context(cells: Mapping[str, str], category_column: str | None = None) -> Context:
    listed = cells.get(column_key(category_column or "category"), "").casefold()
    return Context(
        story=cells.get("article") or cells.get("parent_text", ""),
        categories=tuple(filter(None, map(str.strip, re.split(r"[;,|]", listed)))),
    )


def in_context(text: str, context: Context) -> str:
    """Most rows have none, and a plain string takes less memory."""
    return text if context == NO_CONTEXT else Comment(text, context)


def corpus_blocks(folder: Path, *, editorial: bool = False) -> Iterator["StoredBlock"]:
    """Thread by thread, in reading order."""
    # A table needs no database, and SQLAlchemy is slow to import.
    from ugcmill.storage.corpus import open_corpus
    from ugcmill.storage.selection import Selection, select_blocks

    with open_corpus(folder) as corpus, corpus.database.read() as connection:
        yield from select_blocks(connection, Selection(editorial=editorial))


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
