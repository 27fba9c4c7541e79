"""How far raters agree on one question. Any rater may have missed any item."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from ugcmill.annotate.gold.consensus import TICKED, UNTICKED, Ballot, ballots_on, label_counts
from ugcmill.classify.model import Floats
from ugcmill.core.gold import LABEL_SEPARATOR

RESAMPLES = 1000
MIN_ITEMS = 10  # for an interval
TENTATIVE, RELIABLE = 0.667, 0.8  # Krippendorff's bounds for alpha


@dataclass(frozen=True, slots=True)
class Pair:
    raters: tuple[str, str]
    items: int  # that both rated
    agreement: float


@dataclass(frozen=True, slots=True)
class Agreement:
    """A figure is None where it is undefined, as when everyone gave the same label to all."""

    items: int  # with at least two votes; the others say nothing about agreement
    percent: float | None = None  # of pairs of votes, from 0 to 1
    randolph_kappa: float | None = None
    fleiss_kappa: float | None = None
    alpha: float | None = None
    alpha_interval: tuple[float, float] | None = None  # 95%, by resampling items
    ordinal_alpha: float | None = None
    pairs: tuple[Pair, ...] = ()
    # For a multiple-choice question, on each choice as a yes or no. `alpha` then uses the MASI
    # distance between two answers, and `percent` counts only those that are the same.
    by_choice: dict[str, "Agreement"] = field(default_factory=dict)

    @property
    def reading(self) -> str:
        """What the figures mean, by Krippendorff's conventions."""
        if not self.items:
            return "No item has two votes yet."
        alpha = self.alpha if self.ordinal_alpha is None else self.ordinal_alpha
        if alpha is None:
            return "Every vote gave the same label, so chance cannot be ruled out."
        if self.items < MIN_ITEMS:
            return f"Under {MIN_ITEMS} items have two votes, which is too few to judge by."
        name = "Alpha" if self.ordinal_alpha is None else "Ordinal alpha"
        if alpha >= RELIABLE:
            lowest = self.alpha_interval[0] if self.alpha_interval else alpha
            if self.ordinal_alpha is None and lowest < TENTATIVE:
                return "Alpha is 0.80 or more, but its interval is wide: rate more items."
            return f"{name} is 0.80 or more: the labels are reliable."
        if alpha >= TENTATIVE:
            return f"{name} is between 0.67 and 0.80: enough for tentative conclusions."
        return f"{name} is under 0.67: read the disputed items together, and sharpen the codebook."


def first_votes(ballots: Iterable[Ballot], count: int) -> list[Ballot]:
    """Keep each task's first votes. Later ones go to disputed items, and would lower agreement."""
    seen: Counter[str] = Counter()
    first = []
    for ballot in ballots:
        seen[ballot.task] += 1
        if seen[ballot.task] <= count:
            first.append(ballot)
    return first


def multiple_choice_agreement(ballots: Sequence[Ballot], choices: Sequence[str]) -> Agreement:
    """Measure agreement on whole answers, where an overlap counts in part, and on each choice."""
    answers = sorted({ballot.label for ballot in ballots})
    whole = agreement(ballots, answers, distance=_masi(answers, choices))
    each = {c: agreement(ballots_on(c, ballots), (TICKED, UNTICKED)) for c in choices}
    by_choice = {c: replace(figures, pairs=()) for c, figures in each.items() if figures.items}
    return replace(whole, randolph_kappa=None, fleiss_kappa=None, by_choice=by_choice)


def _masi(answers: Sequence[str], choices: Sequence[str]) -> Floats:
    """Give Passonneau's distances: 1 less Jaccard's index, which counts more for a subset."""
    ticks = np.array([[c in a.split(LABEL_SEPARATOR) for c in choices] for a in answers], float)
    ticks = ticks.reshape(len(answers), len(choices))
    shared, sizes = ticks @ ticks.T, ticks.sum(axis=1)
    jaccard = shared / np.maximum(sizes[:, None] + sizes - shared, 1)
    nested = shared == np.minimum(sizes[:, None], sizes)
    distance: Floats = 1 - jaccard * np.where(nested, 2 / 3, 1 / 3)
    np.fill_diagonal(distance, 0)
    return distance


