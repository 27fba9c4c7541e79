"""Extraction off the event loop, in processes that may die."""

import asyncio
from concurrent.futures import BrokenExecutor

from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.parallel import worker_pool
from ugcmill.core.records import Page
from ugcmill.crawler.storing import WORKER_DIED
from ugcmill.crawler.worker import read_and_pack, warm_up


class WorkerPool:
    def __init__(self, count: int, model: str) -> None:
        self._count, self._model = count, model
        self._pool = worker_pool(count)
        self._spare = worker_pool(1)  # starts no process until it is used
        self._suspects = asyncio.Lock()
        self._reading = 0

    def start(self) -> None:
        """They load their models while the first pages are on their way."""
        for _ in range(self._count):
            self._pool.submit(warm_up, self._model)

    @property
    def are_busy(self) -> bool:
        return self._reading >= self._count

    async def read(self, page: Page, rules: Rules) -> tuple[Extraction, Page | None]:
        self._reading += 1
        try:
            return await self._read(page, rules)
        finally:
            self._reading -= 1

    async def _read(self, page: Page, rules: Rules) -> tuple[Extraction, Page | None]:
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(read_and_pack, page, rules, self._model))
        except BrokenExecutor:
            if pool is self._pool:
                self._pool = worker_pool(self._count)
        # Every page that was waiting failed with the pool. One at a time shows which is to blame.
        async with self._suspects:
            try:
                future = self._spare.submit(read_and_pack, page, rules, self._model)
                return await asyncio.wrap_future(future)
            except BrokenExecutor:
                self._spare = worker_pool(1)
                return WORKER_DIED, None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._spare.shutdown(cancel_futures=True)
