"""Rebuild the shipped moderation models and their variants with the sentence encoder.

python -m scripts.build_moderation_models ../shared/data [NAME...]
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from scripts.moderation_data import CREDITS, Row, comments, model_labels, sample
from scripts.moderation_labels import SUBJECT, abuse_passages, spam_passages
from scripts.moderation_quality import measure
from ugcmill.classify.estimator import balanced
from ugcmill.classify.features import encoder
from ugcmill.classify.features.lexicon import LANGUAGES
from ugcmill.classify.methods.encoded_passages import EncodedPassageScorer
from ugcmill.classify.methods.lexicon_svm import CueClassifier, Features
from ugcmill.classify.methods.ngram_svm import USUAL_SLOPE
from ugcmill.classify.methods.passages import PassageScorer, passages
from ugcmill.classify.methods.profanity import ProfanityScorer
from ugcmill.classify.model import Card, Flags, Floats, Model, Role, Scorer, Source
from ugcmill.classify.model_file import SHIPPED, load_model, save_model

WEIGHTS = {
    "civil_spans": 0.5,
    "davidson": 0.4,
    "germeval2018": 1.5,
    "written": 2.5,
    "webforum": 2,
    "moderation_samples": 2,
}
# The most rows of a source that are encoded, besides its threats and its hate.
ENCODED = {
    "civil_spans": 3000,
    "germeval2018": 3500,
    "davidson": 1200,
    "cmv": 1500,
    "senti4sd": 600,
    "hotel_reviews": 800,
    "reddit_incivility": 1500,
    "toxichat": 2400,
    "jigsaw_sample": 800,
    "goemotions": 1200,
}
COST = 0.08
NETWORKS, UNITS, EPOCHS = 3, 96, 8  # for each label; a single network is erratic
SCALE = 12  # brings the dimensions of a centred vector to a spread of about a half
SURE_SHARE = 0.65  # of harmless passages, which the encoder is not asked about
SCORES_ONLY = ("malicious", "threat", "hate")  # under 75% of their flags on real posts are right
LICENCE = "CC BY-SA 4.0"

_AT_READER = ("abuse of the reader", "hostile", "menace", "insult at your")
_AT_ANYONE = (
    *_AT_READER,
    *(
        "slur",
        "insult near you",
        "insult at large",
        "insult at a name",
        "insult at person",
        "insult at them",
    ),
    *("trait at person", "trait at them", "trait at a name", "name at person", "name at a name"),
    *("name at them", "accusation at person", "accusation at a name", "group with"),
)
_PLAIN = ["insult at you", "trait at you", "name at you", "menace", "harm meant", "slur"]
_THREATS = ("menace", "harm meant", "harmed meant", "force meant")
_HATE = (
    *("group with", "slur", "bigotry", "group near dehumanising", "group near exclusion"),
    *("group near insult", "group near trait", "group near loathing"),
)


@dataclass(frozen=True)
class Variant:
    """What NAME-embeddings adds."""

    share: float  # of the score, that the encoder gives
    threshold: float
    doubt: float
    languages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recipe:
    """How a model is mixed and where it flags.

    The thresholds were chosen by reading the flags on real posts.
    """

    shares: dict[str, float]  # of the models of single labels; the scarce ones need company
    signs: tuple[str, ...]  # the starts of the names of cues
    threshold: float  # log-odds before they are shifted to flag from 0
    discount: float
    doubt: float = 2.0
    goodwill: float = 0
    cue_share: float = 0.2
    variant: Variant | None = None


_HATECHECK = ("es", "fr", "it", "pl")
RECIPES = {
    "offensive": Recipe(
        {"offensive": 1},
        signs=(*_AT_ANYONE, *_THREATS, *_HATE, "swear"),
        threshold=1.9,
        discount=0.2,
        cue_share=0.4,
        variant=Variant(share=0.25, threshold=1.8, doubt=2, languages=("pt",)),
    ),
    "insult": Recipe(
        {"insult": 0.7, "offensive": 0.3},
        signs=_AT_ANYONE,
        threshold=2.0,
        discount=0.4,
        goodwill=3.5,
        doubt=3,
        variant=Variant(share=0.3, threshold=1.9, doubt=3, languages=("pt",)),
    ),
    "malicious": Recipe(
        {"malicious": 0.65, "insult": 0.35},
        signs=(*_AT_READER, "trait at your", "harm meant"),
        threshold=1.0,
        discount=0.8,
        goodwill=3.5,
        doubt=1.0,
        variant=Variant(share=0.3, threshold=1.05, doubt=1.0),
    ),
    "threat": Recipe(
        {"threat": 0.85, "offensive": 0.15},
        signs=_THREATS,
        threshold=0.4,
        discount=0.3,
        doubt=1.8,
        goodwill=2,
        variant=Variant(share=0.45, threshold=0.4, doubt=0.8, languages=_HATECHECK),
    ),
    "hate": Recipe(
        {"hate": 0.6, "offensive": 0.3, "threat": 0.1},
        signs=_HATE,
        threshold=0.8,
        discount=0.3,
        doubt=3,
        variant=Variant(share=0.55, threshold=0.5, doubt=1.2, languages=_HATECHECK),
    ),
    "profanity": Recipe({"offensive": 1}, (), 0, 0, doubt=0),  # only ranks; the list flags
    "spam": Recipe(
        {"spam": 1},
        signs=("plug", "racket", "contact", "short link"),
        threshold=1.7,
        discount=0.6,
        cue_share=0.4,
    ),
}


@cache
def training_set(data: Path, subject: str) -> tuple[list[Row], Features]:
    """Give the passages that a subject's models learn from, and their features."""
    rows = spam_passages(data) if subject == "spam" else abuse_passages(data)
    assert all(row.train_ok for row in rows)
    return rows, Features.of([row.text for row in rows], subject)


