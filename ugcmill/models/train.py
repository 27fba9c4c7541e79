"""Train a model by any method."""

from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.datasets.read import read_examples
from ugcmill.classify.datasets.caveats import untrained_rows
from ugcmill.classify.datasets.examples import Data, DataKind, Labelled, ManyLabelled
from ugcmill.classify.datasets.labels import means_yes
from ugcmill.classify.datasets.splits import PAPER_FOLDS, CvSpec, label_plan, plan
from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.evaluation import fitted, held_out_predictions, model_predictions
from ugcmill.classify.folds import most_folds
from ugcmill.classify.label_evaluation import held_out_labels, model_labels
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.text_scorer import TextScorer
from ugcmill.classify.model import Card, Measurement, Model, Role, Scorer
from ugcmill.classify.model_file import load_model, save_model
from ugcmill.classify.papers.multistep import missing_signals
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.tags import tag_name
from ugcmill.models.methods import (
    NO_SETTINGS,
    NO_START,
    TEXT,
    MethodSettings,
    check_settings,
    estimator_for,
    method_named,
    method_of,
    prepare,
    starting_model,
    with_causes,
)

CARD_FOLDS = 5
RESERVED = "the reserved test part"


@dataclass(frozen=True, slots=True)
class Trained:
    model: Model
    notes: list[str]


def train(
    method: str,
    data: Data,
    output: Path,
    *,
    start_from: str | None = None,
    embeddings: bool = False,
    licence: str = "",
    settings: MethodSettings = NO_SETTINGS,
) -> Trained:
    """Train on all rows that allow it, measure the result, and write the model."""
    inputs = [Path(each).resolve() for each in (data.source, data.unlabelled, data.causes) if each]
    if output.is_dir() or output.resolve() in inputs:
        raise UsageError(f"--output {output} is a folder or the data. Name a file like my.model.")
    start = starting_model(method, start_from, data)
    check_settings([method], settings)
    estimator = estimator_for(method, data, settings, start=start, embeddings=embeddings)
    kind, any_labels = method_named(method).learns_from, () if method == TEXT else None
    labelled = read_examples(data, kind, card=start.card if start else None, any_labels=any_labels)
    return train_on(method, estimator, labelled, data, output, start, embeddings, licence)


def train_on(
    method: str,
    estimator: TextClassifier,
    labelled: Labelled,
    data: Data,
    output: Path,
    start: Model | None = None,
    embeddings: bool = False,
    licence: str = "",
) -> Trained:
    """Train on rows that have been read, measure the result, and write the model."""
    role, training = method_named(method).role, labelled.training()
    lacking = prepare(estimator, labelled, data)
    if isinstance(labelled, ManyLabelled):
        assert isinstance(estimator, AnyLabelClassifier)
        scorer, quality = _learn_many(estimator, labelled)
    else:
        scorer, quality = _learn_two(method, estimator, labelled)
    if isinstance(scorer, TextScorer):
        embeddings = scorer.anchors is not None
        scorer = replace(scorer, tag=labelled.tag or tag_name(output.stem))
    without = list(missing_signals(training.examples())) if method == "multistep" else []
    card = Card(
        name=output.stem,
        method=method
        + " with embeddings" * embeddings
        + f", without {' and '.join(without)}" * bool(without),
        positive=labelled.positive,
        negative=labelled.negative,
        languages=training.languages(),
        sources=[training.source],
        licence=licence,
        quality=quality,
        role=role,
    )
    model, notes = Model(scorer, card), labelled.notes + untrained_rows(labelled) + lacking
    if start:
        model = Model(scorer, _inherited(card, start, method), _main_text(start, scorer))
        notes.append(_inheritance_note(start, model.card, card))
    elif data.reviewed and role is Role.MODERATION:
        notes.append(
            "Decisions on flags hold few harmless posts, so a model that learns from them alone "
            "flags far too much. Use the method insult with --start-from and the reviewed model."
        )
    if not quality:
        notes.append("Too few rows of one label to measure the model's quality.")
    save_model(model, output)
    return Trained(load_model(output), notes)


