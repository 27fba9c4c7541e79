"""Judge methods or models on a table or a gold set."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ugcmill.annotate.moderation.causes import learnable_causes, of_cause
from ugcmill.annotate.moderation.svm import TermSvm
from ugcmill.classify.estimator import Examples
from ugcmill.classify.evaluation import (
    CurvePoint,
    Evaluation,
    Mistake,
    Result,
    curve_point,
    held_out_predictions,
    left_out_rows,
    model_predictions,
    summarise,
)
from ugcmill.classify.folds import Split, grouped_folds, most_folds, sixty_forty
from ugcmill.classify.metrics import Predictions, baselines, mean_figures
from ugcmill.classify.model import Model, Role
from ugcmill.classify.modelfile import load_model, shipped_names
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.workflows.models.examples import Data, Labelled, means_yes
from ugcmill.workflows.models.methods import (
    COMPARISONS,
    DEFAULTS,
    METHODS,
    Settings,
    check_settings,
    estimator_for,
    learnt_from,
)
from ugcmill.workflows.models.moderation_examples import Kind, read_examples
from ugcmill.workflows.models.training import source_of

CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
CURVE_FOLDS = 5
FOLDS = 10
MISTAKES = 15  # of each label
REPEAT_UP_TO = 2000  # rows; on more, the luck of the folds hardly matters

Track = Callable[[Sequence[Any]], Iterable[Any]]  # wraps the steps of a job, to show progress


@dataclass(frozen=True, slots=True)
class Design:
    """How to test a method: on a frozen test set where there is one, else in folds.

    Without `folds`, a method that learns from removed posts gets the PULL paper's 60/40 split.
    """

    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    test: Path | None = None


def evaluate(
    subject: str,
    data: Data,
    design: Design | None = None,
    *,
    by: Sequence[str] = (),
    shipped: bool = False,
    start_from: str | None = None,
    embeddings: bool = False,
    settings: Settings = DEFAULTS,
    cost_sweep: bool = False,
    learning_curves: bool = False,
    track: Track = iter,
) -> Evaluation:
    """Judge a method or a model, or several with commas between them, on the same rows.

    A name like `ugc` means the method, with the shipped model beside it where the labels fit.
    With `shipped` it means that model alone.
    """
    design = design or Design()
    methods, models = _subjects(subject, shipped)
    if not methods and (start_from or embeddings):
        raise UsageError(f"--start-from and --embeddings are for methods; {subject} is a model.")
    start = load_model(start_from) if start_from else None
    check_settings(methods, settings)
    estimators = {
        m: estimator_for(m, data, settings, start=start, embeddings=embeddings) for m in methods
    }
    svms = {m: each for m, each in estimators.items() if cost_sweep and isinstance(each, TermSvm)}
    if cost_sweep and not svms:
        raise UsageError("--cost-sweep is for a plain method svm-..., such as svm-stems.")
    kinds = {METHODS[m].learns_from for m in methods} | {learnt_from(m.card) for m in models}
    kind = max(kinds, key=lambda each: each.value)  # the others can do with its rows
    card = next((model.card for model in (*models, start) if model), None)
    labelled = read_examples(kind, data, card=card, test=design.test)
    for namesake in map(load_model, sorted(set(methods) & set(shipped_names()))):
        yes = namesake.card.role != Role.LABELLING and means_yes(labelled.positive)
        if yes or namesake.card.positive == labelled.positive:
            models.append(namesake)

    frozen = any(item.test for item in labelled.items)
    tested, examples = labelled.part(test=frozen), labelled.examples()
    repeats, described = (
        _plan(labelled, examples, design, kind) if methods else ([], _as_it_is(frozen))
    )
    if methods:
        tested = replace(labelled, items=[labelled.items[row] for row in left_out_rows(repeats[0])])
    tested_examples = tested.examples()
    slices = {column: tested.slices(column) for column in by}

    predictions: dict[str, list[Predictions]] = {method: [] for method in methods}
    curves: dict[str, list[CurvePoint]] = {method: [] for method in methods if learning_curves}
    for method, splits in track(list(product(methods, repeats))):
        predictions[method].append(held_out_predictions(estimators[method], examples, splits))
    for method, share in track(list(product(curves, CURVE_SHARES))):
        splits = repeats[0][:CURVE_FOLDS]
        with suppress(UgcmillError):  # a handful of rows may leave a method no terms
            curves[method].append(curve_point(estimators[method], examples, splits, share))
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
    return Evaluation(
        data=labelled.name,
        design=described,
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
        learning_curves=curves,
        sweeps={m: svms[m].sweep(examples, repeats[0]) for m in track(list(svms))},
        notes=labelled.notes
        + [
            f"{model.id} was trained on these rows, so its figures flatter it. "
            "Evaluate its method instead, or use other rows."
            for model in models
            if not frozen and source_of(tested) in model.card.sources
        ],
    )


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


def _as_it_is(frozen: bool) -> str:
    return "scoring the frozen test set" if frozen else "scoring every row, with no training"


def _plan(
    labelled: Labelled, examples: Examples, design: Design, kind: Kind
) -> tuple[list[list[Split]], str]:
    """The splits of each repeat, and the same in words."""
    reserved = np.array([item.test for item in labelled.items])
    if reserved.any():
        rows = len(labelled.part(test=False).items)
        split = np.flatnonzero(~reserved), np.flatnonzero(reserved)
        return [[split]], f"scoring the frozen test set, after training on {rows:,} other rows"
    one_split = kind is Kind.REMOVALS and not (design.folds or design.repeats)
    folds = 5 if one_split else design.folds or FOLDS
    if most_folds(examples.truth, examples.groups) < folds:
        raise _too_few(labelled, examples, folds)
    grouping = f", grouped by {labelled.grouped_by}" if labelled.grouped_by else ""
    if one_split:
        split = sixty_forty(examples.truth, examples.groups, design.seed)
        return [[split]], f"a 60/40 split{grouping}, with unlabelled posts as negatives"
    count = design.repeats or (3 if len(examples) <= REPEAT_UP_TO else 1)
    repeats = [
        grouped_folds(examples.truth, examples.groups, folds, design.seed + repeat)
        for repeat in range(count)
    ]
    return repeats, f"{folds}-fold cross-validation{grouping}" + f", {count} repeats" * (count > 1)


def _too_few(labelled: Labelled, examples: Examples, folds: int) -> UgcmillError:
    count, label = min(
        (len(set(examples.groups[examples.truth])), labelled.positive),
        (len(set(examples.groups[~examples.truth])), labelled.negative),
    )
    unit = f'group(s) of the column "{labelled.grouped_by}"' if labelled.grouped_by else "row(s)"
    return UgcmillError(
        f'{labelled.name} has too few rows for {folds} folds: "{label}" is in only {count} '
        f"distinct {unit}. Label more rows" + (f", or use --folds {count}." if count > 1 else ".")
    )


def _worst_mistakes(predictions: Predictions, tested: Labelled) -> list[Mistake]:
    """The misses and then the false alarms, each with the surest first."""
    rising = np.argsort(predictions.scores, kind="stable")
    wrong = rising[(predictions.flagged != predictions.truth)[rising]]
    misses, alarms = wrong[predictions.truth[wrong]], wrong[~predictions.truth[wrong]][::-1]
    return [
        Mistake(item.id, item.text, item.label, float(predictions.scores[row]))
        for row in (*misses[:MISTAKES], *alarms[:MISTAKES])
        for item in [tested.items[row]]
    ]
