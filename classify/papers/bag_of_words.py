"""The papers' bags of terms as sparse matrices, and a trained linear model over them."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from ugcmill.classify.features.lexicon import WordLists, word_lists
from ugcmill.classify.features.matrices import Sparse, unit_rows
from ugcmill.classify.model import Floats
from ugcmill.classify.papers.terms import TERMS
from ugcmill.core.errors import UgcmillError


@dataclass(frozen=True, eq=False)
class Bag:
    """A vocabulary, and how a text becomes a row of counts over it."""

    terms: str  # a name in TERMS
    vocabulary: list[str]
    presence: bool = False  # in place of frequency
    idf: Floats | None = None  # with it, rows are tf-idf vectors of unit length
    lists: WordLists = field(default_factory=word_lists)  # function words

    def __post_init__(self) -> None:
        idf = self.idf
        if idf is not None and (idf.shape != (len(self.vocabulary),) or idf.min() <= 0):
            raise ValueError("each term needs an idf")

    @classmethod
    def of(cls, texts: Iterable[str], terms: str, *, presence: bool = False) -> Self:
        """Make the bag that holds every term of the texts."""
        vocabulary = sorted(set(chain.from_iterable(TERMS[terms](t, word_lists()) for t in texts)))
        if not vocabulary:
            raise UgcmillError("The texts hold no words to learn from. Check the text column.")
        return cls(terms, vocabulary, presence)

    def matrix(self, texts: Iterable[str]) -> Any:
        """Count texts by terms. Only one text's terms are strings at a time, so millions fit."""
        columns, ends, column_of = array("i"), array("i", [0]), self._columns
        for terms in (TERMS[self.terms](text, self.lists) for text in texts):
            columns.extend([column_of[term] for term in terms if term in column_of])
            ends.append(len(columns))
        parts = np.ones(len(columns), np.float32), np.array(columns), np.array(ends)
        matrix = csr_array(parts, shape=(len(ends) - 1, len(self.vocabulary)))
        matrix.sum_duplicates()
        if self.presence:
            matrix.data[:] = 1
        return matrix if self.idf is None else tf_idf(matrix, self.idf)

    def shares(self, text: str, weights: Floats) -> dict[str, float]:
        """Give each of the text's terms, with its value times its weight."""
        row = self.matrix([text])
        values = (row.data * weights[row.indices]).tolist()
        return dict(zip((self.vocabulary[at] for at in row.indices), values, strict=True))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.vocabulary)}


@dataclass(frozen=True, eq=False)
class BagScorer:
    """Log-odds are linear in a text's row of a `Bag`."""

    bag: Bag
    weights: Floats
    bias: float

    def log_odds(self, texts: Sequence[str]) -> Floats:
        odds: Floats = self.bag.matrix(texts) @ self.weights + self.bias
        return odds

    def explain(self, text: str) -> dict[str, float]:
        return self.bag.shares(text, self.weights)


def inverse_frequencies(matrix: Any) -> Floats:
    """Give each column's smoothed inverse document frequency."""
    documents = np.bincount(matrix.indices, minlength=matrix.shape[1])
    idf: Floats = np.log((1 + matrix.shape[0]) / (0.5 + documents))
    return idf


def tf_idf(counts: Sparse, idf: Floats) -> Sparse:
    """Weigh each column by its idf, and scale each row to length 1."""
    weighted = counts.astype(float)
    weighted.data *= idf[weighted.indices]
    return unit_rows(weighted).sorted_indices()
