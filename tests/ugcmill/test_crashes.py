"""Whatever stops a harvest, the same command continues it."""

import random
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.conftest import Command, need
from tests.harvest_support import exported
from tests.moderation_support import import_rows
from tests.servers.forum import add_thread, posts
from tests.servers.web import serve

SITES, PAGES = 3, 50


@pytest.fixture(scope="module")
def forums(tmp_path_factory):
    """A web, the order to harvest it, and what an undisturbed harvest stores."""
    with serve() as web:
        urls = [f"http://site{n}.example/topic/1" for n in range(SITES)]
        for n, url in enumerate(urls):
            add_thread(web, url, posts(1000 * n + 1, 1000 * n + 5 * PAGES))
        order = ("harvest", "--workers", 1, *(f"--urls={url}" for url in urls))
        ugcmill = Command(tmp_path_factory.mktemp("calm"))
        ugcmill(*order, "--delay", 0, env=web.as_proxy)
        calm = exported(ugcmill)
        assert len(calm) == SITES * PAGES * 5
        yield web, order, calm


@contextmanager
def under_way(ugcmill, web, order, pages):
    enough = len(web.asked("/topic")) + pages
    with ugcmill.start(*order, "--delay", 0.5, env=web.as_proxy) as process:
        while len(web.asked("/topic")) < enough:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        yield process


@pytest.mark.parametrize("where", ["sqlite", "postgresql"])
def test_twenty_kills_change_nothing(where, request, forums, ugcmill, tmp_path):
    web, order, calm = forums
    if where == "postgresql":
        request.getfixturevalue("postgres").set_up(tmp_path / "corpus")
    chance = random.Random(where)
    for stop in (signal.SIGTERM, signal.SIGINT, *[9] * 20):
        with under_way(ugcmill, web, order, chance.randint(2, 7)) as process:
            time.sleep(chance.random() ** 2 / 10)  # mostly while the pages are read and stored
            process.send_signal(stop)
            _, said = process.communicate()  # returns only when the workers have gone too
        assert (process.returncode, "Traceback" in said) == (-9 if stop == 9 else 130, False), said
    assert 0 < len(exported(ugcmill)) < len(calm)
    assert "Continuing run 1" in ugcmill(*order, "--delay", 0, env=web.as_proxy).stderr
    assert exported(ugcmill) == calm
    assert ugcmill.rows("status", "--json")[0]["total"]["ugc"] == len(calm)


def test_a_lost_connection_or_server_ends_the_run_with_its_cause(
    postgres, forums, ugcmill, tmp_path
):
    web, order, calm = forums
    postgres.set_up(tmp_path / "corpus")

    def cut_the_lock():
        postgres.sql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE objid = (-2)::oid")

    for mishap in (cut_the_lock, postgres.crash):
        with under_way(ugcmill, web, order, 8) as process:
            mishap()
            _, said = process.communicate()
        if mishap == postgres.crash:
            postgres.start()
        assert (process.returncode, "Traceback" in said) == (1, False), said
        assert said.splitlines()[-1].startswith("Error: postgresql://")
    ugcmill(*order, "--delay", 0, env=web.as_proxy)
    assert exported(ugcmill) == calm


def test_a_full_disk_ends_the_run_with_its_cause(forums, ugcmill):
    need(sys.platform == "linux", "Linux, to limit the size of another process's files")
    import resource

    web, order, calm = forums
    with under_way(ugcmill, web, order, 8) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (2**20, 2**20))
        _, said = process.communicate()
    assert (process.returncode, "Traceback" in said) == (1, False), said
    assert "corpus.sqlite" in said and "disk" in said
    ugcmill(*order, "--delay", 0, env=web.as_proxy)
    assert exported(ugcmill) == calm


@pytest.mark.parametrize("name", ["out.xlsx", "out.csv"])
def test_a_full_disk_ends_an_export_in_one_line_and_keeps_the_earlier_file(tmp_path, name):
    need(sys.platform == "linux", "Linux, to limit the size of another process's files")
    import resource

    import_rows(tmp_path / "corpus", [{"text": secrets.token_hex(500)} for _ in range(200)])
    (tmp_path / name).write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "ugcmill", "export", "--identify", "-o", name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert [file.read_text() for file in tmp_path.glob("out.*")] == ["earlier"]
