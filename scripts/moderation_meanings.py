"""Weights for English words from their embeddings, so that a rare word scores like its kin.

They are folded into a model's own weights, and cost nothing when it is used.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from scripts.moderation_data import Row
from ugcmill.classify.estimator import balanced
from ugcmill.classify.features.embeddings import embedding
from ugcmill.classify.features.hashed import LONGEST, TERM_IDS, TermWeights, word_id
from ugcmill.classify.features.lexicon import WORD, fold
from ugcmill.classify.methods.lexicon_svm import Features
from ugcmill.classify.methods.ngram_svm import USUAL_SLOPE
from ugcmill.classify.model import Flags, Floats, Indices

DIMENSIONS = 384  # the first of an embedding: the mean of its tokens
NORM = 3  # of a usual text's vector


@dataclass(frozen=True, eq=False)
class Meanings:
    ids: Indices  # of words
    words: Any  # a vector for each
    texts: Any  # a vector for each row: the sum over its words

    @classmethod
    def of(cls, rows: Sequence[Row], features: Features) -> Self:
        english, german = (_shares(rows, lang) for lang in ("en", "de"))
        by_id = {word_id(w): w for w in sorted(english) if english[w] > 2 * german.get(w, 0)}
        ids = np.array(list(by_id))
        vectors = np.array([embedding(word)[:DIMENSIONS] for word in by_id.values()], np.float32)
        vectors -= vectors.mean(axis=0)
        idf = -np.log([english[word] for word in by_id.values()], dtype=np.float32)
        vectors *= (idf / np.linalg.norm(vectors, axis=1))[:, None]
        _, columns, known = np.intersect1d(features.terms, ids, return_indices=True)
        texts = features.matrix[:, columns].astype(np.float32) @ vectors[known]
        scale = NORM / np.sqrt((texts**2).sum(axis=1).mean())
        return cls(ids, scale * vectors, scale * texts)

    def direction(self, rows: Indices, truth: Flags, weights: Floats) -> Floats:
        """A vector's product with it is a margin, like an SVM's."""
        model = LogisticRegression(max_iter=200, tol=0.001)
        model.fit(self.texts[rows], truth[rows], balanced(truth[rows], weights[rows]))
        return model.coef_[0] / USUAL_SLOPE

    def added(self, terms: TermWeights, direction: Floats) -> TermWeights:
        table = np.zeros(TERM_IDS)
        table[terms.terms] = terms.weights
        table[self.ids] += self.words @ direction
        used = np.flatnonzero(table)
        return replace(terms, terms=used.astype(np.uint32), weights=table[used].astype(np.float16))


def _shares(rows: Sequence[Row], lang: str) -> dict[str, float]:
    """Of a language's rows, the share that holds each word."""
    texts = [row.text for row in rows if row.lang == lang]
    counts = Counter(word for text in texts for word in set(map(fold, WORD.findall(text))))
    return {w: n / len(texts) for w, n in counts.items() if w.isalpha() and len(w) <= LONGEST}
