"""PULL (Delort, Arunasalam and Paris) and its two baselines.

All three learn from removed posts and unlabelled ones, which stand in for the negative label.
As in the paper, the vocabulary is the words of the removed posts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.features.matrices import unit_rows
from ugcmill.classify.model import Flags, Floats
from ugcmill.classify.papers.bag_of_words import Bag, BagScorer, inverse_frequencies, tf_idf

SMOOTHING = 0.5  # the paper's e
TIE = -0.001  # the rule's inequality is strict, so a text with no known word is not flagged
ROCCHIO = 16, 4  # the weights of a prototype's own class and of the other
MAX_LOST = 0.05  # of the positives, by the last SVM of Roc-SVM
MAX_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class LiftScorer:
    """The logarithm of the left side of the paper's condition 9 over its right side."""

    bag: Bag
    in_positives: Floats  # N(v, p)
    in_unlabelled: Floats  # N(v, u)

    def log_odds(self, texts: Sequence[str]) -> Floats:
        present = self.bag.matrix(texts)
        sizes = np.diff(present.indptr)
        lift: Floats = present @ self._numerators() + sizes * self._denominators(sizes)
        return np.where(lift > 0, lift, np.minimum(lift, TIE))

    def explain(self, text: str) -> dict[str, float]:
        shares = self.bag.shares(text, self._numerators())
        shift = float(self._denominators(len(shares)))
        return {word: share + shift for word, share in shares.items()}

    def _numerators(self) -> Floats:
        logs: Floats = np.log((self.in_positives + SMOOTHING) / (self.in_unlabelled + SMOOTHING))
        return logs

    def _denominators(self, sizes: Any) -> Any:
        added = SMOOTHING * np.maximum(sizes, 1)
        return np.log(self.in_unlabelled.sum() + added) - np.log(self.in_positives.sum() + added)


class Pull(TextClassifier):
    """Flags a text whose words are likelier among removed posts than among all posts."""

    def learn(self, examples: Examples, weights: Floats) -> LiftScorer:
        bag, positive, unlabelled = _word_counts(examples, weights)
        return LiftScorer(replace(bag, presence=True), positive, unlabelled)


class PositiveNaiveBayes(TextClassifier):
    """Denis, Gilleron and Tommasi (2002). The negative class is what the unlabelled words leave
    once the positives' share, `prior`, is taken out. By default that is the share removed.
    """

    def __init__(self, prior: float | None = None) -> None:
        self.prior = prior

    def learn(self, examples: Examples, weights: Floats) -> BagScorer:
        bag, positive, unlabelled = _word_counts(examples, weights)
        prior = self.prior or float(np.average(examples.truth, weights=weights))
        given_positive = (1 + positive) / (1 + positive).sum()
        negative = 1 + np.maximum(0, unlabelled - given_positive * prior * unlabelled.sum())
        ratios = np.log(given_positive) - np.log(negative / negative.sum())
        return BagScorer(bag, ratios, float(np.log(prior / (1 - prior))))


class RocSvm(TextClassifier):
    """Li and Liu (2003). Rocchio finds reliable negatives, and SVMs add to them round by round."""

    def learn(self, examples: Examples, weights: Floats) -> BagScorer:
        bag, positive = _vocabulary(examples), examples.truth
        counts = bag.matrix(examples.texts)
        bag = replace(bag, idf=(idf := inverse_frequencies(counts)))
        vectors = tf_idf(counts, idf)
        negative = reliable_negatives(vectors, positive)
        svms = []
        for _ in range(MAX_ROUNDS):
            rows = positive | negative
            svm = LinearSVC(tol=0.01, random_state=0)
            svms.append(svm.fit(vectors[rows], positive[rows], sample_weight=weights[rows]))
            joining = ~rows & ~svm.predict(vectors)
            if not joining.any():
                break
            negative = negative | joining
        drifted = 1 - svms[-1].predict(vectors[positive]).mean() > MAX_LOST
        svm = svms[0 if drifted else -1]
        return BagScorer(bag, svm.coef_[0], float(svm.intercept_[0]))


def reliable_negatives(vectors: Any, positive: Flags) -> Flags:
    """Find the unlabelled rows that are nearer to their own prototype; all, if there are none."""
    means = np.array([vectors[side].mean(axis=0) for side in (positive, ~positive)])
    prototypes = ROCCHIO[0] * means - ROCCHIO[1] * means[::-1]
    cosines = vectors @ unit_rows(prototypes).T
    reliable: Flags = ~positive & (cosines[:, 0] <= cosines[:, 1])
    return reliable if reliable.any() else ~positive


def _vocabulary(examples: Examples) -> Bag:
    return Bag.of(compress(examples.texts, examples.truth), "pull")


def _word_counts(examples: Examples, weights: Floats) -> tuple[Bag, Floats, Floats]:
    bag = _vocabulary(examples)
    counts = bag.matrix(examples.texts).T
    return bag, counts @ (weights * examples.truth), counts @ (weights * ~examples.truth)
