"""Finding blocks, with pseudonyms unless the owner asks for names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ugcmill.storage.corpus import open_corpus
from ugcmill.storage.expressions import Phrase, parse_expression, wanted_phrases
from ugcmill.storage.search import search_blocks
from ugcmill.storage.selection import Selection, StoredBlock, count_blocks
from ugcmill.workflows.filters import resolve


@dataclass(frozen=True, slots=True)
class Found:
    total: int  # whatever the limit
    blocks: Iterator[StoredBlock]
    phrases: list[Phrase]  # to highlight


@contextmanager
def search(
    folder: Path,
    selection: Selection,
    since: str | None = None,
    *,
    order: str = "best",
    limit: int | None = None,
    identify: bool = False,
) -> Iterator[Found]:
    with open_corpus(folder) as corpus, corpus.database.read() as connection:
        selection, mask = resolve(corpus, selection, since), corpus.mask()
        blocks = search_blocks(connection, selection, order, limit)
        expression = selection.expression
        yield Found(
            count_blocks(connection, selection),
            blocks if identify else (block.masked(mask) for block in blocks),
            wanted_phrases(parse_expression(expression)) if expression else [],
        )
