"""Train a model by any method."""

from dataclasses import dataclass
from pathlib import Path

from ugcmill.classify.estimator import TextClassifier
from ugcmill.classify.evaluation import fitted, held_out_predictions, model_predictions
from ugcmill.classify.folds import grouped_folds, most_folds, sixty_forty
from ugcmill.classify.linear import LinearScorer
from ugcmill.classify.model import Card, Measurement, Model, Scorer, Source
from ugcmill.classify.modelfile import load_model, save_model
from ugcmill.core.errors import UsageError
from ugcmill.workflows.models.examples import Data, Labelled
from ugcmill.workflows.models.methods import (
    DEFAULTS,
    Settings,
    check_settings,
    estimator_for,
    method_named,
    with_causes,
)
from ugcmill.workflows.models.moderation_examples import Kind, read_examples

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
    """Train on all rows but a gold set's test part, measure the result, and write the model."""
    if output.is_dir() or output.resolve() == Path(data.source).resolve():
        raise UsageError(f"--output {output} is a folder or the data. Name a file like my.model.")
    start = load_model(start_from) if start_from else None
    check_settings([method], settings)
    estimator = estimator_for(method, data, settings, start=start, embeddings=embeddings)
    role, kind = method_named(method).role, method_named(method).learns_from
    labelled = read_examples(kind, data, card=start.card if start else None)
    training = labelled.part(test=False)
    scorer = fitted(with_causes(method, estimator), training.examples()).scorer_
    quality = _measure(estimator, scorer, labelled, kind)
    names = start.card if start and kind is Kind.LABELS else labelled
    card = Card(
        name=output.stem,
        method=method + " with embeddings" * embeddings + (f", from {start.id}" if start else ""),
        positive=names.positive,
        negative=names.negative,
        languages=sorted({*training.languages(), *(start.card.languages if start else ())}),
        sources=[source_of(training), *(start.card.sources if start else ())],
        licence=licence or (start.card.licence if start else ""),
        quality=quality,
        role=role,
    )
    save_model(Model(scorer, card, _main_text(start, scorer)), output)
    unmeasured = [] if quality else ["Too few rows of one label to measure the model's quality."]
    return Trained(load_model(output), labelled.notes + unmeasured)


def source_of(training: Labelled) -> Source:
    return Source(Path(training.name).name, len(training.items))


def _main_text(start: Model | None, scorer: Scorer) -> Scorer | None:
    """The starting model's scorer for main text, moved as the labels moved its general one."""
    if not (start and start.main_text):
        return None
    parts = [start.main_text, getattr(scorer, "inner", scorer), start.scorer]
    linear = [part for part in parts if isinstance(part, LinearScorer)]
    return LinearScorer.sum(linear, [1, 1, -1], 0)


def _measure(
    estimator: TextClassifier, scorer: Scorer, labelled: Labelled, kind: Kind
) -> list[Measurement]:
    examples = labelled.part(test=False).examples()
    if len({item.label == labelled.positive for item in labelled.items if item.test}) == 2:
        design = "the reserved test part"
        predictions = model_predictions(scorer, labelled.part(test=True).examples())
    elif kind is Kind.REMOVALS and most_folds(examples.truth, examples.groups) >= CARD_FOLDS:
        design = "a 60/40 split, with unlabelled posts as negatives"
        split = sixty_forty(examples.truth, examples.groups)
        return [held_out_predictions(estimator, examples, [split]).measurement(design, "g_mean")]
    elif (count := min(CARD_FOLDS, most_folds(examples.truth, examples.groups))) > 1:
        design = f"{count}-fold cross-validation"
        splits = grouped_folds(examples.truth, examples.groups, count)
        predictions = held_out_predictions(estimator, examples, splits)
    else:
        return []
    return [predictions.measurement(design)]
