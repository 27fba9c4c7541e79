"""How good and how quick themes are, and whether the report's trends are real.

python -m benchmarks.themes quality     AMI on labelled themes, with and without the encoder
python -m benchmarks.themes news        planted complaints, and trends under shuffled dates
python -m benchmarks.themes speed [--peer PYTHON]     against BERTopic, installed for that Python

--keep FOLDER keeps the corpora with their vectors, so that a second run encodes nothing.
"""

import argparse
import json
import random
import shutil
import subprocess
import time
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import sqlalchemy as sa

import ugcmill
from benchmarks.measuring import SHARED, cost_of, records
from ugcmill.annotate.themes.reader import Reader
from ugcmill.annotate.vectors import encode_posts
from ugcmill.core.annotations import Post
from ugcmill.core.settings import save_settings
from ugcmill.corpus import Corpus
from ugcmill.storage.annotations import annotations
from ugcmill.storage.schema import blocks

Row = dict[str, Any]
ROWS = 1500  # of each source
SHUFFLES = 60
PESTS = (
    "I saw a cockroach crawling across the buffet counter. Disgusting, and the staff shrugged.",
    "A mouse ran under the seats while we were eating. Never again.",
    "There were flies all over the sandwiches and nobody covered the food.",
    "Ants everywhere around the coffee machine and in the sugar bowl.",
    "Got bitten by bed bugs on the sofa in the rest area. My legs itched for the whole flight.",
    "Rat droppings behind the chairs in the corner. This place needs pest control.",
    "Two cockroaches in the shower room. I left at once.",
    "The lounge has a mice problem, I saw three of them near the bar.",
)
BERTOPIC = """
import json, numpy
from bertopic import BERTopic
BERTopic(language=None).fit_transform(json.load(open("texts.json")), numpy.load("vectors.npy"))
"""


def read(name: str) -> list[Row]:
    return list(records(SHARED / "data" / f"{name}.jsonl.xz"))


def lounges() -> list[Row]:
    """Real reviews, with made-up dates over two years."""
    rows = [row for row in read("texts/valence/en") if row["domain"] == "airline_lounge"]
    pick, last = random.Random(0), date(2025, 12, 20)
    return [
        {"id": row["id"], "text": row["text"], "rating": row["stars"], "date": str(day)}
        for row in rows
        for day in [last - timedelta(pick.randrange(720))]
    ]


def imported(folder: Path, rows: Iterable[Row], **settings: Any) -> Corpus:
    corpus = ugcmill.open_corpus(folder, identify=True, create=True)
    save_settings(folder, settings)
    (table := folder / "table.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    corpus.import_table(table)
    return corpus


def quality(work: Path, _: argparse.Namespace) -> None:
    from sklearn.metrics import adjusted_mutual_info_score

    every, scores = read("opinions/themes"), dict[bool, list[float]]({True: [], False: []})
    for source in dict.fromkeys(row["source"] for row in every):
        rows = [row for row in every if row["source"] == source][:ROWS]
        for encodes, found in scores.items():
            texts = ({"id": row["id"], "text": row["text"]} for row in rows)
            corpus = imported(work / source, texts, embeddings=encodes)
            corpus.refit_themes()
            main = {b.source_id: b.themes[0].theme if b.themes else "" for b in corpus.blocks()}
            ours = [main[row["id"]] for row in rows]
            found.append(adjusted_mutual_info_score([row["theme"] for row in rows], ours))
            themes, none = len(corpus.themes()), ours.count("") / len(rows)
            print(f"{source:15} {encodes=!s:5} {found[-1]:.3f}, {themes} themes, {none:.0%} none")
    print(f"Mean AMI {fmean(scores[True]):.3f}, and without the encoder {fmean(scores[False]):.3f}")


def _earlier(work: Path) -> Corpus:
    corpus = imported(work / "lounges", lounges()[60:], embeddings=True)
    corpus.report()
    return corpus


def _copy(corpus: Corpus, folder: Path) -> Corpus:
    shutil.rmtree(folder, ignore_errors=True)
    return ugcmill.open_corpus(shutil.copytree(corpus.folder, folder))


def news(work: Path, _: argparse.Namespace) -> None:
    earlier = _earlier(work)
    pests = [{"id": f"pest{n}", "text": text, "rating": 1} for n, text in enumerate(PESTS)]
    for planted in (pests, []):
        rows = (row | {"date": "2025-12-24"} for row in lounges()[:60] + planted)
        report = imported(_copy(earlier, work / "next week").folder, rows).report()
        found = [
            f"{new.theme}: {new.hits} posts, {new.earlier_hits} before"
            for new in report.new_subjects
        ]
        print(f"New with {len(planted)} pests among {60 + len(planted)}: {found}")
    corpus, announcing = _copy(earlier, work / "shuffled"), 0
    days, pick = [row["date"] for row in lounges()[60:]], random.Random(1)
    redate = blocks.update().where(blocks.c.number == sa.bindparam("row"))
    for _ in range(SHUFFLES):
        pick.shuffle(days)
        with corpus.store() as store, store.database.write() as connection:
            connection.execute(redate, [{"row": n, "date": day} for n, day in enumerate(days, 1)])
        report = corpus.report()
        announcing += bool(report.changes or report.trend.is_change or report.new_subjects)
    print(f"{announcing} of {SHUFFLES} reports with shuffled dates announce a trend")


def speed(work: Path, options: argparse.Namespace) -> None:
    corpus = _earlier(work)
    texts = [block.own_text for block in corpus.blocks()]
    with corpus.store() as store:
        assert Reader(store).encodes
        encoded = encode_posts(store, list(map(Post, texts)))
    np.save(work / "vectors.npy", np.array([each.vector for each in encoded]))
    (work / "texts.json").write_text(json.dumps(texts))
    with _copy(corpus, work / "corpus").store() as store, store.database.write() as connection:
        connection.execute(annotations.delete().where(annotations.c.analysis == "themes"))
        connection.execute(sa.text("DELETE FROM facts WHERE name LIKE 'theme%'"))
    ours = cost_of(["-m", "ugcmill", "annotate", "themes"], work)
    print(f"annotate themes on {len(texts):,} reviews with stored vectors: {ours.wall:.1f} s")
    if options.peer:
        began = time.perf_counter()
        subprocess.run([options.peer, "-c", BERTOPIC], cwd=work, check=True, capture_output=True)
        theirs = time.perf_counter() - began
        print(
            f"BERTopic on the same vectors: {theirs:.1f} s, or {theirs / ours.wall:.1f} times that"
        )


def main() -> None:
    parts = {part.__name__: part for part in (quality, news, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--peer")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        work = (options.keep or Path(temporary)).resolve()
        work.mkdir(exist_ok=True)
        parts[options.part](work, options)


if __name__ == "__main__":
    main()
