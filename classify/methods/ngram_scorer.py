"""A trained linear model over wide terms. It needs numpy alone, so that it loads at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ugcmill.classify.features.ngrams import BATCH, TERM_IDS, present_terms, readable, word_shares
from ugcmill.classify.features.weights import HashedWeights
from ugcmill.classify.model import Floats


@dataclass(frozen=True, eq=False)
class LinearScorer(HashedWeights):
    """Log-odds are the bias plus the weights of a text's terms over the root of their number.

    The divisor counts unknown terms too. It is thus the same in every model, and models add up.
    """

    TERM_IDS = TERM_IDS

    @classmethod
    def sum(cls, parts: Sequence[Self], slopes: Sequence[float], bias: float) -> Self:
        """Give the one model that scores as `bias` plus each part times its slope."""
        weights = np.zeros(TERM_IDS)
        for part, slope in zip(parts, slopes, strict=True):
            weights[part.terms] += slope * part.weights.astype(float)
            bias += slope * part.bias
        return cls.of(np.arange(TERM_IDS), weights, bias)

    def log_odds(self, texts: Sequence[str]) -> Floats:
        odds = np.full(len(texts), float(self.bias))
        for start in range(0, len(texts), BATCH):
            rows, ids = present_terms([readable(text) for text in texts[start : start + BATCH]])
            firsts = np.searchsorted(rows, np.arange(rows[-1] + 1, dtype=rows.dtype))
            weights = self._weight_of.take(ids, mode="wrap")  # none wraps, but checks take longer
            sums = np.add.reduceat(weights.astype(np.float32), firsts)
            odds[start : start + BATCH] += sums / np.sqrt(np.diff(firsts, append=len(rows)))
        return odds

    def explain(self, text: str) -> dict[str, float]:
        return word_shares(readable(text), self._weight_of)
