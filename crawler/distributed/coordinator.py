"""A crawl on a cluster: the frontier's shards are assigned to workers, task after task."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait

from ugcmill.core.cluster import Cluster
from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.distributed.shard_task import ShardResult, ShardTask, work
from ugcmill.crawler.scheduler import Budget, Tally
from ugcmill.crawler.seeding import Start
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Scope
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.posts.dedup import settle_copies
from ugcmill.storage.store import Store

SETTLE_EVERY = 10  # seconds; all workers pause while their copies are marked


def assign_shards(waiting: Mapping[int, int], workers: int) -> list[tuple[int, ...]]:
    """Split shards into a group for each worker at most, with about as many URLs in each."""
    groups: list[list[int]] = [[] for _ in range(min(workers, len(waiting)))]
    for shard in sorted(waiting, key=lambda shard: -waiting[shard]) if groups else ():
        min(groups, key=lambda group: sum(waiting[held] for held in group)).append(shard)
    return [tuple(group) for group in groups]


def crawl_on(
    cluster: Cluster, corpus: Store, start: Start, model: str, report: Callable[[Tally], None]
) -> None:
    """Crawl on a cluster. All state is in the database, so Dask may repeat a task that died."""
    database, settings, run = corpus.database, corpus.settings, start.run
    assert isinstance(database, Postgres)
    coordinator, budget, tally = database.coordinator_pid(), Budget.of(settings.max_pages), Tally()
    running: dict[Future[ShardResult], ShardTask] = {}
    settled = time.monotonic()
    while True:
        began = time.monotonic()
        if database.coordinator_pid() != coordinator:
            raise UgcmillError(f"{database.name}: the connection was lost. Run the command again.")
        with database.read() as connection:
            scope = Scope(
                settings.follow.roles, new_links=budget.pages > 0, after_id=start.after_id
            )
            waiting = frontier.waiting_shards(connection, scope)
            tally.visited = frontier.count_visited(connection, run)
        tally.expected = tally.visited + sum(waiting.values())
        report(tally)
        taken = {shard for task in running.values() for shard in task.shards}
        free = {shard: count for shard, count in waiting.items() if shard not in taken}
        groups = assign_shards(free, budget.most_shares(cluster.slots() - len(running)))
        for shards, share in zip(groups, budget.share_out(len(groups)), strict=True):
            task = ShardTask(settings, model, run, coordinator, shards, share, start.after_id)
            running[cluster.executor.submit(work, task)] = task
        if not running:
            settle_copies(database)
            return
        # Counting a long queue takes a while, and must not keep the server busy.
        done: set[Future[ShardResult]] = set()
        for _ in range(max(1, round(20 * (time.monotonic() - began)))):  # seconds
            # Meanwhile copies pile up, and too many would outlast the workers' lock timeout.
            if time.monotonic() > settled + SETTLE_EVERY:
                settle_copies(database)
                settled = time.monotonic()
            if done := wait(running, 1, FIRST_COMPLETED).done:
                break
        for future in done:
            del running[future]
            budget.pages += future.result().unspent
            tally.ugc += future.result().ugc
