"""Moving a corpus between SQLite and PostgreSQL."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ugcmill.core.errors import UsageError
from ugcmill.core.settings import database_url, save_settings
from ugcmill.storage.corpus import DATABASE_NAME, connect, open_corpus
from ugcmill.storage.moving import copy_corpus

SQLITE = "sqlite"


@dataclass(frozen=True, slots=True)
class Moved:
    blocks: int
    to: str
    old_copy: str


def move(
    folder: Path, destination: str, report: Callable[[int, int], None] = lambda done, total: None
) -> Moved:
    """The corpus switches over only when all is copied. The old copy stays."""
    try:
        url = None if destination.strip().lower() == SQLITE else database_url(destination)
    except ValueError as error:
        raise UsageError(f"DATABASE is {SQLITE}, or else {error}.") from None
    file, draft = folder / DATABASE_NAME, folder / f"{DATABASE_NAME}.new"
    with open_corpus(folder) as corpus, corpus.database.alone():
        old = corpus.settings.database
        if url == old:
            raise UsageError(f"The corpus is already in {corpus.database.name}.")
        if not url:
            draft.unlink(missing_ok=True)
        # As a writer, so that no vote can arrive in the old database while we copy.
        with corpus.database.write() as source, connect(url or draft) as target:
            blocks = copy_corpus(source, target, report)
    if not url:
        draft.replace(file)
    save_settings(folder, {"database": url})
    if not old:
        names = (folder / f"moved-{number}.sqlite" for number in count(1))
        old = str(file.rename(next(name for name in names if not name.exists())))
    return Moved(blocks, url or str(file), old)
