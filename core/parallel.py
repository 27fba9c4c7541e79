"""Worker processes for work that needs every core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import islice
from typing import NoReturn, TypeAlias, TypeVar

from ugcmill.core.cluster import Cluster, connected
from ugcmill.core.errors import UgcmillError

Job = TypeVar("Job")
Result = TypeVar("Result")
Workers: TypeAlias = int | Cluster  # so many local processes, or a cluster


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
    if sys.platform == "win32":
        workers = min(workers, 61)  # it cannot wait for more
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _enter_worker)


def _fatal(_: object) -> NoReturn:
    raise UgcmillError("A worker died, perhaps short of memory. Try --workers 1.")


def ordered_map(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    hands: Workers,
    lost: Callable[[Job], Result] = _fatal,
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result, or with `lost(job)` if it kills its worker.

    Few jobs are read ahead, so memory stays flat.
    """
    if isinstance(hands, Cluster):
        for job, future in _ahead(hands.executor, hands.slots(), work, iter(jobs), deque()):
            yield job, lost(job) if isinstance(future.exception(), hands.death) else future.result()
    elif hands == 1:
        yield from ((job, work(job)) for job in jobs)
    else:
        yield from _in_processes(work, iter(jobs), hands, lost)


def _ahead(
    executor: Executor,
    slots: int,
    work: Callable[[Job], Result],
    jobs: Iterator[Job],
    unfinished: deque[Job],
) -> Iterator[tuple[Job, Future[Result]]]:
    futures: deque[Future[Result]] = deque()
    while True:
        for job in islice(jobs, 8 * slots - len(futures)):
            unfinished.append(job)
            futures.append(executor.submit(work, job))
        if not futures:
            return
        yield unfinished[0], futures.popleft()
        unfinished.popleft()


def _in_processes(
    work: Callable[[Job], Result], jobs: Iterator[Job], workers: int, lost: Callable[[Job], Result]
) -> Iterator[tuple[Job, Result]]:
    suspects: deque[Job] = deque()
    while True:
        with suppress(BrokenExecutor), worker_pool(workers) as pool:
            yield from ((j, f.result()) for j, f in _ahead(pool, workers, work, jobs, suspects))
            return
        # Every job that was waiting failed with the pool. One at a time shows which is to blame.
        while suspects:
            try:
                with worker_pool(1) as pool:
                    while suspects:
                        yield suspects[0], pool.submit(work, suspects[0]).result()
                        suspects.popleft()
            except BrokenExecutor:
                yield suspects[0], lost(suspects.popleft())


def open_workers(workers: int, cluster: str | None) -> AbstractContextManager[Workers]:
    return connected(cluster) if cluster else nullcontext(workers)