def small_scorer(data: Path, recipe: Recipe) -> PassageScorer:
    """Train the model that needs no encoder."""
    subject = "spam" if "spam" in recipe.shares else SUBJECT
    rows, features = training_set(data, subject)
    learner, line = CueClassifier(subject, recipe.cue_share), np.zeros(features.matrix.shape[1] + 1)
    for label, share in recipe.shares.items():
        truth, known = _truth(rows, label)
        fitted = learner.fit_linear(features, np.flatnonzero(known), truth, _weights(rows), COST)
        line += USUAL_SLOPE * share * np.append(*fitted)
    scorer = features.scorer(line[:-1], line[-1] - recipe.threshold)
    # Other languages have mostly written rows, whose share of abuse says nothing of real posts.
    for at, cue in enumerate(scorer.cues):
        if cue.startswith("in ") and cue.removeprefix("in ") not in LANGUAGES:
            scorer.cue_weights[at] = scorer.cue_weights[scorer.cues.index("in en")]
    signs = [cue for cue in scorer.cues if cue.startswith(recipe.signs) and "polite" not in cue]
    return PassageScorer(scorer, recipe.discount, signs, recipe.doubt, _PLAIN, recipe.goodwill)


@cache
def encoded_set(data: Path) -> tuple[list[Row], Any]:
    """Give the passages that the networks learn from, and their vectors."""
    rows = training_set(data, SUBJECT)[0]
    chosen = {row.id for row in rows if row.source not in ENCODED or _is_scarce(row)}
    for source, most in ENCODED.items():
        chosen |= {row.id for row in sample((r for r in rows if r.source == source), most)}
    rows = [row for row in rows if row.id in chosen]
    return rows, encoder.vectors([row.text for row in rows])


