"""Rebuild the shipped model `ugc-embeddings`, on top of `ugc`.

python -m scripts.build_ugc_embeddings_model ../shared/data
"""

import argparse
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import records
from scripts.build_ugc_model import BROAD_LANGUAGES, FALSE_ALARMS, NARROW_SOURCES
from scripts.ugc_data import Passage, is_test_blog
from ugcmill.classify.estimator import balanced, calibrate
from ugcmill.classify.features import encoder
from ugcmill.classify.labelling import PASSAGE
from ugcmill.classify.methods.encoded import ANY_LANGUAGE, EncodedScorer, features
from ugcmill.classify.methods.stacking import linear_head
from ugcmill.classify.metrics import Predictions
from ugcmill.classify.model import Floats, Measurement, Model, Scorer, post_log_odds
from ugcmill.classify.model_file import SHIPPED, load_model, save_model
from ugcmill.core.annotations import Post

MOST = {"core_en": 900, "core_fi_fr_sv": 500, "cimt": 600, "germeval2018": 600}  # rows of a kind
TEST_ROWS = 1200  # of a language
COST = 0.5
# The slopes of the n-gram model and the head, and a shift. Outside its main languages the first
# learnt only from hotel reviews and translated news.
HOME_MIX, FOREIGN_MIX = [0.8, 0.4, -0.3], [0.15, 1.0, 0.0]
# For main text, each part is already set for few false alarms, and their sum would miss blogs.
MAIN_TEXT_MIX = [0.8, 0.4, 0.4]


def sampled(data: Path, *, train_ok: bool) -> Iterator[Passage]:
    """Read the labelled texts in a fixed random order, and no more of any kind than is needed."""
    rows = [row for path in sorted(data.glob("texts/ugc/*.jsonl.xz")) for row in records(path)]
    counts = Counter[object]()
    for r in sorted(rows, key=lambda row: zlib.crc32(row["id"].encode())):
        if r["train_ok"] == train_ok:
            kind = (r["source"], r["lang"], r["label"], r["genre"] == "personal_blog")
            most = 60 if r["source"] in (*NARROW_SOURCES, "nsmc") else MOST.get(r["source"], 300)
            counts[kind if train_ok else r["lang"]] += 1
            if counts[kind] <= most if train_ok else counts[r["lang"]] <= TEST_ROWS:
                text, ugc = r["text"][:PASSAGE], r["label"] == "ugc"
                yield Passage(text, ugc, r["lang"], r["source"], r["genre"], r["doc"])


def head(passages: Sequence[Passage]) -> tuple[Floats, float, Floats]:
    """Learn weights and a bias, calibrated on each main language when that is left out.

    Also gives those left-out log-odds.
    """
    vectors = features([each.text for each in passages])
    truth, langs = (np.array([getattr(p, name) for p in passages]) for name in ("ugc", "lang"))
    weights = np.array([1 if each.source.startswith("core") else 0.5 for each in passages])
    for lang in np.unique(langs):
        if len(set(truth[rows := langs == lang])) == 2:
            weights[rows] = balanced(truth[rows], weights[rows])
    scores = np.zeros(len(passages))
    for lang in BROAD_LANGUAGES:
        rest = langs != lang
        slopes, bias = linear_head(vectors[rest], truth[rest], weights[rest], COST)
        scores[~rest] = vectors[~rest] @ slopes + bias
    broad = np.isin(langs, BROAD_LANGUAGES)
    (slope,), shift = calibrate([scores[broad]], truth[broad], weights[broad], [1.0])
    slopes, bias = linear_head(vectors, truth, weights, COST)
    return slope * slopes, slope * bias + shift, slope * scores + shift


def stacked(inner: Scorer, weights: Floats, bias: float, home_mix: list[float]) -> EncodedScorer:
    """Put a linear head on the encoder's vectors beside a small model."""
    mixes = dict.fromkeys(BROAD_LANGUAGES, home_mix) | {ANY_LANGUAGE: FOREIGN_MIX}
    return EncodedScorer(inner, weights.astype(np.float32), bias, mixes, encoder.NAME)


def main_text_scorer(inner: Scorer, passages: Sequence[Passage]) -> EncodedScorer:
    """Personal blogs against publishers' pages, with few false alarms in an unseen language."""
    chosen = [p for p in passages if not p.ugc or p.genre == "personal_blog"]
    weights, bias, scores = head(chosen)
    on_web = [p.source.startswith("core") and not p.ugc for p in chosen]
    threshold = float(np.quantile(scores[on_web], 1 - FALSE_ALARMS))
    return stacked(inner, weights, bias - threshold, MAIN_TEXT_MIX)


def measurements(scorer: Scorer, tests: Sequence[Passage]) -> Iterator[Measurement]:
    """Measure a model in each language that has enough test rows of both labels."""
    by_language = defaultdict(list)
    for each in tests:
        by_language[each.lang].append(each)
    for lang, rows in sorted(by_language.items()):
        truth = np.array([each.ugc for each in rows])
        if min(truth.sum(), (~truth).sum()) >= 20:
            odds = post_log_odds(scorer, [Post(each.text, lang) for each in rows])
            found = Predictions(truth, (odds >= 0).astype(float), odds)
            yield found.measurement(f"{lang}, sources not trained on")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/")
    data, base = parser.parse_args().data, load_model("ugc")
    assert base.main_text
    passages = [each for each in sampled(data, train_ok=True) if not is_test_blog(each)]
    scorer = stacked(base.scorer, *head(passages)[:2], HOME_MIX)
    quality = list(measurements(scorer, list(sampled(data, train_ok=False))))
    for each in quality:
        print(each.on, each.rows, each.figures)
    shown = {each.on[:2] for each in quality if each.figures["balanced_accuracy"] >= 0.7}
    card = replace(
        base.card,
        name="ugc-embeddings",
        method="ugc with embeddings",
        languages=sorted({*base.card.languages, *shown}),
        quality=quality,
    )
    model = Model(scorer, card, main_text_scorer(base.main_text, passages))
    save_model(model, SHIPPED / "ugc-embeddings.model", base)


if __name__ == "__main__":
    main()
