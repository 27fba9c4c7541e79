"""The one table of method names."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sklearn.base import clone

from ugcmill.annotate.analyses.models import DEFAULT_MODELS, own_model
from ugcmill.annotate.datasets.blocks import has_corpus, recall_vectors, trainable_blocks
from ugcmill.classify.datasets.examples import Data, DataKind, Labelled
from ugcmill.classify.estimator import TextClassifier
from ugcmill.classify.features import encoder
from ugcmill.classify.methods.categories import PerCategory
from ugcmill.classify.methods.causes import WithCauses
from ugcmill.classify.methods.lexicon_svm import CueClassifier, PositiveUnlabelled
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.methods.ngram_svm import NgramClassifier
from ugcmill.classify.methods.stacking import WithEmbeddings
from ugcmill.classify.methods.text import AnyLabelClassifier
from ugcmill.classify.methods.valence import ValenceClassifier
from ugcmill.classify.model import Card, Model, Role
from ugcmill.classify.model_file import load_model
from ugcmill.classify.papers.dfpr import PaperClassifier
from ugcmill.classify.papers.insult_svm import TermSvm
from ugcmill.classify.papers.multistep import Multistep, missing_signals
from ugcmill.classify.papers.pull import PositiveNaiveBayes, Pull, RocSvm
from ugcmill.classify.papers.relevance import Relevance
from ugcmill.classify.papers.rts import ReasoningThroughSearch
from ugcmill.core.errors import UsageError
from ugcmill.core.settings import read_settings
from ugcmill.models.parameters import PARAMETERS, own_parameters

NO_START = "none"
TEXT = "text"  # the method for any labels


@dataclass(frozen=True, slots=True)
class Method:
    estimator: TextClassifier
    role: Role = Role.MODERATION
    learns_from: DataKind = DataKind.LABELS
    start: str = NO_START  # the model that it builds on, unless the user names another


@dataclass(frozen=True, slots=True)
class MethodSettings:
    """The parameters of single methods that a user may set."""

    cost_factor: float | None = None
    prior: float | None = None
    valence: str | None = None  # a model
    others: Mapping[str, Any] = field(default_factory=dict)  # from --set

    def parameters(self) -> dict[str, Any]:
        """Give all but `valence`, by the estimators' names for them."""
        own = {"cost_factor": self.cost_factor, "prior": self.prior}
        return {name: value for name, value in own.items() if value is not None} | dict(self.others)


NO_SETTINGS = MethodSettings()

_UGC_METHODS = {
    "ugc": NgramClassifier(),
    "at-linear": PaperClassifier(kernel="linear", min_df=0, min_pr=0),
    "at-rbf": PaperClassifier(min_df=0, min_pr=0),
    "dft": PaperClassifier(min_pr=0),
    "dfpr": PaperClassifier(),
    "chi2": PaperClassifier(min_df=0, min_pr=0, ranking="chi2"),
    "ig": PaperClassifier(min_df=0, min_pr=0, ranking="information_gain"),
}
_SVMS = {
    f"svm-{terms}{suffix}": TermSvm(terms, presence=not suffix)
    for terms in ("unigrams", "bigrams", "stems", "stem-bigrams", "bigrams-stems")
    for suffix in ("", "-frequency")
}
_PULL_METHODS = {"pull": Pull(), "pnb": PositiveNaiveBayes(), "roc-svm": RocSvm()}
METHODS = {
    TEXT: Method(AnyLabelClassifier(), Role.LABELLING),
    **{name: Method(each, Role.LABELLING) for name, each in _UGC_METHODS.items()},
    **dict.fromkeys(
        ("insult", "malicious", "offensive", "threat", "hate"), Method(CueClassifier("abuse"))
    ),
    "spam": Method(CueClassifier("spam")),
    **{name: Method(each) for name, each in _SVMS.items()},
    "multistep": Method(Multistep()),
    "pu": Method(PositiveUnlabelled("removal"), learns_from=DataKind.REMOVALS, start="insult"),
    **{name: Method(each, learns_from=DataKind.REMOVALS) for name, each in _PULL_METHODS.items()},
    "valence": Method(ValenceClassifier("valence"), Role.VALENCE, DataKind.REVIEWS, "valence"),
    "rts": Method(ReasoningThroughSearch(), Role.VALENCE, DataKind.REVIEWS),
}
# Names for several methods, to be evaluated side by side.
COMPARISONS = {
    "paper": ["at-linear", "at-rbf", "dft", "dfpr"],
    "pull-paper": list(_PULL_METHODS),
    "insult-paper": list(_SVMS),
    "malicious-paper": ["multistep", "svm-bigrams-stems"],
}


def method_named(name: str) -> Method:
    """Find a method, or raise an error that lists them all."""
    if name not in METHODS:
        raise UsageError(f"There is no method {name}. Choose one of: {', '.join(METHODS)}.")
    return METHODS[name]


