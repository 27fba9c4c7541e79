"""What a person said of a post in place of an analysis. No rerun changes these."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import sqlalchemy as sa
from sqlalchemy import Column, Float, ForeignKey, Table

from ugcmill.core.records import now
from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.schema import Text, metadata

TOPIC = "on_topic"  # in place of an analysis's name; the score is 1 or 0
Scores: TypeAlias = dict[str, float | None]  # by key; None says that the key does not apply

corrections = Table(
    "corrections",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("analysis", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("score", Float),
    Column("made_at", Float, nullable=False),  # where two themes become one, the later word counts
    sqlite_with_rowid=False,
)
_OF_NUMBERS = (
    sa.select(*corrections.c["block_number", "analysis", "key", "score"])
    .where(corrections.c.block_number.in_(sa.bindparam("numbers", expanding=True)))
    .order_by(corrections.c.made_at)
)


def corrections_of(connection: Connection, numbers: Sequence[int]) -> dict[tuple[int, str], Scores]:
    """Read the corrections of these blocks, by block number and analysis."""
    found: dict[tuple[int, str], Scores] = defaultdict(dict)
    for number, analysis, key, score in connection.execute(_OF_NUMBERS, {"numbers": numbers}):
        found[number, analysis][key] = score
    return dict(found)


def save_corrections(
    connection: Connection, number: int, analysis: str, scores: Mapping[str, float | None]
) -> None:
    """Add corrections of one block."""
    about = {"block_number": number, "analysis": analysis, "made_at": now().timestamp()}
    save_rows(connection, corrections, [about | {"key": k, "score": s} for k, s in scores.items()])


def drop_corrections(connection: Connection, number: int) -> None:
    """Delete all corrections of one block."""
    connection.execute(corrections.delete().where(corrections.c.block_number == number))
