"""The default method: the paper's recipe (DF, probability ratio, SVM) on wide terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from ugcmill.classify.estimator import Examples, TextClassifier, balanced, calibrate
from ugcmill.classify.features.matrices import Sparse, ngram_presence
from ugcmill.classify.features.term_selection import TermCounts, normalised_ratio, probability_ratio
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.model import Flags, Floats, Indices

PRIOR_DOCUMENTS = 1.0  # keeps the ratio of a rare term from being extreme
MAX_LENGTH_WEIGHT = 4.0
USUAL_SLOPE = 2.5  # log-odds for one unit of an SVM's margin


class NgramClassifier(TextClassifier):
    """A linear SVM over n-grams of characters, words and word shapes, with calibrated scores.

    A term is kept if it is in the share `min_df` of the texts (and in two at least), and its
    normalised PR reaches `min_pr`. Both labels weigh the same, so 0.5 suits balanced accuracy.
    With `even_lengths`, rows are weighted so that a text's length says little about its label.
    With `start`, a trained model, the new SVM counts only as far as held-out rows show it helps.
    """

    def __init__(
        self,
        min_df: float = 0.0002,
        min_pr: float = 0.2,
        cost: float = 1.0,
        even_lengths: bool = True,
        start: LinearScorer | None = None,
    ) -> None:
        self.min_df, self.min_pr, self.cost = min_df, min_pr, cost
        self.even_lengths, self.start = even_lengths, start

    def learn(self, examples: Examples, weights: Floats) -> LinearScorer:
        terms, matrix, lengths = term_matrix(examples.texts)
        truth = examples.truth
        if self.even_lengths:
            weights = weights * _length_weights(lengths, truth)

        def left_out_margins(train: Indices, left_out: Indices) -> Floats:
            slopes, bias = self._svm(matrix[train], lengths[train], truth[train], weights[train])
            margins: Floats = matrix[left_out] @ slopes / lengths[left_out] + bias
            return margins

        slopes, bias = self._svm(matrix, lengths, truth, weights)
        parts = [LinearScorer.of(terms, slopes, bias)]
        scores, expected = [examples.out_of_fold(left_out_margins)], [USUAL_SLOPE]
        if self.start:
            parts.append(self.start)
            scores.append(self.start.log_odds(examples.texts))
            expected = [0.0, 1.0]
        return LinearScorer.sum(
            parts, *calibrate(scores, truth, balanced(truth, weights), expected)
        )

    def _svm(
        self, matrix: Any, lengths: Floats, truth: Flags, weights: Floats
    ) -> tuple[Floats, float]:
        """Fit a weight for every column, 0 where the term is not selected, and the bias."""
        weights = balanced(truth, weights)
        documents = np.bincount(matrix.indices, minlength=matrix.shape[1])
        counts = TermCounts.of(matrix, truth, weights).smoothed(PRIOR_DOCUMENTS)
        kept = (documents >= max(2, self.min_df * len(truth))) & (
            normalised_ratio(counts) >= self.min_pr
        )
        slopes = np.zeros(matrix.shape[1])
        if not kept.any():
            return slopes, 0.0
        # Rare and one-sided terms are stretched, so that the SVM leans on them sooner.
        idf = 1 + np.log(len(truth) / documents[kept])
        stretch = idf**1.5 * np.sqrt(np.abs(np.log(probability_ratio(counts)[kept])))
        features = matrix[:, kept]
        features.data = 1 / np.repeat(lengths, np.diff(features.indptr))
        values = features.data * stretch[features.indices]
        stretch /= np.sqrt(values @ values / len(truth))
        slopes[kept], bias = stretched_svm(
            features, stretch, truth, weights, C=self.cost, loss="hinge", tol=0.05
        )
        return slopes, bias


def stretched_svm(
    matrix: Any, stretch: Floats, truth: Flags, weights: Floats, **options: Any
) -> tuple[Floats, float]:
    """Fit a linear SVM with the columns scaled (in place), and give weights for unscaled ones."""
    matrix.data *= stretch[matrix.indices]
    svm = LinearSVC(dual=True, max_iter=5000, random_state=0, **options)
    svm.fit(matrix, truth, sample_weight=weights)
    return svm.coef_[0] * stretch, float(svm.intercept_[0])


def _length_weights(lengths: Floats, truth: Flags) -> Floats:
    """Weigh a label more where it is rare: among the short, the middling or the long texts."""
    thirds, labels = np.digitize(lengths, np.quantile(lengths, [1 / 3, 2 / 3])), truth.astype(int)
    counts = np.bincount(2 * thirds + labels, minlength=6).reshape(3, 2)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(truth)
    rarity: Floats = expected[thirds, labels] / counts[thirds, labels]
    return np.minimum(rarity, MAX_LENGTH_WEIGHT)


def term_matrix(texts: Sequence[str]) -> tuple[Indices, Sparse, Floats]:
    """Give the terms in several texts, their presence matrix, and each text's vector length."""
    matrix = ngram_presence(texts)
    terms = np.flatnonzero(np.bincount(matrix.indices) > 1)
    return terms, matrix[:, terms], np.sqrt(np.diff(matrix.indptr))
