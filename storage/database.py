"""A corpus's database, at the current schema. SQLite and PostgreSQL keep the same promises."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from typing import Any, TypeAlias, TypeVar

import sqlalchemy as sa

from ugcmill.core.errors import UgcmillError
from ugcmill.storage.schema import corpus_metadata

Connection: TypeAlias = sa.Connection
Rows: TypeAlias = Sequence[Mapping[str, Any]]
T = TypeVar("T")

REVISION = "0011"  # the newest migration; known here so that opening need not import Alembic
LOCK_SECONDS = 60


class BusyError(UgcmillError):
    def __str__(self) -> str:
        return f"Another harvest, import or forget is using {self.args[0]}. Wait until it ends."


class Database(ABC):
    def __init__(self, name: str, engine: sa.Engine) -> None:
        self.name = name  # for messages
        self.read_only = False
        self._engine = engine

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """Give one consistent view, which never waits for a writer."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Connection]:
        """Give a transaction: all or nothing, and one writer at a time from its start."""

    def write_sites(self, work: Callable[[Connection], T]) -> T:
        """Run some work in a transaction, on a cluster beside those for other sites.

        It must call `lock_sites` for all that it changes, and may be rolled back and run again.
        """
        with self.write() as connection:
            return work(connection)

    @abstractmethod
    def exclusive(self) -> AbstractContextManager[None]:
        """Keep other harvests out. The lock is freed if this process dies."""

    @abstractmethod
    def watching(self) -> AbstractContextManager[Callable[[], object]]:
        """Give a function whose value changes with every commit, by whichever program."""

    @abstractmethod
    def is_open_elsewhere(self) -> bool:
        """Tell whether another program is connected. Ours must be idle."""

    @abstractmethod
    def check(self) -> int:
        """Make sure that it is whole and can be written. Gives its size in bytes."""

    @abstractmethod
    def scrub(self) -> None:
        """Rewrite its files, so that no removed text lingers in them."""

    @abstractmethod
    def _trouble(self, error: sa.exc.DBAPIError) -> str | None:
        """What to tell the user, unless the error is a bug of ours."""

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            if trouble := self._trouble(error):
                raise UgcmillError(f"{self.name}: {trouble}") from error
            raise

    @contextmanager
    def _transaction(self, begin: str, held: Connection | None = None) -> Iterator[Connection]:
        """We say how it begins: the drivers know nothing of our locks."""
        with self._explaining():
            connection = held or self._engine.connect()
            try:
                with connection.begin():
                    connection.exec_driver_sql(begin)
                    yield connection
            finally:
                if not held:
                    connection.close()

    def close(self) -> None:
        """Close all connections."""
        self._engine.dispose()

    def revision(self) -> str | None:
        """Give the schema's revision, or None if it holds no corpus yet."""
        with self.read() as connection:
            tables = set(sa.inspect(connection).get_table_names())
            stored = sa.text("SELECT version_num FROM alembic_version")
            revision = connection.scalar(stored) if "alembic_version" in tables else None
        if tables and not (revision and corpus_metadata.name in tables):
            raise UgcmillError(f"{self.name} holds tables that are no corpus. Use an empty one.")
        if revision and revision > REVISION:
            raise UgcmillError(f"{self.name} was written by a newer ugcmill. Upgrade to open it.")
        return revision

    def migrate(self) -> None:
        """Bring the schema up to date, in one transaction: all of it or nothing."""
        from ugcmill.storage.migrations import upgrade

        with self.write() as connection:
            upgrade(connection)


def is_postgres(connection: Connection) -> bool:
    """Tell whether a connection is to PostgreSQL."""
    return connection.dialect.name == "postgresql"


def upsert(connection: Connection, table: sa.Table) -> Any:
    """Give an INSERT that can take ON CONFLICT, which SQLAlchemy has once for each database."""
    return _insert(connection.dialect.name, table)


def _insert(dialect: str, table: sa.Table) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _resolving(
    dialect: str, table: sa.Table, key: tuple[str, ...], replaced: tuple[str, ...]
) -> Any:
    row = _insert(dialect, table)
    if not replaced:
        return row.on_conflict_do_nothing().execution_options(preserve_rowcount=True)
    changes = {name: row.excluded[name] for name in replaced}
    return row.on_conflict_do_update(index_elements=key, set_=changes)


def add_new(connection: Connection, table: sa.Table, rows: Rows) -> bool:
    """Insert those that are not there yet. Tell whether that is known to be all of them."""
    insert = _resolving(connection.dialect.name, table, (), ())
    return not rows or connection.execute(insert, rows).rowcount == len(rows)


def save_rows(connection: Connection, table: sa.Table, rows: Rows, *key: str) -> None:
    """Insert them, or change the rows that have their key, by default the primary one."""
    if rows:
        key = key or tuple(table.primary_key.columns.keys())
        others = tuple(name for name in rows[0] if name not in key)
        connection.execute(_resolving(connection.dialect.name, table, key, others), rows)


def count_rows(
    connection: Connection, rows: sa.FromClause, *conditions: sa.ColumnElement[bool]
) -> int:
    """Count the rows of a table or subquery, or only those that meet some conditions."""
    return connection.scalar(sa.select(sa.func.count()).select_from(rows).where(*conditions)) or 0


def read_metadata(connection: Connection, name: str) -> Any:
    """Read one of the corpus's named values, or None."""
    return connection.scalar(
        sa.select(corpus_metadata.c.value).where(corpus_metadata.c.name == name)
    )


def write_metadata(connection: Connection, name: str, value: Any) -> None:
    """Store one of the corpus's named values."""
    save_rows(connection, corpus_metadata, [{"name": name, "value": value}])
