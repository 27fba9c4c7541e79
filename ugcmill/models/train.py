"""Train a model by any method."""

from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.datasets.read import read_examples
from ugcmill.classify.datasets.caveats import untrained_rows
from ugcmill.classify.datasets.examples import Data, DataKind, Labelled
from ugcmill.classify.datasets.labels import means_yes
from ugcmill.classify.datasets.splits import PAPER_FOLDS, CvSpec, plan
from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.evaluation import fitted, held_out_predictions, model_predictions
from ugcmill.classify.folds import most_folds
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.model import Card, Measurement, Model, Role, Scorer
from ugcmill.classify.model_file import load_model, save_model
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.models.methods import (
    DEFAULTS,
    NO_START,
    Settings,
    check_settings,
    estimator_for,
    method_named,
    method_of,
    starting_model,
    with_causes,
)

CARD_FOLDS = 5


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
    settings: Settings = DEFAULTS,
) -> Trained:
    """Train on all rows that allow it, measure the result, and write the model."""
    inputs = [Path(each).resolve() for each in (data.source, data.unlabelled, data.causes) if each]
    if output.is_dir() or output.resolve() in inputs:
        raise UsageError(f"--output {output} is a folder or the data. Name a file like my.model.")
    start = starting_model(method, start_from, data)
    check_settings([method], settings)
    estimator = estimator_for(method, data, settings, start=start, embeddings=embeddings)
    role, kind = method_named(method).role, method_named(method).learns_from
    labelled = read_examples(data, kind, card=start.card if start else None)
    training = labelled.training()
    examples = training.examples()
    scorer = fitted(with_causes(method, estimator), examples).scorer_
    if labelled.reserved().missing_label():
        quality = _held_out_quality(estimator, training, examples, kind)
    else:
        reserved = model_predictions(scorer, labelled.reserved().examples())
        quality = [reserved.measurement("the reserved test part")]
    card = Card(
        name=output.stem,
        method=method + " with embeddings" * embeddings,
        positive=labelled.positive,
        negative=labelled.negative,
        languages=training.languages(),
        sources=[training.source],
        licence=licence,
        quality=quality,
        role=role,
    )
    model, notes = Model(scorer, card), labelled.notes + untrained_rows(labelled)
    if start:
        model = Model(scorer, _inherited(card, start, method), _main_text(start, scorer))
        notes.append(_taken(start, model.card, card))
    elif data.reviewed and role is Role.MODERATION:
        notes.append(
            "Decisions on flags hold few harmless posts, so a model that learns from them alone "
            "flags far too much. Use the method insult with --start-from and the reviewed model."
        )
    if not quality:
        notes.append("Too few rows of one label to measure the model's quality.")
    save_model(model, output)
    return Trained(load_model(output), notes)


def _inherited(card: Card, start: Model, method: str) -> Card:
    """A starting model with the same job also gives its languages, and the names of its labels."""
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


def _taken(start: Model, card: Card, own: Card) -> str:
    """What `card` has from the starting model, beyond what the user's rows gave."""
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
    """The starting model's scorer for main text, moved as the labels moved its general one."""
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
    return [predictions.measurement(planned.words, *["g_mean"] * (kind is DataKind.REMOVALS))]
