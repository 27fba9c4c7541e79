"""Committing a visit so that no one page can end a job."""

from dataclasses import replace

from ugcmill.core.errors import UgcmillError
from ugcmill.core.extraction import Extraction
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.crawler.reading import failed
from ugcmill.storage.corpus import Corpus
from ugcmill.storage.runs import Run
from ugcmill.storage.totals import count_changed
from ugcmill.storage.visits import Gain, Visit, store_visit

WORKER_DIED = Extraction(trouble=Verdict(Outcome.EXTRACTION_ERROR, "the worker died"))
COUNT_EVERY = 5000  # URLs, so that `status` stays quick during a long job


def store(corpus: Corpus, run: Run, visit: Visit) -> Gain:
    if visit.entry.id % COUNT_EVERY == 0:
        count_changed(corpus.database)
    try:
        with corpus.database.write() as connection:
            return store_visit(connection, run, visit, corpus.topic)
    except UgcmillError:  # the database itself has failed
        raise
    except Exception as error:  # or else every rerun would end at this page
        with corpus.database.write() as connection:
            return store_visit(
                connection, run, replace(visit, extraction=failed(error)), corpus.topic
            )
