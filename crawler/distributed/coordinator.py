"""A crawl on a cluster: the frontier's shards are dealt to workers, shift after shift."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait

from ugcmill.core.cluster import Cluster
from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.distributed.shard_task import ShardResult, ShardTask, work
from ugcmill.crawler.scheduler import Budget, Tally
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Scope
from ugcmill.storage.crawl.runs import Run
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.store import Store


def deal(waiting: Mapping[int, int], hands: int) -> list[tuple[int, ...]]:
    """Shards in at most so many hands, with about as many URLs in each."""
    dealt: list[list[int]] = [[] for _ in range(min(hands, len(waiting)))]
    for shard in sorted(waiting, key=lambda shard: -waiting[shard]) if dealt else ():
        min(dealt, key=lambda hand: sum(waiting[held] for held in hand)).append(shard)
    return [tuple(hand) for hand in dealt]


def crawl_on(
    cluster: Cluster, corpus: Store, run: Run, model: str, report: Callable[[Tally], None]
) -> None:
    """Crawl on a cluster. All state is in the database, so Dask may repeat a task that died."""
    database, settings = corpus.database, corpus.settings
    assert isinstance(database, Postgres)
    lead, budget, tally = database.lead(), Budget.of(settings.max_pages), Tally()
    running: dict[Future[ShardResult], ShardTask] = {}
    while True:
        began = time.monotonic()
        if database.lead() != lead:
            raise UgcmillError(f"{database.name}: the connection was lost. Run the command again.")
        with database.read() as connection:
            scope = Scope(settings.follow.roles, new_links=budget.pages > 0)
            waiting = frontier.waiting_shards(connection, scope)
            tally.visited = frontier.count_visited(connection, run)
        tally.expected = tally.visited + sum(waiting.values())
        report(tally)
        taken = {shard for shift in running.values() for shard in shift.shards}
        free = {shard: count for shard, count in waiting.items() if shard not in taken}
        hands = deal(free, budget.most_shares(cluster.slots() - len(running)))
        for shards, share in zip(hands, budget.share_out(len(hands)), strict=True):
            shift = ShardTask(settings, model, run, lead, shards, share)
            running[cluster.executor.submit(work, shift)] = shift
        if not running:
            return
        # Counting a long queue takes a while, and must not keep the server busy.
        done, _ = wait(running, max(1, 20 * (time.monotonic() - began)), FIRST_COMPLETED)
        for future in done:
            del running[future]
            budget.pages += future.result().unspent
            tally.ugc += future.result().ugc
