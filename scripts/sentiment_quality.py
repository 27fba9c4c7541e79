"""Measure a sentiment model on the sources that no shipped model learns from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from scripts.sentiment_data import rows_of
from ugcmill.classify.judgements import judgements
from ugcmill.classify.model import Floats, Measurement, Model
from ugcmill.core.annotations import Post
from ugcmill.core.sentiment import sentiment_of

ROWS = 2000  # of a source in one language
REVIEWS = 700
TALK = ("github", "airline_tweets", "tweets", "germeval2017")
ASPECT_LANGUAGES = ("de", "en", "fr", "ja")
REVIEW_SOURCES = ("blitzer", "skytrax", "coffee", "insurance")


def scores_of(model: Model, posts: Sequence[Post]) -> Floats:
    """Score posts, whatever their language."""
    return np.array([each.score for each in judgements(model, posts, [True] * len(posts)) if each])


def macro_f1(truth: Sequence[Any], said: Sequence[Any]) -> float:
    """Give the macro F1, rounded for a card."""
    return round(float(f1_score(truth, said, average="macro")), 3)


def measurements(model: Model, data: Path) -> Iterator[Measurement]:
    """Measure three-way labels on talk, the score's sign on reviews, and aspects."""
    for lang in model.card.languages:

        def test_rows(pattern: str, source: str, lang: str = lang) -> list[Any]:
            rows = rows_of(data, pattern, source, train_ok=False)
            return [row for row in rows if row["lang"] == lang][:ROWS]

        for source in TALK:
            if rows := test_rows("opinions/tone", source):
                yield _talk(model, f"{source}, {lang}", rows)
        for source in REVIEW_SOURCES:
            if rows := test_rows("texts/valence/*", source)[:REVIEWS]:
                yield _reviews(model, source, rows)
        if rows := test_rows("opinions/aspects", "mabsa"):
            yield from _aspects(model, lang, rows if lang in ASPECT_LANGUAGES else rows[:400])


def _talk(model: Model, name: str, rows: list[Any]) -> Measurement:
    truth = np.array([row["label"] for row in rows])
    said = np.array(list(map(sentiment_of, scores_of(model, [Post(row["text"]) for row in rows]))))
    alarms = round(float(np.mean(said[truth == "neutral"] == "negative")), 3)
    figures = {"macro_f1": macro_f1(truth, said), "neutral_called_negative": alarms}
    return Measurement(name, len(rows), figures)


def _reviews(model: Model, name: str, rows: list[Any]) -> Measurement:
    scores = scores_of(model, [Post(row["text"]) for row in rows])
    truth = np.array([row["polarity"] for row in rows])
    right = ((scores > 0) == (truth == "positive"))[truth != "neutral"]
    figures = {"accuracy": round(float(right.mean()), 3)}
    if len(three_stars := scores[truth == "neutral"]) > 50:
        figures["three_stars_called_negative"] = round(float(np.mean(three_stars <= -0.5)), 3)
    return Measurement(f"{name}, by the score's sign", len(rows), figures)


def _aspects(model: Model, lang: str, rows: list[Any]) -> Iterator[Measurement]:
    """Positive against negative, for the terms that stand in their text."""
    cases: dict[str, list[tuple[Post, bool]]] = {"mixed": [], "plain": []}
    for row in rows:
        sided = [each for each in row["opinions"] if each["tone"] in ("negative", "positive")]
        cases["mixed" if len({each["tone"] for each in sided}) > 1 else "plain"] += [
            (Post(row["text"], lang, aspect=each["term"]), each["tone"] == "positive")
            for each in sided
            if each["term"] and each["term"].lower() in row["text"].lower()
        ]
    for kind, pairs in cases.items():
        posts, truth = zip(*pairs, strict=True)
        figures = {"macro_f1": macro_f1(truth, scores_of(model, posts) > 0)}
        yield Measurement(f"mabsa aspects in {kind} texts, {lang}", len(posts), figures)
