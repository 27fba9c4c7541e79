"""Judge methods or models on a table or a gold set."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ugcmill.annotate.datasets.read import read_examples
from ugcmill.classify.datasets.caveats import caveats
from ugcmill.classify.datasets.examples import Data, DataKind, Labelled, ManyLabelled
from ugcmill.classify.datasets.labels import means_yes, positive_and_negative
from ugcmill.classify.datasets.splits import CvSpec, Plan, plan
from ugcmill.classify.estimator import Examples
from ugcmill.classify.evaluation import (
    CURVE_FOLDS,
    CURVE_SHARES,
    CurvePoint,
    Evaluation,
    Mistake,
    Result,
    curve_point,
    held_out_predictions,
    left_out_rows,
    legend,
    model_predictions,
    summarise,
    tracked,
)
from ugcmill.classify.folds import Split
from ugcmill.classify.label_evaluation import LabelEvaluation
from ugcmill.classify.methods.causes import learnable_causes, of_cause
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.metrics import Predictions, baselines, mean_figures
from ugcmill.classify.model import Model, Role, probability
from ugcmill.classify.model_file import load_model, shipped_names
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.records import Progress, no_progress
from ugcmill.models.evaluate_labels import evaluate_labels
from ugcmill.models.methods import (
    COMPARISONS,
    METHODS,
    NO_SETTINGS,
    TEXT,
    MethodSettings,
    check_settings,
    estimator_for,
    learnt_from,
    prepare,
    starting_model,
    with_causes,
)
from ugcmill.models.paper_measures import cause_accuracy, sweep_designs, sweepable

MISTAKES = 15  # of each label


def evaluate(
    subject: str,
    data: Data,
    design: CvSpec | None = None,
    *,
    by: Sequence[str] = (),
    shipped: bool = False,
    start_from: str | None = None,
    embeddings: bool = False,
    settings: MethodSettings = NO_SETTINGS,
    cost_sweep: bool = False,
    learning_curves: bool = False,
    sweep_sizes: bool = False,
    progress: Progress = no_progress,
) -> Evaluation | LabelEvaluation:
    """Judge a method or a model, or several with commas between them, on the same rows.

    A name like `ugc` means the method, with the shipped model beside it where the labels fit.
    With `shipped` it means that model alone. With `sweep_sizes`, the cost sweep is also made with
    fewer training rows.
    """
    design, track = design or CvSpec(), partial(tracked, progress=progress)
    methods, models = _subjects(subject, shipped)
    if not methods and (start_from or embeddings):
        raise UsageError(f"--start-from and --embeddings are for methods; {subject} is a model.")
    starts = {method: starting_model(method, start_from, data) for method in methods}
    check_settings(methods, settings)
    estimators = {
        m: estimator_for(m, data, settings, start=starts[m], embeddings=embeddings) for m in methods
    }
    svms = {m: svm for m, each in estimators.items() if cost_sweep and (svm := sweepable(each))}
    if cost_sweep and not svms:
        raise UsageError(
            "--cost-sweep is for multistep and the methods svm-..., such as svm-stems."
        )
    kinds = {METHODS[m].learns_from for m in methods} | {learnt_from(m.card) for m in models}
    kind = max(kinds)
    started = [each for each in starts.values() if each and (start_from or data.reviewed)][:1]
    card = next((model.card for model in (*models, *started)), None)
    any_labels = _any_labels(methods, models, data)
    labelled = read_examples(data, kind, card=card, test=design.test, any_labels=any_labels)
    lacking = [note for each in estimators.values() for note in prepare(each, labelled, data)]
    labelled = replace(labelled, notes=labelled.notes + lacking)
    if isinstance(labelled, ManyLabelled):
        text = next((e for e in estimators.values() if isinstance(e, AnyLabelClassifier)), None)
        return evaluate_labels(
            labelled,
            text,
            models,
            design,
            by=by,
            learning_curves=learning_curves,
            progress=progress,
        )
    for model in models[1:]:  # the labels were matched to the first
        positive_and_negative(labelled.name, labelled.items, labelled.positive, model.card)
    models += _shipped_namesakes(methods, labelled)

    examples = labelled.examples()
    planned = (
        plan(labelled, examples, design, kind)
        if methods
        else Plan([], labelled.scoring_description)
    )
    repeats, tested = planned.repeats, _tested(labelled, planned)
    tested_examples = tested.examples()
    slices = {column: tested.slices(column, data.category_column) for column in by}

    predictions: dict[str, list[Predictions]] = {method: [] for method in methods}
    for method, splits in track(list(product(methods, repeats))):
        predictions[method].append(held_out_predictions(estimators[method], examples, splits))
    for model in models:
        predictions[f"model {model.id}"] = [model_predictions(model.scorer, tested_examples)]

    results = [
        summarise(name, each, tested_examples.groups, slices) for name, each in predictions.items()
    ]
    for method, cause in track(list(product(methods, learnable_causes(examples)))):
        part = of_cause(examples, cause)
        if all(part.truth[rows].any() for split in repeats[0] for rows in split):
            found = held_out_predictions(estimators[method], part, repeats[0])
            results.append(summarise(f"{method}: {cause}", [found], tested_examples.groups))
    ways = {"by_category": bool(data.category_column), "by_size": sweep_sizes}
    designs = list(sweep_designs(examples, repeats[0], **ways)) if svms else []
    names_causes = kind is DataKind.REMOVALS and len(learnable_causes(examples)) > 1
    accuracies = {
        method: cause_accuracy(with_causes(method, estimators[method]), examples, repeats[0])
        for method in track(methods if names_causes else [])
    }
    return Evaluation(
        data=labelled.name,
        design=planned.description,
        positive=labelled.positive,
        negative=labelled.negative,
        rows=len(tested.items),
        positives=int(tested_examples.truth.sum()),
        results=results,
        baselines=[
            Result(name, mean_figures([guess]), guess.confusion(), {}, [guess])
            for name, guess in baselines(tested_examples.truth).items()
        ],
        mistakes=_worst_mistakes(results[0].repeats[0], tested),
        learning_curves={
            method: _learning_curve(estimators[method], examples, repeats[0])
            for method in track(methods if learning_curves else [])
        },
        sweeps={
            method + suffix: svms[method].sweep(examples, splits)
            for method, (suffix, splits) in track(list(product(svms, designs)))
        },
        causes=labelled.causes,
        cause_accuracy={method: each for method, each in accuracies.items() if each},
        notes=[
            *labelled.notes,
            *caveats(labelled, tested, design, [*models, *started], trains=bool(methods)),
        ],
        legend=legend(starts, models, causes=len(results) > len(predictions)),
    )


def _any_labels(methods: list[str], models: list[Model], data: Data) -> list[str] | None:
    """List the models' labels, or give None unless all that is judged can take more than two."""
    scorers = [model.scorer for model in models]
    many = [each for each in scorers if isinstance(each, TextScorer) and not each.is_binary]
    can = set(methods) <= {TEXT} and len(many) == len(models)
    if many and (data.positive or not can):
        raise UsageError(
            "A model of many labels is judged on all of them. Leave out --positive, and any model "
            "or method for two labels."
        )
    return [label for each in many for label in each.labels] if can else None


