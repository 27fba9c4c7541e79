"""What follows a scheduled harvest: annotation, and the exports that corpus.toml lists."""

from collections.abc import Iterator
from pathlib import Path

from ugcmill.core.records import now
from ugcmill.storage.corpus import open_corpus
from ugcmill.storage.runs import last_crawl
from ugcmill.storage.selection import Selection
from ugcmill.workflows.annotating import annotate
from ugcmill.workflows.export import export


def follow_up(folder: Path) -> Iterator[tuple[Path, int]]:
    """Each file written, with its number of blocks."""
    with open_corpus(folder) as corpus, corpus.database.read() as connection:
        exports, run = corpus.settings.exports, last_crawl(connection)
    annotate(folder)
    # With the run's number, so that a second run on one day does not replace the first's news.
    stamp = f"{now().astimezone():%Y-%m-%d}-{run.id if run else 0}"
    for wanted in exports:
        path = folder / Path(wanted.output.replace("{run}", stamp)).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path, export(folder, path, None, Selection(on_topic=wanted.on_topic), wanted.since)
