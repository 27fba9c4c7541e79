"""Long verbs in a process of their own, and the Python harvest that rests on them."""

import subprocess
import threading
import time
from datetime import timedelta

import pytest

from tests.servers.forum import page, posts
from ugcmill import UgcmillError, open_corpus
from ugcmill.core.records import now
from ugcmill.jobs import Job, command_line
from ugcmill.upkeep import schedule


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


def test_the_working_directory_is_not_imported_from(corpus, tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit(3)")
    monkeypatch.chdir(tmp_path)
    assert corpus.start("status").wait() == "done"


def test_a_process_that_cannot_start_has_failed(corpus, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "no-such-codec")
    assert corpus.start("status").wait() == "failed"


def ended_job(corpus, *command):
    (job := Job(corpus.folder / "jobs" / command[0])).folder.mkdir(parents=True)
    job.write("job", {"commands": [command], "started_at": now().isoformat()})
    job.end(0)
    return job


def test_records_that_a_power_cut_left_empty_are_passed_over(corpus):
    whole, damaged = ended_job(corpus, "status"), ended_job(corpus, "annotate")
    for file in (damaged.folder / "job.json", corpus.folder / "jobs/schedule.json"):
        file.write_bytes(b"")
    assert (corpus.jobs(), corpus.schedule()) == ([whole], None)


def test_forgetting_removes_the_logs_and_commands_of_jobs(corpus):
    job = ended_job(corpus, "tag", "--author=Jane Roe")
    corpus.forget(author="Jane Roe")
    assert not job.folder.exists()


def test_the_served_schedule_outlasts_the_job_of_its_last_run(corpus, monkeypatch):
    started = []
    corpus.set_schedule("0 6 * * 1")
    monkeypatch.setattr(schedule, "now", lambda: now() + timedelta(days=8))
    monkeypatch.setattr(schedule, "start_job", lambda *call: started.append(call[1]))
    corpus.start_due()
    corpus.start_due()
    assert started == ["schedule"]
