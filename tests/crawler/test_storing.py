import asyncio
from dataclasses import replace

from tests.moderation_support import stored
from tests.servers.forum import page, post, posts
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Page
from ugcmill.core.runs import RunKind
from ugcmill.crawler.storing import Batcher
from ugcmill.crawler.worker import read_and_pack
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visits
from ugcmill.storage.posts.fulltext import numbers_matching
from ugcmill.storage.stats.coverage import measure
from ugcmill.storage.store import open_store


def test_a_page_that_cannot_be_stored_costs_the_others_of_its_batch_nothing(tmp_path):
    with open_store(tmp_path, create=True) as corpus:
        visits = []
        with corpus.database.write() as connection:
            run = runs.begin_run(connection, RunKind.HARVEST)
            for n in range(20):
                url = f"http://a.example/topic/{n + 1}"
                frontier.enqueue(connection, [Link(url, LinkRole.HIT)], corpus.topic)
                response = Page(url, page(posts(3 * n + 1, 3 * n + 3)).encode())
                read, kept = read_and_pack(response, Rules(), "ugc")
                read = replace(read, blocks=2 * read.blocks) if n == 5 else read  # ids clash
                visits.append(Visit(frontier.find_entry(connection, url), read, kept))

        async def rush():
            batcher = Batcher(corpus, run)
            return await asyncio.gather(*(batcher.store(visit, True) for visit in visits))

        gains = asyncio.run(rush())
        with corpus.database.read() as connection:
            assert measure(connection).outcomes == {"stored": 19, "extraction_error": 1}
    assert [gain.merged.new for gain in gains] == [
        () if n == 5 else visit.extraction.blocks for n, visit in enumerate(visits)
    ]
    assert len(stored(tmp_path)) == 57


def test_a_post_that_changes_within_a_batch_is_indexed_as_it_ends_up(tmp_path, database):
    said = {"http://a.example/topic/1": "A zebra.", "http://a.example/topic/1?page=1": "A yak."}
    with open_store(tmp_path, create=True) as corpus:
        visits = []
        with corpus.database.write() as connection:
            run = runs.begin_run(connection, RunKind.HARVEST)
            for url, ending in said.items():
                frontier.enqueue(connection, [Link(url, LinkRole.HIT)], corpus.topic)
                html = page([*posts(1, 2), post(3, f"{post(3)['text']} {ending}")])
                read = read_and_pack(Page(url, html.encode()), Rules(), "ugc")
                visits.append(Visit(frontier.find_entry(connection, url), *read))
        with corpus.database.write() as connection:
            store_visits(connection, run, visits, corpus.topic)
            found = [connection.scalars(numbers_matching(w)).all() for w in ("zebra", "yak")]
    assert found == [[], [3]]
