"""Committing a visit so that no one page can end a job."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Extraction
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.runs import Run
from ugcmill.crawler.worker import failed
from ugcmill.storage.crawl.visits import StoreResult, Visit, store_visits
from ugcmill.storage.stats.totals import count_changed
from ugcmill.storage.store import Store

WORKER_DIED = Extraction(trouble=Verdict(Outcome.EXTRACTION_ERROR, "the worker died"))
BATCH = 32  # pages
LONGEST_WAIT = 0.3  # seconds
COUNT_EVERY = 5000  # URLs, so that `status` stays quick during a long job


def store(corpus: Store, run: Run, visit: Visit) -> StoreResult:
    """Commit one visit. If its page cannot be stored, that is its outcome."""
    try:
        return _together(corpus, run, [visit])[0]
    except UgcmillError:  # the database itself has failed
        raise
    except Exception as error:  # or else every rerun would end at this page
        return _together(corpus, run, [replace(visit, extraction=failed(error))])[0]


def _together(corpus: Store, run: Run, visits: Sequence[Visit]) -> list[StoreResult]:
    if any(visit.entry.id % COUNT_EVERY == 0 for visit in visits):
        count_changed(corpus.database)
    write = partial(store_visits, run=run, visits=visits, topic=corpus.topic)
    return corpus.database.write_sites(write)


class Batcher:
    """While pages come in a rush they share a commit, which costs as much as storing one."""

    def __init__(self, corpus: Store, run: Run) -> None:
        self._corpus, self._run = corpus, run
        self._visits: list[Visit] = []
        self._results: list[StoreResult] = []
        self._due = asyncio.Event()
        self._failure: UgcmillError | None = None  # of the database, which ends the crawl

    async def store(self, visit: Visit, more_coming: bool) -> StoreResult:
        """Commit a visit, with others if more are coming."""
        visits, results, due = self._visits, self._results, self._due
        place = len(visits)
        visits.append(visit)
        if more_coming and len(visits) < BATCH:
            with suppress(TimeoutError):
                await asyncio.wait_for(due.wait(), LONGEST_WAIT)
        if not due.is_set():
            self._visits, self._results, self._due = [], [], asyncio.Event()
            due.set()
            try:
                results += _together(self._corpus, self._run, visits)
            except UgcmillError as error:
                self._failure = error
            except Exception:
                pass  # each tries alone, which shows the one to blame
        if results:
            return results[place]
        if self._failure:
            raise self._failure
        return store(self._corpus, self._run, visit)
