"""A trained linear model over wide terms. It needs numpy alone, so that it loads at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.ngrams import BATCH, TERM_IDS, present_terms, readable


@dataclass(frozen=True, eq=False)
class LinearScorer:
    """Log-odds are the bias plus the weights of the terms present, over the root of their number."""

    terms: NDArray[np.uint32]
    weights: NDArray[np.float32]
    bias: float

    @cached_property
    def _weight_of(self) -> NDArray[np.float32]:
        table = np.zeros(TERM_IDS, dtype=np.float32)
        table[self.terms] = self.weights
        return table

    def log_odds(self, texts: Sequence[str]) -> NDArray[np.float64]:
        odds = np.full(len(texts), self.bias)
        for start in range(0, len(texts), BATCH):
            rows, ids = present_terms([readable(text) for text in texts[start : start + BATCH]])
            sums = np.bincount(rows, self._weight_of[ids])
            odds[start : start + BATCH] += sums / np.sqrt(np.bincount(rows))
        return odds
