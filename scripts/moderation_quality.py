"""Measure the moderation models on sources that they did not learn from."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scripts.moderation_data import Row, comments, forum_posts, reviews, sample
from ugcmill.classify.metrics import Predictions
from ugcmill.classify.model import Measurement, Scorer

# For each model: a source, and the label there that it is judged by.
TESTS = {
    "insult": [("olid", "insult")],
    "malicious": [("impermium", "malicious")],
    "offensive": [
        ("germeval2021", "offensive"),
        ("olid", "offensive"),
        ("md_agreement", "offensive"),
        ("wiki_context", "offensive"),
    ],
    "profanity": [("civil_spans", "profanity"), ("jigsaw_sample", "profanity")],
    "spam": [("reddit_rules", "spam")],
}
VALENCE_TESTS = ("blitzer", "skytrax", "coffee", "insurance")
IDENTITY_CASES = ("ident_neutral_nh", "ident_pos_nh")


def measure(name: str, scorer: Scorer, data: Path, most: int = 10**6) -> Iterator[Measurement]:
    """`most` limits the rows of each source."""
    if name == "valence":
        for source in VALENCE_TESTS:
            rows = sample((row for row in reviews(data) if row.source == source), most)
            yield _figures(scorer, rows, name, ["accuracy", "balanced_accuracy", "auc"])
        return
    for source, label in TESTS[name]:
        rows = sample((row for row in comments(data, source) if label in row.labels), most)
        yield _figures(scorer, rows, label, ["auc", "precision", "recall", "false_alarms"])
    languages = ("en",) if name == "spam" else ("en", "de")
    forum = [row for row in forum_posts(data, test=True) if row.lang in languages]
    yield _flagged(scorer, forum, "webforum, posts of sites not trained on", "flagged")
    mentions = [row for row in comments(data, "hatecheck") if row.labels["case"] in IDENTITY_CASES]
    yield _flagged(scorer, mentions, "hatecheck, harmless mentions of groups", "false_alarms")


def _figures(scorer: Scorer, rows: Sequence[Row], label: str, names: list[str]) -> Measurement:
    odds = scorer.log_odds([row.text for row in rows])
    truth = np.array([row.labels[label] for row in rows])
    found = Predictions(truth, (odds >= 0).astype(float), odds).figures()
    found |= {
        "precision": found["precision_positive"],
        "recall": found["recall_positive"],
        "false_alarms": 1 - found["recall_negative"],
    }
    return Measurement(rows[0].source, len(rows), {name: round(found[name], 3) for name in names})


def _flagged(scorer: Scorer, rows: Sequence[Row], on: str, name: str) -> Measurement:
    share = np.mean(scorer.log_odds([row.text for row in rows]) >= 0)
    return Measurement(on, len(rows), {name: round(float(share), 3)})
