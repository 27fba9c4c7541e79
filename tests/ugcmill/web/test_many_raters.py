"""Twenty raters at once, during a harvest, and across a server that is killed."""

import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx

from tests import gold_support
from tests.gold_support import UGC, corpus_fixture, make_set, serving  # noqa: F401
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.raters import invite
from ugcmill.core.query import Query
from ugcmill.storage.posts.read import select_blocks

ITEMS, STORIES, PATIENCE = 100, 20, 300
VOTES = 3 * ITEMS


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rate(link, acknowledged, go):
    """As the page does, but with no second try for a vote that was acknowledged."""
    with httpx.Client(trust_env=False, follow_redirects=True, timeout=PATIENCE) as web:
        page = web.get(link)
        csrf = {"X-CSRF-Token": re.search(r'name="csrf" content="(\w+)"', page.text)[1]}
        rater = int(page.url.path.split("/")[2])

        def call(path, body):
            for _ in range(PATIENCE * 5):
                try:
                    response = web.post(f"{page.url}{path}", json=body, headers=csrf)
                    return response.raise_for_status().json()
                except httpx.TransportError:
                    time.sleep(0.2)
            raise TimeoutError

        queue = call("queue", {})
        go.wait(PATIENCE)
        while queue["cards"]:
            code = queue["cards"][0]["code"]
            queue = call("vote", {"item": code, "answers": UGC})
            acknowledged.append((code, rater))


def test_no_acknowledged_vote_is_lost_or_doubled(corpus):
    make_set(corpus, ITEMS)
    acknowledged, ready, restarted = [], threading.Barrier(21), threading.Event()

    def blocks():
        with corpus.database.read() as connection:
            return len(list(select_blocks(connection, Query())))

    def pace_the_harvest(story):
        """Pages come in step with the votes, and the last only from the second server's time."""
        wait_for(lambda: len(acknowledged) >= VOTES * (story - 1) / STORIES)
        if story == STORIES - 1:
            restarted.wait(PATIENCE)

    with (
        gold_support.blog(pace_the_harvest) as address,
        gold_support.harvesting(corpus.folder, address, STORIES) as harvest,
        ThreadPoolExecutor(20) as pool,
    ):
        with serving(corpus.folder) as (server, owner_link):
            links = invite(corpus, "s", [f"rater {n}" for n in range(20)]).values()
            raters = [pool.submit(rate, link, acknowledged, ready) for link in links]
            wait_for(blocks)
            ready.wait(PATIENCE)
            wait_for(lambda: len(acknowledged) >= VOTES / 3)
            server.kill()
            server.wait()
        before = set(acknowledged)
        assert len(before) < VOTES
        assert before <= {(vote.item, vote.rater) for vote in read_study(corpus, "s").votes}
        assert harvest.poll() is None
        with serving(corpus.folder, urlsplit(owner_link).port):
            restarted.set()
            for rater in raters:
                rater.result()
        assert harvest.wait(PATIENCE) == 0

    stored = [(vote.item, vote.rater) for vote in read_study(corpus, "s").votes]
    assert sorted(stored) == sorted(acknowledged)
    assert Counter(Counter(item for item, _ in stored).values()) == {3: ITEMS}
    assert blocks() == 8 * STORIES
