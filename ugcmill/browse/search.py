"""Finding blocks, with pseudonyms unless the owner asks for names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ugcmill.annotate.filters import resolve
from ugcmill.core.text.expressions import Phrase, parse_expression, wanted_phrases
from ugcmill.storage.posts.read import Selection, StoredBlock, all_masked
from ugcmill.storage.posts.search import search_blocks
from ugcmill.storage.stats.facets import count_up_to
from ugcmill.storage.store import open_store


@dataclass(frozen=True, slots=True)
class Found:
    blocks: Iterator[StoredBlock]
    phrases: list[Phrase]  # to highlight
    count: Callable[[int | None], int]  # whatever the limit, but no further than a given number

    @property
    def total(self) -> int:
        return self.count(None)


def phrases_of(expression: str | None) -> list[Phrase]:
    return wanted_phrases(parse_expression(expression)) if expression else []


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
    with open_store(folder) as corpus, corpus.database.read() as connection:
        selection = resolve(corpus, selection, since)
        blocks = search_blocks(connection, selection, order, limit)
        yield Found(
            all_masked(blocks, None if identify else corpus.mask()),
            phrases_of(selection.expression),
            partial(count_up_to, connection, selection),
        )
