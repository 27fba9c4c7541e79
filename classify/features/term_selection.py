"""Term selection: document frequency, probability ratio, chi-square and information gain."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import entr
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin

from ugcmill.classify.model import Floats


@dataclass(frozen=True, slots=True)
class TermCounts:
    """For each term, the documents of each class that hold it; and the size of each class."""

    in_positive: Floats
    in_negative: Floats
    positives: float
    negatives: float

    @classmethod
    def of(cls, presence: Any, positive: Any, weights: Floats | None = None) -> Self:
        """Count in a 0/1 matrix of documents by terms."""
        weights = np.ones(len(positive)) if weights is None else weights
        of_positive, of_negative = weights * positive, weights * ~positive
        return cls(
            presence.T @ of_positive, presence.T @ of_negative, of_positive.sum(), of_negative.sum()
        )

    def smoothed(self, prior: float) -> "TermCounts":
        """Count as if each class had `prior` more documents with every term."""
        return TermCounts(
            self.in_positive + prior,
            self.in_negative + prior,
            self.positives + prior,
            self.negatives + prior,
        )


def document_frequency(counts: TermCounts) -> Floats:
    """Give the share of all documents that hold the term."""
    return (counts.in_positive + counts.in_negative) / (counts.positives + counts.negatives)


def probability_ratio(counts: TermCounts) -> Floats:
    """Give P(term | positive) / P(term | negative): infinite with no negative, 1 with neither."""
    above, below = counts.in_positive / counts.positives, counts.in_negative / counts.negatives
    return np.divide(above, below, out=np.where(above > 0, np.inf, 1.0), where=below > 0)


def normalised_ratio(counts: TermCounts) -> Floats:
    """Give 1 - min(PR, 1/PR): 0 where the classes use a term alike, 1 where only one does."""
    ratio = probability_ratio(counts)
    with np.errstate(divide="ignore"):
        return 1 - np.minimum(ratio, 1 / ratio)


def chi_square(counts: TermCounts) -> Floats:
    """Give Pearson's statistic for the 2 x 2 table of term and class."""
    total, holding = counts.positives + counts.negatives, counts.in_positive + counts.in_negative
    gap = counts.in_positive * counts.negatives - counts.in_negative * counts.positives
    spread = counts.positives * counts.negatives * holding * (total - holding)
    return np.divide(total * gap**2, spread, out=np.zeros(len(gap)), where=spread > 0)


def information_gain(counts: TermCounts) -> Floats:
    """Say what a term's presence or absence says about the class, in bits."""

    def entropy(positive: Floats | float, negative: Floats | float) -> Any:  # times the documents
        return entr(positive) + entr(negative) - entr(positive + negative)

    gain: Floats = (
        entropy(counts.positives, counts.negatives)
        - entropy(counts.in_positive, counts.in_negative)
        - entropy(counts.positives - counts.in_positive, counts.negatives - counts.in_negative)
    )
    return gain / ((counts.positives + counts.negatives) * float(np.log(2)))


RANKINGS = {"chi2": chi_square, "information_gain": information_gain}


class TermSelector(SelectorMixin, BaseEstimator):
    """Keep the columns of a presence matrix that reach a DF and a normalised PR.

    With a `ranking`, only the `top` of those by "chi2" or "information_gain" are kept.
    """

    def __init__(
        self, min_df: float = 0, min_pr: float = 0, ranking: str | None = None, top: int = 100
    ) -> None:
        self.min_df, self.min_pr, self.ranking, self.top = min_df, min_pr, ranking, top

    def fit(self, presence: Any, labels: Any) -> Self:
        """Choose the terms to keep, from a 0/1 matrix of documents by terms."""
        counts = TermCounts.of(presence, np.asarray(labels) == np.unique(labels)[-1])
        self.n_features_in_ = presence.shape[1]
        self.kept_ = (document_frequency(counts) >= self.min_df) & (
            normalised_ratio(counts) >= self.min_pr - 1e-12  # 1 - 13/20 must reach 0.35
        )
        if self.ranking:
            merit = np.where(self.kept_, RANKINGS[self.ranking](counts), -1)
            self.kept_[np.argsort(-merit, kind="stable")[self.top :]] = False
        return self

    def _get_support_mask(self) -> Any:
        return self.kept_
