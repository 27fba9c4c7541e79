"""Score each post for each query, in place of marking whole threads as on topic."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    """The scores follow when the corpus is opened, as they do after a change of its queries."""
    block = sa.ForeignKey("blocks.number", ondelete="CASCADE")
    op.create_table(
        "block_queries",
        sa.Column("block_number", INTEGER, block, primary_key=True),
        sa.Column("query", TEXT, primary_key=True, index=True),
        sa.Column("score", sa.Float(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute("ALTER TABLE blocks RENAME COLUMN matches TO on_topic")
    op.execute("ALTER TABLE threads DROP COLUMN matches")
    op.add_column("blocks", sa.Column("topic_score", sa.Float()))
    op.add_column("threads", sa.Column("subjects", sa.JSON(none_as_null=True)))
