"""Rebuild the shipped models `ugc` and `ugc-embeddings`. The second needs the embeddings extra.

python -m scripts.build_ugc_model ../shared/data
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from scripts.ugc_data import FACTS, PAGE_SETS, Passage, labelled_texts, training_passages
from ugcmill.classify.estimator import Examples, balanced, calibrate, numbered
from ugcmill.classify.evaluation import model_predictions
from ugcmill.classify.folds import grouped_folds
from ugcmill.classify.linear import LinearScorer
from ugcmill.classify.model import Card, Floats, Measurement, Model, Scorer, Source
from ugcmill.classify.modelfile import SHIPPED, save_model
from ugcmill.classify.stacking import add_embeddings
from ugcmill.classify.wide import WideClassifier, term_matrix

RECIPE = WideClassifier(min_df=0.0001, cost=0.15)
FOLDS = 5
SMALL_SOURCE = 300  # passages
# Samples of the open web, in which each document stands for a source of its own.
BROAD_SOURCES = {"core_en", "core_fi_fr_sv", *PAGE_SETS}
# The other languages have little but hotel reviews against translated news.
BROAD_LANGUAGES = ("de", "en", "fi", "fr", "sv")
NARROW_SOURCES = {"hotel_reviews", "ntrex", "xquad"}


def examples_of(passages: Sequence[Passage]) -> Examples:
    return Examples(
        [each.text for each in passages],
        np.array([each.ugc for each in passages]),
        numbered((p.source, p.doc) if p.source in BROAD_SOURCES else p.source for p in passages),
    )


def weights_of(passages: Sequence[Passage]) -> Floats:
    """No source may dominate; and in each language and length, both labels weigh the same."""
    sources = numbered((each.lang, each.source, each.genre) for each in passages)
    weights = np.maximum(np.bincount(sources), SMALL_SOURCE)[sources] ** -0.5
    lengths = np.digitize([len(each.text.encode()) for each in passages], [128, 256])
    strata = numbered(zip((each.lang for each in passages), lengths, strict=True))
    truth = np.array([each.ugc for each in passages])
    for stratum in np.unique(strata):
        rows = strata == stratum
        weights[rows] = balanced(truth[rows], weights[rows]) * weights[rows].mean()
    return weights / weights.mean()


def uncalibrated(passages: Sequence[Passage]) -> LinearScorer:
    one_group = np.zeros(len(passages), dtype=np.intp)  # leaves the method no folds of its own
    return RECIPE.learn(replace(examples_of(passages), groups=one_group), weights_of(passages))


def left_out_scores(passages: Sequence[Passage]) -> Floats:
    """Each passage's score from a model that never saw its source."""
    examples, scores = examples_of(passages), np.zeros(len(passages))
    for train, left_out in grouped_folds(examples.truth, examples.groups, FOLDS):
        scorer = uncalibrated([passages[row] for row in train])
        scores[left_out] = scorer.log_odds(examples.subset(left_out).texts)
    return scores


def platt(passages: Sequence[Passage], scores: Floats) -> tuple[float, float]:
    (slope,), bias = calibrate([scores], examples_of(passages).truth, weights_of(passages), [1.0])
    return slope, bias


def narrow_threshold(passages: Sequence[Passage]) -> float:
    """Where new sources divide in a language with narrow data, found by starving German."""
    hidden = [p for p in passages if p.lang == "de" and p.source not in NARROW_SOURCES]
    scorer = uncalibrated([p for p in passages if p.lang != "de" or p.source in NARROW_SOURCES])
    slope, bias = platt(hidden, scorer.log_odds([each.text for each in hidden]))
    return -bias / slope


def language_shift(passages: Sequence[Passage], thresholds: dict[str, float]) -> LinearScorer:
    """A model that gives a text its language's threshold, so that scoring needs no identifier."""
    terms, matrix, lengths = term_matrix([each.text for each in passages])
    common = np.flatnonzero(matrix.sum(axis=0) >= len(passages) / 500)
    features = matrix[:, common] / lengths[:, None]
    ridge = Ridge(alpha=10).fit(features.tocsr(), [thresholds[each.lang] for each in passages])
    return LinearScorer.of(terms[common], ridge.coef_, float(ridge.intercept_))


def build(passages: Sequence[Passage]) -> tuple[LinearScorer, Floats]:
    """The calibrated model, and the log-odds of each passage with its source left out."""
    scores, langs = left_out_scores(passages), np.array([each.lang for each in passages])
    thresholds = dict.fromkeys(langs.tolist(), narrow_threshold(passages))
    for lang in BROAD_LANGUAGES:
        slope, bias = platt([p for p in passages if p.lang == lang], scores[langs == lang])
        thresholds[lang] = -bias / slope
    scores -= [thresholds[lang] for lang in langs]
    broad = [each for each in passages if each.lang in BROAD_LANGUAGES]
    slope, _ = platt(broad, scores[np.isin(langs, BROAD_LANGUAGES)])
    parts = [uncalibrated(passages), language_shift(passages, thresholds)]
    return LinearScorer.sum(parts, [slope, -slope], 0), slope * scores


def measurements(scorer: Scorer, tests: Sequence[Passage], langs: list[str]) -> list[Measurement]:
    return [
        model_predictions(scorer, examples_of(rows)).measurement(f"{lang}, sources not trained on")
        for lang in langs
        if (rows := [each for each in tests if each.lang == lang])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/, pages/ and moderation/")
    data = parser.parse_args().data
    passages = training_passages(data)
    scorer, scores = build(passages)

    tests, langs = labelled_texts(data, train_ok=False), sorted({p.lang for p in passages})
    sizes = Counter(each.source for each in passages)
    card = Card(
        name="ugc",
        method="ugc",
        positive="ugc",
        negative="editorial",
        languages=langs,
        sources=[Source(name, rows, *FACTS["credits"][name]) for name, rows in sizes.most_common()],
        licence="CC BY-SA 4.0",
        quality=measurements(scorer, tests, langs),
    )
    save_model(Model(scorer, card), SHIPPED / "ugc.model")

    rows = [row for row, each in enumerate(passages) if each.lang == "en"]
    english = [passages[row] for row in rows]
    stacked = add_embeddings(scorer, examples_of(english), weights_of(english), scores[rows])
    quality = measurements(stacked, tests, ["de", "en"])
    card = replace(card, name="ugc-embeddings", method="ugc with embeddings", quality=quality)
    save_model(Model(stacked, card), SHIPPED / "ugc-embeddings.model")


if __name__ == "__main__":
    main()
