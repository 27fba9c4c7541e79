"""Long verbs in a process of their own, and the Python harvest that rests on them."""

import subprocess
import threading
import time

import pytest

from tests.servers.forum import page, posts
from ugcmill import UgcmillError, open_corpus
from ugcmill.jobs import command_line


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return open_corpus(tmp_path / "corpus", create=True)


def until(happened):
    for _ in range(1200):
        if happened():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def slow_harvest(corpus, web):
    """Starts a harvest of many pages at a slow pace, and waits until it has stored one."""
    web.pages |= {f"{web.url}/topic/{n}": page(posts(3 * n, 3 * n + 2)) for n in range(1, 60)}
    job = corpus.start("harvest", urls=list(web.pages), delay=1, workers=1)
    until(lambda: job.progress and job.progress.done)
    return job


def test_a_script_can_harvest_twice(corpus, web):
    url = f"{web.url}/topic/1"
    web.pages[url] = page(posts(1, 3))
    assert corpus.harvest(urls=url, delay=0, workers=1).coverage.total.ugc == 3
    web.pages[url] = page(posts(1, 5))
    assert corpus.harvest(urls=url, delay=0, workers=1, verbose=True).coverage.total.ugc == 2
    last, first = corpus.jobs()
    assert (last.state, first.state, corpus.blocks().count()) == ("done", "done", 5)
    assert f"stored {url} (2 new" in last.log and f"stored {url}" not in first.log


def test_a_failure_is_raised_with_the_commands_message(corpus):
    with pytest.raises(UgcmillError, match="two-letter"):
        corpus.harvest("kettle", lang="german")


def test_another_process_can_cancel_and_nothing_is_lost(corpus, web):
    job = slow_harvest(corpus, web)
    assert (job.state, job.progress.doing, job.progress.unit) == ("running", "Harvesting", "pages")
    threading.Thread(target=open_corpus(corpus.folder).jobs()[0].cancel).start()
    said = []
    assert job.wait(said.append) == "cancelled"
    assert "Nothing is lost" in said[-1] and corpus.blocks().count() >= 3


def test_a_killed_job_is_not_running(corpus, web):
    job = slow_harvest(corpus, web)
    subprocess.run(["pkill", "-9", "-f", f"ugcmill.cli.job {job.folder}"], check=True)
    assert job.wait() == "killed"


def test_values_stay_values():
    options = {"max_pages": 5, "urls": ["-a", "b c"], "refresh": True, "lang": None}
    assert command_line("harvest", ["--corpus"], options) == [
        *("harvest", "--max-pages=5", "--urls=-a", "--urls=b c", "--refresh", "--", "--corpus")
    ]
