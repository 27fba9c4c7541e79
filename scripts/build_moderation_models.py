"""Rebuild the shipped moderation models, which needs the embeddings extra.

--embeddings adds the variants that also need it when they are used.

python -m scripts.build_moderation_models ../shared/data [NAME...] [--embeddings]
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from scripts.moderation_data import (
    CALM_SOURCES,
    COARSE,
    CREDITS,
    LISTS,
    Row,
    calm_posts,
    civil_asides,
    civil_targets,
    comments,
    has_cue,
    reviews,
    sample,
    written_posts,
)
from scripts.moderation_meanings import Meanings
from scripts.moderation_quality import measure
from ugcmill.classify.estimator import Examples, balanced, calibrate, numbered
from ugcmill.classify.features.lexicon import LANGUAGES, WORD, fold
from ugcmill.classify.methods.lexicon_scorer import CueScorer
from ugcmill.classify.methods.lexicon_svm import CueClassifier, Features
from ugcmill.classify.methods.ngram_svm import USUAL_SLOPE
from ugcmill.classify.methods.profanity import ProfanityScorer
from ugcmill.classify.methods.stacking import add_embeddings
from ugcmill.classify.model import Card, Flags, Floats, Indices, Model, Role, Scorer, Source
from ugcmill.classify.model_file import SHIPPED, load_model, save_model

# The most rows of each label that a source gives. wiki_context is kept out, to set thresholds on.
ABUSE_SOURCES = {
    "civil_spans": 6000,
    "cmv": 3000,
    "convabuse": 1000,
    "toxichat": 3000,
    "reddit_incivility": 3600,
    "jigsaw_sample": 2100,
    "davidson": 1500,
    "surge": 400,
    "fox_news": 900,
    "germeval2018": 3400,
}
WEIGHTS = {
    "civil_spans": 0.5,
    "davidson": 0.5,
    "germeval2018": 2,
    "civil_targets": 3,
    "written": 5,
    "webforum": 3,
    "pros_cons": 0.3,
    "vader_ratings": 0.5,
    "movie_reviews": 2,
    "cebab": 2,
}
# Its posts were only removed or not. `insult` is the better without it, and `pu`, which starts
# from that model, can be measured on it.
UNRATED = "cmv"
EVERYDAY = (*CALM_SOURCES, "webforum")  # each is left out whole, as a new forum would be
EMBEDDED = 400  # rows of each source and label
EMBEDDED_TESTS = 2000
LICENCE = "CC BY-SA 4.0"

Labeller = Callable[[Row], bool | None]  # None where the label is unknown


def abusive(row: Row) -> bool | None:
    """A coarse post that was only judged not malicious, or not hateful, may be offensive."""
    if any(value is True for value in row.labels.values()):
        return True
    return None if "offensive" not in row.labels and has_cue(row.text, COARSE) else False


def rated_abusive(row: Row) -> bool | None:
    return None if row.source == UNRATED else abusive(row)


def insulting(row: Row) -> bool | None:
    if row.source == UNRATED:
        return None
    if any(row.labels.get(label) for label in ("insult", "malicious", "hate", "insult_target")):
        return True
    return None if abusive(row) is not False and "insult" not in row.labels else False


def malicious(row: Row) -> bool | None:
    """Abuse that addresses nobody, and is more than a name hurled, is about a third party."""
    if "malicious" in row.labels or "insult_target" in row.labels:
        return bool(row.labels.get("malicious", row.labels.get("insult_target") == "participant"))
    kinds = LISTS.lexicon("abuse", row.lang).kinds
    addressing = any("you" in kinds(fold(word)) for word in WORD.findall(row.text))
    return None if abusive(row) and (addressing or len(row.text) <= 40) else False


def labelled(label: str) -> Labeller:
    return lambda row: row.labels.get(label, False)


@dataclass(frozen=True)
class Recipe:
    """The model is a mix of one for each labeller. The first gives the model's meaning."""

    subject: str
    shares: dict[Labeller, float]
    cue_share: float = 0.3
    false_alarms: float | None = None  # the share of harmless posts that it may flag
    languages: tuple[str, ...] = LANGUAGES
    embeddings: bool = True
    meanings: float = 0  # what the meanings of words count, beside the mix


