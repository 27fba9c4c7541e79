"""Add a table for the sentence encoder's results."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    block = sa.ForeignKey("blocks.number", ondelete="CASCADE")
    op.create_table(
        "encodings",
        sa.Column("block_number", INTEGER, block, primary_key=True),
        sa.Column("text_key", sa.LargeBinary(), nullable=False, index=True),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
    )
