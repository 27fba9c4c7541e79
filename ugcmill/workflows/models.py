"""The one table of method names, and training by any of them."""

from dataclasses import dataclass
from pathlib import Path

from sklearn.base import clone

from ugcmill.classify.estimator import TextClassifier
from ugcmill.classify.evaluation import fitted, held_out_predictions, model_predictions
from ugcmill.classify.folds import grouped_folds, most_folds
from ugcmill.classify.linear import LinearScorer
from ugcmill.classify.model import Card, Measurement, Model, Scorer, Source
from ugcmill.classify.modelfile import load_model, save_model
from ugcmill.classify.paper import PaperClassifier
from ugcmill.classify.stacking import WithEmbeddings
from ugcmill.classify.wide import WideClassifier
from ugcmill.core.errors import UsageError
from ugcmill.workflows.examples import Data, Labelled, read_labelled

METHODS: dict[str, TextClassifier] = {
    "ugc": WideClassifier(),
    "at-linear": PaperClassifier(kernel="linear", min_df=0, min_pr=0),
    "at-rbf": PaperClassifier(min_df=0, min_pr=0),
    "dft": PaperClassifier(min_pr=0),
    "dfpr": PaperClassifier(),
    "chi2": PaperClassifier(min_df=0, min_pr=0, ranking="chi2"),
    "ig": PaperClassifier(min_df=0, min_pr=0, ranking="information_gain"),
}
# Names for several methods, to be evaluated side by side.
COMPARISONS = {"paper": ["at-linear", "at-rbf", "dft", "dfpr"]}
CARD_FOLDS = 5


@dataclass(frozen=True, slots=True)
class Trained:
    model: Model
    notes: list[str]


def estimator_for(
    method: str, *, start: Model | None = None, embeddings: bool = False
) -> TextClassifier:
    if method not in METHODS:
        raise UsageError(f"There is no method {method}. Choose one of: {', '.join(METHODS)}.")
    estimator: TextClassifier = clone(METHODS[method])
    if start:
        if "start" not in estimator.get_params():
            raise UsageError(f"{method} cannot start from a model. Use the method ugc.")
        if not isinstance(start.scorer, LinearScorer):
            raise UsageError(
                "--start-from takes ugc, or a model trained by that method without --embeddings."
            )
        estimator.set_params(start=start.scorer)
    return WithEmbeddings(estimator) if embeddings else estimator


def train(
    method: str,
    data: Data,
    output: Path,
    *,
    start_from: str | None = None,
    embeddings: bool = False,
    licence: str = "",
) -> Trained:
    """Train on all rows but a gold set's test part, measure the result, and write the model."""
    if output.is_dir() or output.resolve() == Path(data.source).resolve():
        raise UsageError(f"--output {output} is a folder or the data. Name a file like my.model.")
    start = load_model(start_from) if start_from else None
    estimator = estimator_for(method, start=start, embeddings=embeddings)
    labelled = read_labelled(data, card=start.card if start else None)
    training = labelled.part(test=False)
    scorer = fitted(estimator, training.examples()).scorer_
    quality = _measure(estimator, scorer, labelled)
    names = start.card if start else labelled
    card = Card(
        name=output.stem,
        method=method + " with embeddings" * embeddings + (f", from {start.id}" if start else ""),
        positive=names.positive,
        negative=names.negative,
        languages=sorted({*training.languages(), *(start.card.languages if start else ())}),
        sources=[source_of(training), *(start.card.sources if start else ())],
        licence=licence or (start.card.licence if start else ""),
        quality=quality,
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


def _measure(estimator: TextClassifier, scorer: Scorer, labelled: Labelled) -> list[Measurement]:
    examples = labelled.part(test=False).examples()
    if len({item.label == labelled.positive for item in labelled.items if item.test}) == 2:
        design = "the reserved test part"
        predictions = model_predictions(scorer, labelled.part(test=True).examples())
    elif (count := min(CARD_FOLDS, most_folds(examples.truth, examples.groups))) > 1:
        design = f"{count}-fold cross-validation"
        splits = grouped_folds(examples.truth, examples.groups, count)
        predictions = held_out_predictions(estimator, examples, splits)
    else:
        return []
    return [predictions.measurement(design)]
