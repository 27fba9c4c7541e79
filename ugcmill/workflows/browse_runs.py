"""Coverage for a server's pages, on a corpus that is open already."""

from dataclasses import dataclass
from itertools import islice

from ugcmill.core.outcomes import Outcome
from ugcmill.storage.corpus import Corpus
from ugcmill.storage.coverage import Counts, Coverage, measure, url_outcomes
from ugcmill.storage.runs import Run, Search, all_runs, last_crawl, searches_of
from ugcmill.workflows.gold.studies import NotFoundError

PAGE = 100  # URLs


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
    details: dict[str, str | None]  # by URL
    more: bool


def _run(runs: list[Run], number: int | None) -> Run | None:
    run = next((run for run in runs if run.id == number), None)
    if number is not None and not run:
        raise NotFoundError(f"There is no run {number}.")
    return run


def read_overview(corpus: Corpus, since: int | None) -> Overview:
    """Of the whole corpus, or of what it gained from one run on."""
    with corpus.database.read() as connection:
        runs = all_runs(connection)
        run = _run(runs, since)
        coverage = measure(connection, run.started_at if run else None)
        for query in corpus.settings.queries:
            coverage.queries.setdefault(query, Counts())
        crawl = run or last_crawl(connection)
        return Overview(runs, run, coverage, crawl, searches_of(connection, crawl) if crawl else [])


def read_addresses(corpus: Corpus, outcome: Outcome, since: int | None, page: int) -> Addresses:
    with corpus.database.read() as connection:
        run = _run(all_runs(connection), since)
        with url_outcomes(connection, outcome, run.started_at if run else None) as found:
            rows = list(islice(found, (page - 1) * PAGE, page * PAGE + 1))
    return Addresses(run, {row["url"]: row["detail"] for row in rows[:PAGE]}, len(rows) > PAGE)
