"""Give any of our text classifiers sentence embeddings as further evidence."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from ugcmill.classify.estimator import Examples, TextClassifier, balanced, calibrate
from ugcmill.classify.features.embeddings import EmbeddingScorer, embeddable, embedding
from ugcmill.classify.model import Flags, Floats, Indices, Scorer, post_log_odds
from ugcmill.core.errors import UgcmillError


class WithEmbeddings(TextClassifier):
    """`estimator` beside a logistic regression on the embeddings of English texts.

    Held-out rows decide how much each counts, so embeddings that do not help get no weight.
    """

    def __init__(self, estimator: TextClassifier) -> None:
        self.estimator = estimator

    def learn(self, examples: Examples, weights: Floats) -> EmbeddingScorer:
        def left_out_odds(train: Indices, left_out: Indices) -> Floats:
            scorer = self.estimator.learn(examples.subset(train), weights[train])
            return post_log_odds(scorer, examples.subset(left_out).posts)

        inner = self.estimator.learn(examples, weights)
        return add_embeddings(inner, examples, weights, examples.out_of_fold(left_out_odds))


def add_embeddings(
    inner: Scorer, examples: Examples, weights: Floats, held_out: Floats
) -> EmbeddingScorer:
    """`held_out` is the log-odds that `inner` would give each row had it not learnt from it."""
    rows = embeddable(examples.texts)
    english, truth, weights = examples.subset(rows), examples.truth[rows], weights[rows]
    if len(set(truth)) < 2:
        raise UgcmillError("Embeddings need English texts of both labels. Train without them.")
    vectors = np.array([embedding(text) for text in english.texts], dtype=np.float32)

    def left_out_odds(train: Indices, left_out: Indices) -> Floats:
        slopes, bias = _regression(vectors[train], truth[train], weights[train])
        odds: Floats = vectors[left_out] @ slopes + bias
        return odds

    scores = [held_out[rows], english.out_of_fold(left_out_odds)]
    (slope, share), shift = calibrate(scores, truth, balanced(truth, weights), [1.0, 0.0])
    slopes, bias = _regression(vectors, truth, weights)
    return EmbeddingScorer(inner, slope, (share * slopes).astype(np.float32), share * bias + shift)


def _regression(vectors: Any, truth: Flags, weights: Floats) -> tuple[Any, float]:
    """Weights and bias for raw vectors, learnt on standardised ones of about unit length."""
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    scale = (spread + spread.mean() / 10 + 1e-6) * np.float32(np.sqrt(len(spread)))
    model = LogisticRegression(C=8, max_iter=500)
    model.fit((vectors - centre) / scale, truth, sample_weight=balanced(truth, weights))
    slopes = model.coef_[0] / scale
    return slopes, float(model.intercept_[0] - slopes @ centre)
