"""Fingerprint each post, so that it is recognised when its thread or its id changes."""

import sqlalchemy as sa
from alembic import op

from ugcmill.core.identity.ids import fingerprint
from ugcmill.storage.migrations import show_progress

revision = "0004"
down_revision = "0003"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
BATCH = 5000


def upgrade() -> None:
    op.create_table(
        "thread_aliases",
        sa.Column("alias", TEXT, primary_key=True),
        sa.Column("thread_id", TEXT, nullable=False, index=True),
    )
    op.add_column("threads", sa.Column("direction", INTEGER, nullable=False, server_default="0"))
    op.add_column(
        "threads", sa.Column("in_order", sa.Boolean(), nullable=False, server_default=sa.true())
    )
    op.add_column("urls", sa.Column("read_in", INTEGER))
    op.add_column("urls", sa.Column("linked_in", INTEGER))
    op.add_column("urls", sa.Column("posts_hash", sa.BigInteger()))
    op.execute(
        "UPDATE urls SET posts_hash = 0 WHERE outcome IN ('stored', 'no_ugc') "
        "AND EXISTS (SELECT 1 FROM blocks WHERE url_id = urls.id AND kind != 'text')"
    )
    op.drop_index("ix_urls_thread_id", "urls")
    op.create_index("urls_thread", "urls", ["thread_id", "page_number"])
    op.add_column(
        "blocks", sa.Column("fingerprint", sa.BigInteger(), nullable=False, server_default="0")
    )
    _add_fingerprints(op.get_bind())
    op.create_index("blocks_fingerprint", "blocks", ["thread_id", "fingerprint"])
    op.create_index("blocks_position", "blocks", ["thread_id", "position"])


def _add_fingerprints(connection: sa.Connection) -> None:
    read = sa.text(
        "SELECT number, author, own_text FROM blocks WHERE number > :last "
        f"ORDER BY number LIMIT {BATCH}"
    )
    write = sa.text("UPDATE blocks SET fingerprint = :hash WHERE number = :number")
    total, done, last = connection.scalar(sa.text("SELECT count(*) FROM blocks")), 0, 0
    while rows := connection.execute(read, {"last": last}).all():
        hashes = [{"number": n, "hash": fingerprint(author, text)} for n, author, text in rows]
        connection.execute(write, hashes)
        done, last = done + len(rows), rows[-1].number
        show_progress(done, total, BATCH)
