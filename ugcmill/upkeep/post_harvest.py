"""What follows a scheduled harvest: annotation, and the files that corpus.toml lists."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ugcmill.annotate.run import annotate
from ugcmill.core.annotations import THEMES
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.files import user_path
from ugcmill.core.parallel import cores
from ugcmill.core.records import now
from ugcmill.core.runs import Run, means_last_run, moment_of
from ugcmill.core.settings import FILE_NAME, ScheduledFile, Settings, read_settings
from ugcmill.export.write import check_unattended
from ugcmill.report.build import check_report_name
from ugcmill.storage.crawl.runs import all_runs, last_crawl
from ugcmill.storage.database import read_metadata, write_metadata
from ugcmill.storage.store import location_of, may_exist, open_store

DELIVERED = "delivered"  # the last run whose posts are in a round's files


@dataclass(frozen=True, slots=True)
class ScheduledRun:
    """The files that are due after one harvest."""

    folder: Path
    settings: Settings
    stamp: str
    first_new_run: int

    def files(self, entries: Iterable[ScheduledFile]) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Give for each entry of corpus.toml where it goes, and its keywords."""
        for entry in entries:
            path = self.folder / user_path(entry.output.replace("{run}", self.stamp))
            path.parent.mkdir(parents=True, exist_ok=True)
            is_news = means_last_run(str(entry.filters.get("since")))
            yield path, entry.keywords | ({"since": self.first_new_run} if is_news else {})


def check_deliveries(folder: Path) -> None:
    """Refuse now what would otherwise fail after the harvest, with nobody watching."""
    settings = read_settings(folder)
    listed = (
        ("exports", settings.exports, check_unattended),
        ("reports", settings.reports, check_report_name),
    )
    for table, entries, check_name in listed:
        for entry in entries:
            with _naming(folder, f'{table}.output "{entry.output}"'):
                path = folder / user_path(entry.output)
                if path.is_dir():
                    raise UsageError("That is a folder. Name a file to write.")
                check_name(path)
            if (since := str(entry.filters.get("since", ""))) and not means_last_run(since):
                runs = _runs(folder, settings)
                with _naming(folder, f'{table}.since "{since}"'):
                    moment_of(runs, since)


@contextmanager
def _naming(folder: Path, setting: str) -> Iterator[None]:
    try:
        yield
    except UgcmillError as error:
        # Less the option or file that the message starts with.
        problem = str(error).split(": ", 1)[-1] if isinstance(error, UsageError) else error
        raise UgcmillError(f"{folder / FILE_NAME}: {setting}: {problem}") from None


def _runs(folder: Path, settings: Settings) -> list[Run]:
    if not may_exist(location_of(folder, settings)):
        return []
    with open_store(folder) as corpus, corpus.database.read() as connection:
        return all_runs(connection)


@contextmanager
def post_harvest(folder: Path) -> Iterator[ScheduledRun]:
    """Annotate, and give the files that are due.

    Runs count as new until a round has written all its files, so that no post misses them.
    """
    with open_store(folder) as corpus, corpus.database.write() as connection:
        run = last_crawl(connection)
        assert run
        if (delivered := read_metadata(connection, DELIVERED)) is None:
            write_metadata(connection, DELIVERED, delivered := run.id - 1)
        first = min((r.id for r in all_runs(connection) if r.id > delivered), default=run.id)
    if THEMES not in annotate(folder, workers=cores()).sources:
        annotate(folder, [THEMES])
    # With the run's number, so that a second run on one day does not replace the first's news.
    yield ScheduledRun(folder, corpus.settings, f"{now().astimezone():%Y-%m-%d}-{run.id}", first)
    with open_store(folder) as corpus, corpus.database.write() as connection:
        write_metadata(connection, DELIVERED, run.id)