def _subjects(subject: str, shipped: bool) -> tuple[list[str], list[Model]]:
    given = [subject] if Path(subject).is_file() else map(str.strip, subject.split(","))
    names = dict.fromkeys(name for each in given for name in COMPARISONS.get(each, [each]))
    methods = [n for n in names if n in METHODS and not (shipped and n in shipped_names())]
    others = [name for name in names if name not in methods]
    for name in others:
        if name not in shipped_names() and not Path(name).suffix and not Path(name).is_file():
            known = ", ".join(dict.fromkeys([*METHODS, *COMPARISONS, *shipped_names()]))
            raise UsageError(f"{name} is neither a model file nor one of: {known}.")
    return methods, [load_model(name) for name in others]


def _shipped_namesakes(methods: list[str], labelled: Labelled) -> Iterator[Model]:
    """Load the shipped models of the methods' names, where the labels fit them."""
    for model in map(load_model, sorted(set(methods) & set(shipped_names()))):
        yes = model.card.role != Role.LABELLING and means_yes(labelled.positive)
        if yes or model.card.positive == labelled.positive:
            yield model


def _tested(labelled: Labelled, planned: Plan) -> Labelled:
    tested = labelled.tested(left_out_rows(planned.repeats[0]) if planned.repeats else None)
    if label := tested.missing_label():
        raise UgcmillError(
            f'The test part of {labelled.name} has only one class: no row is labelled "{label}". '
            "Label more rows."
        )
    return tested


def _learning_curve(estimator: Any, examples: Examples, splits: list[Split]) -> list[CurvePoint]:
    points = []
    for share in CURVE_SHARES:
        with suppress(UgcmillError):  # a handful of rows may leave a method no terms
            points.append(curve_point(estimator, examples, splits[:CURVE_FOLDS], share))
    return points


def _worst_mistakes(predictions: Predictions, tested: Labelled) -> list[Mistake]:
    """List the misses and then the false alarms, each with the surest first."""
    rising, scores = np.argsort(predictions.scores, kind="stable"), probability(predictions.scores)
    wrong = rising[(predictions.flagged != predictions.truth)[rising]]
    misses, alarms = wrong[predictions.truth[wrong]], wrong[~predictions.truth[wrong]][::-1]
    return [
        Mistake(item.id, item.text, item.label, float(scores[row]))
        for row in (*misses[:MISTAKES], *alarms[:MISTAKES])
        for item in [tested.items[row]]
    ]
