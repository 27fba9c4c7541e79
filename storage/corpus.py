"""A corpus: a folder with its settings and its database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import Settings, read_settings, save_settings
from ugcmill.core.topic import Topic
from ugcmill.storage.authors import StoredAuthors
from ugcmill.storage.database import Database, read_fact
from ugcmill.storage.privacy import Mask
from ugcmill.storage.topics import keep_in_step

DATABASE_NAME = "corpus.sqlite"


@dataclass(frozen=True)
class Corpus:
    folder: Path
    settings: Settings
    topic: Topic
    database: Database

    def mask(self) -> Mask:
        with self.database.read() as connection:
            key = bytes.fromhex(read_fact(connection, "pseudonym_key"))
        return Mask(key, StoredAuthors(self.database, self.settings.queries))

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep other harvests out. The system frees the lock if this process dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.folder / ".lock", blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise UgcmillError(
                f"Another harvest, import or forget is using {self.folder}. Wait until it ends."
            ) from None
        try:
            yield
        finally:
            lock.release()


@contextmanager
def open_corpus(folder: Path, *, create: bool = False, durable: bool = True) -> Iterator[Corpus]:
    if not create and not (folder / DATABASE_NAME).exists():
        raise UgcmillError(
            f'There is no corpus in {folder}. Make one with: ugcmill harvest "QUERY", '
            "or name another folder with --corpus."
        )
    settings = read_settings(folder)
    if create:
        folder.mkdir(parents=True, exist_ok=True)
        save_settings(folder, {})
    database = Database(folder / DATABASE_NAME, durable=durable)
    try:
        topic = Topic(settings.queries)
        keep_in_step(database, topic)
        yield Corpus(folder, settings, topic, database)
    finally:
        database.close()
