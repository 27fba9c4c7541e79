"""Worker processes for work that needs every core."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import islice
from typing import Any, NoReturn, TypeAlias, TypeVar

from ugcmill.core.cluster import Cluster, connected
from ugcmill.core.errors import UgcmillError

Job = TypeVar("Job")
Result = TypeVar("Result")
Workers: TypeAlias = int | Cluster  # so many local processes, or a cluster


def cores() -> int:
    """Count the cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _enter_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides how to stop
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # there is a process on each core already
    gc.set_threshold(50_000)  # at the default of 700, its models are searched again and again
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def deadline(seconds: int) -> Iterator[None]:
    """End a worker that takes longer, even inside C code. Not on Windows, which has no alarm."""
    is_worker = multiprocessing.parent_process() and hasattr(signal, "alarm")
    if is_worker:
        signal.alarm(seconds)
    try:
        yield
    finally:
        if is_worker:
            signal.alarm(0)


class WorkerDiedError(Exception):
    """A job killed its worker, also when it ran alone."""


def _processes(workers: int) -> Executor:
    if sys.platform == "win32":
        workers = min(workers, 61)  # it cannot wait for more
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _enter_worker)


class RetryingPool(Executor):
    """Processes that may die. Only the job that is to blame fails, with `WorkerDiedError`."""

    def __init__(self, workers: int) -> None:
        self._workers, self._pool = workers, _processes(workers)
        self._spare = _processes(1)  # starts no process until it is used
        self._retries = ThreadPoolExecutor(1)

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        job, result = partial(work, *args, **kwargs), Future[Result]()
        result.set_running_or_notify_cancel()

        def ended(attempt: Future[Result]) -> None:
            try:
                try:
                    result.set_result(attempt.result())
                except BrokenExecutor:
                    # Every job that waited failed with the pool. One at a time shows which did it.
                    self._retries.submit(self._alone, job).add_done_callback(ended)
            except BaseException as error:
                result.set_exception(error)

        try:
            attempt = self._pool.submit(job)
        except BrokenExecutor:
            self._pool = _processes(self._workers)
            attempt = self._pool.submit(job)
        attempt.add_done_callback(ended)
        return result

    def _alone(self, job: Callable[[], Result]) -> Result:
        try:
            return self._spare.submit(job).result()
        except BrokenExecutor:
            self._spare = _processes(1)
            raise WorkerDiedError from None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._pool.shutdown(wait, cancel_futures=cancel_futures)
        self._retries.shutdown(wait, cancel_futures=cancel_futures)
        self._spare.shutdown(wait)


def _fatal(_: object) -> NoReturn:
    raise UgcmillError("A worker died, perhaps short of memory. Try --workers 1.")


def ordered_map(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    workers: Workers,
    lost: Callable[[Job], Result] = _fatal,
) -> Iterator[tuple[Job, Result]]:
    """Give each job with its result, or with `lost(job)` if it kills its worker.

    Few jobs are read ahead, so memory stays flat.
    """
    if workers == 1:
        yield from ((job, work(job)) for job in jobs)
        return
    with ExitStack() as stack:
        if isinstance(workers, Cluster):
            executor, slots, death = workers.executor, workers.slots(), workers.death
        else:
            executor, slots, death = (
                stack.enter_context(RetryingPool(workers)),
                workers,
                WorkerDiedError,
            )
        submitted = ((job, executor.submit(work, job)) for job in jobs)
        ahead = deque(islice(submitted, 8 * slots))
        while ahead:
            job, future = ahead.popleft()
            yield job, lost(job) if isinstance(future.exception(), death) else future.result()
            ahead.extend(islice(submitted, 1))


def open_workers(workers: int, cluster: str | None) -> AbstractContextManager[Workers]:
    """Connect to the cluster if one is named, and else stay with so many local processes."""
    return connected(cluster) if cluster else nullcontext(workers)
