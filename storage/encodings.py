"""What the sentence encoder made of each block, so that no text is encoded twice."""

from collections.abc import Collection, Mapping, Sequence

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Table

from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.schema import Text, blocks, metadata

encodings = Table(
    "encodings",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("text_key", sa.LargeBinary, nullable=False, index=True),  # shared by its copies
    Column("version", Text, nullable=False),
    Column("packed", sa.LargeBinary, nullable=False),
)


def read_encodings(
    connection: Connection, keys: Collection[bytes], version: str
) -> dict[bytes, bytes]:
    """Read the packed results for these texts, whichever block they were stored with."""
    query = sa.select(encodings.c.text_key, encodings.c.packed)
    query = query.where(encodings.c.text_key.in_(keys), encodings.c.version == version)
    return {key: packed for key, packed in connection.execute(query)}  # noqa: C416


def save_encodings(
    connection: Connection, results: Mapping[int, tuple[bytes, bytes]], version: str
) -> None:
    """Store each block's text key and packed result, unless the block was removed meanwhile."""
    there = connection.scalars(sa.select(blocks.c.number).where(blocks.c.number.in_(results)))
    rows = [
        {"block_number": n, "text_key": results[n][0], "version": version, "packed": results[n][1]}
        for n in there.all()
    ]
    save_rows(connection, encodings, rows)


def drop_encodings(connection: Connection, numbers: Sequence[int]) -> None:
    """Delete the results of blocks whose text has changed."""
    connection.execute(encodings.delete().where(encodings.c.block_number.in_(numbers)))
