"""The `-embeddings` abuse models: a small model, and the sentence encoder where that is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features import encoder
from ugcmill.classify.methods.passages import PassageScorer, passages
from ugcmill.classify.model import Floats

MAX_ENCODED = 3  # passages of a text


@dataclass(frozen=True, eq=False)
class EncodedPassageScorer:
    """`base` with a second opinion from the sentence encoder, which costs many times as much.

    The encoder reads a text's worst passages, unless `base` is sure that they are harmless, which
    it never is outside its own `languages`. A small network turns a vector into log-odds.
    """

    base: PassageScorer
    languages: list[str]
    sure_below: float  # log-odds of `base`
    slope: float  # of the log-odds of `base`
    bias: float
    doubt: float  # in place of that of `base`
    usual: float  # what the network says of a passage that `base` is sure of
    hidden: NDArray[np.float16]  # a row for each dimension of a vector, and then the biases
    output: NDArray[np.float32]
    encoder: str

    def __post_init__(self) -> None:
        if self.encoder != encoder.NAME or self.hidden.shape != (
            encoder.WIDTH + 1,
            len(self.output),
        ):
            raise ValueError("the network does not fit the encoder")

    def log_odds(self, texts: Sequence[str]) -> Floats:
        first = self.base.passage_odds(texts)
        unsure = list(map(self._unsure, texts, first))
        asked = [passages(text)[at] for text, ats in zip(texts, unsure, strict=True) for at in ats]
        pooling = replace(self.base, doubt=self.doubt)
        opinions, pooled = iter(self.opinions(asked)), []
        for text, odds, ats in zip(texts, first, unsure, strict=True):
            second = np.full(len(odds), self.usual)
            second[ats] = [next(opinions) for _ in ats]
            pooled.append(pooling.pooled(text, self.slope * odds + second + self.bias))
        return np.array(pooled)

    def explain(self, text: str) -> dict[str, float]:
        return {word: self.slope * share for word, share in self.base.explain(text).items()}

    def opinions(self, texts: Sequence[str]) -> Floats:
        """Give what the network adds to the log-odds of each passage."""
        if not texts:
            return np.empty(0)
        units = np.maximum(encoder.vectors(texts) @ self._hidden[:-1] + self._hidden[-1], 0)
        return np.array(units @ self.output, dtype=float)

    def _unsure(self, text: str, odds: Floats) -> list[int]:
        def is_foreign(at: int) -> bool:
            cues = self.base.cues(passages(text)[at])
            return not any(f"in {lang}" in cues for lang in self.languages)

        worst = np.argsort(-odds, kind="stable")[:MAX_ENCODED].tolist()
        return [at for at in worst if odds[at] >= self.sure_below or is_foreign(at)]

    @cached_property
    def _hidden(self) -> NDArray[np.float32]:
        return self.hidden.astype(np.float32)
