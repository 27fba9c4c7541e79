"""Our default method for abuse, spam and valence, and its positive-unlabelled form."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from ugcmill.classify.estimator import Examples, TextClassifier, balanced, calibrate
from ugcmill.classify.features.hashed import TermWeights, term_values
from ugcmill.classify.features.lexicon_features import SUBJECTS
from ugcmill.classify.methods.lexicon_scorer import (
    CueScorer,
    Evidence,
    SumScorer,
    text_evidence,
)
from ugcmill.classify.methods.ngram_svm import USUAL_SLOPE, stretched_svm
from ugcmill.classify.model import Flags, Floats, Indices, Scorer, post_log_odds

COSTS = (0.15, 0.04, 0.5)  # held-out rows choose; the first wins a tie
CUE_SCALE = 0.3  # beside term vectors of length 1
MAX_UNLABELLED = 30_000  # more add time, and next to nothing else


@dataclass(frozen=True, eq=False)
class Features:
    """The evidence of some texts as one matrix: columns for `terms`, and then for `cues`."""

    subject: str
    terms: Indices
    cues: list[str]
    matrix: Any

    @classmethod
    def of(cls, texts: Sequence[str], subject: str) -> Self:
        """Build the matrix of texts by their terms and cues."""
        found = [_evidence(text, subject) for text in texts]
        values, ids, ends = term_values([each.terms for each in found])
        counts = np.bincount(ids, minlength=1)
        terms = np.flatnonzero(counts > 1 + (len(texts) > 10_000))
        by_id = csr_array((values, ids, ends), shape=(len(texts), len(counts)))
        cues = sorted({name for each in found for name in each.cues})
        strengths = csr_array([[each.cues.get(name, 0.0) for name in cues] for each in found])
        return cls(subject, terms, cues, hstack([by_id[:, terms], strengths], format="csr"))

    def scorer(self, slopes: Floats, bias: float) -> CueScorer:
        """Make a scorer from a weight for each column, and a bias."""
        of_terms, of_cues = np.split(slopes, [len(self.terms)])
        terms = TermWeights.of(self.terms, of_terms, bias)
        return CueScorer(self.subject, terms, self.cues, of_cues, SUBJECTS[self.subject].lists())


class CueClassifier(TextClassifier):
    """A linear SVM over hashed terms and the cues of a `subject`, with calibrated scores.

    `cue_share` of the score comes from a second model that knows only the cues, and so travels
    better to other sites. Both labels weigh the same. With `start`, a trained model, the new one
    counts only as far as held-out rows show that it helps.
    """

    SLOPES: Sequence[float] = (0.5, 1.0)  # that few rows give the new model and the start

    def __init__(
        self,
        subject: str = "abuse",
        cue_share: float = 0.25,
        start: Scorer | None = None,
    ) -> None:
        self.subject, self.cue_share, self.start = subject, cue_share, start

    def learn(self, examples: Examples, weights: Floats) -> Scorer:
        features, truth = Features.of(examples.texts, self.subject), examples.truth

        def left_out_margins(cost: float, train: Indices, left_out: Indices) -> Floats:
            slopes, bias = self.fit_linear(features, train, truth, weights, cost)
            margins: Floats = features.matrix[left_out] @ slopes + bias
            return margins

        margins = {cost: examples.out_of_fold(partial(left_out_margins, cost)) for cost in COSTS}
        cost = max(COSTS, key=lambda each: roc_auc_score(truth, margins[each]))
        scores = [margins[cost]]
        expected: Sequence[float] = [USUAL_SLOPE]
        if self.start and self.helps(known := post_log_odds(self.start, examples.posts), truth):
            scores, expected = [*scores, known], self.SLOPES
        factors, shift = calibrate(scores, truth, balanced(truth, weights), expected)
        shift -= self.threshold(np.dot(factors, scores) + shift, truth, weights)
        slopes, bias = self.fit_linear(features, np.arange(len(truth)), truth, weights, cost)
        own = features.scorer(factors[0] * slopes, factors[0] * bias + shift)
        return (
            SumScorer([own, self.start], [1, factors[1]], 0) if self.start and factors[1:] else own
        )

    def helps(self, start_odds: Floats, truth: Flags) -> bool:
        """Say whether to use the start at all."""
        return True

    def threshold(self, odds: Floats, truth: Flags, weights: Floats) -> float:
        """Give the held-out log-odds from which a text is to be flagged."""
        return 0.0

    def fit_linear(
        self,
        features: Features,
        rows: Indices,
        truth: Flags,
        weights: Floats,
        cost: float = COSTS[0],
    ) -> tuple[Floats, float]:
        """Learn a weight for every column, and the bias, from some rows."""
        matrix, truth, first_cue = features.matrix[rows], truth[rows], len(features.terms)
        weights = balanced(truth, weights[rows])
        alone = LogisticRegression(C=0.3, max_iter=300)
        alone.fit(matrix[:, first_cue:].toarray(), truth, sample_weight=weights)
        stretch = _column_scales(matrix, truth, weights, first_cue)
        slopes, bias = stretched_svm(matrix, stretch, truth, weights, C=cost, tol=0.1)
        slopes *= 1 - self.cue_share
        slopes[first_cue:] += self.cue_share * alone.coef_[0] / USUAL_SLOPE
        biases = bias, alone.intercept_[0] / USUAL_SLOPE
        return slopes, float(np.dot([1 - self.cue_share, self.cue_share], biases))


class PositiveUnlabelled(CueClassifier):
    """Learns to tell removed posts from unlabelled ones, which ranks as true labels would."""

    SLOPES = (1.5, 0.5)  # the start knows abuse, but not what this site removes

    def learn(self, examples: Examples, weights: Floats) -> Scorer:
        unlabelled = np.random.default_rng(0).permutation(np.flatnonzero(~examples.truth))
        rows = np.sort(np.append(np.flatnonzero(examples.truth), unlabelled[:MAX_UNLABELLED]))
        return super().learn(examples.subset(rows), weights[rows])

    def helps(self, start_odds: Floats, truth: Flags) -> bool:
        """Say whether the starting model ranks removed posts above others at all."""
        return bool(roc_auc_score(truth, start_odds) > 0.5)

    def threshold(self, odds: Floats, truth: Flags, weights: Floats) -> float:
        """Find where the share of removed posts flagged most exceeds that of unlabelled ones.

        Hidden positives shrink this gap by a constant factor, and so do not move its peak.
        """
        gains = np.where(truth, 1, -1) * balanced(truth, weights)
        cuts = np.quantile(odds, np.linspace(0.01, 0.99, 99))
        blur = max(odds.std(), 1e-9) / truth.sum() ** 0.33  # few positives make a ragged curve
        return float(max(cuts, key=lambda cut: gains @ expit((odds - cut) / blur)))


def _column_scales(matrix: Any, truth: Flags, weights: Floats, first_cue: int) -> Floats:
    """Give each column a scale. Rare and one-sided terms get a larger one, to count sooner."""

    def totals(values: Floats) -> Floats:
        each = np.repeat(values, np.diff(matrix.indptr))
        return np.bincount(matrix.indices, each, matrix.shape[1]).astype(float)

    positive, negative = (1 + totals(weights * side) for side in (truth, ~truth))
    ratio = np.log(positive / positive.sum()) - np.log(negative / negative.sum())
    stretch: Floats = np.sqrt(np.abs(ratio)) * (1 + np.log(len(truth) / (positive + negative - 1)))
    squares = np.bincount(matrix.indices, matrix.data**2, matrix.shape[1]) * stretch**2
    stretch /= np.sqrt(squares[:first_cue].sum() / len(truth)) or 1
    stretch[first_cue:] = CUE_SCALE
    return stretch


@lru_cache(maxsize=60_000)  # cross-validation meets each text in every fold
def _evidence(text: str, subject: str) -> Evidence:
    return text_evidence(text, subject, SUBJECTS[subject].lists())
