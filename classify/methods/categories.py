"""A model for each category of story, and a general one for the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.model import Floats, Indices, PostScorer, Scorer, explain_post, post_log_odds
from ugcmill.core.annotations import Post

MIN_ROWS = 20  # of each label; the paper's smallest category has 27
MAX_CATEGORIES = 30  # the largest get a model


@dataclass(frozen=True, eq=False)
class CategoryScorer(PostScorer):
    """A text in several categories gets the mean of their models."""

    general: Scorer
    categories: list[str]
    scorers: list[Scorer]

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        sums, counts = np.zeros((2, len(posts)))
        for category, scorer in zip(self.categories, self.scorers, strict=True):
            rows = _rows_in(category, posts)
            sums[rows] += post_log_odds(scorer, [posts[row] for row in rows])
            counts[rows] += 1
        return np.where(
            counts > 0, sums / np.maximum(counts, 1), post_log_odds(self.general, posts)
        )

    def explain_post(self, post: Post) -> dict[str, float]:
        known = [each for each in post.categories if each in self.categories]
        scorer = self.scorers[self.categories.index(known[0])] if known else self.general
        return explain_post(scorer, post)


class PerCategory(TextClassifier):
    """`estimator`, trained on all rows and again on each category that has enough."""

    def __init__(self, estimator: TextClassifier) -> None:
        self.estimator = estimator

    def learn(self, examples: Examples, weights: Floats) -> CategoryScorer:
        scorers, posts = {}, examples.posts
        sizes = Counter(each for post in posts for each in post.categories)
        for name, _ in sizes.most_common(MAX_CATEGORIES):
            rows = _rows_in(name, posts)
            if np.bincount(examples.truth[rows], minlength=2).min() >= MIN_ROWS:
                scorers[name] = self.estimator.learn(examples.subset(rows), weights[rows])
        general = self.estimator.learn(examples, weights)
        return CategoryScorer(general, list(scorers), list(scorers.values()))


def _rows_in(category: str, posts: Sequence[Post]) -> Indices:
    return np.flatnonzero([category in post.categories for post in posts])
