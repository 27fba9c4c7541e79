"""What a corpus holds, and what became of each URL."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ugcmill.core.batches import batched
from ugcmill.core.outcomes import Outcome
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.runs import Run, moment_of
from ugcmill.storage.crawl.runs import Search, all_runs, last_crawl, searches_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.authors import places_of
from ugcmill.storage.stats.coverage import Counts, Coverage, measure, url_outcomes
from ugcmill.storage.store import Store

BATCH = 500  # URLs whose writers are looked up together


@dataclass(frozen=True, slots=True)
class Status:
    coverage: Coverage
    runs: list[Run]
    since: Run | None  # the run from which it counts
    searched_in: Run | None  # `since`, or else the last harvest
    searches: list[Search]


class UrlOutcome(NamedTuple):
    url: str
    outcome: str
    detail: str | None
    role: str  # how it was reached


def _masked_urls(connection: Connection, mask: Mask, urls: Sequence[str]) -> Iterator[str]:
    """Mask URLs as exports do."""
    for batch in batched(urls, BATCH):
        places = places_of(connection, batch)
        if mask.authors:
            mask.authors.expect({thread: site for thread, site in places.values() if thread})
        for url in batch:
            thread, site = places[url]
            yield (mask.within(thread, site) if thread else mask).address(url, site)


def _mask_coverage(connection: Connection, mask: Mask, coverage: Coverage) -> None:
    short = coverage.short_threads
    urls = _masked_urls(connection, mask, [thread.url for thread in short])
    coverage.short_threads = [replace(t, url=url) for t, url in zip(short, urls, strict=True)]
    for outcome, causes in coverage.causes.items():
        masked: Counter[str] = Counter()
        for cause, count in causes.items():
            masked[mask.text(cause)] += count
        coverage.causes[outcome] = masked


def read_status(store: Store, mask: Mask | None, since: str | None) -> Status:
    """Count the whole corpus, or what it gained since a run or a date."""
    with store.database.read() as connection:
        runs = all_runs(connection)
        moment = moment_of(runs, since) if since else None
        coverage = measure(connection, moment)
        if mask:
            _mask_coverage(connection, mask, coverage)
        for query in store.settings.queries:
            coverage.queries.setdefault(query, Counts())
        run = next((run for run in runs if run.started_at == moment), None)
        crawl = run or last_crawl(connection)
        return Status(coverage, runs, run, crawl, searches_of(connection, crawl) if crawl else [])


def read_outcomes(
    store: Store, mask: Mask | None, outcome: Outcome | None, since: str | None, skip: int = 0
) -> Iterator[UrlOutcome]:
    """List each URL with its outcome, less the first `skip`."""
    with store.database.read() as connection:
        moment = moment_of(all_runs(connection), since) if since else None
        with url_outcomes(connection, outcome, moment) as found:
            rows = (UrlOutcome(**row) for row in islice(found, skip, None))
            if not mask:
                yield from rows
                return
            while batch := list(islice(rows, BATCH)):
                urls = _masked_urls(connection, mask, [row.url for row in batch])
                for row, url in zip(batch, urls, strict=True):
                    yield row._replace(url=url, detail=row.detail and mask.text(row.detail))
