"""A trained model of the method `text`: any labels, from n-grams and the sentence encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ugcmill.classify.features.ngrams import BATCH, present_terms, readable
from ugcmill.classify.model import Flags, Floats, probability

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
        """Weigh a `term_presence` matrix, and keep the known terms."""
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

    encoder: str
    centre: NDArray[np.float32]
    vectors: NDArray[np.float16]  # less the centre, and of unit length

    def closeness(self, vectors: Matrix) -> Matrix:
        """Give the kernel between each of these vectors and each anchor."""
        cosines = centred(vectors, self.centre) @ self.vectors.astype(np.float32).T
        return np.exp(SHARPNESS * (cosines - 1))


@dataclass(frozen=True, eq=False)
class TextScorer:
    """Each label's logit is linear in a text's terms and in its closeness to the anchors."""

    labels: list[str]
    multiple: bool  # a text has any number of the labels, and not exactly one
    terms: Terms
    term_weights: NDArray[np.float16]
    anchors: Anchors | None  # none without the encoder
    anchor_weights: NDArray[np.float32]
    biases: Floats
    boosts: Floats  # added to the logits when labels are chosen, or rare ones would never be

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Give each text's calibrated probability of each label."""
        return as_probabilities(self._logits(texts), multiple=self.multiple)

    def classify(self, texts: Sequence[str]) -> tuple[Floats, Flags]:
        """Give the probabilities, and mark the labels that each text gets."""
        logits = self._logits(texts)
        chosen = chosen_labels(logits + self.boosts, multiple=self.multiple)
        return as_probabilities(logits, multiple=self.multiple), chosen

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
        two = len(self.labels) == 2 and not self.multiple
        weights = self.term_weights.astype(np.float32)
        best = 1 if two else (self._logits([text]) + self.boosts).argmax()
        toward = weights[:, best] - (weights[:, 0] if two else 0)
        words = dict.fromkeys(text.split()[:EXPLAINED_WORDS])
        cut = [text, *(" ".join(w for w in text.split() if w != word) for word in words)]
        whole, *without = (self.terms.matrix(term_presence(cut)) @ toward).tolist()
        return {word: whole - rest for word, rest in zip(words, without, strict=True)}

    def _logits(self, texts: Sequence[str]) -> Floats:
        logits = np.tile(self.biases, (len(texts), 1))
        weights = self.term_weights.astype(np.float32)
        for start in range(0, len(texts), 4 * BATCH):
            batch = texts[start : start + 4 * BATCH]
            part = logits[start : start + len(batch)]
            part += self.terms.matrix(term_presence(batch)) @ weights
            if self.anchors:
                part += self.anchors.closeness(text_vectors(batch)) @ self.anchor_weights
        return logits


def term_presence(texts: Sequence[str]) -> Any:
    """Give a sparse matrix of texts by the ids of the n-grams that they hold."""
    found = [
        present_terms([readable(text) for text in texts[start : start + BATCH]], topical=True)
        for start in range(0, len(texts), BATCH)
    ]
    ends = np.append(0, np.concatenate([np.bincount(rows) for rows, _ in found])).cumsum()
    ids = np.concatenate([ids for _, ids in found]).astype(np.int32)
    return csr_array((np.ones(len(ids), dtype=np.float32), ids, ends))


def text_vectors(texts: Sequence[str]) -> Matrix:
    """Encode texts. The encoder is loaded only for a model that needs it."""
    from ugcmill.classify.features.encoder import vectors

    return vectors(texts)


def centred(vectors: Matrix, centre: Matrix) -> Matrix:
    """Take away what all texts of the data share, and scale the rest to unit length."""
    moved = vectors - centre
    unit: Matrix = moved / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), 1e-6)
    return unit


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