RECIPES = {
    "offensive": Recipe("abuse", {abusive: 1}, false_alarms=0.0185),
    "insult": Recipe("abuse", {insulting: 0.3, rated_abusive: 0.7}, 0.15, 0.01, meanings=0.18),
    "malicious": Recipe("abuse", {malicious: 0.6, abusive: 0.4}, false_alarms=0.003),
    "profanity": Recipe("abuse", {abusive: 1}, embeddings=False),  # only ranks; lists flag
    "spam": Recipe("spam", {labelled("spam"): 1}, 0.7, 0.003, ("en",), embeddings=False),
    "valence": Recipe("valence", {labelled("valence"): 1}, cue_share=0.4),
}


@cache
def training_set(data: Path, subject: str) -> tuple[list[Row], Features]:
    rows = [*calm_posts(data), *written_posts()]
    if subject == "valence":
        rows = [row for row in reviews(data) if row.train_ok]
    elif subject == "spam":
        others = [*comments(data, "cmv"), *comments(data, "reddit_incivility")]
        rows += [*comments(data, "youtube_spam"), *sample(others, 2500)]
        rows = [row for row in rows if row.lang == "en"]
    else:
        rows = [row for row in rows if not row.labels.get("spam")]
        rows += [replace(r, labels=r.labels | {"offensive": True}) for r in civil_targets(data)]
        rows += civil_asides(data)
        taken = {row.id for row in rows}
        for source, most in ABUSE_SOURCES.items():
            rest = [row for row in comments(data, source) if row.id not in taken]
            rows += [r for side in (True, False, None) for r in _side(rest, abusive, side, most)]
    assert all(row.train_ok for row in rows)
    return rows, Features.of([row.text for row in rows], subject)


@cache
def fit(data: Path, subject: str, labeller: Labeller, cue_share: float) -> tuple[Floats, Floats]:
    """The weights, with the bias last; and each row's margin from a model that has not seen it."""
    rows, features = training_set(data, subject)
    truth, known = _truth(rows, labeller)
    weights, learner = _weights(rows, truth, known), CueClassifier(subject, cue_share=cue_share)

    def left_out_margins(train: Indices, left_out: Indices) -> Floats:
        slopes, bias = learner.line(features, train[known[train]], truth, weights)
        return features.matrix[left_out] @ slopes + bias

    line = learner.line(features, np.flatnonzero(known), truth, weights)
    return np.append(*line), _examples(rows, truth).out_of_fold(left_out_margins)


def fit_meanings(data: Path) -> tuple[Meanings, Floats, Floats]:
    """The direction of abuse among them, and each row's held-out margin along it."""
    rows, features = training_set(data, "abuse")
    truth, known = _truth(rows, rated_abusive)
    weights, meanings = _weights(rows, truth, known), Meanings.of(rows, features)
    known &= [row.lang == "en" for row in rows]

    def left_out_margins(train: Indices, left_out: Indices) -> Floats:
        return meanings.texts[left_out] @ meanings.direction(train[known[train]], truth, weights)

    direction = meanings.direction(np.flatnonzero(known), truth, weights)
    return meanings, direction, _examples(rows, truth).out_of_fold(left_out_margins)


def build(name: str, data: Path, *, embeddings: bool) -> None:
    recipe = RECIPES[name]
    rows, features = training_set(data, recipe.subject)
    fits = [fit(data, recipe.subject, labeller, recipe.cue_share) for labeller in recipe.shares]
    line, margins = (np.dot([*recipe.shares.values()], part) for part in zip(*fits, strict=True))
    main = next(iter(recipe.shares))
    truth, known = _truth(rows, main)
    weights = _weights(rows, truth, known)
    if recipe.meanings:
        meanings, direction, along = fit_meanings(data)
        margins = margins + recipe.meanings * along
    (slope,), shift = calibrate([margins], truth, balanced(truth, weights), [USUAL_SLOPE])
    scorer = features.scorer(slope * line[:-1], slope * line[-1] + shift)
    if recipe.meanings:
        terms = meanings.added(scorer.terms, slope * recipe.meanings * direction)
        scorer = replace(scorer, terms=terms)
    odds = slope * margins + shift
    if recipe.false_alarms:
        scorer = _with_thresholds(
            scorer, recipe, rows, np.where(known & ~truth, odds, np.nan), data
        )
    used = [row for row in rows if any(each(row) is not None for each in recipe.shares)]
    card = Card(
        name=name,
        method=name,
        positive="positive" if name == "valence" else name,
        negative="negative" if name == "valence" else f"not {name}",
        languages=sorted(recipe.languages),
        sources=[Source(s, n, *CREDITS[s]) for s, n in Counter(r.source for r in used).items()],
        licence=LICENCE,
        role=Role.VALENCE if name == "valence" else Role.MODERATION,
    )
    _ship(name, ProfanityScorer(scorer, LISTS) if name == "profanity" else scorer, card, data)
    if embeddings and recipe.embeddings:
        english = [row for row in rows if row.lang == "en"]
        ids = {r.id for side in (True, False) for r in _side(english, main, side, EMBEDDED)}
        chosen = np.flatnonzero([row.id in ids for row in rows])
        # Embeddings tell sources apart with ease, so they must prove themselves on left-out ones.
        by_source = replace(_examples(rows, truth), groups=numbered(row.source for row in rows))
        examples = by_source.subset(chosen)
        base = load_model(name)
        richer = add_embeddings(base.scorer, examples, np.ones(len(chosen)), odds[chosen])
        if recipe.false_alarms:
            harmless = richer.log_odds(_wiki_harmless(data)[:EMBEDDED_TESTS])
            cut = float(np.quantile(harmless, 1 - recipe.false_alarms))
            richer = replace(richer, bias=richer.bias - cut)
        card = replace(card, name=f"{name}-embeddings", method=f"{name} with embeddings")
        _ship(name, richer, card, data, EMBEDDED_TESTS, base=base)


