"""A model for each category of story, and a general one for the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ugcmill.classify.context import context_of
from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.model import Floats, Indices, Scorer

MIN_ROWS = 20  # of each label; the paper's smallest category has 27
MAX_CATEGORIES = 30  # the largest get a model


@dataclass(frozen=True, eq=False)
class CategoryScorer:
    """A text in several categories gets the mean of their models."""

    general: Scorer
    categories: list[str]
    scorers: list[Scorer]

    def log_odds(self, texts: Sequence[str]) -> Floats:
        sums, counts = np.zeros((2, len(texts)))
        for category, scorer in zip(self.categories, self.scorers, strict=True):
            rows = _rows_in(category, texts)
            sums[rows] += scorer.log_odds([texts[row] for row in rows])
            counts[rows] += 1
        return np.where(counts > 0, sums / np.maximum(counts, 1), self.general.log_odds(texts))

    def explain(self, text: str) -> dict[str, float]:
        known = [each for each in context_of(text).categories if each in self.categories]
        scorer = self.scorers[self.categories.index(known[0])] if known else self.general
        return scorer.explain(text)


class PerCategory(TextClassifier):
    def __init__(self, estimator: TextClassifier) -> None:
        self.estimator = estimator

    def learn(self, examples: Examples, weights: Floats) -> CategoryScorer:
        scorers = {}
        sizes = Counter(each for text in examples.texts for each in context_of(text).categories)
        for name, _ in sizes.most_common(MAX_CATEGORIES):
            rows = _rows_in(name, examples.texts)
            if np.bincount(examples.truth[rows], minlength=2).min() >= MIN_ROWS:
                scorers[name] = self.estimator.learn(examples.subset(rows), weights[rows])
        general = self.estimator.learn(examples, weights)
        return CategoryScorer(general, list(scorers), list(scorers.values()))


def _rows_in(category: str, texts: Sequence[str]) -> Indices:
    return np.flatnonzero([category in context_of(text).categories for text in texts])
