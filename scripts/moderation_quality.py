"""Measure the moderation models on sources that they did not learn from.

Each source is cut in two. The models' settings were chosen on the figures of one half, and
`measure` reads only the other.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scripts.moderation_data import Row, comments, forum_posts, sample
from ugcmill.classify.metrics import Predictions
from ugcmill.classify.model import Measurement, Model, Scorer

_HATECHECK = [("multilingual_hatecheck", lang) for lang in ("de", "es", "fr", "it", "pl")]
# For each model: a source, a language, and the label there that it is judged by.
TESTS = {
    "offensive": [
        ("olid", "en", "offensive"),
        ("md_agreement", "en", "offensive"),
        ("germeval2021", "de", "offensive"),
        ("told_br", "pt", "offensive"),
    ],
    "insult": [
        ("olid", "en", "insult"),
        ("germeval2021", "de", "offensive"),
        ("told_br", "pt", "insult"),
    ],
    "malicious": [("impermium", "en", "malicious"), ("germeval2021", "de", "offensive")],
    "threat": [("ethos", "en", "threat"), *((*each, "threat") for each in _HATECHECK)],
    "hate": [
        ("ethos", "en", "hate"),
        ("hatecheck", "en", "hate"),
        *((*each, "hate") for each in _HATECHECK),
    ],
    "profanity": [("civil_spans", "en", "profanity"), ("jigsaw_sample", "en", "profanity")],
    "spam": [("reddit_rules", "en", "spam")],
}
IDENTITY_CASES = ("ident_neutral_nh", "ident_pos_nh")
MOST = 2000  # rows of a source
# No German source labels attacks on a participant. Toxic comments that address one come nearest.
_ADDRESSING = re.compile(r"\b(?:[Dd]u|[Dd]ich|[Dd]ir|[Dd]eine?|Sie|Ihnen)\b")


def is_for_tuning(row: Row) -> bool:
    """Say whether a row is in the half on which settings were chosen."""
    return zlib.crc32(row.id.encode() + b"x") % 2 == 0


def measure(name: str, model: Model, data: Path, *, tuning: bool = False) -> Iterator[Measurement]:
    """Measure a model in each of its languages."""
    for source, lang, label in TESTS[name]:
        if lang not in model.card.languages:
            continue
        rows = [r for r in comments(data, source) if r.lang == lang and label in r.labels]
        if (name, lang) == ("malicious", "de"):
            rows = [row for row in rows if _ADDRESSING.search(row.text)]
        rows = sample((row for row in rows if is_for_tuning(row) == tuning), MOST)
        yield figures(model.scorer, rows, label, f"{source} ({lang})")
    forum = [row for row in forum_posts(data, test=True) if row.lang in model.card.languages]
    yield _flagged(model.scorer, forum, "webforum, posts of sites not trained on", "flagged")
    mentions = [row for row in comments(data, "hatecheck") if row.labels["case"] in IDENTITY_CASES]
    yield _flagged(model.scorer, mentions, "hatecheck, harmless mentions of groups", "false_alarms")


def figures(scorer: Scorer, rows: Sequence[Row], label: str, on: str) -> Measurement:
    """Give the AUC on labelled rows, and precision, recall and false alarms at the threshold."""
    odds = scorer.log_odds([row.text for row in rows])
    truth = np.array([row.labels[label] for row in rows])
    found = Predictions(truth, (odds >= 0).astype(float), odds).figures()
    named = {
        "auc": found["auc"],
        "precision": found["precision_positive"],
        "recall": found["recall_positive"],
        "false_alarms": 1 - found["recall_negative"],
    }
    return Measurement(on, len(rows), {name: round(value, 3) for name, value in named.items()})


def _flagged(scorer: Scorer, rows: Sequence[Row], on: str, name: str) -> Measurement:
    share = np.mean(scorer.log_odds([row.text for row in rows]) >= 0)
    return Measurement(on, len(rows), {name: round(float(share), 3)})
