"""Store what release 0.1 (commit 7318317) makes of its demo, in the folder 0.1 beside this file.

Run it with that release's Python, from that release's checkout. The files never change afterwards.
"""

import csv
import importlib
import io
import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from datetime import UTC, datetime
from pathlib import Path

import ugcmill

OUT = Path(__file__).resolve().parent / "0.1"
FORGOTTEN = "Rafa M."
FETCHED = datetime(2027, 1, 1, tzinfo=UTC)
PROBES = [
    "I love my Voltra, the motor is smooth and the range is great.",
    "Awful. The charger broke after a week and nobody answers.",
    "You are a stupid idiot and nobody wants you here.",
    "Buy cheap batteries now at www.shop.example, best price!",
    "The company said on Monday that sales rose 4 percent.",
    "Mein Ladegerät wird heiß, das ist doch Mist.",
]
TRAININGS = {
    "ugc": "ugc blocks.csv",
    "dfpr": "dfpr blocks.csv",
    "insult": "insult abuse.csv",
    "spam": "spam abuse.csv",
    "categories": "insult abuse.csv --category-column site",
    "embeddings": "insult abuse.csv --embeddings",
    "svm": "svm-bigrams-stems abuse.csv",
    "valence": "valence reviews.csv",
    "rts": "rts reviews.csv",
    "multistep": "multistep abuse.csv --valence models/valence.model",
    "pu": "pu removed.csv --start-from models/insult.model",
    "pull": "pull removed.csv",
    "pnb": "pnb removed.csv",
    "roc-svm": "roc-svm removed.csv",
}


def run(command, *more):
    call = [sys.executable, "-m", "ugcmill", *command.split(), *more]
    return subprocess.run(call, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def records(command):
    return [json.loads(line) for line in run(command).splitlines()]


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def write(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def make_corpus():
    run("demo --corpus corpus")
    run("annotate")
    run("gold new pilot --codebook ugc --size 20 --test 0.3 --no-gold")
    for shift, rater in enumerate(("Ann", "Bela", "Chidi")):
        run(f"gold sheet pilot {rater} --size 20 --output {rater}.csv")
        rows = table(Path(f"{rater}.csv").read_text(encoding="utf-8"))
        for at, row in enumerate(rows):
            row["ugc"] = "editorial" if (at + shift) % 4 == 0 else "ugc"
        write("sheet.csv", rows)
        run("gold import pilot sheet.csv")
    decide = importlib.import_module("ugcmill.workflows.review_votes").decide
    with importlib.import_module("ugcmill.storage.corpus").open_corpus(Path("corpus")) as corpus:
        for at, post in enumerate(records("export --flag offensive")):
            decide(corpus, post["id"], {"offensive": at % 2 == 0})
    run("forget --yes --author", FORGOTTEN)


def train_models():
    blocks = records("export --all --identify")
    posts = [block for block in blocks if block["label"] == "ugc"]
    story = next(block["text"] for block in blocks if block["label"] == "editorial")
    news = [s for b in blocks if b["label"] == "editorial" for s in b["text"].split(". ")]
    texts = [(post["text"], "ugc") for post in posts] + [(text, "editorial") for text in news]
    write("blocks.csv", [{"text": text, "label": label} for text, label in texts])
    abuse, removed = [], []
    for at, post in enumerate(posts):
        ending = (" You stupid idiot.", "", "", " Buy it cheap at my shop, moron.", "")[at % 5]
        text, label = post["own_text"] + ending, "yes" if ending else "no"
        abuse.append(
            {"text": text, "label": label, "insult": label, "site": "ab"[at % 2], "article": story}
        )
        cause = ending and ("flaming" if "You" in ending else "advertising")
        removed.append({"text": text, "label": ending and "removed", "cause": cause})
    write("abuse.csv", abuse)
    write("removed.csv", removed)
    stars = [{"text": post["own_text"], "rating": 1 + 4 * (post["valence"] > 0)} for post in posts]
    write("reviews.csv", stars)
    write("probes.csv", [{"text": text} for text in PROBES])
    for name, arguments in TRAININGS.items():
        run(f"train {arguments} --output models/{name}.model")
    return {name: records(f"predict models/{name}.model probes.csv") for name in TRAININGS}


def extractions():
    pages = importlib.import_module("ugcmill.demo.web").pages()
    fields = ("id", "thread_id", "parent_id", "kind", "author", "date", "rating", "text")
    return {
        url: {
            "html": html,
            "blocks": [
                {name: getattr(block, name) for name in fields}
                for block in ugcmill.extract(html, url, fetched_at=FETCHED)
            ],
        }
        for url, html in pages.items()
    }


def postgres_dump():
    servers = importlib.import_module("tests.servers.postgres")
    with servers.serve_postgres() as server:
        run(f"move {server.url}")
        dump = ["pg_dump", "--inserts", "--no-owner", "--no-acl", server.url]
        lines = subprocess.check_output(dump, encoding="utf-8").splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("\\"))  # psql's own commands


def pack(name, content):
    (OUT / f"{name}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make_corpus()
        expected = {
            "forgotten": FORGOTTEN,
            "probes": PROBES,
            "scores": train_models(),
            "masked": records("export --all"),
            "identified": records("export --all --identify"),
            "gold": {
                f"{name} {part}": table(run(f"gold export {name} --format {part} --identify"))
                for name in ("pilot", "review-offensive")
                for part in ("labels", "votes")
            },
            "pages": extractions(),
        }
        shutil.copytree("models", OUT / "models")
        shutil.copy("corpus/corpus.toml", OUT)
        with closing(sqlite3.connect("corpus/corpus.sqlite")) as database:
            database.execute("VACUUM")
        pack("corpus.sqlite", Path("corpus/corpus.sqlite").read_bytes())
        pack("expected.json", json.dumps(expected, indent=1).encode())
        pack("postgres.sql", postgres_dump().encode())
