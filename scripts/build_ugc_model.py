"""Rebuild the shipped model `ugc`. Run `scripts.build_ugc_embeddings_model` afterwards.

python -m scripts.build_ugc_model ../shared/data
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from scripts.ugc_data import FACTS, PAGE_SETS, Passage, labelled_texts, training_passages
from ugcmill.classify.estimator import Examples, balanced, calibrate
from ugcmill.classify.evaluation import model_predictions
from ugcmill.classify.folds import grouped_folds, numbered
from ugcmill.classify.labelling import MAIN_LANGUAGES, spread_passages
from ugcmill.classify.methods.ngram_scorer import LinearScorer
from ugcmill.classify.methods.ngram_svm import NgramClassifier, term_matrix
from ugcmill.classify.metrics import Predictions
from ugcmill.classify.model import Card, Floats, Indices, Measurement, Model, Scorer, Source
from ugcmill.classify.model_file import SHIPPED, save_model

# The passages of both labels are cut alike, so their lengths need no evening out.
GENERAL = NgramClassifier(min_df=0.00007, cost=0.5, even_lengths=False)
MAIN_TEXT = NgramClassifier(min_df=0.00015, cost=0.2, even_lengths=False)
BLOG_WEIGHT = 3  # of personal blogs, in the model for main text
FALSE_ALARMS = 0.04  # the share of publishers' pages that it may call UGC
FOLDS = 5
SMALL_SOURCE = 300  # passages
# Samples of the open web, in which each document stands for a source of its own.
BROAD_SOURCES = {"core_en", "core_fi_fr_sv", *PAGE_SETS}
# The other languages have little but hotel reviews against translated news.
BROAD_LANGUAGES = MAIN_LANGUAGES
NARROW_SOURCES = {"hotel_reviews", "ntrex", "xquad"}


def examples_of(passages: Sequence[Passage]) -> Examples:
    """Make examples of passages, grouped by source or site."""
    return Examples(
        [each.text for each in passages],
        np.array([each.ugc for each in passages]),
        numbered((p.source, p.doc) if p.source in BROAD_SOURCES else p.source for p in passages),
    )


def weights_of(passages: Sequence[Passage], blog_weight: float = 1) -> Floats:
    """Weigh passages so that no source dominates, and both labels count alike in each language."""
    sources = numbered((each.lang, each.source, each.genre) for each in passages)
    weights = np.maximum(np.bincount(sources), SMALL_SOURCE)[sources] ** -0.7
    weights *= [blog_weight if each.genre == "personal_blog" else 1 for each in passages]
    langs = np.array([each.lang for each in passages])
    truth = np.array([each.ugc for each in passages])
    for lang in np.unique(langs):
        rows = langs == lang
        weights[rows] = balanced(truth[rows], weights[rows]) * weights[rows].mean()
    return weights / weights.mean()


def uncalibrated(recipe: NgramClassifier, passages: Sequence[Passage]) -> LinearScorer:
    """Train on all passages, with no folds."""
    one_group = np.zeros(len(passages), dtype=np.intp)  # leaves the method no folds of its own
    weights = weights_of(passages, BLOG_WEIGHT if recipe is MAIN_TEXT else 1)
    return recipe.learn(replace(examples_of(passages), groups=one_group), weights)


def left_out(
    recipe: NgramClassifier, passages: Sequence[Passage]
) -> Iterator[tuple[LinearScorer, Indices]]:
    """Train models in folds, and give each with the rows whose sources it never saw."""
    examples = examples_of(passages)
    for train, rows in grouped_folds(examples.truth, examples.groups, FOLDS):
        yield uncalibrated(recipe, [passages[row] for row in train]), rows


def platt(passages: Sequence[Passage], scores: Floats) -> tuple[float, float]:
    """Fit the slope and bias that turn scores into log-odds."""
    (slope,), bias = calibrate([scores], examples_of(passages).truth, weights_of(passages), [1.0])
    return slope, bias


def narrow_threshold(passages: Sequence[Passage]) -> float:
    """Find where new sources divide in a language with narrow data, by starving German."""
    hidden = [p for p in passages if p.lang == "de" and p.source not in NARROW_SOURCES]
    scorer = uncalibrated(
        GENERAL, [p for p in passages if p.lang != "de" or p.source in NARROW_SOURCES]
    )
    slope, bias = platt(hidden, scorer.log_odds([each.text for each in hidden]))
    return -bias / slope


def shifted(
    recipe: NgramClassifier, passages: Sequence[Passage], thresholds: dict[str, float], slope: float
) -> LinearScorer:
    """Give the model whose log-odds are `slope` times the score above the language's threshold.

    A regression reads the threshold off the common terms, so scoring needs no identifier.
    """
    terms, matrix, lengths = term_matrix([each.text for each in passages])
    common = np.flatnonzero(matrix.sum(axis=0) >= len(passages) / 500)
    features = matrix[:, common] / lengths[:, None]
    ridge = Ridge(alpha=10).fit(features.tocsr(), [thresholds[each.lang] for each in passages])
    threshold = LinearScorer.of(terms[common], ridge.coef_, float(ridge.intercept_))
    return LinearScorer.sum([uncalibrated(recipe, passages), threshold], [slope, -slope], 0)


def general_scorer(passages: Sequence[Passage]) -> tuple[LinearScorer, Floats]:
    """Give the calibrated model, and the log-odds of each passage with its source left out."""
    scores, langs = np.zeros(len(passages)), np.array([each.lang for each in passages])
    for scorer, rows in left_out(GENERAL, passages):
        scores[rows] = scorer.log_odds([passages[row].text for row in rows])
    thresholds = dict.fromkeys(langs.tolist(), narrow_threshold(passages))
    for lang in BROAD_LANGUAGES:
        slope, bias = platt([p for p in passages if p.lang == lang], scores[langs == lang])
        thresholds[lang] = -bias / slope
    scores -= [thresholds[lang] for lang in langs]
    broad = [each for each in passages if each.lang in BROAD_LANGUAGES]
    slope, _ = platt(broad, scores[np.isin(langs, BROAD_LANGUAGES)])
    return shifted(GENERAL, passages, thresholds, slope), slope * scores


def main_text_scorer(passages: Sequence[Passage]) -> LinearScorer:
    """Train a model for a page's main text, where the rival of a blog is a chatty publisher.

    Comments would teach that "you" and a question mean UGC, so it learns without them.
    """
    chosen = [
        p for p in passages if p.genre not in ("comment", "social", "citizen_proposal", "notice")
    ]
    documents, pooled = [], []
    for scorer, rows in left_out(MAIN_TEXT, chosen):
        for document in web_documents([chosen[row] for row in rows]):
            documents.append(document)
            pooled.append(scorer.log_odds(spread_passages(document.text)).mean())
    scores, langs = np.array(pooled), np.array([each.lang for each in documents])
    publishers = ~examples_of(documents).truth
    broad = {
        lang: float(np.quantile(scores[publishers & (langs == lang)], 1 - FALSE_ALARMS))
        for lang in BROAD_LANGUAGES
    }
    thresholds = {each.lang: broad.get(each.lang, broad["de"]) for each in chosen}
    slope, _ = platt(documents, scores - [thresholds[lang] for lang in langs])
    return shifted(MAIN_TEXT, chosen, thresholds, slope)


def web_documents(passages: Sequence[Passage]) -> list[Passage]:
    """Give the personal blogs and the publishers' pages, each joined into one text."""
    parts = defaultdict(list)
    for each in passages:
        on_web = each.source in BROAD_SOURCES and each.lang in BROAD_LANGUAGES
        if on_web and (each.genre == "personal_blog" or not each.ugc):
            parts[replace(each, text="")].append(each.text)
    return [replace(document, text=" ".join(texts)) for document, texts in parts.items()]


def measurements(scorer: Scorer, tests: Sequence[Passage], langs: list[str]) -> list[Measurement]:
    """Measure a model in each language, on sources that it was not trained on."""
    return [
        model_predictions(scorer, examples_of(rows)).measurement(f"{lang}, sources not trained on")
        for lang in langs
        if (rows := [each for each in tests if each.lang == lang])
    ]


def fold_measurements(passages: Sequence[Passage], scores: Floats) -> list[Measurement]:
    """Measure the out-of-fold scores in each language."""
    predictions = Predictions(examples_of(passages).truth, (scores >= 0).astype(float), scores)
    langs = np.array([each.lang for each in passages])
    return [
        predictions.subset(np.flatnonzero(langs == lang)).measurement(
            f"{lang}, training passages with their source or site left out"
        )
        for lang in BROAD_LANGUAGES
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/, pages/ and moderation/")
    data = parser.parse_args().data
    passages = training_passages(data)
    scorer, scores = general_scorer(passages)
    main_text = main_text_scorer(passages)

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
        quality=measurements(scorer, tests, langs) + fold_measurements(passages, scores),
    )
    save_model(Model(scorer, card, main_text), SHIPPED / "ugc.model")


if __name__ == "__main__":
    main()