def _learn_two(
    method: str, estimator: TextClassifier, labelled: Labelled
) -> tuple[Scorer, list[Measurement]]:
    training = labelled.training()
    examples = training.examples()
    scorer = fitted(with_causes(method, estimator), examples).scorer_
    if isinstance(scorer, TextScorer):
        scorer = replace(scorer, labels=[labelled.negative, labelled.positive])
    if labelled.reserved().missing_label():
        kind = method_named(method).learns_from
        return scorer, _held_out_quality(estimator, training, examples, kind)
    reserved = model_predictions(scorer, labelled.reserved().examples())
    return scorer, [reserved.measurement(RESERVED)]


def _learn_many(
    estimator: AnyLabelClassifier, labelled: ManyLabelled
) -> tuple[Scorer, list[Measurement]]:
    rows, tested = labelled.training().matrix(), labelled.reserved().matrix()
    scorer = estimator.learn_labels(rows)
    try:
        if len(tested):
            found, design = model_labels(scorer, tested, ""), RESERVED
        else:
            planned = label_plan(labelled.training(), CvSpec(CARD_FOLDS, 1))
            found = held_out_labels(estimator, rows, planned.repeats[0])
            design = planned.description
    except UgcmillError:  # too few rows or groups
        return scorer, []
    figures = found.figures()
    main = {name: round(figures[name], 3) for name in ("macro_f1", "accuracy")}
    return scorer, [Measurement(design, len(found.truth), main)]


def _inherited(card: Card, start: Model, method: str) -> Card:
    """Add a starting model's sources to a card and, if it has the same job, its languages too."""
    old = start.card
    if card.positive == old.positive or (means_yes(card.positive) and method == method_of(old)):
        languages = sorted({*card.languages, *old.languages})
        card = replace(card, positive=old.positive, negative=old.negative, languages=languages)
    return replace(
        card,
        method=f"{card.method}, from {start.id}",
        sources=[*card.sources, *old.sources],
        licence=card.licence or old.licence,
    )


def _inheritance_note(start: Model, card: Card, own: Card) -> str:
    """Say what `card` has from the starting model, beyond what the user's rows gave."""
    added = ", ".join(lang for lang in card.languages if lang not in own.languages)
    taken = [
        f"its weights, learnt from {sum(each.rows for each in start.card.sources):,} rows",
        f"its languages ({added})" * bool(added),
        f'its label "{card.positive}"' * (card.positive != own.positive),
        f"its licence ({card.licence})" * (card.licence != own.licence),
        "its credits",
    ]
    return (
        f"Taken from {start.id}: {'; '.join(filter(None, taken))}. Left-out rows decided how much "
        f"it counts beside your own. --start-from {NO_START} learns from those alone."
    )


def _main_text(start: Model, scorer: Scorer) -> Scorer | None:
    """Move the starting model's scorer for main text as training moved its general one."""
    parts = [start.main_text, getattr(scorer, "inner", scorer), start.scorer]
    linear = [part for part in parts if isinstance(part, LinearScorer)]
    return LinearScorer.sum(linear, [1, 1, -1], 0) if len(linear) == len(parts) else None


def _held_out_quality(
    estimator: TextClassifier, training: Labelled, examples: Examples, kind: DataKind
) -> list[Measurement]:
    folds = min(CARD_FOLDS, most_folds(examples.truth, examples.groups))
    if folds < 2:
        return []
    as_in_paper = kind is DataKind.REMOVALS and folds >= PAPER_FOLDS
    try:
        planned = plan(training, examples, CvSpec() if as_in_paper else CvSpec(folds, 1), kind)
        predictions = held_out_predictions(estimator, examples, planned.repeats[0])
    except UgcmillError:  # a fold is too small to learn from, though the whole is not
        return []
    if len(set(predictions.truth)) < 2:  # the rest is model-labelled
        return []
    return [predictions.measurement(planned.description, *["g_mean"] * (kind is DataKind.REMOVALS))]
