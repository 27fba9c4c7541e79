"""Worker processes for work that needs every core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeAlias, TypeVar

from ugcmill.core.cluster import Cluster, connected
from ugcmill.core.errors import UgcmillError

Job = TypeVar("Job")
Result = TypeVar("Result")
Hands: TypeAlias = int | Cluster  # so many local processes, or a cluster


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _enter_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # there is a process on each core already
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def deadline(seconds: int) -> Iterator[None]:
    """Ends a worker that takes longer, even inside C code. Not on Windows, which has no alarm."""
    is_worker = multiprocessing.parent_process() and hasattr(signal, "alarm")
    if is_worker:
        signal.alarm(seconds)
    try:
        yield
    finally:
        if is_worker:
            signal.alarm(0)


def worker_pool(workers: int) -> Executor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _enter_worker)


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], hands: Hands
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result. Few jobs are read ahead, so memory stays flat."""
    if isinstance(hands, Cluster):
        yield from _through(hands.executor, hands.slots(), work, jobs)
    elif hands == 1:
        yield from ((job, work(job)) for job in jobs)
    else:
        try:
            with worker_pool(hands) as pool:
                yield from _through(pool, hands, work, jobs)
        except BrokenExecutor:
            raise UgcmillError("A worker died, perhaps short of memory. Try --workers 1.") from None


def _through(
    executor: Executor, slots: int, work: Callable[[Job], Result], jobs: Iterable[Job]
) -> Iterator[tuple[Job, Result]]:
    running: deque[tuple[Job, Future[Result]]] = deque()
    for job in jobs:
        running.append((job, executor.submit(work, job)))
        if len(running) > 8 * slots:
            oldest, future = running.popleft()
            yield oldest, future.result()
    yield from ((job, future.result()) for job, future in running)


def hands_of(workers: int, cluster: str | None) -> AbstractContextManager[Hands]:
    return connected(cluster) if cluster else nullcontext(workers)
