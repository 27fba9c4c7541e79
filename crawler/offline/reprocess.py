"""Extracting and labelling the stored pages again, without the network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ugcmill.classify.labelling import labeller_source
from ugcmill.core.compression import DamagedPageError, unpacked
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.formatting import pluralise
from ugcmill.core.links import Follow
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.parallel import cores, open_workers, ordered_map
from ugcmill.core.records import Kind, Page
from ugcmill.core.runs import RunKind
from ugcmill.core.urls import host_of
from ugcmill.crawler.rules import rules_for
from ugcmill.crawler.storing import WORKER_DIED
from ugcmill.crawler.worker import labeller_of, read_page
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.crawl.pages import count_pages, stored_pages
from ugcmill.storage.crawl.runs import begin_run, finish_run
from ugcmill.storage.crawl.visits import Visit, store_again
from ugcmill.storage.database import Connection, read_metadata, write_metadata
from ugcmill.storage.stats.totals import count_changed
from ugcmill.storage.store import Store, open_store

MIN_PAGES_FOR_WORKERS = 200
QUIET_PAGES = 2000  # with more, a harvest that begins by reading them again would seem to hang
_READ_WITH = "extractor"  # in the corpus's metadata
Job = tuple[Entry, Page, Rules]


@dataclass(slots=True)
class Reprocessing:
    total: int
    model: str
    idle_sites: set[str]  # entries of corpus.toml whose selectors found no post
    pages: int = 0
    kept: int = 0  # blocks
    relabelled: int = 0
    new: int = 0
    retired: int = 0
    failed: int = 0  # pages

    def describe(self) -> Iterator[str]:
        """Say what was done, and which selectors found nothing."""
        yield (
            f"Read {pluralise(self.pages, 'page')} again with {self.model}: "
            f"{pluralise(self.kept, 'block')} kept "
            f"({self.relabelled:,} relabelled), {self.new:,} new, {self.retired:,} no longer found."
        )
        for site in sorted(self.idle_sites):
            yield (
                f'[sites."{site}"] found no post on any stored page. Check its name and selectors.'
            )


def _read(model: str, job: Job) -> Extraction:
    _, page, rules = job
    try:
        return read_page(unpacked(page), rules, model)
    except DamagedPageError:  # its blocks stay, and the next harvest fetches it again
        return Extraction(trouble=Verdict(Outcome.EXTRACTION_ERROR, "the stored page is damaged"))


def _jobs(corpus: Store) -> Iterator[Job]:
    for entry, page in stored_pages(corpus.database):
        rules = rules_for(corpus.database, corpus.settings, entry, page.url)
        yield entry, page, replace(rules, follow=Follow.NONE)


def reprocess(
    folder: Path,
    workers: int | None = None,
    report: Callable[[Reprocessing], None] = lambda _: None,
    cluster: str | None = None,
) -> Reprocessing:
    """Extract and label every stored page again, with today's extractor, selectors and model."""
    with open_store(folder, durable=False) as corpus, corpus.exclusive():
        return _reprocess(corpus, workers, report, cluster)


def reprocess_if_outdated(
    corpus: Store, workers: int | None, cluster: str | None, say: Callable[[str], None]
) -> None:
    """Reprocess a corpus whose pages were read by another version, or with other selectors.

    A harvest would otherwise take the differences for edits. The caller holds the lock.
    """
    with corpus.database.write() as connection:
        if read_metadata(connection, _READ_WITH) == _extractor(corpus):
            return
        if not (total := count_pages(connection)):
            record_extractor(connection, corpus)
            return
    say(f"ugcmill or the selectors have changed. Reading {pluralise(total, 'stored page')} again.")

    def report(done: Reprocessing) -> None:
        if total > QUIET_PAGES and done.pages % (total // 10) == 0:
            say(f"  {done.pages:,} of {total:,}")

    for line in _reprocess(corpus, workers, report, cluster).describe():
        say(line)
    count_changed(corpus.database)  # which puts the posts that it found in their places


def record_extractor(connection: Connection, corpus: Store) -> None:
    """Note that all stored pages were read by this version, with these selectors."""
    write_metadata(connection, _READ_WITH, _extractor(corpus))


def _extractor(corpus: Store) -> dict[str, object]:
    """Name all that decides which texts a page gives."""
    selectors = {
        name: site.model_dump(exclude={"render", "next_page"}, exclude_none=True)
        for name, site in corpus.settings.sites.items()
    }
    return {"version": version("ugcmill"), "selectors": {n: s for n, s in selectors.items() if s}}


def _reprocess(
    corpus: Store, workers: int | None, report: Callable[[Reprocessing], None], cluster: str | None
) -> Reprocessing:
    with open_workers(workers or cores(), cluster) as pool:
        model = labeller_source(corpus.settings, corpus.folder)
        model_id = labeller_of(model).model.id
        chosen = {name: site for name, site in corpus.settings.sites.items() if site.selectors}
        with corpus.database.write() as connection:
            run = begin_run(connection, RunKind.REPROCESS)
            tally = Reprocessing(count_pages(connection), model_id, set(chosen))
        if not (workers or cluster) and tally.total < MIN_PAGES_FOR_WORKERS:
            pool = 1
        read = ordered_map(partial(_read, model), _jobs(corpus), pool, lambda _: WORKER_DIED)
        for (entry, page, _), extraction in read:
            with corpus.database.write() as connection:
                merged, retired = store_again(
                    connection, run, Visit(entry, extraction, page), corpus.topic
                )
            tally.pages += 1
            site = corpus.settings.site(host_of(page.url))
            found_by = {
                block.found_by for block in extraction.blocks if block.kind is not Kind.TEXT
            }
            if "selectors" in found_by if site.post else found_by:
                tally.idle_sites -= {name for name, other in chosen.items() if other is site}
            tally.relabelled += merged.relabelled
            tally.new += len(merged.new)
            tally.kept += len(extraction.blocks) - len(merged.new)
            tally.retired += retired
            tally.failed += extraction.verdict.outcome is Outcome.EXTRACTION_ERROR
            report(tally)
        with corpus.database.write() as connection:
            finish_run(connection, run)
            record_extractor(connection, corpus)
    return tally
