"""Measure the shipped UGC classifier: quality on new sources, in the pipeline, and speed.

python -m benchmarks.classifier ../shared/data [texts] [pipeline] [speed] [own-labels]
"""

import argparse
import random
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

from benchmarks.measuring import records
from scripts.ugc_data import Passage, as_page, is_test_blog, is_test_forum, labelled_texts
from ugcmill.classify.estimator import Examples
from ugcmill.classify.evaluation import fitted, model_predictions
from ugcmill.classify.folds import grouped_folds, numbered
from ugcmill.classify.labelling import load_labeller
from ugcmill.classify.methods.ngram_svm import NgramClassifier
from ugcmill.classify.metrics import estimates
from ugcmill.classify.model_file import load_model
from ugcmill.core.records import Block, Kind, Label
from ugcmill.crawler.extract.page import extract


def examples_in(passages: Sequence[Passage], lang: str) -> Examples:
    rows = [each for each in passages if each.lang == lang]
    truth = np.array([each.ugc for each in rows], dtype=bool)
    return Examples([each.text for each in rows], truth, numbered(each.doc for each in rows))


def texts(data: Path, model: str) -> None:
    """Balanced accuracy on the sources that no shipped model may learn from."""
    loaded, tests = load_model(model), labelled_texts(data, train_ok=False)
    for lang in loaded.card.languages:
        if examples := examples_in(tests, lang):
            predictions = model_predictions(loaded.scorer, examples)
            figures = estimates([predictions], examples.groups)
            score = figures["balanced_accuracy"]
            print(
                f"{lang}: balanced accuracy {score.value:.3f} [{score.low:.3f}, {score.high:.3f}], "
                f"AUC {figures['auc'].value:.3f}, {len(examples):,} rows"
            )
            bands = np.digitize([len(text) for text in examples.texts], [150, 400])
            parts = [predictions.subset(np.flatnonzero(bands == band)) for band in range(3)]
            by_length = [f"{part.figures()['balanced_accuracy']:.3f}" for part in parts]
            print("    under 150 characters, under 400, and longer:", *by_length)


def pipeline(data: Path, model: str) -> None:
    """Extraction and labelling together, on sites and documents that were kept from training."""
    labeller = load_labeller(model)
    for name, of_posts in (("webforum", True), ("article_bodies", False)):
        pages = [
            extract(as_page(page)).blocks
            for page in records(data / f"pages/{name}.jsonl.xz")
            if name != "webforum" or is_test_forum(page["site"])
        ]
        blocks = [
            b for page in pages for b in labeller.label(page) if (b.kind != Kind.TEXT) == of_posts
        ]
        share = np.average(
            [b.label == Label.UGC for b in blocks],
            weights=[len(b.own_text.split()) for b in blocks],
        )
        seconds = cpu_seconds(lambda pages=pages: [labeller.label(page) for page in pages])
        print(
            f"{name}: {share:.1%} of the {'post' if of_posts else 'article'} words are ugc; "
            f"{len(pages)} pages, {1000 * seconds / len(pages):.2f} ms of CPU each"
        )
    blogs = defaultdict(list)
    for row in filter(is_test_blog, labelled_texts(data, train_ok=True)):
        blogs[row.doc].append(Block("", "", Kind.TEXT, row.text, row.text, "", lang=row.lang))
    found = sum(labeller.label(blocks)[0].label == Label.UGC for blocks in blogs.values())
    print(
        f"personal blogs: {found} of {len(blogs)} ({found / len(blogs):.1%}) are ugc by text alone"
    )


def speed(data: Path, model: str) -> None:
    """Beside logistic regression on tf-idf of word 1-2-grams and character 2-5-grams."""
    regression = make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), min_df=2),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2),
        ),
        LogisticRegression(C=10, class_weight="balanced", max_iter=1000),
    )
    regression = fitted(regression, examples_in(labelled_texts(data, train_ok=True), "en"))
    sample = examples_in(labelled_texts(data, train_ok=False), "en").texts
    scorer = load_model(model).scorer
    ours = len(sample) / cpu_seconds(lambda: scorer.log_odds(sample))
    theirs = len(sample) / cpu_seconds(lambda: regression.predict_proba(sample))
    print(f"texts a CPU second: {ours:,.0f} against {theirs:,.0f}, or {ours / theirs:.1f} times")


def own_labels(data: Path, model: str) -> None:
    """What 200 labels from new sources add, on other documents of those sources."""
    shipped, tests = load_model(model).scorer, labelled_texts(data, train_ok=False)
    for lang in ("en", "de", "es", "tr", "pt"):
        examples, figures = examples_in(tests, lang), []
        for pool, left_out in grouped_folds(examples.truth, examples.groups, 5):
            labels = examples.subset(np.array(random.Random(0).sample(list(pool), 200)))
            trained = [fitted(NgramClassifier(start=s), labels).scorer_ for s in (shipped, None)]
            each = [model_predictions(s, examples.subset(left_out)) for s in (shipped, *trained)]
            figures.append([predictions.figures()["balanced_accuracy"] for predictions in each])
        before, after, alone = np.mean(figures, axis=0)
        print(f"{lang}: shipped {before:.3f}, with 200 labels {after:.3f}, those alone {alone:.3f}")


def cpu_seconds(job: Callable[[], Any]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def main() -> None:
    parts = {"texts": texts, "pipeline": pipeline, "speed": speed, "own-labels": own_labels}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with texts/ and pages/")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--model", default="ugc")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data, arguments.model)


if __name__ == "__main__":
    main()
