"""Moving a corpus between SQLite and PostgreSQL."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.records import Progress, no_progress
from ugcmill.core.settings import Settings, database_url, save_settings
from ugcmill.storage.move import copy_corpus
from ugcmill.storage.store import DATABASE_NAME, SQLITE_ENDINGS, connect, open_store

SQLITE = "sqlite"
_OLD_FILE = "moved-{}.sqlite"


@dataclass(frozen=True, slots=True)
class Moved:
    blocks: int
    to: str
    old_copy: str


def old_copies(folder: Path, settings: Settings) -> list[Path | str]:
    """List the SQLite files and the PostgreSQL databases that earlier moves left behind."""
    servers = (url for url in settings.old_databases if url != settings.database)
    return [*sorted(folder.glob(_OLD_FILE.format("*"))), *servers]


def move(folder: Path, destination: str, report: Progress = no_progress) -> Moved:
    """Move a corpus. It switches over only when all is copied, and the old copy stays."""
    try:
        url = None if destination.strip().lower() == SQLITE else database_url(destination)
    except ValueError as error:
        raise UsageError(f"DATABASE: {error}. To move back, give {SQLITE}.") from None
    file, draft = folder / DATABASE_NAME, folder / f"{DATABASE_NAME}.new"
    with open_store(folder) as corpus:
        old = corpus.settings.database
        if url == old:
            raise UsageError(f"The corpus is already in {corpus.database.name}.")
        if corpus.database.is_open_elsewhere():  # it would go on writing to the old copy
            raise UgcmillError("Another program, such as serve, has the corpus open. Stop it.")
        if not url:
            _rename(draft, None)
        with (
            corpus.database.exclusive(),
            corpus.database.write() as source,
            connect(url or draft) as target,
        ):
            blocks = copy_corpus(source, target, report)
    if not url:
        _rename(draft, file)
    left = dict.fromkeys(filter(None, (*corpus.settings.old_databases, old)))
    left.pop(url or "", None)
    save_settings(folder, {"database": url, "old_databases": list(left) or None})
    if not old:
        names = (folder / _OLD_FILE.format(number) for number in count(1))
        _rename(file, kept := next(name for name in names if not name.exists()))
        old = str(kept)
    return Moved(blocks, url or str(file), old)


def _rename(source: Path, target: Path | None) -> None:
    """Rename a SQLite file with its log, or delete both. A stray log would apply to the next."""
    for ending in SQLITE_ENDINGS:
        part = Path(f"{source}{ending}")
        if target:
            Path(f"{target}{ending}").unlink(missing_ok=True)
        if target and part.exists():
            part.replace(f"{target}{ending}")
        part.unlink(missing_ok=True)
