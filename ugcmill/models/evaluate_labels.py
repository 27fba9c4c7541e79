"""Judge the method `text`, or its models, on three or more labels or several a text."""

from collections.abc import Sequence

import numpy as np

from ugcmill.classify.datasets.caveats import label_caveats
from ugcmill.classify.datasets.examples import ManyLabelled
from ugcmill.classify.datasets.splits import CvSpec, Plan, label_plan
from ugcmill.classify.evaluation import (
    breakdown,
    left_out_rows,
    legend,
    tracked,
)
from ugcmill.classify.label_evaluation import (
    LabelEvaluation,
    LabelMistake,
    LabelResult,
    held_out_labels,
    label_curve,
    model_labels,
)
from ugcmill.classify.label_metrics import LabelPredictions, label_baselines
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.metrics import estimates, mean_figures
from ugcmill.classify.model import Model
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL
from ugcmill.core.records import Progress

MISTAKES = 25


def evaluate_labels(
    labelled: ManyLabelled,
    estimator: AnyLabelClassifier | None,
    models: Sequence[Model],
    design: CvSpec,
    *,
    by: Sequence[str],
    learning_curves: bool,
    progress: Progress,
) -> LabelEvaluation:
    """Test the method in folds or on the test part, and each model on the same rows."""
    every = labelled.matrix()
    planned = label_plan(labelled, design) if estimator else Plan([], labelled.scoring_description)
    tested = labelled.tested(left_out_rows(planned.repeats[0]) if estimator else None)
    rows, slices = tested.matrix(), {column: tested.slices(column) for column in by}
    found, curves = {}, {}
    if estimator:
        found["text"] = [
            held_out_labels(estimator, every, splits)
            for splits in tracked(planned.repeats, progress)
        ]
        if learning_curves:
            curves["text"] = list(label_curve(estimator, every, planned.repeats[0]))
    for model in models:
        assert isinstance(model.scorer, TextScorer)
        found[f"model {model.id}"] = [model_labels(model.scorer, rows, model.card.name)]
    results = [
        LabelResult(name, estimates(each, rows.groups), breakdown(each, rows.groups, slices), each)
        for name, each in found.items()
    ]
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
        legend=legend({"text": None} if estimator else {}, models),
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
