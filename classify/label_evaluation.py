"""Judge the method `text`, or a model of it, on many labels. evaluation.py does so for two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ugcmill.classify.estimator import LabelMatrix
from ugcmill.classify.evaluation import (
    CURVE_FOLDS,
    CURVE_SHARES,
    CurvePoint,
    Slice,
    left_out_rows,
)
from ugcmill.classify.folds import Split
from ugcmill.classify.label_metrics import LabelPredictions
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.metrics import Estimate, estimates
from ugcmill.core.errors import UgcmillError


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


def held_out_labels(
    estimator: AnyLabelClassifier, rows: LabelMatrix, splits: Sequence[Split]
) -> LabelPredictions:
    """Give the verdicts on all rows that the splits leave out, in the order of the rows."""
    probabilities, chosen = np.zeros((2, *rows.marks.shape))
    for train, left_out in splits:
        scorer = estimator.learn_labels(rows.subset(train))
        probabilities[left_out], chosen[left_out] = scorer.classify(rows.subset(left_out).texts)
    every = LabelPredictions(rows.marks, chosen, probabilities, rows.multiple)
    return every.subset(left_out_rows(splits))


def model_labels(scorer: TextScorer, rows: LabelMatrix, name: str) -> LabelPredictions:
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


def label_curve(
    estimator: AnyLabelClassifier, rows: LabelMatrix, splits: Sequence[Split]
) -> Iterator[CurvePoint]:
    """Measure how well the estimator does with growing shares of the training rows."""
    shuffled = [(np.random.default_rng(0).permutation(a), b) for a, b in splits[:CURVE_FOLDS]]
    groups = rows.groups[left_out_rows(shuffled)]
    for share in CURVE_SHARES:
        thinned = [(train[: round(share * len(train))], left_out) for train, left_out in shuffled]
        sizes = [len(train) for train, _ in thinned]
        if min(sizes) >= len(rows.labels):
            figures = estimates([held_out_labels(estimator, rows, thinned)], groups)
            yield CurvePoint(round(np.mean(sizes)), figures["macro_f1"])
