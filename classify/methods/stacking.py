"""Give any of our text classifiers sentence embeddings as further evidence."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from ugcmill.classify.estimator import Examples, TextClassifier, balanced, calibrate
from ugcmill.classify.features import encoder
from ugcmill.classify.methods.encoded import ANY_LANGUAGE, EncodedScorer, features
from ugcmill.classify.model import Flags, Floats, Indices, post_log_odds

COST = 4.0


class WithEmbeddings(TextClassifier):
    """`estimator` beside a logistic regression on the multilingual encoder's vectors.

    Held-out rows decide how much each counts, so embeddings that do not help get no weight.
    """

    def __init__(self, estimator: TextClassifier) -> None:
        self.estimator = estimator

    def learn(self, examples: Examples, weights: Floats) -> EncodedScorer:
        vectors, truth = features(examples.texts), examples.truth

        def inner_odds(train: Indices, left_out: Indices) -> Floats:
            scorer = self.estimator.learn(examples.subset(train), weights[train])
            return post_log_odds(scorer, examples.subset(left_out).posts)

        def head_odds(train: Indices, left_out: Indices) -> Floats:
            slopes, bias = linear_head(vectors[train], truth[train], weights[train], COST)
            odds: Floats = vectors[left_out] @ slopes + bias
            return odds

        scores = [examples.out_of_fold(inner_odds), examples.out_of_fold(head_odds)]
        shares, shift = calibrate(scores, truth, balanced(truth, weights), [1.0, 0.0])
        slopes, bias = linear_head(vectors, truth, weights, COST)
        inner, mixes = self.estimator.learn(examples, weights), {ANY_LANGUAGE: [*shares, shift]}
        return EncodedScorer(inner, slopes.astype(np.float32), bias, mixes, encoder.NAME)


def linear_head(vectors: Any, truth: Flags, weights: Floats, cost: float) -> tuple[Floats, float]:
    """Give weights and a bias for raw vectors, learnt on standardised ones of about unit length."""
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    scale = (spread + spread.mean() / 10 + 1e-6) * np.float32(np.sqrt(len(spread) / 2))
    model = LogisticRegression(C=cost, max_iter=500)
    model.fit((vectors - centre) / scale, truth, sample_weight=balanced(truth, weights))
    slopes = model.coef_[0] / scale
    return slopes, float(model.intercept_[0] - slopes @ centre)
