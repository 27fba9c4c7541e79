"""A real Dask scheduler with two workers, and PostgreSQL."""

import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from importlib.util import find_spec
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import need
from tests.harvest_support import exported, write_warc
from tests.servers import free_port, listening
from tests.servers.forum import add_thread, page, posts
from tests.servers.web import Reply, redirect
from ugcmill.core.errors import UgcmillError
from ugcmill.core.urls import host_of
from ugcmill.crawler.distributed.coordinator import assign_shards
from ugcmill.crawler.offline.reprocess import reprocess
from ugcmill.crawler.scheduler import Budget

DELAY = 0.5


@pytest.fixture
def cluster(web, ugcmill, tmp_path):
    need(find_spec("distributed"), "the cluster extra")
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    (away := tmp_path / "worker").mkdir()  # with no corpus in sight
    options = {"env": ugcmill.options([], web.as_proxy)["env"], "cwd": away}
    with ExitStack() as stack:
        stack.enter_context(
            listening([*dask, "scheduler", *local, "--port", port], port, **options)
        )
        workers = []
        for port in (free_port(), free_port()):
            one = [address, *local, "--no-nanny", "--nthreads", 1, "--worker-port", port]
            workers.append(stack.enter_context(listening([*dask, "worker", *one], port, **options)))
        yield SimpleNamespace(address=address, workers=workers)


def lay_out(web, tmp_path):
    """Six forums. Each of six other hosts redirects to one more thread on the first."""
    urls = [f"http://site{n}.example/topic/1" for n in range(6)]
    for n, url in enumerate(urls):
        add_thread(web, url, posts(1000 * n + 1, 1000 * n + 80))
        web.pages[f"http://short{n}.example/go"] = redirect(f"http://site0.example/topic/9{n}")
        web.pages[f"http://site0.example/topic/9{n}"] = page(posts(1000 * n + 501, 1000 * n + 503))
    urls += [f"http://short{n}.example/go" for n in range(6)]
    (tmp_path / "urls.txt").write_text("\n".join(urls))
    return ("harvest", "--urls", "urls.txt")


def until_asked(web, process, pages):
    while len(web.asked("/topic")) < pages:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_a_worker_is_killed_and_the_corpus_is_that_of_one_machine(
    postgres, cluster, web, ugcmill, tmp_path
):
    order = lay_out(web, tmp_path)
    postgres.set_up(tmp_path / "corpus")
    on_cluster = (*order, "--delay", DELAY, "--cluster", cluster.address)
    cut_off = {"http_proxy": f"http://127.0.0.1:{free_port()}"}  # so only the workers can fetch
    with ugcmill.start(*on_cluster, env=cut_off) as process:
        until_asked(web, process, 12)
        with pytest.raises(UgcmillError, match="Another harvest"):
            reprocess(tmp_path / "corpus")
        process.kill()
    with ugcmill.start(*on_cluster, env=cut_off) as process:
        until_asked(web, process, len(web.asked("/topic")) + 12)
        crew = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = (-3)::oid"
        while postgres.sql(crew) != [(2,)]:  # both at work
            assert process.poll() is None
            time.sleep(0.05)
        cluster.workers[0].kill()
        _, said = process.communicate()
    assert process.returncode == 0 and "Continuing run 1" in said, said

    times = defaultdict(list)
    for asked in web.log:
        times[host_of(asked.url)].append(asked.at)
    # The slack is for this process, which may note an arrival late.
    assert min(b - a for asked in times.values() for a, b in pairwise(asked)) > 0.8 * DELAY
    ugcmill(*order, "--delay", 0, "--corpus", "single", env=web.as_proxy)
    single = exported(ugcmill, "single")
    assert exported(ugcmill) == single and len(single) == 6 * 83
    assert ugcmill.outcomes() == ugcmill.outcomes("--corpus", "single")


def test_a_budget_and_the_other_jobs_on_a_cluster(postgres, cluster, web, ugcmill, tmp_path):
    order = lay_out(web, tmp_path)
    there = ("--cluster", cluster.address)
    assert "ugcmill move" in ugcmill(*order, *there, status=2, env=web.as_proxy).stderr
    postgres.set_up(tmp_path / "corpus")
    ugcmill(*order, "--delay", 0, "--max-pages", 17, *there, env=web.as_proxy)
    assert sum(outcome != "queued" for outcome, _ in ugcmill.outcomes().values()) == 17

    write_warc(tmp_path / "old.warc.gz", [("http://old.example/topic/1", page(posts(7001, 7003)))])
    assert "3 new UGC blocks" in ugcmill("harvest", "--warc", "old.warc.gz", *there).stderr
    before = exported(ugcmill)
    assert "Read 18 pages again" in ugcmill("reprocess", *there).stderr
    assert exported(ugcmill) == before

    ugcmill("annotate", "valence", "--drop")  # the harvests have scored some
    before = exported(ugcmill)
    ugcmill("annotate", "valence", *there)
    scored = exported(ugcmill)
    ugcmill("annotate", "valence", "--drop")
    ugcmill("annotate", "valence")
    assert exported(ugcmill) == scored != before

    web.pages["http://search.example/search?*"] = {
        "results": [{"url": "http://new.example/topic/1"}]
    }
    web.pages["http://new.example/topic/1"] = page(posts(8001, 8003))
    search = ("phone", "--search", "searxng=http://search.example", "--follow", "none")
    ugcmill("harvest", *search, "--delay", 0, *there, env=web.as_proxy)
    assert ugcmill.outcomes()["http://new.example/topic/1"][0] == "stored"


def test_a_retry_on_a_cluster_fetches_only_what_failed(postgres, cluster, web, ugcmill, tmp_path):
    postgres.set_up(tmp_path / "corpus")
    failed, waiting = "http://a.example/topic/1", "http://a.example/topic/2"
    web.pages[failed] = Reply(b"", status=500)
    listed = ("--urls", failed, "--urls", waiting, "--max-pages", 1)
    ugcmill("harvest", *listed, "--delay", 0, env=web.as_proxy)
    web.pages |= {failed: page(posts(1, 3)), waiting: page(posts(4, 6))}
    ugcmill("harvest", "--retry", "--delay", 0, "--cluster", cluster.address)
    assert ugcmill.outcomes() == {failed: ("stored", None), waiting: ("queued", None)}


@given(st.dictionaries(st.integers(0, 255), st.integers(1, 1000)), st.integers(0, 9))
def test_each_shard_is_assigned_once_and_the_loads_are_even(waiting, workers):
    groups = assign_shards(waiting, workers)
    assert sorted(sum(groups, ())) == (sorted(waiting) if workers else [])
    if loads := [sum(waiting[shard] for shard in group) for group in groups]:
        assert min(loads) > 0 and max(loads) - min(loads) <= max(waiting.values())


@given(st.integers(1, 50), st.integers(1, 9))
def test_a_budget_is_shared_out_whole(pages, wanted):
    budget = Budget.of(pages)
    shares = [share.pages for share in budget.share_out(budget.most_shares(wanted))]
    assert (sum(shares), budget.pages, budget.most_shares(wanted)) == (pages, 0, 0)
    assert min(shares) > 0
