import asyncio
import multiprocessing
from contextlib import closing

from tests.servers.forum import page, posts
from ugcmill.core.extraction import Rules
from ugcmill.core.records import Page
from ugcmill.crawler.worker_pool import WorkerPool


def test_a_page_survives_the_death_of_its_worker():
    async def read_through_a_kill(workers):
        response = Page("http://a.example/topic/1", page(posts(1, 3)).encode())
        reading = asyncio.create_task(workers.read(response, Rules()))
        await asyncio.sleep(0)
        (worker,) = set(multiprocessing.active_children()) - others
        worker.kill()
        return await reading

    others = set(multiprocessing.active_children())
    with closing(WorkerPool(1, "ugc")) as workers:
        extraction, kept = asyncio.run(read_through_a_kill(workers))
    assert len(extraction.blocks) == 3 and kept
