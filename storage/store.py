"""An open corpus folder: its settings and its database."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ugcmill.core.errors import UgcmillError
from ugcmill.core.privacy.mask import NAME, Mask
from ugcmill.core.privacy.names import Names, lowered
from ugcmill.core.settings import FILE_NAME, Settings, read_settings, save_settings
from ugcmill.core.text.topic import Topic
from ugcmill.storage.database import REVISION, BusyError, Database, read_metadata
from ugcmill.storage.planner import refresh_statistics
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.posts.authors import StoredAuthors, all_names
from ugcmill.storage.posts.dedup import has_deferred_copies, settle_copies
from ugcmill.storage.posts.rematch import queries_are_matched, rematch_queries
from ugcmill.storage.sqlite import Sqlite
from ugcmill.storage.stats.totals import count_changed

DATABASE_NAME = "corpus.sqlite"
SQLITE_ENDINGS = ("", "-wal", "-shm")  # of the files that make up one database
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Store:
    folder: Path
    settings: Settings
    topic: Topic
    database: Database

    def mask(self) -> Mask:
        """Make the mask for this corpus, with its key and its writers."""
        with self.database.read() as connection:
            key = bytes.fromhex(read_metadata(connection, "pseudonym_key"))
        return Mask(key, StoredAuthors(self.database, self.settings.queries))

    def hide_names(self, typed: str) -> str:
        """Mask a filter's value. It is in any case and in no sentence, so every name counts."""
        if field := re.fullmatch(r"(\w[\w -]*)=(.+)", typed):  # of --where, as an export shows it
            typed = f"{field[1]}={self.mask().cell(field[1], field[2], None)}"
        text = lowered(typed)
        with self.database.read() as connection:
            named = {name for name in all_names(connection) if lowered(name) in text}
        return Names(named, topic=self.settings.queries).replace_all(self.mask().text(typed), NAME)

    def refreshed(self) -> "Store":
        """Give the same database with corpus.toml as it is now."""
        settings = read_settings(self.folder)
        same = settings == self.settings
        return self if same else replace(self, settings=settings, topic=Topic(settings.queries))

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other harvests, imports and forgets out while blocks change."""
        with self.database.exclusive():
            settle_copies(self.database)
            rematch_queries(self.database, self.topic)
            yield
            count_changed(self.database)
            self.refresh_statistics()

    def refresh_statistics(self) -> None:
        """Have the database plan for its tables as they are after a job."""
        if isinstance(self.database, Postgres):
            with self.database.write() as connection:
                refresh_statistics(connection)


def location_of(folder: Path, settings: Settings) -> Path | str:
    """Give a corpus's SQLite file, or the address of its PostgreSQL database."""
    return settings.database or folder / DATABASE_NAME


def may_exist(location: Path | str) -> bool:
    """Tell whether a database exists, as far as that shows without opening it."""
    return isinstance(location, str) or location.exists()


def connect(location: Path | str, *, durable: bool = True) -> closing[Database]:
    """Open a database.

    Without `durable`, a power cut may undo the last commits, but never part of one.
    """
    if isinstance(location, Path):
        return closing(Sqlite(location, durable))
    return closing(Postgres(location, durable))


def _is_writable(file: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in (file.parent, file) if path.exists())


@contextmanager
def _connect_or_copy(location: Path | str, durable: bool, topic: Topic) -> Iterator[Database]:
    """A read-only file is read in place. One that needs a migration is read from a copy."""
    if isinstance(location, str) or _is_writable(location):
        with connect(location, durable=durable) as database:
            yield database
        return
    with closing(Sqlite(location, durable, read_only=True)) as database:
        if database.revision() == REVISION:
            yield database
            return
    with TemporaryDirectory(prefix="ugcmill-") as folder:
        for part in location.parent.glob(f"{DATABASE_NAME}*"):
            shutil.copyfile(part, Path(folder, part.name))
        with closing(Sqlite(Path(folder, DATABASE_NAME), durable=False)) as database:
            database.migrate()
            rematch_queries(database, topic)
            database.name, database.read_only = str(location), True
            yield database


@contextmanager
def open_store(folder: Path, *, create: bool = False, durable: bool = True) -> Iterator[Store]:
    """Open a corpus, and bring its schema and its matches with the queries up to date."""
    settings = read_settings(folder)
    location = location_of(folder, settings)
    other = "this one with: --corpus ." if Path(FILE_NAME).exists() else "another with --corpus."
    missing = UgcmillError(
        f'There is no corpus in {folder}. Make one with: ugcmill harvest "QUERY", or name {other}'
    )
    if create:
        folder.mkdir(parents=True, exist_ok=True)
        save_settings(folder, {})
    elif not may_exist(location):
        raise missing
    if settings.database and (folder / DATABASE_NAME).exists():
        raise UgcmillError(
            f"{folder} has both {DATABASE_NAME} and a database setting. If the posts are in the "
            f"file, remove the setting and run `ugcmill move {settings.database}`. "
            "If not, take the file away."
        )
    topic = Topic(settings.queries)
    with _connect_or_copy(location, durable, topic) as database:
        revision = database.revision()
        _log.debug("Opened %s, at schema %s", database.name, revision)
        if not revision and not create:
            raise missing
        if revision != REVISION:
            database.migrate()
        if not (database.read_only or queries_are_matched(database, topic)):
            # A running job stores by the queries that it began with, so an edit waits for its end.
            with suppress(BusyError), database.exclusive():
                rematch_queries(database, topic)
        if not database.read_only and has_deferred_copies(database):  # a cluster crawl was killed
            # Or it is still running, or this role may only read. Every later job tries again.
            with suppress(UgcmillError), database.exclusive():
                settle_copies(database)
        yield Store(folder, settings, topic, database)
