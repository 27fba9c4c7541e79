"""Search, crawl, extract, label, store."""

from collections.abc import Callable
from dataclasses import dataclass

from ugcmill.crawler.crawl import Tally
from ugcmill.crawler.harvest import Order, prepared
from ugcmill.crawler.running import run_crawl
from ugcmill.storage.coverage import Coverage, collapsed_sites, measure
from ugcmill.storage.runs import Run

__all__ = ["Harvest", "Order", "Tally", "harvest"]


@dataclass(frozen=True, slots=True)
class Harvest:
    run: Run
    completed: bool  # or else interrupted
    coverage: Coverage  # of this run
    problems: list[str]  # what someone should look into


def harvest(
    order: Order,
    say: Callable[[str], None] = lambda _: None,
    report: Callable[[Tally], None] = lambda _: None,
) -> Harvest:
    with prepared(order, say, report) as (start, crawl):
        completed = run_crawl(crawl)
        with crawl.corpus.database.read() as connection:
            coverage = measure(connection, start.run.started_at)
            collapsed = collapsed_sites(connection, start.run)
    problems = [
        f'"{query}" could not be searched. {why}' for query, why in start.unsearched.items()
    ]
    problems += (
        f"{site}: {lost} of {pages} pages that used to give UGC gave none."
        for site, (lost, pages) in collapsed.items()
    )
    return Harvest(start.run, completed, coverage, problems)
