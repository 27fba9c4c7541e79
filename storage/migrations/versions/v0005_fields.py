"""Add a table for the other columns of imported files."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "block_fields",
        sa.Column("block_number", INTEGER, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("folded", TEXT, nullable=False),
        sa.Column("value", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("block_number", "name"),
        sqlite_with_rowid=False,
    )
    op.create_index("block_fields_value", "block_fields", ["name", "folded"])
