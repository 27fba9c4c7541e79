"""What the tests of import, search and review share: a forum, commands and plain models."""

import json
import zlib
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from tests.gold_support import write_table
from ugcmill.annotate import run as annotating
from ugcmill.annotate import scoring
from ugcmill.annotate.analyses import registry, sentiment
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.cli import main
from ugcmill.core.annotations import AnalysisInfo, Annotation
from ugcmill.core.query import Query
from ugcmill.crawler.sources.tables.columns import ImportOptions
from ugcmill.crawler.sources.tables.importing import import_table
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.store import open_store

COLUMNS = ("id", "thread_id", "title", "author", "date", "parent_id", "rating", "lang", "text")
SPAM = "Cheap kettles at my casino"
FORUM = [
    dict(zip(COLUMNS, row, strict=True))
    for row in [
        (1, "k", "Kettle leaks", "Ann", "2026-01-05", "", "", "en", "My kettle leaks at the lid."),
        (2, "k", "Kettle leaks", "Bob", "2026-01-06", 1, "", "en", "Shut the lid, you idiot."),
        (3, "k", "Kettle leaks", "Cem", "2026-02-01", "", "", "en", "Write to cem@mail.example"),
        (4, "k", "Kettle leaks", "Bob", "2026-02-02", 3, "", "en", "Idiot! Moron! Try my casino."),
        (5, "k", "Kettle leaks", "Eve", "2026-02-03", "", "", "en", SPAM),
        (6, "l", "Lamp", "Eve", "2026-03-01", "", "", "en", SPAM),
        (7, "l", "Lamp", "Ann", "2026-03-31T23:00", "", 5, "en", "A great lamp, and a café lamp."),
        (8, "l", "Lamp", "Luc", "2025-12-31", "", 1, "fr", "Quel idiot a fait cette lampe ?"),
    ]
]


@dataclass(eq=False)
class WordList(Analysis):
    """Stands in for a shipped model, so that no test hangs on trained scores."""

    name: str
    listed: tuple[str, ...]
    threshold: float | None = 0.5
    cause: str | None = None
    edition: int = 1
    seen: list = field(default_factory=list)

    @property
    def info(self):
        version, kind = f"{self.name}@{self.edition}", "score" if self.threshold is None else "flag"
        return AnalysisInfo(self.name, version, kind, self.threshold, "yes", "no")

    def run(self, posts):
        self.seen += posts
        return [[self._judge(post)] if post.lang == "en" else [] for post in posts]

    def _judge(self, post):
        words = [word for word in self.listed if word in post.text.lower()]
        if self.threshold is None:
            return Annotation(score=-1.5 if words else 1.0)
        if not words:
            return Annotation(score=zlib.crc32(post.text.encode()) % 40 / 100)
        score = round(0.5 + 0.2 * len(words), 4)
        return Annotation(score=score, label=self.cause, flagged=True, words=words)


@pytest.fixture(name="models")
def models_fixture(monkeypatch):
    models = {
        "insult": WordList("insult", ("idiot", "moron"), cause="flaming"),
        "spam": WordList("spam", ("casino",)),
        "valence": WordList("valence", ("leaks", "idiot"), threshold=None),
    }
    for module in (annotating, scoring):
        monkeypatch.setattr(module, "load_analysis", lambda corpus, name: models[name])
    monkeypatch.setattr(sentiment, "FORMER_VERSIONS", ("valence@1",))
    monkeypatch.setattr(registry, "DEFAULT_MODELS", tuple(models))
    return models


def import_rows(folder, rows, **layout):
    table = write_table(folder.parent / "posts.csv", rows)
    return import_table(
        folder, table, ImportOptions(**{"site": "forum.example", "lang": "en"} | layout)
    )


def stored(folder, **selection):
    with open_store(folder) as corpus, corpus.database.read() as connection:
        return list(select_blocks(connection, Query(**selection)))


def by_number(folder, **selection):
    return {int(block.source_id): block for block in stored(folder, **selection)}


@pytest.fixture(name="forum")
def forum_fixture(tmp_path, models):
    """The folder of an annotated corpus."""
    import_rows(tmp_path / "corpus", FORUM)
    annotating.annotate(tmp_path / "corpus")
    return tmp_path / "corpus"


@pytest.fixture(name="run")
def run_fixture(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*args, status=0):
        monkeypatch.setattr("sys.argv", ["ugcmill", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capsys.readouterr()
        assert ended.value.code == status, stderr
        rows = [json.loads(line) for line in stdout.split("\n") if line.startswith("{")]
        return SimpleNamespace(stdout=stdout, stderr=stderr, rows=rows)

    return run
