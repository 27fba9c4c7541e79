"""Copying a whole corpus from one database to another."""

import sqlalchemy as sa

from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import Progress
from ugcmill.storage import annotations, corrections, encodings  # noqa: F401  (they add their tables)
from ugcmill.storage.database import REVISION, Connection, Database, count_rows, is_postgres
from ugcmill.storage.gold.schema import sets
from ugcmill.storage.posts import fields  # noqa: F401  (likewise)
from ugcmill.storage.posts.fulltext import index_texts
from ugcmill.storage.schema import blocks, corpus_metadata, metadata, pages, runs


def copy_corpus(source: Connection, target: Database, report: Progress) -> int:
    """Copy all or nothing into a database that holds no corpus. Give the number of blocks."""
    if target.revision() != REVISION:
        target.migrate()
    total, done = sum(count_rows(source, table) for table in metadata.sorted_tables), 0
    with target.exclusive(), target.write() as connection:
        if count_rows(connection, runs) or count_rows(connection, sets):
            raise UgcmillError(f"{target.name} already holds a corpus. Name an empty database.")
        connection.execute(corpus_metadata.delete())
        for table in metadata.sorted_tables:
            rows = sa.select(table).order_by(*table.primary_key)
            rows = rows.execution_options(yield_per=50 if table is pages else 2000)
            for batch in source.execute(rows).partitions():
                connection.execute(table.insert(), [row._asdict() for row in batch])
                if table is blocks:
                    index_texts(connection, {row.number: row.own_text for row in batch})
                done += len(batch)
                report(done, total)
            if is_postgres(connection) and (number := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, number.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(number))))
        if is_postgres(connection):
            connection.exec_driver_sql(f"ANALYZE block_words, {', '.join(metadata.tables)}")
        return count_rows(connection, blocks)
