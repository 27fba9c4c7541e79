"""A corpus in one file."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ugcmill.core.errors import UgcmillError
from ugcmill.storage.database import LOCK_SECONDS, BusyError, Connection, Database

CACHE_KB = 64_000


class Sqlite(Database):
    def __init__(self, path: Path, durable: bool, read_only: bool = False) -> None:
        self.path = path
        url = sa.URL.create("sqlite", database=str(path))
        if read_only:
            # SQLite cannot make its log's files here. If they are there, the owner is at work.
            way = {"mode": "ro"} if Path(f"{path}-wal").exists() else {"immutable": "1"}
            url = sa.URL.create(
                "sqlite", database=path.resolve().as_uri(), query=way | {"uri": "1"}
            )
        engine = sa.create_engine(
            url,
            connect_args={"timeout": LOCK_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )
        super().__init__(str(path), engine)
        self.read_only = read_only

        @sa.event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            if read_only:
                return
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA foreign_keys = ON")
            if not durable:  # a bulk job; an export's memory must stay flat
                connection.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            # Indexes of hashes change all over, and a page changed twice is copied back once.
            connection.execute("PRAGMA wal_autocheckpoint = 10000")
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        self._check_writable()
        return self._transaction("BEGIN IMMEDIATE")

    def _check_writable(self) -> None:
        if self.read_only:
            raise UgcmillError(f"{self.name} is read-only. To change the corpus, copy its folder.")

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self._check_writable()
        lock = FileLock(self.path.with_name(".lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise BusyError(self.path.parent) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def watching(self) -> Iterator[Callable[[], object]]:
        def version() -> object:
            with self._transaction("BEGIN", watcher) as connection:
                return connection.exec_driver_sql("PRAGMA data_version").scalar()

        with self._explaining():
            watcher = self._engine.connect()  # it counts the commits of all other connections
        with watcher:
            yield version

    def is_open_elsewhere(self) -> bool:
        self._engine.dispose()
        return Path(f"{self.path}-wal").exists()  # the last to leave removes it

    def check(self) -> int:
        with self.write() as connection:
            result = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        if result != "ok":
            raise UgcmillError(f"{self.path} is damaged ({result}). Restore it from a backup.")
        return self.path.stat().st_size

    def scrub(self) -> None:
        with self._transaction("VACUUM") as connection:
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if busy:
            raise UgcmillError(
                f"The text is removed, but its bytes stay in {self.path} while another program "
                "reads it. Close that, and run the command again."
            )

    def _trouble(self, error: sa.exc.DBAPIError) -> str | None:
        # These two are about the file: full disk, lock, corruption.
        about_file = type(error) in (sa.exc.DatabaseError, sa.exc.OperationalError)
        return str(error.orig) if about_file else None
