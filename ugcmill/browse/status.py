"""What a corpus holds, and what became of each URL."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ugcmill.core.outcomes import Outcome
from ugcmill.storage.crawl.runs import Run, Search, all_runs, last_crawl, moment_of, searches_of
from ugcmill.storage.stats.coverage import Counts, Coverage, measure, url_outcomes
from ugcmill.storage.store import open_store


@dataclass(frozen=True, slots=True)
class Status:
    coverage: Coverage
    runs: list[Run]
    searches: list[Search]  # of the last harvest


def status(folder: Path, since: str | None = None) -> Status:
    with open_store(folder) as corpus, corpus.database.read() as connection:
        coverage = measure(connection, moment_of(all_runs(connection), since) if since else None)
        for query in corpus.settings.queries:
            coverage.queries.setdefault(query, Counts())
        last = last_crawl(connection)
        return Status(coverage, all_runs(connection), searches_of(connection, last) if last else [])


def outcomes(
    folder: Path, outcome: Outcome | None = None, since: str | None = None
) -> Iterator[dict[str, str | None]]:
    with open_store(folder) as corpus, corpus.database.read() as connection:
        moment = moment_of(all_runs(connection), since) if since else None
        yield from map(dict, url_outcomes(connection, outcome, moment))
