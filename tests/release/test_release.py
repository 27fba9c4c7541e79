"""What release 0.1 stored must open whole. make_0_1.py made the files, with that release."""

import csv
import io
import json
import os
import shutil
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command

import ugcmill as package
from tests.conftest import need
from tests.moderation_support import run_fixture  # noqa: F401
from tests.release.stored import STORED, unpacked
from ugcmill.demo import demo_options
from ugcmill.storage.database import REVISION
from ugcmill.storage.store import connect

# What a block is. Text may be masked better, and what analyses say of it may improve.
IDENTITY = (
    "id", "site", "kind", "author", "date", "rating", "lang", "label", "ugc_score", "model",
    "queries", "thread_id", "parent_id", "position", "first_seen", "gone_at", "duplicate_of",
)  # fmt: skip
WORDING = ("title", "text", "own_text", "url", "permalink", "source_id")


EXPECTED = json.loads(unpacked("expected.json"))


def only(rows, names):
    return [{name: row[name] for name in names} for row in rows]


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Lays the release's corpus out in the folder `corpus`."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    settings = Path(shutil.copy(STORED / "corpus.toml", folder))
    if request.param == "sqlite":
        (folder / "corpus.sqlite").write_bytes(unpacked("corpus.sqlite"))
        return folder / "corpus.sqlite"
    server = request.getfixturevalue("postgres")
    url = server.fresh()
    server.sql(
        unpacked("postgres.sql")
        .decode()
        .replace(" public.", f" {url.split('%3D')[1]}.")
        .replace("'public.", f"'{url.split('%3D')[1]}.")
    )
    settings.write_text(f'database = "{url}"\n{settings.read_text()}')
    return url


def test_a_corpus_keeps_its_blocks_pseudonyms_scores_and_decisions(location, run):
    named = run("export", "--all", "--identify").rows
    assert only(named, IDENTITY + WORDING) == only(EXPECTED["identified"], IDENTITY + WORDING)
    assert only(run("export", "--all").rows, IDENTITY) == only(EXPECTED["masked"], IDENTITY)
    for block, before in zip(named, EXPECTED["identified"], strict=True):
        for model, said in before["annotations"].items():
            assert only([block["annotations"][model]], said) == [said]
    assert len(run("export", "--upheld").rows) == 2
    assert run("search", "charger", "--count").stdout != "0\n"


def test_a_corpus_keeps_its_gold_sets_and_votes(location, run):
    for export, rows in EXPECTED["gold"].items():
        name, part = export.split()
        text = run("gold", "export", name, "--format", part, "--identify").stdout
        assert rows
        assert only(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))), rows[0]) == rows


def test_its_gold_labels_become_tags(location, run):
    run("annotate", "--search", "charger")
    labelled = {row["id"]: row["label"] for row in EXPECTED["gold"]["pilot labels"] if row["label"]}
    tagged = [row for row in run("export", "--all").rows if row["tags"]]
    assert {row["id"]: row["tags"][0]["value"] for row in tagged} == labelled != {}


def test_reading_its_pages_again_adds_nothing_and_brings_nobody_back(location, run):
    run("reprocess", "--workers", 1)
    blocks = run("export", "--all", "--identify").rows
    assert [block["id"] for block in blocks] == [block["id"] for block in EXPECTED["identified"]]
    assert EXPECTED["forgotten"] not in {block["author"] for block in blocks}


def test_harvesting_its_web_again_doubles_nothing_and_brings_nobody_back(
    location, run, ugcmill, monkeypatch
):
    pages = {url: page["html"] for url, page in EXPECTED["pages"].items()}
    monkeypatch.setattr("ugcmill.demo.web.pages", lambda: pages)  # the demo's web as it was then
    with demo_options(Path("corpus")):
        proxies = {name: os.environ[name] for name in ("http_proxy", "https_proxy")}
        ugcmill("harvest", "--refresh", "--delay", 0, "--workers", 1, env=proxies)
    blocks = run("export", "--all", "--identify").rows
    # The demo's web has grown since, so there are other blocks too.
    texts = {(block["site"], block["own_text"]) for block in EXPECTED["identified"]}
    known = [block for block in blocks if (block["site"], block["own_text"]) in texts]
    kept = ("id", "thread_id", "author", "gone_at")
    assert only(known, kept) == only(EXPECTED["identified"], kept)
    assert EXPECTED["forgotten"] not in {block["author"] for block in blocks}


def test_a_migration_that_fails_leaves_the_corpus_as_it_was(location, monkeypatch, caplog):
    def tables():
        with database.read() as connection:
            return sorted(sa.inspect(connection).get_table_names())

    def upgrade(config, revision, real=command.upgrade):
        real(config, revision)
        if revision == REVISION:
            raise OSError("The disk is full")

    need(REVISION > "0001", "a migration")
    monkeypatch.setattr(command, "upgrade", upgrade)
    with connect(location) as database:
        before = tables()
        with pytest.raises(OSError, match="full"):
            database.migrate()
        assert (database.revision(), tables()) == ("0001", before)
    assert "Upgrading the corpus, step 1 of" in caplog.text


@pytest.mark.parametrize("name", EXPECTED["scores"])
def test_a_model_keeps_its_scores(name, run):
    tolerance = 1e-4
    if name == "embeddings":
        need(find_spec("tokenizers"), "the embeddings extra")
        tolerance = 0.01  # its kernels differ from one processor to the next
    Path("probes.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in EXPECTED["probes"]))
    found = run("predict", STORED / "models" / f"{name}.model", "probes.jsonl").rows
    before = EXPECTED["scores"][name]
    assert [row["score"] for row in found] == pytest.approx(
        [row["score"] for row in before], abs=tolerance
    )
    assert [row.get("cause") for row in found] == [row.get("cause") for row in before]


@pytest.mark.parametrize("url", EXPECTED["pages"])
def test_a_page_gives_the_same_posts_and_ids(url):
    page, fetched = EXPECTED["pages"][url], datetime.fromisoformat("2027-01-01T00:00Z")
    blocks = package.extract(page["html"], url, fetched_at=fetched)
    fields = page["blocks"][0]
    assert [{name: getattr(block, name) for name in fields} for block in blocks] == page["blocks"]
