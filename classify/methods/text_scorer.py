"""A trained model of the method `text`: any labels, from n-grams and the sentence encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ugcmill.classify.features.matrices import ngram_presence
from ugcmill.classify.features.ngrams import BATCH
from ugcmill.classify.model import Flags, Floats, probability
from ugcmill.core.errors import UgcmillError

Matrix = NDArray[np.float32]

SHARPNESS = 1.5  # of the kernel exp(SHARPNESS * cosine) between two texts' vectors
EXPLAINED_WORDS = 200  # of a text; each is scored once more without it


@dataclass(frozen=True, eq=False)
class Terms:
    """Tf-idf vectors of unit length, over hashed n-grams of characters and words."""

    ids: NDArray[np.uint32]  # sorted
    idf: NDArray[np.float32]  # of each, and last of any other term

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.ids) + 1,) or self.idf.min() <= 0:
            raise ValueError("each term needs an idf")

    def matrix(self, found: Any) -> Any:
        """Weigh a topical `ngram_presence` matrix, and keep the known terms."""
        columns = np.searchsorted(self.ids, found.indices)
        columns[np.append(self.ids, 0)[columns] != found.indices] = len(self.ids)
        values, sizes = self.idf[columns], np.diff(found.indptr)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        values /= np.sqrt(np.bincount(rows, values**2, len(sizes)))[rows]
        every = csr_array((values, columns, found.indptr), shape=(len(sizes), len(self.idf)))
        return every[:, :-1]


@dataclass(frozen=True, eq=False)
class Anchors:
    """The vectors of training texts. A text is described by how close it is to each."""

    encoder: str  # its version
    wording: float  # what the vector of a text's wording counts beside that of its meaning
    centre: NDArray[np.float32]
    vectors: NDArray[np.float16]  # as `centred` gives them

    def __post_init__(self) -> None:
        from ugcmill.classify.features import encoder

        if self.encoder != encoder.version():
            raise UgcmillError(
                "This model learnt from another version of the encoder. Train it again."
            )

    def closeness(self, vectors: Matrix) -> Matrix:
        """Give the kernel between each of these `text_vectors` and each anchor."""
        cosines = centred(vectors, self.centre, self.wording) @ self.vectors.astype(np.float32).T
        return np.exp(SHARPNESS * (cosines - 1))


class Answer(NamedTuple):
    """What a model says of one text."""

    labels: list[str]  # the likeliest first
    score: float  # the probability of the second of two labels, or else of the likeliest given
    probabilities: dict[str, float]


@dataclass(frozen=True, eq=False)
class TextScorer:
    """Each label's logit is linear in a text's terms, closeness to anchors and sentiment."""

    labels: list[str]
    multiple: bool  # a text has any number of the labels, and not exactly one
    terms: Terms
    term_weights: NDArray[np.float16]
    anchors: Anchors | None  # none without the encoder
    anchor_weights: NDArray[np.float32]
    sentiment_weights: NDArray[np.float32]
    biases: Floats
    boosts: Floats  # added to the logits when labels are chosen, or rare ones would never be
    tag: str = ""  # the name of the tag that its answers are in a corpus

    def __post_init__(self) -> None:
        each = (
            self.term_weights,
            self.anchor_weights,
            self.sentiment_weights,
            self.biases,
            self.boosts,
        )
        if not self.labels or {weights.shape[-1] for weights in each} != {len(self.labels)}:
            raise ValueError("each label needs its weights")

    @property
    def is_binary(self) -> bool:
        return len(self.labels) == 2 and not self.multiple

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Give each text's calibrated probability of each label."""
        return as_probabilities(self._logits(texts), multiple=self.multiple)

    def classify(self, texts: Sequence[str]) -> tuple[Floats, Flags]:
        """Give the probabilities, and mark the labels that each text gets."""
        logits = self._logits(texts)
        chosen = chosen_labels(logits + self.boosts, multiple=self.multiple)
        return as_probabilities(logits, multiple=self.multiple), chosen

    def answers(self, texts: Sequence[str]) -> list[Answer]:
        """Classify texts, and give the labels and probabilities by name."""
        found = []
        for row, marks in zip(*self.classify(texts), strict=True):
            chances = dict(zip(self.labels, row.round(4).tolist(), strict=True))
            given = sorted(compress(self.labels, marks), key=lambda label: -chances[label])
            scored = self.labels[1] if self.is_binary else given[0] if given else None
            found.append(
                Answer(given, chances[scored] if scored else max(chances.values()), chances)
            )
        return found

    def log_odds(self, texts: Sequence[str]) -> Floats:
        """Give the lead of the second of two labels, or else the margin of the closest call."""
        logits = self._logits(texts) + self.boosts
        if self.multiple:
            margins: Floats = np.abs(logits).min(axis=1)
            return margins
        ranked = logits if len(self.labels) == 2 else np.sort(logits, axis=1)
        return ranked[:, -1] - ranked[:, -2]

    def explain(self, text: str) -> dict[str, float]:
        """Say what each word's n-grams add to the likeliest label, or to the second of two."""
        two = self.is_binary
        weights = self.term_weights.astype(np.float32)
        best = 1 if two else (self._logits([text]) + self.boosts).argmax()
        toward = weights[:, best] - (weights[:, 0] if two else 0)
        words = dict.fromkeys(text.split()[:EXPLAINED_WORDS])
        cut = [text, *(" ".join(w for w in text.split() if w != word) for word in words)]
        whole, *without = (self.terms.matrix(ngram_presence(cut, topical=True)) @ toward).tolist()
        return {word: whole - rest for word, rest in zip(words, without, strict=True)}

    def _logits(self, texts: Sequence[str]) -> Floats:
        logits = np.tile(self.biases, (len(texts), 1))
        weights = self.term_weights.astype(np.float32)
        for start in range(0, len(texts), 4 * BATCH):
            batch = texts[start : start + 4 * BATCH]
            part = logits[start : start + len(batch)]
            part += self.terms.matrix(ngram_presence(batch, topical=True)) @ weights
            if self.anchors:
                vectors, sentiment = text_vectors(batch)
                part += self.anchors.closeness(vectors) @ self.anchor_weights
                part += sentiment @ self.sentiment_weights
        return logits


def text_vectors(texts: Sequence[str]) -> tuple[Matrix, Matrix]:
    """Give each text's two vectors, of meaning and of wording, and its logits of sentiment."""
    from ugcmill.classify.features.encoder import encode  # only a model with anchors needs it

    encoded = encode(texts)
    sentiment = np.array([each.sentiment for each in encoded])
    vectors = np.array([(each.vector, each.style) for each in encoded])
    return vectors, sentiment - sentiment.mean(axis=1, keepdims=True)


def centred(vectors: Matrix, centre: Matrix, wording: float) -> Matrix:
    """Take away what all texts of the data share, and join both vectors into one of unit length."""
    moved = vectors - centre
    moved /= np.maximum(np.linalg.norm(moved, axis=2, keepdims=True), 1e-6)
    moved *= np.array([[1], [wording]], np.float32) / np.float32(np.hypot(1, wording))
    joined: Matrix = moved.reshape(len(moved), -1)
    return joined


def as_probabilities(logits: Floats, *, multiple: bool) -> Floats:
    """Apply the logistic function to each label, or the softmax across them."""
    if multiple:
        return probability(logits)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def chosen_labels(logits: Floats, *, multiple: bool) -> Flags:
    """Mark each row's highest logit, or all that are above 0."""
    if multiple:
        return logits > 0
    marks: Flags = np.eye(logits.shape[1], dtype=bool)[logits.argmax(axis=1)]
    return marks
