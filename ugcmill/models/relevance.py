"""Score comments by how much they have to do with their story or opening post."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.datasets.blocks import corpus_blocks, corpus_posts, has_corpus
from ugcmill.classify.datasets.cells import row_ids, row_post
from ugcmill.classify.papers.relevance import ON_STORY, Relevance
from ugcmill.core.annotations import Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.tables import read_table


@dataclass(frozen=True, slots=True)
class Relevant:
    """A row with no story has no score."""

    id: str
    score: float | None
    relevant: bool | None


def relevance(
    table: Path | None = None, corpus: Path = Path("corpus"), *, threshold: float | None = None
) -> list[Relevant]:
    """Score the rows of the table, or else the comments of the corpus.

    Document frequencies come from the corpus if there is one, and otherwise from the table.
    """
    threshold = ON_STORY if threshold is None else threshold
    posts = _table_posts(table) if table else [p for p in corpus_posts(corpus) if p.responds]
    texts, stories = [post.text for post in posts], [post.subject for post in posts]
    blocks = corpus_blocks(corpus, editorial=True) if has_corpus(corpus) else ()
    own = [block.own_text for block in blocks]
    scores = Relevance.of(own or [*texts, *set(stories) - {""}]).scores(texts, stories)
    return [
        Relevant(id, None, None) if math.isnan(s) else Relevant(id, round(s, 4), s >= threshold)
        for id, s in zip((post.id for post in posts), scores.tolist(), strict=True)
    ]


def _table_posts(path: Path) -> list[Post]:
    table = read_table(path, ["text"])
    if not (table.has("article") or table.has("parent_text")):
        raise UgcmillError(f'{path} has no column "article" or "parent_text". Add one of them.')
    return [
        replace(row_post(row["text"], row.cells), id=id)
        for id, row in zip(row_ids(table.rows), table.rows, strict=True)
    ]
