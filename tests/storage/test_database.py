import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import ugcmill.storage.gold.schema
import ugcmill.storage.predictions  # noqa: F401  (these add their tables to the metadata)
from ugcmill.core.errors import UgcmillError
from ugcmill.storage.corpus import open_corpus
from ugcmill.storage.database import REVISION, read_fact, write_fact
from ugcmill.storage.migrations import alembic_config
from ugcmill.storage.schema import metadata


def test_the_migrations_give_the_schema_that_the_code_uses(tmp_path):
    with open_corpus(tmp_path, create=True) as corpus, corpus.database.read() as connection:
        ours = {"include_name": lambda name, *_: not (name or "").startswith("block_words")}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []
        assert (
            ScriptDirectory.from_config(alembic_config(connection)).get_current_head() == REVISION
        )


def test_a_failed_transaction_leaves_nothing(tmp_path):
    with open_corpus(tmp_path, create=True) as corpus:
        with pytest.raises(ZeroDivisionError), corpus.database.write() as connection:
            write_fact(connection, "half", 1)
            write_fact(connection, "done", 1 / 0)
        with corpus.database.read() as connection:
            assert read_fact(connection, "half") is None


def test_a_newer_or_damaged_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "corpus.sqlite"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    with pytest.raises(UgcmillError, match="newer ugcmill"), open_corpus(tmp_path):
        pass
    other = tmp_path / "other"
    other.mkdir()
    (other / path.name).write_text("my notes" * 100)
    with pytest.raises(UgcmillError, match="not a database"), open_corpus(other):
        pass
    assert (other / path.name).read_text() == "my notes" * 100


def test_two_runs_never_share_a_corpus(tmp_path):
    with open_corpus(tmp_path, create=True) as one, one.alone(), open_corpus(tmp_path) as other:  # noqa: SIM117
        with pytest.raises(UgcmillError, match="Another harvest"), other.alone():
            pass
