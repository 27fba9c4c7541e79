"""Own models: `text` from few labels, where it is unsure and its speed; `valence` from stars.

python -m benchmarks.own_models few|unsure|speed|stars [--data ../shared/data] [--draws N]
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.measuring import records
from ugcmill import estimator
from ugcmill.classify.features import encoder
from ugcmill.classify.methods.text import AnyLabelClassifier

# Each with its file, its column of labels, and the rows that are read.
SETS = {
    "banking": ("themes", "theme", 2620),
    "complaints": ("tags", "label", 2000),
    "suggestions": ("tags", "label", 2000),
}
TESTED = 800
SIDES = ("negative", "positive")
START, STEP, UNSURE, RANDOM = 50, 50, 250, 400  # labels


def rows(data: Path, name: str) -> tuple[Any, Any]:
    file, column, count = SETS[name]
    every = records(data / f"opinions/{file}.jsonl.xz")
    found = [row for row in every if row["source"] == name][:count]
    texts, labels = ([row[key] for row in found] for key in ("text", column))
    return np.array(texts, object), np.array(labels)


def quality(model: AnyLabelClassifier, texts: Any, labels: Any) -> dict[str, float]:
    called = model.predict(texts)
    chances = model.predict_proba(texts)
    sure = chances[np.arange(len(texts)), np.searchsorted(model.classes_, called)]
    figures = {"macro F1": f1_score(labels, called, average="macro")}
    figures |= {"accuracy": np.mean(called == labels), "mean probability": sure.mean()}
    return figures | (
        {"AUC": roc_auc_score(labels, chances[:, 1])} if chances.shape[1] == 2 else {}
    )


def report(title: str, draws: list[dict[str, float]]) -> None:
    each = ((name, [draw[name] for draw in draws]) for name in draws[0])
    print(
        title,
        *(f"{n} {np.mean(v):.3f} (sd {np.std(v):.3f})" for n, v in each),
        sep="; ",
        flush=True,
    )


def few(data: Path, draws: int) -> None:
    """Train on labels drawn at random, and test on other rows."""
    for name in SETS:
        (texts, labels), count = rows(data, name), 200 if name == "banking" else 50
        for embeddings in (True, False):
            found = []
            for seed in range(draws):
                order = np.random.default_rng(seed).permutation(len(texts))
                test, train = order[:TESTED], order[TESTED : TESTED + count]
                model = AnyLabelClassifier(embeddings).fit(texts[train], labels[train])
                found.append(quality(model, texts[test], labels[test]))
            report(f"{name}, {count} labels, {'with' if embeddings else 'no'} encoder", found)


def unsure(data: Path, draws: int) -> None:
    """Grow a set as `gold grow --unsure` does, by the smallest margins, and compare with chance."""
    for name in SETS:
        texts, labels = rows(data, name)
        found: dict[str, list[dict[str, float]]] = {}
        for seed in range(draws):
            order = np.random.default_rng(seed).permutation(len(texts))
            test, pool = order[:TESTED], order[TESTED:]
            chosen = pool[:START]
            while len(chosen) < UNSURE:
                scorer = AnyLabelClassifier().fit(texts[chosen], labels[chosen]).scorer_
                rest = np.setdiff1d(pool, chosen)
                margins = np.abs(scorer.log_odds(texts[rest].tolist()))
                chosen = np.append(chosen, rest[np.argsort(margins)[:STEP]])
            ways = {"unsure": chosen, "random": pool[:UNSURE], "more random": pool[:RANDOM]}
            for way, train in ways.items():
                model = AnyLabelClassifier().fit(texts[train], labels[train])
                figures = quality(model, texts[test], labels[test])
                found.setdefault(f"{len(train)} {way.split()[-1]}", []).append(figures)
        for way, each in found.items():
            report(f"{name}, {way}", each)


def speed(data: Path, _: int) -> None:
    """Train on 1,000 labels whose vectors are known, as they are in an analysed corpus."""
    texts, labels = (column[:1000] for column in rows(data, "banking"))
    encoder.encode(texts.tolist())
    started = time.perf_counter()
    AnyLabelClassifier().fit(texts, labels)
    print(f"1,000 rows with 28 labels: {time.perf_counter() - started:.1f} s")


def stars(data: Path, _: int) -> None:
    """Train `valence` on 500 reviews, and test it on 500 others and on texts of other kinds."""
    reviews = (r for r in records(data / "texts/valence/en.jsonl.xz") if r["source"] == "skytrax")
    sided = [(r["text"], r["polarity"]) for r in reviews if r.get("polarity") in SIDES]
    drawn = np.random.default_rng(0).permutation(np.array(sided, object))
    tests = {"skytrax": drawn[500:1000]}
    for source in ("github", "airline_tweets"):
        found = (r for r in records(data / "opinions/tone.jsonl.xz") if r["source"] == source)
        tests[source] = np.array([(row["text"], row["label"]) for row in found], object)
    models = {"default": estimator("valence"), "alone": estimator("valence", start=None)}
    for title, model in models.items():
        model.fit(drawn[:500, 0], drawn[:500, 1] == "positive")
        for source, (texts, labels) in ((name, test.T) for name, test in tests.items()):
            valences = 2 * np.tanh(model.decision_function(texts) / 2)
            called = np.where(abs(valences) < 0.5, "neutral", np.take(SIDES, valences > 0))
            figures = {"accuracy": np.mean(called == labels)}
            if (neutral := labels == "neutral").any():
                figures["macro F1"] = f1_score(labels, called, average="macro")
                figures["neutral given a side"] = np.mean(called[neutral] != "neutral")
            report(f"{title}, {source}, {len(texts)} rows", [figures])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["few", "unsure", "speed", "stars"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--draws", type=int, default=10)
    given = parser.parse_args()
    globals()[given.part](given.data, given.draws)
