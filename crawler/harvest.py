"""Search, crawl, extract, label, store."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ugcmill.core.cluster import connected
from ugcmill.core.parallel import cores, open_workers
from ugcmill.core.runs import Run, RunKind
from ugcmill.crawler.distributed.coordinator import crawl_on
from ugcmill.crawler.engine import run_crawl, run_searches
from ugcmill.crawler.offline.archives import read_archives
from ugcmill.crawler.prepare import HarvestOptions, Plan, local_crawl, open_for_harvest, plan_of
from ugcmill.crawler.scheduler import Tally
from ugcmill.crawler.search import Searcher, chosen_chains
from ugcmill.crawler.seeding import Start, end_run, queue_hits
from ugcmill.storage.crawl.runs import begin_run
from ugcmill.storage.stats.coverage import Coverage, collapsed_sites, measure
from ugcmill.storage.store import Store

__all__ = ["Harvest", "HarvestOptions", "Tally", "harvest"]

Say = Callable[[str], None]
Report = Callable[[Tally], None]


@dataclass(frozen=True, slots=True)
class Harvest:
    run: Run
    completed: bool  # or else interrupted
    coverage: Coverage  # of this run
    problems: list[str]  # what someone should look into


def harvest(
    options: HarvestOptions, say: Say = lambda _: None, report: Report = lambda _: None
) -> Harvest:
    """Run one harvest: on this machine, on a cluster, or from archives."""
    plan = plan_of(options)
    if plan.archives:
        return _from_archives(plan, say, report)
    if options.cluster:
        with connected(options.cluster) as cluster, open_for_harvest(plan, say) as corpus:
            start = plan.start(corpus, say)
            if start.queries:
                searcher = Searcher(chosen_chains(plan.settings), plan.settings, say)
                run_searches(searcher, partial(queue_hits, corpus, start, searcher))
            crawl_on(cluster, corpus, start, plan.model, report)
            return _ended(corpus, start, completed=True)
    with local_crawl(plan, say, report) as (start, crawl):
        return _ended(crawl.corpus, start, run_crawl(crawl))


def _from_archives(plan: Plan, say: Say, report: Report) -> Harvest:
    with (
        open_workers(plan.options.workers or cores(), plan.options.cluster) as pool,
        open_for_harvest(plan, say) as corpus,
    ):
        with corpus.database.write() as connection:
            run = begin_run(connection, RunKind.ARCHIVE)
        if skipped := read_archives(corpus, run, plan.archives, plan.model, pool, report).skipped:
            say(f"Pages skipped, since the corpus has that capture or a later one: {skipped:,}")
        return _ended(corpus, Start(run), completed=True)


def _ended(corpus: Store, start: Start, completed: bool) -> Harvest:
    if completed:
        end_run(corpus, start.run)
    with corpus.database.read() as connection:
        coverage = measure(connection, start.run.started_at)
        collapsed = collapsed_sites(connection, start.run)
    problems = [
        f'"{query}" could not be searched. {why.removesuffix(".")}.'
        for query, why in start.unsearched.items()
    ]
    problems += (
        f"{site}: {lost} of {pages} pages that used to give UGC gave none."
        for site, (lost, pages) in collapsed.items()
    )
    return Harvest(start.run, completed, coverage, problems)
