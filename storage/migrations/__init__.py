"""Alembic migrations. A corpus is brought up to date when it is opened."""

import logging
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from ugcmill.core.batches import completes_a_tenth
from ugcmill.core.errors import UgcmillError
from ugcmill.storage.database import is_postgres

_log = logging.getLogger(__name__)
_OWNER = (
    "SELECT tableowner, pg_has_role(tableowner, 'MEMBER') FROM pg_tables "
    "WHERE schemaname = current_schema() AND tablename = 'blocks'"
)
# Until the transaction ends. The search path is pinned, since "$user" in it follows the role.
_BECOME = (
    "SELECT set_config('search_path', quote_ident(current_schema()), true), "
    "set_config('role', %s, true)"
)


def alembic_config(connection: Connection) -> Config:
    """Set Alembic up for this connection."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Run the migrations that are due, and name each one unless the corpus is new."""
    config = alembic_config(connection)
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision and is_postgres(connection):
        _act_as_owner(connection)
    steps = list(ScriptDirectory.from_config(config).iterate_revisions("head", revision))
    for number, step in enumerate(reversed(steps), 1):
        if revision:
            _log.warning("Upgrading the corpus, step %d of %d: %s", number, len(steps), step.doc)
        command.upgrade(config, step.revision)


def _act_as_owner(connection: Connection) -> None:
    """Give what a migration creates to the corpus's owner, also if an administrator runs it."""
    owner, is_ours = connection.exec_driver_sql(_OWNER).one()
    if not is_ours:
        raise UgcmillError(f"The corpus needs an upgrade. Open it once as its owner, {owner}.")
    connection.exec_driver_sql(_BECOME, (owner,))


def show_progress(done: int, total: int, batch: int) -> None:
    """Say when a migration that works in batches has done another tenth of its rows."""
    if total > batch and completes_a_tenth(done, total, batch):
        _log.warning("  %s of %s rows", f"{min(done, total):,}", f"{total:,}")
