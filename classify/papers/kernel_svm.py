"""A trained SVM over the presence of words, kept as its support vectors."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ugcmill.classify.features.matrices import presence
from ugcmill.classify.model import Floats

BATCH = 500  # texts compared with the support vectors at once


def words(text: str) -> list[str]:
    """Give the distinct words of a text, in lower case. Stop words stay."""
    # Not `core.text.tokens`: these words are the vocabulary of stored models.
    return list(dict.fromkeys(re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())))


def kernel(these: Any, those: Any, gamma: float | None) -> Floats:
    """Give the RBF kernel between the rows of two 0/1 matrices; with no gamma, the linear one."""
    shared: Floats = (these @ those.T).toarray()
    if gamma is None:
        return shared
    distances: Floats = these.sum(axis=1)[:, None] + those.sum(axis=1) - 2 * shared
    return np.exp(-gamma * distances)


@dataclass(frozen=True, eq=False)
class KernelScorer:
    """Log-odds are the bias plus a text's weighted kernel with each support vector."""

    vocabulary: list[str]
    vector_words: NDArray[np.int32]  # the support vectors, as the indices and
    vector_ends: NDArray[np.int32]  # row pointers of a sparse matrix
    weights: Floats
    bias: float
    gamma: float | None

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return self._odds([words(text) for text in texts])

    def explain(self, text: str) -> dict[str, float]:
        known = [word for word in words(text) if word in self._columns]
        odds = self._odds([known, *([other for other in known if other != w] for w in known)])
        return dict(zip(known, (odds[0] - odds[1:]).tolist(), strict=True))

    def _odds(self, documents: Sequence[Sequence[str]]) -> Floats:
        odds = np.full(len(documents), float(self.bias))
        for start in range(0, len(documents), BATCH):
            batch = presence(documents[start : start + BATCH], self._columns)
            odds[start : start + BATCH] += kernel(batch, self._vectors, self.gamma) @ self.weights
        return odds

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.vocabulary)}

    @cached_property
    def _vectors(self) -> Any:
        parts = np.ones(len(self.vector_words)), self.vector_words, self.vector_ends
        vectors = csr_array(parts, shape=(len(self.vector_ends) - 1, len(self.vocabulary)))
        vectors.check_format()  # they may come from a file, and scipy trusts its indices
        return vectors
