"""What our scikit-learn estimators share: texts go in, and a `Scorer` is what they learn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ugcmill.classify.folds import Split, grouped_folds, most_folds, numbered
from ugcmill.classify.model import Flags, Floats, Indices, Scorer, post_log_odds, probability
from ugcmill.core.annotations import Post, as_post
from ugcmill.core.errors import UgcmillError

INNER_FOLDS = 3


@dataclass(frozen=True, slots=True)
class SideLabels:
    """What is known of a training row besides its label. Some methods learn these too."""

    insults: bool = False  # anyone, even a third party
    causes: tuple[str, ...] = ()  # of its removal
    stars: float | None = None


NO_SIDE_LABELS = SideLabels()


@dataclass(frozen=True, slots=True)
class Examples:
    """Labelled texts. The rows of a group are never split between training and testing."""

    texts: Sequence[str]
    truth: Flags
    groups: Indices
    # For each row, or None where no row has any.
    context: Sequence[Post] | None = None
    known: Sequence[SideLabels] | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def posts(self) -> Sequence[Post]:
        return self.context or list(map(Post, self.texts))

    @property
    def inputs(self) -> Sequence[str | Post]:
        """What an estimator is given: posts, or plain texts if there is no context."""
        return self.context or self.texts

    @property
    def side_labels(self) -> Sequence[SideLabels]:
        return self.known or [NO_SIDE_LABELS] * len(self)

    def subset(self, rows: Indices) -> "Examples":
        """Keep some rows."""

        def picked(values: Sequence[Any] | None) -> Any:
            return values and [values[row] for row in rows]

        sides = picked(self.context), picked(self.known)
        return Examples(picked(self.texts), self.truth[rows], self.groups[rows], *sides)

    def inner_folds(self) -> list[Split]:
        """Make folds for choices while training; none where there is too little to leave out."""
        count = min(INNER_FOLDS, most_folds(self.truth, self.groups))
        return grouped_folds(self.truth, self.groups, count) if count > 1 else []

    def out_of_fold(self, score: Callable[[Indices, Indices], Floats]) -> Floats:
        """Score each row by a model that `score` trained without it; 0 if there is none."""
        scores = np.zeros(len(self))
        for train, left_out in self.inner_folds():
            scores[left_out] = score(train, left_out)
        return scores


@dataclass(frozen=True, slots=True)
class LabelMatrix:
    """Texts with any labels. The rows of a group are never split between training and testing."""

    texts: Sequence[str]
    labels: list[str]
    marks: Flags  # texts by labels
    groups: Indices
    multiple: bool  # a text has any number of the labels, and not exactly one

    def __len__(self) -> int:
        return len(self.texts)

    def subset(self, rows: Indices) -> "LabelMatrix":
        """Keep some rows."""
        texts = [self.texts[row] for row in rows]
        return LabelMatrix(texts, self.labels, self.marks[rows], self.groups[rows], self.multiple)


class TextClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of texts or posts into two labels. Scores speak for the second of `classes_`."""

    def learn(self, examples: Examples, weights: Floats) -> Scorer:
        """Train a scorer on weighted examples. Each method has its own."""
        raise NotImplementedError

    def fit(
        self,
        texts: Iterable[str | Post],
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        side_labels: Sequence[SideLabels] | None = None,
    ) -> Self:
        """Train on texts or posts and their labels. Inner folds keep `groups` together."""
        given = list(texts)
        check_consistent_length(given, y, sample_weight, groups, side_labels)
        plain = [each.text if isinstance(each, Post) else each for each in given]
        posts = list(map(as_post, given)) if any(isinstance(e, Post) for e in given) else None
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise UgcmillError(f"Training needs two labels, and got {self.classes_.tolist()}.")
        grouped = numbered(plain if groups is None else groups)
        examples = Examples(plain, codes == 1, grouped, posts, side_labels)
        weights = np.ones(len(plain)) if sample_weight is None else np.asarray(sample_weight, float)
        self.scorer_ = self.learn(examples, weights)
        return self

    def decision_function(self, texts: Iterable[str | Post]) -> Floats:
        """Give each text's log-odds of the second class."""
        check_is_fitted(self)
        return post_log_odds(self.scorer_, list(map(as_post, texts)))

    def predict_proba(self, texts: Iterable[str | Post]) -> Floats:
        """Give each text's probability of each class."""
        scores = probability(self.decision_function(texts))
        return np.column_stack([1 - scores, scores])

    def predict(self, texts: Iterable[str | Post]) -> Any:
        """Give each text's class."""
        flagged = self.decision_function(texts) >= 0
        return self.classes_[flagged.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_class = False
        return tags


def balanced(truth: Flags, weights: Floats) -> Floats:
    """Scale weights so that both labels weigh the same, and a row 1 on average."""
    totals: Floats = np.where(truth, weights[truth].sum(), weights[~truth].sum())
    return weights / totals * (len(truth) / 2)


def calibrate(
    scores: Sequence[Floats],
    truth: Flags,
    weights: Floats,
    expected: Sequence[float],
    *,
    shift: bool = True,
    expected_bias: float = 0.0,
) -> tuple[list[float], float]:
    """Fit the slopes and the bias that turn held-out scores into log-odds (Platt scaling).

    With little data the slopes stay near the `expected` ones, and the bias near `expected_bias`.
    """
    columns = np.column_stack([*scores, np.full(len(truth), float(shift))])
    prior = np.array([*expected, expected_bias])

    def loss(values: Floats) -> tuple[float, Floats]:
        odds, drift = columns @ values, values - prior
        misfit = weights @ np.logaddexp(0, np.where(truth, -odds, odds))
        gradient = columns.T @ (weights * (probability(odds) - truth))
        return float(misfit + drift @ drift / 2), gradient + drift

    # No score may be turned round, nor one that is expected to count be silenced.
    bounds = [*((slope / 10, None) for slope in expected), (None, None)]
    *slopes, bias = minimize(loss, prior, jac=True, bounds=bounds).x.tolist()
    return slopes, bias
