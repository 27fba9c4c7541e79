"""Add a table for your corrections of sentiment, themes and topic."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "corrections",
        sa.Column("block_number", INTEGER, nullable=False),
        sa.Column("analysis", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("score", sa.Float()),
        sa.Column("made_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("block_number", "analysis", "key"),
        sqlite_with_rowid=False,
    )
