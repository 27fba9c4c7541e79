"""Extraction off the event loop, in processes that may die."""

import asyncio

from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.parallel import RetryingPool, WorkerDiedError
from ugcmill.core.records import Page
from ugcmill.crawler.storing import WORKER_DIED
from ugcmill.crawler.worker import read_and_pack, warm_up


class WorkerPool:
    """The processes that read a crawl's pages."""

    def __init__(self, count: int, model: str) -> None:
        self._count, self._model = count, model
        self._pool = RetryingPool(count)
        self._reading = 0

    def start(self) -> None:
        """Have the workers load their models while the first pages are on their way."""
        for _ in range(self._count):
            self._pool.submit(warm_up, self._model)

    @property
    def are_busy(self) -> bool:
        return self._reading >= self._count

    async def read(self, page: Page, rules: Rules) -> tuple[Extraction, Page | None]:
        """Extract, label and pack a page in a worker."""
        self._reading += 1
        try:
            return await asyncio.wrap_future(
                self._pool.submit(read_and_pack, page, rules, self._model)
            )
        except WorkerDiedError:
            return WORKER_DIED, None
        finally:
            self._reading -= 1

    def close(self) -> None:
        """Stop the workers."""
        self._pool.shutdown()
