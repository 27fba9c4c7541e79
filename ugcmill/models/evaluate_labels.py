"""Judge the method `text`, or its models, on three or more labels or several a text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ugcmill.classify.datasets.caveats import label_caveats
from ugcmill.classify.datasets.examples import ManyLabelled
from ugcmill.classify.datasets.splits import CvSpec, Plan, label_plan
from ugcmill.classify.estimator import LabelMatrix
from ugcmill.classify.evaluation import (
    CURVE_FOLDS,
    CURVE_SHARES,
    CurvePoint,
    Slice,
    Track,
    left_out_rows,
)
from ugcmill.classify.folds import Split
from ugcmill.classify.label_metrics import LabelPredictions, label_baselines
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.metrics import Estimate, estimates, mean_figures
from ugcmill.classify.model import Indices, Model
from ugcmill.core.errors import UgcmillError
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL

MISTAKES = 25


@dataclass(frozen=True, slots=True)
class LabelResult:
    """How one method, model or baseline did. `figures` are those of `LabelPredictions`."""

    name: str
    figures: dict[str, Estimate]
    by: dict[str, list[Slice]]
    repeats: Sequence[LabelPredictions]


@dataclass(frozen=True, slots=True)
class LabelMistake:
    id: str
    text: str
    label: str  # the true one
    called: str
    score: float  # how sure the model was of the wrong answer


@dataclass(frozen=True, slots=True)
class LabelEvaluation:
    """All that a report shows. The mistakes are those of the first result."""

    data: str
    design: str  # how the rows were tested, in words
    rows: int
    labels: dict[str, int]  # with their tested rows, in the order of the columns
    multiple: bool
    results: list[LabelResult]
    baselines: list[LabelResult]
    mistakes: list[LabelMistake]
    learning_curves: dict[str, list[CurvePoint]]
    notes: list[str]
    legend: dict[str, str]


def evaluate_labels(
    labelled: ManyLabelled,
    estimator: AnyLabelClassifier | None,
    models: Sequence[Model],
    design: CvSpec,
    *,
    by: Sequence[str],
    learning_curves: bool,
    track: Track,
) -> LabelEvaluation:
    """Test the method in folds or on the test part, and each model on the same rows."""
    every = labelled.matrix()
    planned = label_plan(labelled, design) if estimator else Plan([], labelled.scoring_description)
    tested = labelled.tested(left_out_rows(planned.repeats[0]) if estimator else None)
    rows, slices = tested.matrix(), {column: tested.slices(column) for column in by}
    found, curves = {}, {}
    if estimator:
        found["text"] = [held_out(estimator, every, splits) for splits in track(planned.repeats)]
        if learning_curves:
            curves["text"] = list(_learning_curve(estimator, every, planned.repeats[0]))
    for model in models:
        assert isinstance(model.scorer, TextScorer)
        found[f"model {model.id}"] = [model_predictions(model.scorer, rows, model.card.name)]
    results = [_summarise(name, each, rows.groups, slices) for name, each in found.items()]
    meanings = {"text": "a new model, trained on some of your rows and tested on others"}
    return LabelEvaluation(
        data=labelled.name,
        design=planned.description,
        rows=len(rows),
        labels=dict(zip(rows.labels, rows.marks.sum(axis=0).tolist(), strict=True)),
        multiple=rows.multiple,
        results=results,
        baselines=[
            LabelResult(name, mean_figures([guess]), {}, [guess])
            for name, guess in label_baselines(rows.marks, multiple=rows.multiple).items()
        ],
        mistakes=_worst_mistakes(results[0].repeats[0], tested),
        learning_curves=curves,
        notes=[
            *labelled.notes,
            *label_caveats(labelled, tested, design, models, trains=bool(estimator)),
        ],
        legend={
            name: meanings.get(name, "that model as it is, with no training") for name in found
        },
    )


def held_out(
    estimator: AnyLabelClassifier, rows: LabelMatrix, splits: Sequence[Split]
) -> LabelPredictions:
    """Give the verdicts on all rows that the splits leave out, in the order of the rows."""
    probabilities, chosen = np.zeros((2, *rows.marks.shape))
    for train, left_out in splits:
        scorer = estimator.learn_labels(rows.subset(train))
        probabilities[left_out], chosen[left_out] = scorer.classify(rows.subset(left_out).texts)
    every = LabelPredictions(rows.marks, chosen, probabilities, rows.multiple)
    return every.subset(left_out_rows(splits))


def model_predictions(scorer: TextScorer, rows: LabelMatrix, name: str) -> LabelPredictions:
    """Give a trained model's verdicts. It never gives a label that it does not know."""
    met = {rows.labels[at] for at in np.flatnonzero(rows.marks.any(axis=0))}
    if not met & set(scorer.labels):
        raise UgcmillError(
            f"{name} gives none of the labels of these rows. Its labels are: "
            f"{', '.join(scorer.labels[:12])}."
        )
    probabilities, chosen = np.zeros((2, *rows.marks.shape))
    columns = list(map(rows.labels.index, scorer.labels))
    probabilities[:, columns], chosen[:, columns] = scorer.classify(rows.texts)
    return LabelPredictions(rows.marks, chosen, probabilities, rows.multiple)


def _summarise(
    name: str,
    repeats: Sequence[LabelPredictions],
    groups: Indices,
    slices: dict[str, dict[str, Indices]],
) -> LabelResult:
    def part(value: str, rows: Indices) -> Slice:
        figures = estimates([repeat.subset(rows) for repeat in repeats], groups[rows])
        overall = {name: figure for name, figure in figures.items() if " " not in name}
        return Slice(value, len(rows), int(repeats[0].truth[rows].sum()), overall)

    by = {column: [part(*item) for item in parts.items()] for column, parts in slices.items()}
    return LabelResult(name, estimates(repeats, groups), by, repeats)


def _learning_curve(
    estimator: AnyLabelClassifier, rows: LabelMatrix, splits: Sequence[Split]
) -> Iterator[CurvePoint]:
    shuffled = [(np.random.default_rng(0).permutation(a), b) for a, b in splits[:CURVE_FOLDS]]
    for share in CURVE_SHARES:
        thinned = [(train[: round(share * len(train))], left_out) for train, left_out in shuffled]
        if min(len(train) for train, _ in thinned) >= len(rows.labels):
            found = estimates(
                [held_out(estimator, rows, thinned)], rows.groups[left_out_rows(thinned)]
            )
            yield CurvePoint(
                round(np.mean([len(train) for train, _ in thinned])), found["macro_f1"]
            )


def _worst_mistakes(found: LabelPredictions, tested: ManyLabelled) -> list[LabelMistake]:
    wrong = (found.chosen == 1) != found.truth
    sure = np.where(found.truth, 1 - found.probabilities, found.probabilities)
    worst = np.where(wrong if found.multiple else wrong & ~found.truth, sure, -1).max(axis=1)

    def named(marks: np.ndarray) -> str:
        return LABEL_SEPARATOR.join(tested.labels[at] for at in np.flatnonzero(marks)) or NO_LABEL

    return [
        LabelMistake(
            item.id, item.text, named(found.truth[row]), named(found.chosen[row]), float(worst[row])
        )
        for row in np.argsort(-worst, kind="stable")[:MISTAKES]
        if worst[row] >= 0
        for item in [tested.items[row]]
    ]
