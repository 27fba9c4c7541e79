"""A task in which a cluster's worker crawls some shards of the frontier for a while.

It runs in a process of its own, since Twisted allows one crawl in a process.
"""

import os
import pickle
import platform
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.runs import Run
from ugcmill.core.settings import Settings
from ugcmill.core.text.topic import Topic
from ugcmill.crawler.scheduler import Budget, Scheduler
from ugcmill.storage.crawl.frontier import Scope
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.store import Store

SECONDS = 600  # then the shards are assigned anew, which evens out the load


@dataclass(frozen=True, slots=True)
class ShardTask:
    """All that a worker needs, so that it needs no corpus folder."""

    settings: Settings
    model: str
    run: Run
    coordinator: int | None  # the harvest's process on the database server
    shards: tuple[int, ...]
    budget: Budget
    after_id: int  # as in `Scope`


@dataclass(frozen=True, slots=True)
class ShardResult:
    unspent: int  # pages of the budget
    ugc: int


def work(task: ShardTask) -> ShardResult:
    """Run a task in a new process. This is what a Dask worker calls."""
    command = [sys.executable, "-c", f"from {__name__} import main; main()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        pickle.dump(task, process.stdin)
        process.stdin.flush()
        answer = process.stdout.read()
    result: ShardResult | UgcmillError = (
        pickle.loads(answer) if answer else UgcmillError("A worker's crawl died. See its log.")
    )
    if isinstance(result, UgcmillError):
        raise result
    return result


def main() -> None:
    """Read a task from stdin, crawl, and write the result to stdout."""
    task: ShardTask = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_worker, daemon=True).start()
    try:
        _answer(_crawl(task))
    except UgcmillError as error:
        _answer(error)


def _answer(result: ShardResult | UgcmillError) -> None:
    if isinstance(result, UgcmillError):
        result = UgcmillError(f"On the worker {platform.node()}: {result}")
    sys.stdout.buffer.write(pickle.dumps(result))
    sys.stdout.buffer.flush()


def _end_with_worker() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _end_with_coordinator(database: Postgres, coordinator: int | None) -> None:
    """Dask cannot stop a job that has begun, and a harvest that was killed cannot ask it to."""
    try:
        while database.coordinator_pid() == coordinator:
            time.sleep(1)
    except UgcmillError as error:
        _answer(error)
    finally:
        os._exit(1)


def _crawl(task: ShardTask) -> ShardResult:
    from ugcmill.crawler.crawl import Crawl
    from ugcmill.crawler.engine import run_crawl
    from ugcmill.crawler.seeding import Start
    from ugcmill.crawler.worker_pool import WorkerPool

    settings = task.settings
    assert settings.database
    with (
        closing(Postgres(settings.database, durable=False)) as database,
        database.worker_lock(task.shards),
        closing(WorkerPool(1, task.model)) as workers,
    ):
        threading.Thread(
            target=_end_with_coordinator, args=(database, task.coordinator), daemon=True
        ).start()
        scope = Scope(settings.follow.roles, shards=task.shards, after_id=task.after_id)
        scheduler = Scheduler(scope, task.budget, settings.delay, until=time.monotonic() + SECONDS)
        corpus = Store(Path(), settings, Topic(settings.queries), database)
        crawl = Crawl(corpus, Start(task.run), workers, lambda _: None, scheduler)
        crawl.pace.shared = database
        run_crawl(crawl)
    return ShardResult(task.budget.pages, crawl.tally.ugc)
