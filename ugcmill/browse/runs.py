"""Coverage for a server's pages, on a corpus that is open already. Its addresses name nobody."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ugcmill.core.errors import NotFoundError
from ugcmill.core.outcomes import Outcome
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.urls import host_of, site_of
from ugcmill.storage.crawl.runs import Run, Search, all_runs, last_crawl, searches_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.authors import threads_by_url
from ugcmill.storage.stats.coverage import Counts, Coverage, measure, url_outcomes
from ugcmill.storage.store import Store

PAGE = 100  # URLs
LISTED = 500  # rows of a table


@dataclass(frozen=True, slots=True)
class Overview:
    runs: list[Run]
    since: Run | None
    coverage: Coverage
    searched_in: Run | None  # `since`, or else the last harvest
    searches: list[Search]


@dataclass(frozen=True, slots=True)
class Addresses:
    since: Run | None
    details: list[tuple[str, str | None]]  # each with its URL
    more: bool


def _run(runs: list[Run], number: int | None) -> Run | None:
    run = next((run for run in runs if run.id == number), None)
    if number is not None and not run:
        raise NotFoundError(f"There is no run {number}.")
    return run


def masked_urls(connection: Connection, mask: Mask, urls: Sequence[str]) -> list[str]:
    """As exports have them."""
    threads, sites = threads_by_url(connection, urls), {url: site_of(host_of(url)) for url in urls}
    if mask.authors:
        mask.authors.expect({thread: sites[url] for url, thread in threads.items()})
    return [
        (mask.within(threads[url], sites[url]) if url in threads else mask).address(url, sites[url])
        for url in urls
    ]


def _mask_coverage(connection: Connection, mask: Mask, coverage: Coverage) -> None:
    """As far as a page lists it."""
    short = coverage.short_threads[:LISTED]
    urls = masked_urls(connection, mask, [thread.url for thread in short])
    coverage.short_threads[:LISTED] = (
        replace(thread, url=url) for thread, url in zip(short, urls, strict=True)
    )
    for outcome, causes in coverage.causes.items():
        masked: Counter[str] = Counter()
        for cause, count in causes.items():
            masked[mask.text(cause)] += count
        coverage.causes[outcome] = masked


def read_overview(corpus: Store, since: int | None) -> Overview:
    """Of the whole corpus, or of what it gained from one run on."""
    with corpus.database.read() as connection:
        runs = all_runs(connection)
        run = _run(runs, since)
        coverage = measure(connection, run.started_at if run else None)
        _mask_coverage(connection, corpus.mask(), coverage)
        for query in corpus.settings.queries:
            coverage.queries.setdefault(query, Counts())
        crawl = run or last_crawl(connection)
        return Overview(runs, run, coverage, crawl, searches_of(connection, crawl) if crawl else [])


def read_addresses(corpus: Store, outcome: Outcome, since: int | None, page: int) -> Addresses:
    with corpus.database.read() as connection:
        run = _run(all_runs(connection), since)
        with url_outcomes(connection, outcome, run.started_at if run else None) as found:
            rows = list(islice(found, (page - 1) * PAGE, page * PAGE + 1))
        mask = corpus.mask()
        urls = masked_urls(connection, mask, [row["url"] for row in rows])
    details = [row["detail"] and mask.text(row["detail"]) for row in rows]
    return Addresses(run, list(zip(urls, details, strict=True))[:PAGE], len(rows) > PAGE)
