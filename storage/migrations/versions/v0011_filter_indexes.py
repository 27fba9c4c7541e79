"""Index languages, kinds, sites and reviewed texts."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("analyses", sa.Column("complete_version", TEXT))
    for table, column, *more in (
        ("blocks", "lang"),
        ("blocks", "kind"),
        ("threads", "site", "id"),
        ("annotations", "digest"),
    ):
        rows = sa.text(f"{column} != ''")
        op.create_index(
            f"{table}_{column}", table, [column, *more], sqlite_where=rows, postgresql_where=rows
        )
