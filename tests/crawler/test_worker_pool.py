import asyncio
import multiprocessing
import os
from contextlib import closing

from tests.servers.forum import page, posts
from ugcmill.core.extraction import Rules
from ugcmill.core.records import Page
from ugcmill.crawler.storing import WORKER_DIED
from ugcmill.crawler.worker_pool import WorkerPool


def test_a_page_survives_the_death_of_its_worker():
    async def read_through_a_kill(workers):
        response = Page("http://a.example/topic/1", page(posts(1, 3)).encode())
        reading = asyncio.create_task(workers.read(response, Rules()))
        await asyncio.sleep(0.01)
        (worker,) = set(multiprocessing.active_children()) - others
        worker.kill()
        return await reading

    others = set(multiprocessing.active_children())
    with closing(WorkerPool(1, "ugc")) as workers:
        extraction, kept = asyncio.run(read_through_a_kill(workers))
    assert len(extraction.blocks) == 3 and kept


class Fatal:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_page_that_kills_its_worker_costs_the_others_of_its_batch_nothing():
    async def rush(workers):
        reads = (
            workers.read(
                Page(f"http://a.example/topic/{n}", page(posts(1, n)).encode()),
                Fatal() if n == 4 else Rules(),
            )
            for n in range(3, 14)
        )
        return [extraction for extraction, _ in await asyncio.gather(*reads)]

    with closing(WorkerPool(1, "ugc")) as workers:
        extractions = asyncio.run(rush(workers))
    assert extractions.pop(1) == WORKER_DIED
    assert [len(each.blocks) for each in extractions] == [3, *range(5, 14)]
