"""How well predictions match the truth, and how far chance could move each figure.

Every figure takes a weight per row. That one device gives the bootstrap, a subset of the rows
and the expected score of a random guess.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from ugcmill.classify.model import Flags, Floats, Indices, Measurement

RESAMPLES = 500
MAX_GAP = 0.05  # between a precision and a recall that count as equal; factors come in steps
MIN_GROUPS = 5  # fewer would give an interval that looks surer than it is


class Confusion(NamedTuple):
    """The confusion matrix of two labels. Counts may be weighted."""

    true_positive: float
    false_negative: float
    false_positive: float
    true_negative: float

    def figures(self) -> dict[str, float]:
        """Give the figures. A recall is NaN with no row of its class; an unclaimed precision 0."""
        tp, fn, fp, tn = self
        figures = {
            "accuracy": _share(tp + tn, sum(self)),
            "balanced_accuracy": (_share(tp, tp + fn) + _share(tn, tn + fp)) / 2,
        }
        for side, right, missed, wrong in (("positive", tp, fn, fp), ("negative", tn, fp, fn)):
            absent = np.nan if right + missed == 0 else 0.0
            figures[f"precision_{side}"] = absent + (right / (right + wrong) if right else 0.0)
            figures[f"recall_{side}"] = _share(right, right + missed)
            figures[f"f1_{side}"] = absent + _share(2 * right, 2 * right + missed + wrong)
        figures["g_mean"] = (figures["recall_positive"] * figures["recall_negative"]) ** 0.5
        return figures


class Ranking(NamedTuple):
    """The positives and negatives at or above each distinct score, from the highest down."""

    positives: Floats
    negatives: Floats

    @property
    def precision(self) -> Floats:
        return self.positives / (self.positives + self.negatives)

    @property
    def recall(self) -> Floats:
        return self.positives / float(self.positives[-1])

    def figures(self) -> dict[str, float]:
        """Give the AUC, the break-even point and the highest F1."""
        if not (len(self.positives) and self.positives[-1] and self.negatives[-1]):
            return dict.fromkeys(("auc", "break_even", "max_f1"), np.nan)
        found, alarms = np.append(0, self.positives), np.append(0, self.negatives)
        total = found[-1]
        return {
            "auc": float(np.trapezoid(found, alarms) / (total * alarms[-1])),
            # Precision equals recall when as many are flagged as are positive.
            "break_even": float(np.interp(total, found + alarms, found) / total),
            "max_f1": float(np.max(2 * found / (found + alarms + total))),
        }


@dataclass(frozen=True, eq=False)
class Predictions:
    """One verdict on each row. `flagged` is 0 or 1, or the chance of a 1 for a guess."""

    truth: Flags
    flagged: Floats
    scores: Floats

    def confusion(self, weights: Floats | float = 1.0) -> Confusion:
        """Count the right and wrong verdicts on each label."""
        positive, negative = weights * self.truth, weights * ~self.truth
        return Confusion(
            *(
                float(np.sum(side * verdict))
                for side in (positive, negative)
                for verdict in (self.flagged, 1 - self.flagged)
            )
        )

    def ranking(self, weights: Floats | float = 1.0) -> Ranking:
        """Count the rows of each label from the highest score down."""
        positives = np.bincount(self._ranks, weights * self.truth)
        negatives = np.bincount(self._ranks, weights * ~self.truth)
        met = positives + negatives > 0
        return Ranking(positives[met].cumsum(), negatives[met].cumsum())

    def figures(self, weights: Floats | float = 1.0) -> dict[str, float]:
        """Give the figures of both the verdicts and the scores."""
        return self.confusion(weights).figures() | self.ranking(weights).figures()

    def measurement(self, design: str, *more: str) -> Measurement:
        """Give the main figures, for a model's card."""
        figures = self.figures()
        main = {name: round(figures[name], 3) for name in (*more, "balanced_accuracy", "auc")}
        return Measurement(design, len(self.truth), main)

    def subset(self, rows: Indices) -> "Predictions":
        """Keep some rows."""
        return Predictions(self.truth[rows], self.flagged[rows], self.scores[rows])

    @cached_property
    def _ranks(self) -> Indices:
        return np.unique(-self.scores, return_inverse=True)[1]


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% interval. None where the rows cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Measurable(Protocol):
    def figures(self, weights: Floats | float = 1.0) -> dict[str, float]: ...


def baselines(truth: Flags) -> dict[str, Predictions]:
    """Make guesses that ignore the text. Their figures are expectations, not one draw."""
    share = float(truth.mean())
    chances = {"majority": float(share >= 0.5), "random": 0.5, "weighted random": share}
    return {
        name: Predictions(truth, np.full(len(truth), chance), np.zeros(len(truth)))
        for name, chance in chances.items()
    }


def mean_figures(repeats: Sequence[Measurable]) -> dict[str, Estimate]:
    """Give each figure's mean over the repeats, with no interval."""
    each = [repeat.figures() for repeat in repeats]
    means = {name: float(np.mean([figures[name] for figures in each])) for name in each[0]}
    return {name: Estimate(None if np.isnan(mean) else mean) for name, mean in means.items()}


def estimates(repeats: Sequence[Measurable], groups: Indices, seed: int = 0) -> dict[str, Estimate]:
    """Give each figure's mean over the repeats, with a percentile bootstrap interval.

    Whole groups are resampled, since their rows are not independent. The resamples take turns
    with the repeats, so an interval also holds the luck of the folds.
    """
    chance = np.random.default_rng(seed)
    members = np.unique(groups, return_inverse=True)[1]
    count = int(members.max()) + 1
    means = mean_figures(repeats)
    if count < MIN_GROUPS:
        return means
    draws = []
    for turn in range(RESAMPLES):
        times = np.bincount(chance.integers(count, size=count), minlength=count)
        draws.append(repeats[turn % len(repeats)].figures(times[members].astype(float)))

    def with_interval(name: str, value: float | None) -> Estimate:
        if value is None:
            return Estimate(None)
        low, high = np.nanpercentile([draw[name] for draw in draws], [2.5, 97.5])
        return Estimate(value, float(low), float(high))

    return {name: with_interval(name, mean.value) for name, mean in means.items()}


def _share(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def sweep_figures(sweep: Mapping[float, Confusion]) -> dict[str, float | None]:
    """Give the insults paper's three measures over cost factors, and the factor of the best F1.

    The break-even is the F1 at the factor where precision and recall meet. None if they never do.
    """
    points = {factor: confusion.figures() for factor, confusion in sweep.items() if factor}
    best = max(points, key=lambda factor: points[factor]["f1_positive"])

    def gap(point: Mapping[str, float]) -> float:
        return abs(point["precision_positive"] - point["recall_positive"])

    met = [point for point in points.values() if point["f1_positive"] and gap(point) <= MAX_GAP]
    return {
        "break_even": min(met, key=gap)["f1_positive"] if met else None,
        "max_f1": points[best]["f1_positive"],
        "max_accuracy": max(point["accuracy"] for point in points.values()),
        "best_factor": best,
    }
