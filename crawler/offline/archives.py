"""Pages from WARC files in place of the network, through the same extraction and storage."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.parallel import Workers, ordered_map
from ugcmill.core.records import Page
from ugcmill.core.runs import Run
from ugcmill.core.settings import Settings
from ugcmill.core.urls import blocked_by, fetchable, host_of
from ugcmill.crawler.offline.files import pages_in
from ugcmill.crawler.scheduler import Tally
from ugcmill.crawler.storing import WORKER_DIED, store
from ugcmill.crawler.worker import read_and_pack
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.visits import Visit, has_newer
from ugcmill.storage.store import Store


def _read(settings: Settings, model: str, page: Page) -> tuple[Extraction, Page | None]:
    host = host_of(page.url)
    if barred := blocked_by(settings.barred_sites, host):
        return Extraction(trouble=Verdict(Outcome.TERMS, barred)), None
    obey = not settings.ignore_tdm_reservation
    rules = Rules(settings.site(host).selectors, Follow.NONE, obey_reservation=obey)
    extraction, kept = read_and_pack(page, rules, model)
    return replace(extraction, links=()), kept


def _unread(corpus: Store, files: Iterable[Path], tally: Tally) -> Iterator[Page]:
    for page in chain.from_iterable(map(pages_in, files)):
        if page.url.startswith("file:"):
            raise UgcmillError(f"{page.url} is no WARC file. For HTML files, use: ugcmill extract")
        url = fetchable(page.url)
        if not url or 300 <= page.status < 400:  # a redirect's target has a record of its own
            continue
        with corpus.database.read() as connection:
            known = has_newer(connection, url, page.fetched_at)
        tally.skipped += known
        if not known:
            yield replace(page, url=url)


def read_archives(
    corpus: Store,
    run: Run,
    files: Iterable[Path],
    model: str,
    pool: Workers,
    report: Callable[[Tally], None],
) -> Tally:
    """Store the pages of web archives.

    A capture no newer than the stored page is skipped, so that a second call continues.
    """
    tally = Tally()
    read = partial(_read, corpus.settings, model)
    pages = islice(_unread(corpus, files, tally), corpus.settings.max_pages)
    for page, (extraction, kept) in ordered_map(read, pages, pool, lambda _: (WORKER_DIED, None)):
        with corpus.database.write() as connection:
            frontier.enqueue(connection, [Link(page.url, LinkRole.ARCHIVED)], corpus.topic)
            entry = frontier.find_entry(connection, page.url)
            # That a capture failed says nothing of a URL that the corpus fetches itself.
            useless = not extraction.thread and entry.role is not LinkRole.ARCHIVED
            if useless or has_newer(connection, page.url, page.fetched_at):
                tally.skipped += 1
                continue
        tally.count(store(corpus, run, Visit(entry, extraction, kept)).merged.new)
        report(tally)
    return tally