def starting_model(method: str, named: str | None, data: Data) -> Model | None:
    """Load the model that training starts from: the named, the reviewed or the method's own."""
    chosen = method_named(method)
    can_start = chosen.role is Role.MODERATION and "start" in chosen.estimator.get_params()
    if not named and can_start and (reviewed := _reviewed_model(data)):
        return reviewed
    name = named or chosen.start
    return None if name == NO_START else load_model(name)


def _reviewed_model(data: Data) -> Model | None:
    """Load the model whose flags a set decides on: the corpus's own, or else the shipped one.

    A model that has learnt from the set is passed over, as it knows the rows that would test it.
    """
    if not (name := data.reviewed):
        return None
    if (file := own_model(data.corpus, name)).is_file():
        own = load_model(file)
        if all(source.name != data.source for source in own.card.sources):
            return own
    return load_model(name) if name in DEFAULT_MODELS else None


def method_of(card: Card) -> str:
    """Name the method that trained a model."""
    return card.method.split(",")[0].split(" ")[0]


def learnt_from(card: Card) -> DataKind:
    """Say what kind of data a model was trained on."""
    name = method_of(card)
    return METHODS[name].learns_from if name in METHODS else DataKind.LABELS


def check_settings(methods: list[str], settings: MethodSettings) -> None:
    """Refuse a setting that none of the methods has."""
    known = {name for method in methods for name in method_named(method).estimator.get_params()}
    for name, takers in {"cost_factor": "svm-...", "prior": "pnb", "valence": "multistep"}.items():
        if getattr(settings, name) is not None and name not in known:
            raise UsageError(f"--{name.replace('_', '-')} is for the method {takers}.")
    for name in settings.others:
        if not any(own_parameters(METHODS[method].estimator, {name: None}) for method in methods):
            raise UsageError(f"--set {name} is for the methods {PARAMETERS[name].methods}.")
    if settings.prior is not None and not 0 < settings.prior < 1:
        raise UsageError("--prior is a share: give a number above 0 and below 1.")


def default_estimator(method: str) -> TextClassifier:
    """Make a method as `train` has it with no option, with the shipped models it builds on."""
    chosen = method_named(method)
    estimator: TextClassifier = clone(chosen.estimator)
    if chosen.start != NO_START:
        estimator.set_params(start=load_model(chosen.start).scorer)
    if isinstance(estimator, Multistep):
        estimator.set_params(valence=load_model("valence").scorer)
    return estimator


def estimator_for(
    method: str, data: Data, settings: MethodSettings, *, start: Model | None, embeddings: bool
) -> TextClassifier:
    """Make a method's estimator with the user's settings, less the naming of causes."""
    estimator = default_estimator(method)
    estimator.set_params(**own_parameters(estimator, settings.parameters()))
    if isinstance(estimator, AnyLabelClassifier):
        if start or data.category_column:
            raise UsageError(f"The method {TEXT} takes neither --start-from nor --category-column.")
        if "embeddings" not in settings.others:
            usable = embeddings or encoder.is_usable(read_settings(data.corpus), data.corpus)
            estimator.set_params(embeddings=usable)
        return estimator
    if isinstance(estimator, Multistep):
        estimator.set_params(relevance=_corpus_relevance(data.corpus))
        if settings.valence:
            estimator.set_params(valence=load_model(settings.valence).scorer)
    if (
        start
        and isinstance(estimator, NgramClassifier)
        and not isinstance(start.scorer, LinearScorer)
    ):
        raise UsageError(
            "--start-from takes ugc, or a model trained by that method without --embeddings."
        )
    if "start" in estimator.get_params():
        estimator.set_params(start=start.scorer if start else None)
    elif start:
        raise UsageError(f"{method} cannot start from a model. Use ugc, insult, pu or valence.")
    if embeddings:
        estimator = WithEmbeddings(estimator)
    return PerCategory(estimator) if data.category_column else estimator


def prepare(estimator: TextClassifier, labelled: Labelled, data: Data) -> list[str]:
    """Load what a method needs for these rows, and give notes on any part that it lacks."""
    if isinstance(estimator, AnyLabelClassifier):
        if not estimator.embeddings:
            return [f"{TEXT} learnt from n-grams alone. With the encoder it needs fewer labels."]
        if has_corpus(data.corpus):
            recall_vectors(data.corpus, [item.text for item in labelled.items])
    if not isinstance(getattr(estimator, "estimator", estimator), Multistep):
        return []
    missing = missing_signals(labelled.examples()).items()
    return [
        f'multistep ran without its signal "{name}", which takes {what}.' for name, what in missing
    ]


def with_causes(method: str, estimator: TextClassifier) -> TextClassifier:
    """Have an estimator name causes too, if its method learns from removed posts."""
    if METHODS[method].learns_from is not DataKind.REMOVALS:
        return estimator
    if method == "pu":
        return WithCauses(estimator, CueClassifier("removal"))
    return WithCauses(estimator)


def _corpus_relevance(folder: Path) -> Relevance | None:
    if not has_corpus(folder):
        return None
    relevance = Relevance.of(each.own_text for each in trainable_blocks(folder, editorial=True))
    return relevance if relevance.documents else None
