"""Posts cut into clauses, as rows of matrices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ugcmill.annotate.themes.terms import Word, read_words, terms_of
from ugcmill.classify.features.clauses import Span
from ugcmill.classify.features.matrices import Sparse, presence, unit_rows

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Text:
    """A post as themes are found in it."""

    text: str
    lang: str | None
    spans: Sequence[Span]  # of its clauses
    vectors: Array | None = None  # the encoder's, one for each span
    tones: Array | None = None  # and how negative, neutral and positive it finds each
    thread: str = ""
    author: str | None = None


@dataclass(frozen=True, slots=True)
class Clauses:
    """The clauses of some posts. Each field but `texts` has a row for each clause."""

    texts: Sequence[Text]
    post: Array  # for each clause, its place in `texts`
    spans: list[Span]
    words: list[list[Word]]
    terms: list[set[str]]
    vectors: Array | None
    tones: Array | None

    @classmethod
    def of(cls, texts: Sequence[Text]) -> "Clauses":
        """Read all clauses of some posts."""
        post = np.repeat(np.arange(len(texts)), [len(text.spans) for text in texts])
        words = [read_words(t.text[start:end], t.lang) for t in texts for start, end in t.spans]
        spans = [span for text in texts for span in text.spans]
        vectors, tones = _stacked(t.vectors for t in texts), _stacked(t.tones for t in texts)
        return cls(texts, post, spans, words, list(map(terms_of, words)), vectors, tones)

    def __len__(self) -> int:
        return len(self.spans)

    def languages(self) -> Array:
        """Give each clause a number for its language."""
        codes = np.unique([text.lang or "" for text in self.texts], return_inverse=True)[1]
        return np.asarray(codes[self.post])

    def only(self, rows: Iterable[int]) -> "Clauses":
        """Keep some clauses, and all posts."""
        kept = list(rows)
        return Clauses(
            self.texts,
            self.post[kept],
            [self.spans[row] for row in kept],
            [self.words[row] for row in kept],
            [self.terms[row] for row in kept],
            None if self.vectors is None else self.vectors[kept],
            None if self.tones is None else self.tones[kept],
        )

    def weighted(self, weights: Mapping[str, float]) -> Sparse:
        """Give each clause's terms as a row of length 1, in the order of `weights`."""
        columns = {term: column for column, term in enumerate(weights)}
        held = presence(self.terms, columns, np.float32)
        held.data *= np.array(list(weights.values()), np.float32)[held.indices]
        return unit_rows(held)


def _stacked(parts: Iterable[Array | None]) -> Array | None:
    given = [part for part in parts if part is not None]
    return np.vstack(given).astype(np.float32) if given else None


def one_hot(labels: Array, count: int | None = None) -> Sparse:
    """Give a matrix with a 1 in each row, in the column of its label."""
    shape = len(labels), count or int(labels.max(initial=0)) + 1
    ones = np.ones(len(labels), np.float32)
    return sparse.csr_array((ones, labels, np.arange(len(labels) + 1)), shape=shape)
