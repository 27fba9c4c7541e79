"""Index the texts anew, with the vowels of Thai and Hindi and without Greek accents."""

import sqlalchemy as sa
from alembic import op

from ugcmill.core.text.index_terms import fts5_text, tsvector
from ugcmill.storage.migrations import show_progress

revision = "0002"
down_revision = "0001"

BATCH = 2000


def upgrade() -> None:
    connection = op.get_bind()
    is_postgres = connection.dialect.name == "postgresql"
    # Which blocks are indexed stays as it is.
    op.execute("CREATE TEMPORARY TABLE indexed (number BIGINT PRIMARY KEY)")
    op.execute("INSERT INTO indexed SELECT rowid FROM block_words")
    if is_postgres:
        op.execute("TRUNCATE block_words")
    else:
        op.execute("DROP TABLE block_words")
        op.execute(
            "CREATE VIRTUAL TABLE block_words USING fts5(words, content='', tokenize='ascii')"
        )
    terms = tsvector if is_postgres else fts5_text
    index = sa.table("block_words", sa.column("rowid"), sa.column("words"))
    following = sa.text(
        "SELECT number, own_text FROM indexed JOIN blocks USING (number) "
        f"WHERE number > :last ORDER BY number LIMIT {BATCH}"
    )
    total = connection.execute(sa.text("SELECT count(*) FROM indexed")).scalar_one()
    done = last = 0
    while rows := connection.execute(following, {"last": last}).all():
        connection.execute(index.insert(), [{"rowid": n, "words": terms(text)} for n, text in rows])
        done, last = done + len(rows), rows[-1].number
        show_progress(done, total, BATCH)
    op.execute("DROP TABLE indexed")
