"""The insult and insult-object SVMs of Sood, Churchill and Antin, and their cost-factor sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from ugcmill.classify.estimator import Examples, TextClassifier, calibrate
from ugcmill.classify.folds import Split
from ugcmill.classify.metrics import Confusion, Predictions
from ugcmill.classify.model import Flags, Floats
from ugcmill.classify.papers.bag_of_words import Bag, BagScorer
from ugcmill.classify.papers.terms import WITH_NLTK

SWEEP = [step / 10 for step in range(100)]  # the paper's cost factors
CHOICES = (1.0, 0.5, 2.0, 3.0, 5.0, 9.9)  # those that training tries; the first wins a tie


class TermSvm(TextClassifier):
    """A linear SVM over a bag of `terms`, by presence or by frequency.

    An error on a positive text costs `cost_factor` times one on a negative text. Without one,
    the factor with the best F1 on held-out rows is taken.
    """

    def __init__(
        self, terms: str = "stems", presence: bool = True, cost_factor: float | None = None
    ) -> None:
        self.terms, self.presence, self.cost_factor = terms, presence, cost_factor

    def learn(self, examples: Examples, weights: Floats) -> BagScorer:
        bag, matrix = self._bag(examples)
        truth, folds = examples.truth, examples.inner_folds()
        factors = CHOICES if self.cost_factor is None else (self.cost_factor,)
        margins = {each: _margins(matrix, truth, weights, folds, each) for each in factors}
        best = max(
            factors,
            key=lambda each: margin_confusion(truth, margins[each]).figures()["f1_positive"],
        )
        # No shift, so that the labels stay the SVM's own.
        (slope,), _ = calibrate([margins[best]], truth, weights, [1.0], shift=False)
        slopes, bias = _svm(matrix, truth, weights, best)
        return BagScorer(bag, slope * slopes, slope * bias)

    def sweep(self, examples: Examples, splits: Sequence[Split]) -> dict[float, Confusion]:
        """Give the verdicts on the left-out rows for each of the paper's cost factors."""
        matrix, truth = self._bag(examples)[1], examples.truth  # an unseen term gets no weight
        tested, weights = np.concatenate([rows for _, rows in splits]), np.ones(len(truth))
        return {
            each: margin_confusion(
                truth[tested], _margins(matrix, truth, weights, splits, each)[tested]
            )
            for each in SWEEP
        }

    def _bag(self, examples: Examples) -> tuple[Bag, Any]:
        bag = Bag.of(examples.texts, WITH_NLTK.get(self.terms, self.terms), presence=self.presence)
        return bag, bag.matrix(examples.texts).astype(float)


def _svm(matrix: Any, truth: Flags, weights: Floats, factor: float) -> tuple[Floats, float]:
    if not factor:  # missing every positive costs nothing
        return np.zeros(matrix.shape[1]), -1.0
    cost = len(truth) / max(matrix.data @ matrix.data, 1)  # the default of SVM-light
    svm = LinearSVC(C=cost, loss="hinge", tol=0.05, max_iter=10_000, random_state=0)
    svm.fit(matrix, truth, sample_weight=weights * np.where(truth, factor, 1))
    return svm.coef_[0], float(svm.intercept_[0])


def _margins(
    matrix: Any, truth: Flags, weights: Floats, splits: Sequence[Split], factor: float
) -> Floats:
    margins = np.zeros(len(truth))
    for train, left_out in splits:
        slopes, bias = _svm(matrix[train], truth[train], weights[train], factor)
        margins[left_out] = matrix[left_out] @ slopes + bias
    return margins


def margin_confusion(truth: Flags, margins: Floats) -> Confusion:
    """Count the verdicts of an SVM with these margins."""
    return Predictions(truth, (margins >= 0).astype(float), margins).confusion()