@cache
def network(data: Path, label: str) -> tuple[Any, Any, float]:
    """Train some networks, and give the hidden layer, output weights and bias of their mean."""
    rows, vectors = encoded_set(data)
    truth, known = _truth(rows, label)
    centre, weights = vectors.mean(axis=0), balanced(truth[known], _weights(rows)[known])
    layers, outputs, bias = [], [], 0.0
    for seed in range(NETWORKS):
        net = MLPClassifier(
            (UNITS,), alpha=0.05, batch_size=128, max_iter=EPOCHS, random_state=seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            net.fit((vectors[known] - centre) * SCALE, truth[known], sample_weight=weights)
        slopes = SCALE * net.coefs_[0]
        layers.append(np.vstack([slopes, net.intercepts_[0] - centre @ slopes]))
        outputs.append(net.coefs_[1][:, 0] / NETWORKS)
        bias += float(net.intercepts_[1][0]) / NETWORKS
    return np.hstack(layers), np.concatenate(outputs), bias


def encoded_scorer(data: Path, recipe: Recipe, base: PassageScorer) -> EncodedPassageScorer:
    """Add the encoder's networks to a small model."""
    variant = recipe.variant
    assert variant
    layers, outputs, biases = zip(*(network(data, label) for label in recipe.shares), strict=True)
    shares, slope = (
        variant.share * np.array([*recipe.shares.values()]),
        1 - variant.share,
    )
    unseen = [row for row in comments(data, "wiki_context") if row.id not in model_labels()]
    harmless = [passages(r.text)[0] for r in sample(unseen, 1000) if not r.labels["offensive"]]
    odds = base.inner.log_odds(harmless)
    scorer = EncodedPassageScorer(
        base,
        list(LANGUAGES),
        sure_below=float(np.quantile(odds, SURE_SHARE)),
        slope=slope,
        bias=float(shares @ biases) + slope * recipe.threshold - variant.threshold,
        doubt=variant.doubt,
        usual=0,
        hidden=np.hstack(layers).astype(np.float16),
        output=np.concatenate(
            [s * o for s, o in zip(shares, outputs, strict=True)], dtype=np.float32
        ),
        encoder=encoder.NAME,
    )
    usual = np.median(scorer.opinions(harmless)[odds < scorer.sure_below])
    return replace(scorer, usual=float(usual))


def build(name: str, data: Path) -> None:
    """Train, measure and write a model and its variant."""
    recipe = RECIPES[name]
    small = small_scorer(data, recipe)
    sizes = Counter(row.source for row in training_set(data, small.inner.subject)[0])
    card = Card(
        name=name,
        method=name,
        positive=name,
        negative=f"not {name}",
        languages=["en"] if name == "spam" else sorted(LANGUAGES),
        sources=[Source(source, rows, *CREDITS[source]) for source, rows in sizes.most_common()],
        licence=LICENCE,
        role=Role.MODERATION,
        flags_by_default=name not in SCORES_ONLY,
    )
    _ship(ProfanityScorer(small, small.inner.lists) if name == "profanity" else small, card, data)
    if recipe.variant:
        base = load_model(name)
        assert isinstance(base.scorer, PassageScorer)
        card = replace(
            card,
            name=f"{name}-embeddings",
            method=f"{name} with embeddings",
            languages=sorted([*card.languages, *recipe.variant.languages]),
        )
        _ship(encoded_scorer(data, recipe, base.scorer), card, data, base)


def _ship(scorer: Scorer, card: Card, data: Path, base: Model | None = None) -> None:
    quality = list(measure(card.positive, Model(scorer, card), data))
    save_model(Model(scorer, replace(card, quality=quality)), SHIPPED / f"{card.name}.model", base)
    print(card.name, *(f"\n  {each.on}: {each.figures}" for each in quality), flush=True)


def _is_scarce(row: Row) -> bool:
    return bool(row.labels.get("threat") or (row.labels.get("hate") and row.source != "davidson"))


def _truth(rows: Sequence[Row], label: str) -> tuple[Flags, Flags]:
    """Each row's label, and whether it is known."""
    truth = np.array([row.labels.get(label, False) for row in rows])
    return truth, np.array([label in row.labels for row in rows])


def _weights(rows: Sequence[Row]) -> Floats:
    return np.array([WEIGHTS.get(row.source, 1.0) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(RECIPES))
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.data)


if __name__ == "__main__":
    main()
