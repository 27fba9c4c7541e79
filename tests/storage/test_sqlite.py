import sqlite3
from contextlib import closing

import pytest

from ugcmill.core.errors import UgcmillError
from ugcmill.storage.store import open_store


def test_a_newer_or_damaged_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "corpus.sqlite"
    with closing(sqlite3.connect(path)) as newer:
        newer.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
        newer.execute("CREATE TABLE facts (name)")
    with pytest.raises(UgcmillError, match="newer ugcmill"), open_store(tmp_path):
        pass
    other = tmp_path / "other"
    other.mkdir()
    (other / path.name).write_text("my notes" * 100)
    with pytest.raises(UgcmillError, match="not a database"), open_store(other):
        pass
    assert (other / path.name).read_text() == "my notes" * 100
