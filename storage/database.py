"""Opening a corpus's database, at the current schema."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert as upsert

from ugcmill.core.errors import UgcmillError
from ugcmill.storage.schema import facts

__all__ = ["REVISION", "Connection", "Database", "read_fact", "upsert", "write_fact"]

Connection: TypeAlias = sa.Connection

REVISION = "0001"  # the newest migration; known here so that opening need not import Alembic
LOCK_SECONDS = 60


class Database:
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        """Without `durable`, a power cut may undo the last commits, but never part of one."""
        self.path = path
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            # We begin transactions ourselves: sqlite3 would leave reads and DDL outside them.
            connect_args={"timeout": LOCK_SECONDS, "isolation_level": None},
            max_overflow=-1,
        )

        @sa.event.listens_for(self._engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

        self._migrate()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except sa.exc.DatabaseError as error:
            # These two are about the file: full disk, lock, corruption. Others are our bugs.
            if type(error) not in (sa.exc.DatabaseError, sa.exc.OperationalError):
                raise
            raise UgcmillError(f"{self.path}: {error.orig}") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never waits for a writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and one writer at a time from the first statement on."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def check(self) -> None:
        with self.write() as connection:  # which also shows that it can be written
            result = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        if result != "ok":
            raise UgcmillError(f"{self.path} is damaged ({result}). Restore it from a backup.")

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no removed text lingers in either."""
        with self._transaction("VACUUM") as connection:
            busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if busy:
            raise UgcmillError(
                f"The text is removed, but its bytes stay in {self.path} while another program "
                "reads it. Close that, and run the command again."
            )

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        with self.read() as connection:
            versioned = sa.inspect(connection).has_table("alembic_version")
            stored = sa.text("SELECT version_num FROM alembic_version")
            revision = connection.scalar(stored) if versioned else None
        if revision == REVISION:
            return
        if revision and revision > REVISION:
            raise UgcmillError(f"{self.path} was written by a newer ugcmill. Upgrade to open it.")
        from ugcmill.storage.migrations import upgrade

        with self.write() as connection:
            upgrade(connection)


def read_fact(connection: Connection, name: str) -> Any:
    return connection.scalar(sa.select(facts.c.value).where(facts.c.name == name))


def write_fact(connection: Connection, name: str, value: Any) -> None:
    row = upsert(facts).values(name=name, value=value)
    connection.execute(row.on_conflict_do_update(["name"], set_={"value": row.excluded.value}))
