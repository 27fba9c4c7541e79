import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import ugcmill.storage.annotations
import ugcmill.storage.gold.schema  # noqa: F401  (these add their tables to the metadata)
from ugcmill.core.errors import UgcmillError
from ugcmill.storage.database import REVISION, read_metadata, write_metadata
from ugcmill.storage.migrations import alembic_config
from ugcmill.storage.schema import metadata
from ugcmill.storage.store import open_store


def test_the_migrations_give_the_schema_that_the_code_uses(database, tmp_path):
    with open_store(tmp_path, create=True) as corpus, corpus.database.read() as connection:
        ours = {
            "include_name": lambda name, *_: (
                not (name or "").startswith(("block_words", "blocks_newest"))
            )
        }
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []
        assert (
            ScriptDirectory.from_config(alembic_config(connection)).get_current_head() == REVISION
        )


def test_a_failed_transaction_leaves_nothing(database, tmp_path):
    with open_store(tmp_path, create=True) as corpus:
        with pytest.raises(ZeroDivisionError), corpus.database.write() as connection:
            write_metadata(connection, "half", 1)
            write_metadata(connection, "done", 1 / 0)
        with corpus.database.read() as connection:
            assert read_metadata(connection, "half") is None


def test_two_runs_never_share_a_corpus(database, tmp_path):
    with open_store(tmp_path, create=True) as one, one.exclusive(), open_store(tmp_path) as other:  # noqa: SIM117
        with pytest.raises(UgcmillError, match="Another harvest"), other.exclusive():
            pass


def test_a_move_knows_every_table_whatever_else_was_imported(tmp_path):
    code = "from ugcmill.storage.move import metadata; print(*metadata.tables)"
    known = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    with open_store(tmp_path, create=True) as corpus, corpus.database.read() as connection:
        others = set(sa.inspect(connection).get_table_names()) - {"alembic_version", *known}
    assert [name for name in others if not name.startswith("block_words")] == []
