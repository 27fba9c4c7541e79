"""Let gold questions test reinstated raters again."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("gold_raters", sa.Column("forgiven", INTEGER, nullable=False, server_default="0"))
    op.execute(
        "UPDATE gold_raters SET forgiven = (SELECT coalesce(max(number), 0) FROM gold_votes "
        "WHERE rater = gold_raters.id) WHERE standing = 'reinstated'"
    )
