"""Judge any scikit-learn estimator, or a trained model, on labelled texts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.folds import Split
from ugcmill.classify.label_metrics import LabelPredictions
from ugcmill.classify.metrics import Confusion, Estimate, Predictions, estimates
from ugcmill.classify.model import Flags, Indices, Model, Scorer, post_log_odds
from ugcmill.core.records import Progress

CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # of the training rows, on a learning curve
CURVE_FOLDS = 5

Step = TypeVar("Step")


@dataclass(frozen=True, slots=True)
class Slice:
    """The rows that have one value in a column."""

    value: str
    rows: int
    positives: int
    figures: dict[str, Estimate]


@dataclass(frozen=True, slots=True)
class Result:
    """How one method, model or baseline did. Counts are means over the repeats."""

    name: str
    figures: dict[str, Estimate]
    confusion: Confusion
    by: dict[str, list[Slice]]
    repeats: Sequence[Predictions] = field(repr=False)


@dataclass(frozen=True, slots=True)
class CurvePoint:
    rows: int  # trained on
    score: Estimate  # balanced accuracy for two labels, and else macro F1


@dataclass(frozen=True, slots=True)
class CauseAccuracy:
    """How often the assigned cause is right, among removed posts that have one."""

    posts: int
    accuracy: float
    flagged: int  # of those posts
    flagged_accuracy: float | None
    commonest: float  # the accuracy of always naming the commonest cause


@dataclass(frozen=True, slots=True)
class Mistake:
    id: str
    text: str
    label: str  # the true one
    score: float


@dataclass(frozen=True, slots=True)
class Evaluation:
    """All that a report shows. The mistakes are those of the first result."""

    data: str
    design: str  # how the rows were tested, in words
    positive: str
    negative: str
    rows: int
    positives: int
    results: list[Result]
    baselines: list[Result]
    mistakes: list[Mistake]
    learning_curves: dict[str, list[CurvePoint]]
    notes: list[str]
    legend: dict[str, str]  # what the names of the results stand for
    sweeps: dict[str, dict[float, Confusion]]  # by cost factor
    causes: dict[str, int]  # removed posts by their cause, before clustering
    cause_accuracy: dict[str, CauseAccuracy]


def fitted(estimator: Any, examples: Examples) -> Any:
    """Train a copy of an estimator. One that makes its own folds is told the groups."""
    offered = {"groups": examples.groups, "side_labels": examples.known}
    taken = {name: each for name, each in offered.items() if has_fit_parameter(estimator, name)}
    given = examples.inputs if isinstance(estimator, TextClassifier) else examples.texts
    return clone(estimator).fit(given, examples.truth, **taken)


def model_predictions(scorer: Scorer, examples: Examples) -> Predictions:
    """Give a trained model's verdicts on the examples."""
    odds = post_log_odds(scorer, examples.posts)
    return Predictions(examples.truth, (odds >= 0).astype(float), odds)


def held_out_predictions(
    estimator: Any, examples: Examples, splits: Sequence[Split]
) -> Predictions:
    """Give the verdicts on all rows that the splits leave out, in the order of the examples."""
    flagged, scores = np.full((2, len(examples)), np.nan)
    for train, left_out in splits:
        model = fitted(estimator, examples.subset(train))
        flagged[left_out], scores[left_out] = _verdicts(model, examples.subset(left_out))
    return Predictions(examples.truth, flagged, scores).subset(left_out_rows(splits))


def left_out_rows(splits: Sequence[Split]) -> Indices:
    """List in order the rows that any of the splits tests."""
    return np.sort(np.concatenate([left_out for _, left_out in splits]))


def curve_point(
    estimator: Any, examples: Examples, splits: Sequence[Split], share: float
) -> CurvePoint:
    """Measure how well the estimator does with a share of each label's training rows."""
    thinned = thinned_splits(examples, splits, share)
    predictions = held_out_predictions(estimator, examples, thinned)
    figures = estimates([predictions], examples.groups[left_out_rows(splits)])
    rows = round(np.mean([len(train) for train, _ in thinned]))
    return CurvePoint(rows, figures["balanced_accuracy"])


def thinned_splits(examples: Examples, splits: Sequence[Split], share: float) -> list[Split]:
    """Keep a share of each label's training rows."""
    return [(_thinned(train, examples.truth, share), left_out) for train, left_out in splits]


def summarise(
    name: str,
    repeats: Sequence[Predictions],
    groups: Indices,
    by: Mapping[str, Mapping[str, Indices]] | None = None,
) -> Result:
    """Measure predictions, as a whole and `by` the values of columns."""
    confusion = Confusion(*np.mean([each.confusion() for each in repeats], axis=0).tolist())
    slices = breakdown(repeats, groups, by or {})
    return Result(name, estimates(repeats, groups), confusion, slices, repeats)


def breakdown(
    repeats: Sequence[Predictions | LabelPredictions],
    groups: Indices,
    by: Mapping[str, Mapping[str, Indices]],
) -> dict[str, list[Slice]]:
    """Measure the rows with each value of each column, less the figures of single labels."""

    def part(value: str, rows: Indices) -> Slice:
        figures = estimates([repeat.subset(rows) for repeat in repeats], groups[rows])
        overall = {name: figure for name, figure in figures.items() if " " not in name}
        return Slice(value, len(rows), int(repeats[0].truth[rows].sum()), overall)

    return {column: [part(*item) for item in parts.items()] for column, parts in by.items()}


def legend(
    starts: Mapping[str, Model | None], models: Sequence[Model], *, causes: bool = False
) -> dict[str, str]:
    """Say what the name of each result stands for. `starts` has the model of each method."""
    alike = defaultdict(list)
    for method, start in starts.items():
        basis = f"from {start.id} " if start else ""
        meaning = f"a new model, trained {basis}on some of your rows and tested on others"
        alike[meaning].append(method)
    meanings = {", ".join(methods): meaning for meaning, methods in alike.items()}
    if causes:
        meanings["METHOD: CAUSE"] = "the same, for the posts of one cause against all others"
    return meanings | {
        f"model {model.id}": "that model as it is, with no training" for model in models
    }


def _thinned(rows: Indices, truth: Flags, share: float) -> Indices:
    shuffled = np.random.default_rng(0).permutation(rows)  # so a larger share holds a smaller
    sides = shuffled[truth[shuffled]], shuffled[~truth[shuffled]]
    return np.sort(np.concatenate([side[: int(np.ceil(share * len(side)))] for side in sides]))


def _verdicts(model: Any, examples: Examples) -> tuple[Any, Any]:
    """Give a model's flags and scores: margins if it has them, as probabilities tie at 0 and 1."""
    if isinstance(model, TextClassifier):  # reads the texts once
        odds = model.decision_function(examples.inputs)
        return odds >= 0, odds
    texts = examples.texts
    flags = model.predict(texts)
    if hasattr(model, "decision_function"):
        return flags, model.decision_function(texts)
    return flags, model.predict_proba(texts)[:, 1] if hasattr(model, "predict_proba") else flags


def tracked(steps: Sequence[Step], progress: Progress) -> Iterator[Step]:
    """Give each step in turn, and report how many are done."""
    for done, step in enumerate(steps):
        progress(done, len(steps))
        yield step