def _with_thresholds(
    scorer: CueScorer, recipe: Recipe, rows: Sequence[Row], harmless_odds: Floats, data: Path
) -> CueScorer:
    """Shift each language's scores, so that the allowed share of harmless posts reaches 0.5.

    In German they are held-out tweets and everyday posts. In English they are Wikipedia's talk
    pages; these have few links, so for spam they are left-out everyday posts.
    """
    harmless = {"de": harmless_odds[[row.lang == "de" for row in rows]]}
    if recipe.subject == "spam":
        harmless["en"] = harmless_odds[[row.source in EVERYDAY for row in rows]]
    else:
        harmless["en"] = scorer.log_odds(_wiki_harmless(data))
    weights, quantile = scorer.cue_weights.copy(), 1 - (recipe.false_alarms or 0)
    for lang in recipe.languages:
        weights[scorer.cues.index(f"in {lang}")] -= np.nanquantile(harmless[lang], quantile)
    return replace(scorer, cue_weights=weights)


def _wiki_harmless(data: Path) -> list[str]:
    """Half of them; the figures on wiki_context thus also cover rows that set no threshold."""
    return [row.text for row in _side(comments(data, "wiki_context"), abusive, False, 7400)]


def _ship(
    name: str, scorer: Scorer, card: Card, data: Path, *most: int, base: Model | None = None
) -> None:
    quality = list(measure(name, scorer, data, *most))
    save_model(Model(scorer, replace(card, quality=quality)), SHIPPED / f"{card.name}.model", base)
    print(card.name, *(f"\n  {each.on}: {each.figures}" for each in quality), flush=True)


def _side(rows: Sequence[Row], labeller: Labeller, side: bool | None, most: int) -> list[Row]:
    return sample((row for row in rows if labeller(row) is side), most)


def _truth(rows: Sequence[Row], labeller: Labeller) -> tuple[Flags, Flags]:
    labels = list(map(labeller, rows))
    return np.array(list(map(bool, labels))), np.array([each is not None for each in labels])


def _examples(rows: Sequence[Row], truth: Flags) -> Examples:
    whole = [row.source in EVERYDAY and "valence" not in row.labels for row in rows]
    groups = (r.source if w else r.group or r.text for r, w in zip(rows, whole, strict=True))
    return Examples([row.text for row in rows], truth, numbered(groups))


def _weights(rows: Sequence[Row], truth: Flags, known: Flags) -> Floats:
    """Both labels weigh the same in each language, and in each source of reviews."""
    weights = np.array([WEIGHTS.get(row.source, 1.0) for row in rows]) * known
    parts = numbered((row.lang, "valence" in row.labels and row.source) for row in rows)
    for part in (known & (parts == each) for each in np.unique(parts)):
        even = balanced(truth[part], weights[part]) * weights[part].mean()
        weights[part] = np.minimum(even, 10)  # a handful of rows must not stand for a whole label
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(RECIPES))
    parser.add_argument("--embeddings", action="store_true")
    arguments = parser.parse_args()
    for name in arguments.names:
        build(name, arguments.data, embeddings=arguments.embeddings)


if __name__ == "__main__":
    main()
