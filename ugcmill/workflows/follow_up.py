"""What follows a scheduled harvest: annotation, and the files that corpus.toml lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ugcmill.core.pool import cores
from ugcmill.core.records import now
from ugcmill.core.settings import Settings
from ugcmill.storage.corpus import open_corpus
from ugcmill.storage.database import read_fact, write_fact
from ugcmill.storage.runs import all_runs, last_crawl, means_last_run
from ugcmill.storage.selection import Selection
from ugcmill.workflows.annotating import annotate
from ugcmill.workflows.export import export

DELIVERED = "delivered"  # the last run whose posts are in a round's files


@dataclass(frozen=True, slots=True)
class Delivery:
    folder: Path
    settings: Settings
    stamp: str
    first_new_run: int

    def _file(self, pattern: str, since: str | None) -> tuple[Path, str | None]:
        path = self.folder / Path(pattern.replace("{run}", self.stamp)).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        return path, str(self.first_new_run) if since and means_last_run(since) else since

    def exports(self) -> Iterator[tuple[Path, int]]:
        """Each as it is written, with its number of blocks."""
        for wanted in self.settings.exports:
            path, since = self._file(wanted.output, wanted.since)
            yield path, export(self.folder, path, None, Selection(on_topic=wanted.on_topic), since)

    def due_reports(self) -> Iterator[tuple[Path, str | None]]:
        """Where each is to go, and since when it counts."""
        return (self._file(wanted.output, wanted.since) for wanted in self.settings.reports)


@contextmanager
def follow_up(folder: Path) -> Iterator[Delivery]:
    """Runs count as new until a round has written all its files, so that no post misses them."""
    with open_corpus(folder) as corpus, corpus.database.write() as connection:
        run = last_crawl(connection)
        assert run
        if (delivered := read_fact(connection, DELIVERED)) is None:
            write_fact(connection, DELIVERED, delivered := run.id - 1)
        first = min((r.id for r in all_runs(connection) if r.id > delivered), default=run.id)
    annotate(folder, workers=cores())
    # With the run's number, so that a second run on one day does not replace the first's news.
    yield Delivery(folder, corpus.settings, f"{now().astimezone():%Y-%m-%d}-{run.id}", first)
    with open_corpus(folder) as corpus, corpus.database.write() as connection:
        write_fact(connection, DELIVERED, run.id)