def agreement(
    ballots: Sequence[Ballot],
    labels: Sequence[str],
    ordered: bool = False,
    distance: Floats | None = None,
) -> Agreement:
    """Measure agreement among `labels`, all that a rater could choose.

    They are `ordered` if they are steps on a scale. Alpha takes two labels to be wholly apart,
    unless `distance` says otherwise.
    """
    # Items with the same counts are alike to every figure, so each pattern is one weighted row.
    patterns = Counter(
        tuple(counts[label] for label in labels)
        for counts in label_counts(ballots).values()
        if counts.total() > 1
    )
    if not patterns:
        return Agreement(items=0)
    counts = np.array(sorted(patterns), dtype=float)
    weights = np.array([patterns[pattern] for pattern in sorted(patterns)], dtype=float)
    votes = counts.sum(axis=1)
    agreeing = (counts * (counts - 1)).sum(axis=1) / (votes * (votes - 1))
    percent = float(np.average(agreeing, weights=weights))
    shares = np.average(counts / votes[:, None], weights=weights, axis=0)
    apart = 1 - np.eye(len(labels)) if distance is None else distance
    return Agreement(
        items=patterns.total(),
        percent=percent,
        randolph_kappa=_beyond_chance(percent, 1 / len(labels)),
        fleiss_kappa=_beyond_chance(percent, float(shares @ shares)),
        alpha=_alpha(counts, weights, apart),
        alpha_interval=_interval(counts, weights, apart),
        ordinal_alpha=_alpha(counts, weights, _ordinal(weights @ counts)) if ordered else None,
        pairs=_pairs(ballots),
    )


def _beyond_chance(observed: float, chance: float) -> float | None:
    return None if np.isclose(chance, 1, rtol=1e-12) else (observed - chance) / (1 - chance)


def _alphas(counts: Floats, weightings: Iterable[Floats], distance: Floats) -> list[float]:
    """Give alpha under each weighting of the rows for which it is defined."""
    within = ((counts @ distance) * counts).sum(axis=1) / (counts.sum(axis=1) - 1)
    alphas = []
    for weights in weightings:
        totals = weights @ counts
        if expected := totals @ distance @ totals / (totals.sum() - 1):
            alphas.append(float(1 - weights @ within / expected))
    return alphas


def _alpha(counts: Floats, weights: Floats, distance: Floats) -> float | None:
    return next(iter(_alphas(counts, [weights], distance)), None)


def _ordinal(totals: Floats) -> Floats:
    """Give Krippendorff's ordinal distances: those between the labels' mean ranks, squared."""
    ranks = totals.cumsum() - totals / 2
    distance: Floats = np.square(ranks[:, None] - ranks)
    return distance


def _interval(counts: Floats, weights: Floats, distance: Floats) -> tuple[float, float] | None:
    items = int(weights.sum())
    if items < MIN_ITEMS:
        return None
    resamples = np.random.default_rng(0).multinomial(items, weights / items, RESAMPLES)
    defined = _alphas(counts, resamples.astype(float), distance)
    if not defined:
        return None
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def _pairs(ballots: Iterable[Ballot]) -> tuple[Pair, ...]:
    by_task = defaultdict(list)
    for task, worker, label in ballots:
        by_task[task].append((worker, label))
    shared: Counter[tuple[str, str]] = Counter()
    same: Counter[tuple[str, str]] = Counter()
    for votes in by_task.values():
        for (one, label), (other, other_label) in combinations(sorted(votes), 2):
            shared[one, other] += 1
            same[one, other] += label == other_label
    return tuple(Pair(pair, items, same[pair] / items) for pair, items in sorted(shared.items()))
