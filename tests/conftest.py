import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers.postgres import programs, serve_postgres
from tests.servers.web import serve
from ugcmill.core.settings import Settings
from ugcmill.storage import store as corpora
from ugcmill.storage.stats import totals

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Only a test that asks for the encoder waits for it, with `embeddings = true` and `encoder`.
os.environ["UGCMILL_EMBEDDINGS"] = "false"

SHARED = Path(__file__).parents[2] / "shared"


def need(present, what):
    """Skip a test that lacks something. CI provides everything, so there it fails."""
    if not present:
        (pytest.fail if os.environ.get("UGCMILL_TEST_ALL") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():  # it is not ours to publish, so CI cannot fetch it
        pytest.skip("needs the labelled data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def encoder():
    from ugcmill.classify.features import encoder

    need(encoder.is_usable(Settings(embeddings=True), Path()), "the encoder, from huggingface.co")
    return encoder


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    need(path, "chromium on PATH")
    return path


@pytest.fixture(scope="session")
def postgres():
    need(programs(), "PostgreSQL's initdb, and the postgres extra")
    with serve_postgres() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request):
    """Runs a module's tests on each database. Commands in other processes do not see it."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "postgresql":
            addresses = defaultdict(request.getfixturevalue("postgres").fresh)
            patch.setattr(corpora, "location_of", lambda folder, _: addresses[folder.resolve()])
        yield request.param


def _summed(tallies):
    sums = Counter()
    for tally in tallies:
        sums.update({(*tally[:3], place): count for place, count in enumerate(tally[3:])})
    return {key: count for key, count in sums.items() if count}


@pytest.fixture(autouse=True)
def totals_stay_true(monkeypatch):
    """After every job of every test, the kept counts are those that a full count gives."""

    def checked(database):
        totals.count_changed(database)
        with database.read() as connection:
            afresh = totals.tallies_since(connection, datetime(1990, 1, 1, tzinfo=UTC))
            assert _summed(totals.all_tallies(connection)) == _summed(afresh)

    monkeypatch.setattr(corpora, "count_changed", checked)


class Command:
    """The real command, run in a folder. A call checks its exit status."""

    def __init__(self, folder):
        self.folder = folder

    def options(self, args, env=None):
        plain = {k: v for k, v in os.environ.items() if not k.lower().endswith(("_proxy", "_key"))}
        return {
            "args": [sys.executable, "-m", "ugcmill", *map(str, args)],
            "cwd": self.folder,
            "env": plain | (env or {}),
            "encoding": "utf-8",
        }

    def __call__(self, *args, status=0, env=None):
        done = subprocess.run(**self.options(args, env), capture_output=True, timeout=900)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *args, env=None):
        return subprocess.Popen(**self.options(args, env), stderr=subprocess.PIPE)

    def rows(self, *args):
        return [json.loads(line) for line in self(*args).stdout.split("\n") if line]

    def outcomes(self, *args):
        rows = self.rows("status", "--urls", "--json", "--identify", *args)
        return {row["url"]: (row["outcome"], row["detail"]) for row in rows}


@pytest.fixture
def ugcmill(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def web():
    with serve() as served:
        yield served
