"""A corpus on a PostgreSQL server, which several machines can share."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import sqlalchemy as sa

from ugcmill.core.errors import MissingExtraError, UgcmillError
from ugcmill.storage.database import LOCK_SECONDS, BusyError, Connection, Database, T
from ugcmill.storage.site_locks import by_site, needs_whole_corpus

# Advisory locks, beside those of the shards, which count from 0.
_WRITER, _COORDINATOR, _WORKERS, _CONNECTED = -1, -2, -3, -4
_CORPUS = "hashtext(current_schema())"  # each schema may hold a corpus

# A machine that vanishes must not hold its locks for hours, so both ends watch the line.
_OUR_END = {
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
_SESSION = {
    "tcp_keepalives_idle": 15,
    "tcp_keepalives_interval": 5,
    "tcp_keepalives_count": 3,
    "tcp_user_timeout": 30000,  # keepalives do not run while an answer is on its way
    "lock_timeout": 1000 * LOCK_SECONDS,
    "jit": "off",  # compiling takes longer than our queries
    "cursor_tuple_fraction": 1,  # we read to the end
}
_NOW = "timezone('UTC', clock_timestamp())"
_AFTER_GAP = f"{_NOW} + make_interval(secs => :gap)"
SCRUB_SECONDS = 10
LEAVING_SECONDS = 2  # for the server to notice that a connection has closed
_OLDER_READER = """
SELECT txid_snapshot_xmin(txid_current_snapshot()) < :removal OR EXISTS (
    SELECT FROM pg_stat_activity WHERE datname = current_database()
    AND age(backend_xmin) > age(CAST(CAST(mod(:removal, 4294967296) AS text) AS xid))
)"""
_FIXES = {
    "password": ". Put the password in PGPASSWORD or ~/.pgpass.",
    'FATAL:  database "': ". Make it with: createdb -E UTF8 NAME",
}
_SET_UP_ERRORS = ("42501", "3F000", "25006")  # no privilege, no such schema, read-only


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not (true := condition()) and time.monotonic() < end:
        time.sleep(0.05)
    return true


class Postgres(Database):
    def __init__(self, url: str, durable: bool) -> None:
        try:
            address = sa.make_url(url).set(drivername="postgresql+psycopg")
            options = {name: value for name, value in _OUR_END.items() if name not in address.query}
            engine = sa.create_engine(
                address,
                connect_args={"autocommit": True, "application_name": "ugcmill", **options},
                max_overflow=-1,
                pool_pre_ping=True,
            )
        except ImportError:
            raise MissingExtraError("postgres", "PostgreSQL") from None
        except (ValueError, sa.exc.ArgumentError):
            raise UgcmillError(f"{url} is not like postgresql://user@host:5432/name.") from None
        super().__init__(url, engine)
        self._held: Connection | None = None
        self._is_worker = False
        session = _SESSION | ({} if durable else {"synchronous_commit": "off"})

        @sa.event.listens_for(engine, "connect", insert=True)
        def configure(connection: Any, _: Any) -> None:
            if connection.info.parameter_status("server_encoding") != "UTF8":
                connection.close()
                raise UgcmillError(f"{url} is not in UTF-8. Make it with: createdb -E UTF8 NAME")
            connection.execute("; ".join(f"SET {k} = {v}" for k, v in session.items()))
            connection.execute(f"SELECT pg_advisory_lock_shared({_CORPUS}, {_CONNECTED})")

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def write(self) -> AbstractContextManager[Connection]:
        return self._writing("pg_advisory_xact_lock")

    def write_sites(self, work: Callable[[Connection], T]) -> T:
        if self._is_worker:
            with self._writing("pg_advisory_xact_lock_shared") as connection, by_site(connection):
                try:
                    return work(connection)
                except Exception as error:
                    if not needs_whole_corpus(error):
                        raise
                    connection.rollback()
        return super().write_sites(work)

    def _writing(self, lock: str) -> AbstractContextManager[Connection]:
        # Over the connection that holds our locks, so that whoever loses them cannot write.
        if self._held and self._held.invalidated:
            raise UgcmillError(f"{self.name}: the connection was lost. Run the command again.")
        return self._transaction(f"BEGIN; SELECT {lock}({_CORPUS}, {_WRITER})", self._held)

    def ask(self, statement: str, **values: Any) -> Any:
        """Give the value of one statement, in no transaction and without the writer's lock."""
        with self._explaining(), self._engine.connect() as connection:
            result = connection.execute(sa.text(statement), values)
            return result.scalar() if result.returns_rows else None

    @contextmanager
    def _holding(self) -> Iterator[None]:
        with self._explaining():
            self._held = self._engine.connect()
        try:
            yield
        finally:
            self._held.invalidate()  # which ends the session, and its locks
            self._held.close()
            self._held, self._is_worker = None, False

    def _lock(self, function: str, key: int) -> Any:
        with self._transaction("BEGIN", self._held) as connection:
            return connection.exec_driver_sql(f"SELECT {function}({_CORPUS}, {key})").scalar()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._holding():
            if not self._lock("pg_try_advisory_lock", _COORDINATOR):
                raise BusyError(self.name)
            # The workers of a harvest that was killed stop within seconds.
            self._lock("pg_advisory_xact_lock", _WORKERS)
            try:
                yield
            finally:
                if self._held and not self._held.invalidated:
                    # Now, and not when the server notices that we have left.
                    self._lock("pg_advisory_unlock", _COORDINATOR)

    @contextmanager
    def worker_lock(self, shards: Collection[int]) -> Iterator[None]:
        """Work for the holder of `exclusive`, on shards that no other worker has."""
        with self._holding():
            self._lock("pg_advisory_lock_shared", _WORKERS)
            for shard in sorted(shards):
                self._lock("pg_advisory_lock", shard)
            self._is_worker = True
            yield

    def coordinator_pid(self) -> int | None:
        """Give the server's process that works for the holder of `exclusive`."""
        return self._other_holder(_COORDINATOR)

    def _other_holder(self, lock: int) -> int | None:
        pid: int | None = self.ask(
            "SELECT pid FROM pg_locks JOIN pg_database ON database = pg_database.oid "
            "WHERE locktype = 'advisory' AND granted AND datname = current_database() "
            f"AND classid = {_CORPUS}::oid AND objid = ({lock})::oid AND pid != pg_backend_pid()"
        )
        return pid

    def watching(self) -> AbstractContextManager[Callable[[], object]]:
        return nullcontext(lambda: self.ask("SELECT CAST(txid_current_snapshot() AS text)"))

    def is_open_elsewhere(self) -> bool:
        self._engine.dispose()
        return not _comes_true(lambda: not self._other_holder(_CONNECTED), LEAVING_SECONDS)

    def claim_turn(self, host: str, gap: float) -> float:
        """Take a host's turn for `gap` seconds and give 0, or else give the seconds left.

        The server's clock decides, since those of the workers may differ.
        """
        claimed = self.ask(
            f"INSERT INTO pauses VALUES (:host, {_AFTER_GAP}) "
            "ON CONFLICT (host) DO UPDATE SET until = excluded.until "
            f"WHERE pauses.until <= {_NOW} RETURNING true",
            host=host,
            gap=gap,
        )
        left = f"SELECT extract(epoch FROM until - {_NOW}) FROM pauses WHERE host = :host"
        return 0.0 if claimed else max(float(self.ask(left, host=host)), 0.001)

    def prolong_turn(self, host: str, gap: float) -> None:
        """Keep others from a host for `gap` seconds from now."""
        later = f"UPDATE pauses SET until = greatest(until, {_AFTER_GAP}) WHERE host = :host"
        self.ask(later, host=host, gap=gap)

    def check(self) -> int:
        with self.write() as connection:
            connection.exec_driver_sql("UPDATE facts SET name = name WHERE false")
        return int(self.ask("SELECT pg_database_size(current_database())"))

    def scrub(self) -> None:
        """Rewrite the tables.

        VACUUM says nothing when it passes over a table, or keeps rows for an older reader.
        """
        lingers = f"The text is removed, but its bytes stay in the files of {self.name}"
        ours = "FROM pg_tables WHERE schemaname = current_schema()"
        if not self.ask(f"SELECT bool_and(pg_has_role(tableowner, 'USAGE')) {ours}"):
            raise UgcmillError(f"{lingers}. Run the command again as the owner of its tables.")
        removal = self.ask("SELECT txid_current()")
        if not _comes_true(lambda: not self.ask(_OLDER_READER, removal=removal), SCRUB_SECONDS):
            raise UgcmillError(f"{lingers} while an older transaction is open. End it, and retry.")
        self.ask(
            "VACUUM (FULL, ANALYZE) "
            + self.ask(f"SELECT string_agg(quote_ident(tablename), ', ') {ours}")
        )

    def _trouble(self, error: sa.exc.DBAPIError) -> str | None:
        about_server = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
        set_up = getattr(error.orig, "sqlstate", None) in _SET_UP_ERRORS
        if about_server or set_up or error.connection_invalidated:
            cause = str(error.orig).strip().partition("\n")[0]
            return cause + next((fix for sign, fix in _FIXES.items() if sign in cause), "")
        return None
