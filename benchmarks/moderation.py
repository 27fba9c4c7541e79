"""Measure the moderation models and methods. Each part prints a table of docs/measurements.md.

python -m benchmarks.moderation ../shared/data [PART...]
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.measuring import records
from scripts.moderation_data import comments, reviews, sample
from scripts.moderation_quality import TESTS, figures, measure
from ugcmill.classify.estimator import Examples
from ugcmill.classify.evaluation import fitted, held_out_predictions, model_predictions
from ugcmill.classify.folds import numbered, sixty_forty
from ugcmill.classify.model_file import load_model, shipped_names
from ugcmill.classify.papers.multistep import Multistep
from ugcmill.core.annotations import Post
from ugcmill.models.methods import METHODS, NO_START, default_estimator

PAPER_SIZE = 1_146_223  # posts
SPLITS = 5
PU_SOURCES = ("youtube_spam", "impermium", "cmv")


def shipped(data: Path) -> None:
    for name in TESTS:
        for each in measure(name, load_model(name), data):
            print(name, each.on, each.rows, each.figures)


def embeddings(data: Path) -> None:
    for name in TESTS:
        if (variant := f"{name}-embeddings") in shipped_names():
            for each in measure(name, load_model(variant), data):
                print(variant, each.on, each.rows, each.figures)


def speed(data: Path) -> None:
    texts = [row.text for row in comments(data, "impermium")]
    for name in TESTS:
        scorer, start = load_model(name).scorer, time.process_time()
        scorer.log_odds(texts)
        print(f"{name}: {len(texts) / (time.process_time() - start):,.0f} texts a CPU second")


def pu(data: Path) -> None:
    for source, method in product(PU_SOURCES, ("pu", "pull", "pnb", "roc-svm")):
        print(source, method, _g_mean(method, None, data, source), flush=True)


def pu_alone(data: Path) -> None:
    for source in PU_SOURCES:
        print(source, "pu --start-from none", _g_mean("pu", NO_START, data, source), flush=True)


def _g_mean(method: str, start_from: str | None, data: Path, source: str) -> str:
    """cmv is positive-unlabelled as it is. Elsewhere half of the training positives are hidden."""
    estimator, start = METHODS[method].estimator, start_from or METHODS[method].start
    if start != NO_START:
        if source in {each.name for each in load_model(start).card.sources}:
            return f"not measured, as {start} learnt from it"
        estimator = default_estimator(method)
    rows = comments(data, source)
    groups = numbered(row.group if source == "cmv" else row.text for row in rows)
    truth = np.array([any(row.labels.get(name) for name in ("spam", "malicious")) for row in rows])
    examples, g_means = Examples([row.text for row in rows], truth, groups), []
    for seed in range(SPLITS):
        train, test = sixty_forty(truth, groups, seed)
        shown = (np.random.default_rng(seed).random(len(rows)) < 0.5) | (source == "cmv")
        scorer = fitted(estimator, replace(examples, truth=truth & shown).subset(train)).scorer_
        g_means.append(model_predictions(scorer, examples.subset(test)).figures()["g_mean"])
    return f"{np.mean(g_means):.3f} (sd {np.std(g_means):.3f})"


def papers(data: Path) -> None:
    """The multistep classifier beside the single SVM, and Reasoning Through Search."""
    rows = list(records(data / "moderation/comments/cmv.jsonl.xz"))
    examples = Examples(
        [row["text"] for row in rows],
        np.array([row["labels"]["malicious"] for row in rows]),
        numbered(row["group"] for row in rows),
        [Post(row["text"], parent_text=row.get("parent_text") or "") for row in rows],
    )
    estimators = {name: METHODS[name].estimator for name in ("svm-bigrams-stems", "malicious")}
    for name, each in (estimators | {"multistep": Multistep(load_model("valence").scorer)}).items():
        found = held_out_predictions(each, examples, [sixty_forty(examples.truth, examples.groups)])
        print("cmv", name, found.measurement("", "break_even", "max_f1").figures, flush=True)
    cases = sample((row for row in reviews(data) if row.train_ok and row.lang == "en"), 3000)
    search = METHODS["rts"].estimator.fit(
        [Post(row.text, categories=(row.source,)) for row in cases],
        [row.labels["valence"] for row in cases],
    )
    for source in ("blitzer", "skytrax"):
        tested = sample((row for row in reviews(data) if row.source == source), 2000)
        print("rts", source, figures(search.scorer_, tested, "valence", source).figures)


def scale(data: Path) -> None:
    """The whole command, on real comments drawn again and again, each with a word of its own."""
    texts = [row.text for source in ("wiki_context", "cmv") for row in comments(data, source)]
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        with (table := Path(folder, "posts.jsonl")).open("w", encoding="utf-8") as lines:
            for row in range(PAPER_SIZE):
                text = f"{chance.choice(texts)} {''.join(chance.choices('abcdefghijklmnop', k=9))}"
                print(
                    json.dumps({"text": text, "label": "1" * (row % 100 == 0)}, ensure_ascii=False),
                    file=lines,
                )
        command = [sys.executable, "-m", "ugcmill", "train", "pull", table, "-o", f"{table}.model"]
        subprocess.run(command, check=True)
        print(f"{table.stat().st_size / 1e6:,.0f} MB of posts")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_maxrss / 2**20:.2f} GB at the peak, {used.ru_utime:.0f} CPU seconds")


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (shipped, embeddings, speed, pu, pu_alone, papers, scale)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    arguments = parser.parse_args()
    for name in arguments.parts:
        PARTS[name](arguments.data)
