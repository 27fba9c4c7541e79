"""Let a cluster's workers write different sites at once."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "possible_copies",
        sa.Column("id", INTEGER, primary_key=True),
        sa.Column("block_number", INTEGER, nullable=False, unique=True),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE SEQUENCE blocks_number_seq OWNED BY blocks.number")
        op.execute("ALTER TABLE blocks ALTER number SET DEFAULT nextval('blocks_number_seq')")
        op.execute("SELECT setval('blocks_number_seq', max(number)) FROM blocks")
