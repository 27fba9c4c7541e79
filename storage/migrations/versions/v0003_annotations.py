"""Move scores and flags to the table of annotations."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _where(rows: str, in_postgres: str | None = None) -> dict[str, Any]:
    return {"sqlite_where": sa.text(rows), "postgresql_where": sa.text(in_postgres or rows)}


def upgrade() -> None:
    op.create_table(
        "analyses",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("threshold", sa.Float()),
        sa.Column("positive", TEXT, nullable=False),
        sa.Column("negative", TEXT, nullable=False),
        sa.Column("tag", TEXT),
        sa.Column("origin", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "annotations",
        sa.Column("block_number", INTEGER, nullable=False),
        sa.Column("analysis", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("rank", INTEGER, nullable=False),
        sa.Column("score", sa.Float()),
        sa.Column("label", TEXT),
        sa.Column("span_start", INTEGER),
        sa.Column("span_end", INTEGER),
        sa.Column("confidence", sa.Float()),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("words", sa.JSON(none_as_null=True)),
        sa.Column("version", TEXT),
        sa.Column("digest", TEXT),
        sa.Column("basis", TEXT),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["analysis"], ["analyses.name"]),
        sa.PrimaryKeyConstraint("block_number", "analysis", "key"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO analyses (name, version, kind, threshold, positive, negative, origin) "
        "SELECT name, version, CASE WHEN threshold IS NULL THEN 'score' ELSE 'flag' END, "
        "threshold, positive, negative, 'model' FROM annotators"
    )
    op.execute(
        "INSERT INTO annotations "
        "(block_number, analysis, key, rank, score, label, flagged, words, version, digest, basis) "
        "SELECT block_number, model, '', 0, score, cause, flagged, words, version, digest, basis "
        "FROM predictions"
    )
    op.drop_table("predictions")
    op.drop_table("annotators")
    op.create_index("annotations_keyed", "annotations", ["analysis", "key"], **_where("key != ''"))
    op.create_index(
        "annotations_flagged", "annotations", ["analysis"], **_where("flagged = 1", "flagged")
    )
