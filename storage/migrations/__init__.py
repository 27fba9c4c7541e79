"""Alembic migrations. A corpus is brought up to date when it is opened."""

import logging
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

_log = logging.getLogger(__name__)


def alembic_config(connection: Connection) -> Config:
    """Set Alembic up for this connection."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    """Run the migrations that are due, and name each one unless the corpus is new."""
    config = alembic_config(connection)
    revision = MigrationContext.configure(connection).get_current_revision()
    steps = list(ScriptDirectory.from_config(config).iterate_revisions("head", revision))
    for number, step in enumerate(reversed(steps), 1):
        if revision:
            _log.warning("Upgrading the corpus, step %d of %d: %s", number, len(steps), step.doc)
        command.upgrade(config, step.revision)


def show_progress(done: int, total: int, batch: int) -> None:
    """Say when a migration that works in batches has done another tenth of its rows."""
    if total > batch and 10 * done // total > 10 * (done - batch) // total:
        _log.warning("  %s of %s rows", f"{min(done, total):,}", f"{total:,}")
