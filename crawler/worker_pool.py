"""Extraction off the event loop, in processes that may die."""

import asyncio

from ugcmill.core.extraction import Rules
from ugcmill.core.parallel import RetryingPool, WorkerDiedError
from ugcmill.core.records import Page
from ugcmill.crawler.storing import WORKER_DIED
from ugcmill.crawler.worker import Job, Reading, is_full, read_and_pack_all, warm_up

AHEAD = 3  # batches for each worker, so that none waits while this process commits


class WorkerPool:
    """The processes that read a crawl's pages. While they are busy, pages gather into batches."""

    def __init__(self, count: int, model: str) -> None:
        self._count, self._model = count, model
        self._pool = RetryingPool(count)
        self._reading = 0
        self._slots = asyncio.Semaphore(AHEAD * count)
        self._gathering: tuple[list[Job], asyncio.Task[list[Reading]]] | None = None
        for _ in range(count):  # they load their models while the crawl starts
            self._pool.submit(warm_up, model)

    @property
    def are_busy(self) -> bool:
        return self._reading >= self._count

    async def read(self, page: Page, rules: Rules) -> Reading:
        """Extract, label and pack a page in a worker."""
        if not self._gathering or is_full(self._gathering[0]):
            batch: list[Job] = []
            self._gathering = batch, asyncio.create_task(self._in_its_turn(batch))
        batch, task = self._gathering
        place = len(batch)
        batch.append((page, rules))
        self._reading += 1
        try:
            return (await asyncio.shield(task))[place]
        finally:
            self._reading -= 1

    async def _in_its_turn(self, batch: list[Job]) -> list[Reading]:
        async with self._slots:
            if self._gathering and self._gathering[0] is batch:
                self._gathering = None
            return await self._read_all(batch)

    async def _read_all(self, batch: list[Job]) -> list[Reading]:
        try:
            sent = self._pool.submit(read_and_pack_all, batch, self._model)
            return await asyncio.wrap_future(sent)
        except WorkerDiedError:
            if len(batch) == 1:
                return [(WORKER_DIED, None)]
            return [reading for job in batch for reading in await self._read_all([job])]

    def close(self) -> None:
        """Stop the workers."""
        self._pool.shutdown()
