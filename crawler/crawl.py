"""One crawl of a corpus's frontier: what to fetch, and what to do with each response."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from ugcmill.core.extraction import Extraction
from ugcmill.core.links import Follow, Link
from ugcmill.core.outcomes import Verdict
from ugcmill.core.records import Block, Page
from ugcmill.core.urls import host_of
from ugcmill.crawler.extract.optouts import ROBOTS_SIGNAL
from ugcmill.crawler.extract.walls import check_redirect
from ugcmill.crawler.middlewares.addresses import place_of
from ugcmill.crawler.middlewares.rate_limit import Pace
from ugcmill.crawler.middlewares.robots_rules import Permission
from ugcmill.crawler.rules import rules_for, wanted_links
from ugcmill.crawler.scheduler import Scheduler, Tally, UrlPatternStats
from ugcmill.crawler.search import Download, Searcher, chosen_chains
from ugcmill.crawler.seeding import Start, queue_hits
from ugcmill.crawler.storing import Batcher, store
from ugcmill.crawler.worker_pool import WorkerPool
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.crawl.visits import StoreResult, Visit, store_unchanged
from ugcmill.storage.store import Store

_log = logging.getLogger(__name__)


class Crawl:
    def __init__(
        self,
        corpus: Store,
        start: Start,
        workers: WorkerPool,
        report: Callable[[Tally], None],
        scheduler: Scheduler,
    ) -> None:
        self.corpus, self.start, self.workers, self.report = corpus, start, workers, report
        run = self.run = start.run
        settings = self.settings = corpus.settings
        self.tally, self._batcher = Tally(), Batcher(corpus, run)
        self.pace = Pace(settings.delay, self._remember_pause)
        self.scheduler, self._waiting = scheduler, 0
        self.searcher = Searcher(chosen_chains(settings), settings, start.say)
        self._named = {*self.searcher.places, *settings.local_hosts}
        with corpus.database.read() as connection:
            for host, until in frontier.paused_hosts(connection).items():
                self.pace.resume_pause(host, until)
            self._url_patterns = (
                UrlPatternStats(connection, scheduler.scope)
                if settings.follow is Follow.SITE
                else None
            )

    async def begin(self, download: Download) -> None:
        """Make the run's searches, and hand all that is queued to the scheduler."""
        if self.start.queries:
            await queue_hits(self.corpus, self.start, self.searcher, download)
        with self.corpus.database.read() as connection:
            for host, priority, count in frontier.waiting_hosts(connection, self.scheduler.scope):
                self.scheduler.offer(host, priority)
                self._waiting += count

    def is_named(self, url: str) -> bool:
        """Tell whether the user gave a URL's host, which may then be a private address."""
        place = place_of(url)
        if place not in self._named and host_of(url) not in self._named:
            with self.corpus.database.read() as connection:
                if not frontier.is_listed(connection, place):
                    return False
            self._named.add(place)
        return True

    def next_entries(self) -> list[Entry]:
        """Take all the URLs that may be fetched now, the best first."""
        with self.corpus.database.read() as connection:
            return list(iter(partial(self.scheduler.take, connection), None))

    async def read(self, entry: Entry, page: Page, permission: Permission) -> tuple[Block, ...]:
        """Extract and store a response. Gives its new blocks."""
        if page.status == 304 and entry.validators:
            self._unchanged(entry)
            return ()
        if page.status < 400 and (verdict := check_redirect(entry.url, page)):
            return self.fail(entry, verdict)
        rules = rules_for(self.corpus.database, self.settings, entry, page.url)
        if not permission.allows_training(page.url):
            page = replace(page, headers={**page.headers, ROBOTS_SIGNAL: "ai-train=no"})
        rules = replace(
            rules,
            site_reserves_mining=permission.reserves_mining(page.url),
            obey_reservation=not self.settings.ignore_tdm_reservation,
        )
        extraction, kept = await self.workers.read(page, rules)
        links = tuple(wanted_links(entry, extraction.links, self.corpus.topic))
        visit = Visit(entry, replace(extraction, links=links), kept)
        return self._stored(visit, await self._batcher.store(visit, self.workers.are_busy))

    def fail(self, entry: Entry, verdict: Verdict) -> tuple[Block, ...]:
        """Record why a URL gave no page."""
        visit = Visit(entry, Extraction(trouble=verdict))
        return self._stored(visit, store(self.corpus, self.run, visit))

    def _stored(self, visit: Visit, result: StoreResult) -> tuple[Block, ...]:
        verdict = visit.extraction.verdict
        detail = verdict.detail or f"{len(result.merged.new)} new, {len(result.queued)} queued"
        _log.info("%s %s (%s)", verdict.outcome, visit.entry.url, detail)
        patterns = self._url_patterns
        if patterns and (boosts := patterns.learn(visit.entry, verdict.outcome, result.queued)):
            self.corpus.database.write_sites(partial(frontier.boost_priorities, boosts=boosts))
        self._offer(result.queued)
        self._done(visit.entry, verdict.requested, result.merged.new)
        return result.merged.new

    def _unchanged(self, entry: Entry) -> None:
        _log.info("unchanged %s", entry.url)
        unchanged = partial(store_unchanged, run=self.run, entry=entry)
        self._offer(self.corpus.database.write_sites(unchanged).queued)
        self._done(entry, requested=True)

    def _offer(self, queued: Sequence[Link]) -> None:
        for host in {host_of(link.url) for link in queued}:
            if self.scheduler.scope.holds(host):
                self.scheduler.offer(host)
        self._waiting += len(queued)

    def _done(self, entry: Entry, requested: bool, new: tuple[Block, ...] = ()) -> None:
        self.scheduler.release(entry, requested)
        self._waiting -= 1
        self.tally.count(new)
        self.tally.expected = self.tally.visited + self.scheduler.expected(self._waiting)
        self.report(self.tally)

    def _remember_pause(self, host: str, until: datetime) -> None:
        self.corpus.database.write_sites(partial(frontier.pause_host, host=host, until=until))
