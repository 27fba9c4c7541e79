"""A filter is declared once, and selects the same wherever it is given."""

import os
import shutil
import subprocess
import sys
from urllib.parse import urlencode

import pytest
import tomlkit

from tests.conftest import need
from tests.moderation_support import (  # noqa: F401
    forum_fixture,
    import_rows,
    models_fixture,
    run_fixture,
)
from tests.ugcmill.web.client import owner
from ugcmill import open_corpus
from ugcmill.annotate.gold.load import read_study
from ugcmill.core.query import FILTERS
from ugcmill.core.settings import read_settings
from ugcmill.storage.posts.filters import CONDITIONS
from ugcmill.storage.store import open_store


def test_each_filter_has_its_condition():
    assert CONDITIONS.keys() == FILTERS.keys()


@pytest.mark.parametrize(
    ("name", "value", "numbers"),
    [
        ("valence", "negative", {1, 2, 4}),
        ("search", "lid -idiot", {1}),
        ("flag", "insult", {2, 4}),
        ("date", "2026-01", {1, 2}),
        ("rating", "4..", {7}),
        ("author", "Ann", {1, 7}),
        ("lang", "FR", {8}),
    ],
)
def test_commands_pages_scripts_samples_and_schedules_agree(forum, run, name, value, numbers):
    corpus = open_corpus(forum)
    ids = {block.id for block in corpus.blocks() if int(block.source_id) in numbers}
    (forum / "corpus.toml").write_text(
        tomlkit.dumps({"exports": [{"output": "a.csv", name: value}]})
    )
    run("gold", "new", "s", "--no-gold", f"--{name}", value)
    with open_store(forum) as store:
        download = owner(store).get(f"/posts/download/jsonl?{urlencode({name: value})}").text
        assert {item.id for item in read_study(store, "s").items} == ids
    assert download == run("export", f"--{name}", value).stdout
    assert {row["id"] for row in run("search", "--json", f"--{name}", value).rows} == ids
    assert {block.id for block in corpus.blocks(**{name: value})} == ids
    assert {block.id for block in corpus.blocks(**read_settings(forum).exports[0].filters)} == ids


def test_a_page_never_writes_but_a_command_scores_what_it_would_miss(forum, run):
    import_rows(forum, [{"text": "My other kettle leaks too."}])
    run("annotate", "--drop", "valence")
    with open_store(forum) as store:
        assert "no sentiment yet" in owner(store).get("/posts/?valence=negative").text
    assert all(block.valence is None for block in open_corpus(forum).blocks())
    assert run("search", "--count", "--valence", "negative").stdout == "4\n"


@pytest.mark.parametrize("release", [False, True])
def test_a_read_only_corpus_can_be_read(forum, tmp_path, release):
    from tests.release.stored import unpacked

    need(os.name == "posix" and (os.geteuid() or shutil.which("setpriv")), "a way to be refused")
    if release:
        (forum / "corpus.sqlite").write_bytes(unpacked("corpus.sqlite"))
    # Root may write anywhere, unless it gives that up.
    plain = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override"]

    def ugcmill(*args):
        command = [*plain, sys.executable, "-m", "ugcmill", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    (forum / "corpus.sqlite").chmod(0o444)
    forum.chmod(0o555)
    try:
        assert ugcmill("search", "--count").stdout == ("71\n" if release else "8\n")
        assert ugcmill("report", "-o", "report.html").returncode == 0
        assert "is read-only" in ugcmill("forget", "--author", "Ann", "--yes").stderr
    finally:
        forum.chmod(0o755)
