"""The experiments of Egger, Lang and Schoder, "Who are we listening to?", as one estimator."""

from itertools import product
from typing import Any

import numpy as np
from sklearn.svm import SVC

from ugcmill.classify.estimator import Examples, TextClassifier, calibrate
from ugcmill.classify.features.matrices import presence
from ugcmill.classify.features.term_selection import TermSelector
from ugcmill.classify.model import Flags, Floats
from ugcmill.classify.papers.kernel_svm import KernelScorer, kernel, words
from ugcmill.core.errors import UgcmillError

MIN_DF = 0.068
MIN_PR = 0.35
TOP_TERMS = 134  # as many as the paper's DFPR kept
# Powers of two, as Hsu, Chang and Lin advise.
COSTS = [2.0**power for power in range(-5, 8, 2)]
GAMMAS = [2.0**power for power in range(-11, -2, 2)]
SEARCH_ROWS = 1000  # the grid is searched on a sample, as an SVM's cost grows with the square


class PaperClassifier(TextClassifier):
    """Word presence, term selection, and an SVM whose parameters come from a grid search.

    The defaults are the paper's best experiment, DFPR. `kernel` is "rbf" or "linear"; the other
    parameters are those of `TermSelector`.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        min_df: float = MIN_DF,
        min_pr: float = MIN_PR,
        ranking: str | None = None,
        top: int = TOP_TERMS,
    ) -> None:
        self.kernel, self.min_df, self.min_pr = kernel, min_df, min_pr
        self.ranking, self.top = ranking, top

    def learn(self, examples: Examples, weights: Floats) -> KernelScorer:
        documents = [words(text) for text in examples.texts]
        vocabulary = sorted({word for document in documents for word in document})
        matrix = presence(documents, {word: column for column, word in enumerate(vocabulary)})
        kept = self._select(matrix, examples.truth)
        if not kept.any():
            raise UgcmillError(
                f"No word is in {self.min_df:.1%} of the texts with a normalised PR of "
                f"{self.min_pr} or more. Label more texts, or use the method ugc."
            )
        sample = np.random.default_rng(0).permutation(len(examples))[:SEARCH_ROWS]
        cost, gamma, slope = self._search(examples.subset(sample), matrix[sample], weights[sample])
        chosen = matrix[:, kept]
        svm = SVC(C=cost, kernel=self.kernel, gamma=gamma or "auto")
        svm.fit(chosen, examples.truth, sample_weight=weights)
        vectors = svm.support_vectors_
        return KernelScorer(
            vocabulary=[vocabulary[column] for column in np.flatnonzero(kept)],
            vector_words=vectors.indices,
            vector_ends=vectors.indptr,
            weights=slope * svm.dual_coef_.toarray()[0],
            bias=slope * float(svm.intercept_[0]),
            gamma=gamma,
        )

    def _select(self, matrix: Any, truth: Flags) -> Flags:
        selector = TermSelector(self.min_df, self.min_pr, self.ranking, self.top)
        kept: Flags = selector.fit(matrix, truth).get_support() & (matrix.sum(axis=0) > 0)
        return kept

    def _search(
        self, examples: Examples, matrix: Any, weights: Floats
    ) -> tuple[float, float | None, float]:
        """Find the most accurate cost and gamma, and the slope that makes margins log-odds."""
        gammas: list[float | None] = [*GAMMAS] if self.kernel == "rbf" else [None]
        truth, folds = examples.truth, examples.inner_folds()
        if not folds:
            return COSTS[len(COSTS) // 2], gammas[len(gammas) // 2], 1.0
        margins = {point: np.zeros(len(truth)) for point in product(COSTS, gammas)}
        for train, left_out in folds:
            chosen = matrix[:, self._select(matrix[train], truth[train])]
            for gamma in gammas:
                likeness = kernel(chosen, chosen[train], gamma)
                within, across = likeness[train], likeness[left_out]
                for cost in COSTS:
                    svm = SVC(C=cost, kernel="precomputed")
                    svm.fit(within, truth[train], sample_weight=weights[train])
                    margins[cost, gamma][left_out] = svm.decision_function(across)
        best = max(margins, key=lambda point: weights @ ((margins[point] >= 0) == truth))
        # No shift, so that the labels stay the SVM's own.
        (slope,), _ = calibrate([margins[best]], truth, weights, [1.0], shift=False)
        return *best, slope
