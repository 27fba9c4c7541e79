"""The tables of gold sets."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Table

from ugcmill.storage.schema import Integer, Text, UtcDateTime, metadata, partial_index


def _part_of(name: str, parent: str) -> Column[Any]:
    """Deleting a set, an item or a rater takes what belongs to it along."""
    return Column(name, ForeignKey(parent, ondelete="CASCADE"), nullable=False)


sets = Table(
    "gold_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("codebook", Text, nullable=False),
    Column("rules", sa.JSON, nullable=False),
    Column("draws", sa.JSON, nullable=False),
)

items = Table(
    "gold_items",
    metadata,
    Column("number", Integer, primary_key=True),  # the order of rating
    _part_of("set_id", "gold_sets.id"),
    Column("code", Text, nullable=False, unique=True),
    Column("id", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("wanted", Integer, nullable=False),  # further votes; follows from the votes so far
    Column("key", sa.JSON(none_as_null=True)),
    Column("decision", sa.JSON(none_as_null=True)),
    Column("block_id", Text, index=True),  # no foreign key: an item outlives re-extraction
    Column("parent_id", Text),
    Column("site", Text),
    Column("lang", Text),
    Column("group", Text),
    Column("test", Boolean, nullable=False),
    Column("train_ok", Boolean, nullable=False),
    Column("explanation", Text),
    Column("story", Text),
    Column("parent_text", Text),
    Column("text", Text, nullable=False),
    sa.UniqueConstraint("set_id", "id"),
    sa.UniqueConstraint("set_id", "digest"),
)

IS_WANTED = items.c.wanted > sa.literal_column("0")  # a bound 0 would not match the index
IS_GOLD_QUESTION = items.c.key.is_not(None)
partial_index("gold_items_wanted", IS_WANTED, items.c.set_id, items.c.number)
partial_index("gold_questions", IS_GOLD_QUESTION, items.c.set_id, items.c.number)

raters = Table(
    "gold_raters",
    metadata,
    Column("id", Integer, primary_key=True),
    _part_of("set_id", "gold_sets.id"),
    Column("name", Text, nullable=False),
    Column("token_hash", Text),
    Column("revoked", Boolean, nullable=False),
    Column("standing", Text, nullable=False),
    Column("forgiven", Integer, nullable=False, server_default="0"),
    sa.UniqueConstraint("set_id", "name"),
)

votes = Table(
    "gold_votes",
    metadata,
    Column("number", Integer, primary_key=True),  # the order of casting
    _part_of("item", "gold_items.code"),
    _part_of("rater", "gold_raters.id"),
    Column("answers", sa.JSON, nullable=False),
    Column("note", Text, nullable=False),
    Column("seconds", Float),
    Column("channel", Text, nullable=False),
    Column("cast_at", UtcDateTime, nullable=False),
    sa.UniqueConstraint("item", "rater"),
    Index("gold_votes_rater", "rater", "number"),
)

# An item that is leased to a rater takes up one of the votes that it wants, until the lease ends.
leases = Table(
    "gold_holds",
    metadata,
    _part_of("item", "gold_items.code"),
    _part_of("rater", "gold_raters.id"),
    Column("turn", Integer, nullable=False),
    Column("until", UtcDateTime, nullable=False),
    sa.PrimaryKeyConstraint("item", "rater"),
    Index("gold_holds_rater", "rater"),
)
