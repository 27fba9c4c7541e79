"""What follows a scheduled harvest: annotation, and the files that corpus.toml lists."""

from collections.abc import Iterator
from pathlib import Path

from ugcmill.core.pool import cores
from ugcmill.core.records import now
from ugcmill.core.settings import read_settings
from ugcmill.storage.corpus import open_corpus
from ugcmill.storage.runs import last_crawl
from ugcmill.storage.selection import Selection
from ugcmill.workflows.annotating import annotate
from ugcmill.workflows.export import export


def _path(folder: Path, pattern: str) -> Path:
    with open_corpus(folder) as corpus, corpus.database.read() as connection:
        run = last_crawl(connection)
    # With the run's number, so that a second run on one day does not replace the first's news.
    stamp = f"{now().astimezone():%Y-%m-%d}-{run.id if run else 0}"
    path = folder / Path(pattern.replace("{run}", stamp)).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def follow_up(folder: Path) -> Iterator[tuple[Path, int]]:
    """Annotates, then gives each export as it is written, with its number of blocks."""
    annotate(folder, workers=cores())
    for wanted in read_settings(folder).exports:
        path = _path(folder, wanted.output)
        yield path, export(folder, path, None, Selection(on_topic=wanted.on_topic), wanted.since)


def due_reports(folder: Path) -> Iterator[tuple[Path, str | None]]:
    """Where each report is to go, and since when it counts."""
    return ((_path(folder, each.output), each.since) for each in read_settings(folder).reports)
