"""The other columns of an imported table, such as a country or an app's version."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Column, ForeignKey, Index, Table

from ugcmill.storage.database import Connection, save_rows
from ugcmill.storage.schema import Text, blocks, metadata

MATCHED = 200  # characters of a value; PostgreSQL indexes no long texts

block_fields = Table(
    "block_fields",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("folded", Text, nullable=False),  # the value, as filters compare it
    Column("value", Text, nullable=False),
    Index("block_fields_value", "name", "folded"),
    sqlite_with_rowid=False,
)
_OF_NUMBERS = (
    sa.select(*block_fields.c["block_number", "name", "value"])
    .where(block_fields.c.block_number.in_(sa.bindparam("numbers", expanding=True)))
    .order_by(*block_fields.primary_key)
)
_BY_ID = sa.select(blocks.c.id, blocks.c.number).where(
    blocks.c.id.in_(sa.bindparam("ids", expanding=True))
)


def _folded(value: str) -> str:
    return " ".join(value.casefold().split())[:MATCHED]


def save_fields(connection: Connection, fields: Mapping[str, Mapping[str, str] | None]) -> None:
    """Store the fields of blocks, given by block id. Other fields stay."""
    if given := {id_: own for id_, own in fields.items() if own}:
        rows = [
            {"block_number": number, "name": name, "folded": _folded(value), "value": value}
            for id_, number in connection.execute(_BY_ID, {"ids": list(given)})
            for name, value in given[id_].items()
        ]
        save_rows(connection, block_fields, rows)


def fields_of(connection: Connection, numbers: Sequence[int]) -> dict[int, dict[str, str]]:
    """Read the fields of these blocks."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for number, name, value in connection.execute(_OF_NUMBERS, {"numbers": numbers}).all():
        found[number][name] = value
    return found


def field_names(connection: Connection) -> list[str]:
    """List the fields that any block has, by one step through the index for each."""
    names = [""]
    following = sa.select(sa.func.min(block_fields.c.name))
    while name := connection.scalar(following.where(block_fields.c.name > names[-1])):
        names.append(name)
    return names[1:]


def field_values(
    connection: Connection, name: str, among: sa.Select[int] | None = None
) -> sa.ScalarResult[str]:
    """List a field's values, the most common first, perhaps only `among` some block numbers."""
    query = sa.select(sa.func.min(block_fields.c.value)).where(block_fields.c.name == name)
    if among is not None:
        query = query.where(block_fields.c.block_number.in_(among))
    query = query.group_by(block_fields.c.folded)
    return connection.scalars(query.order_by(sa.func.count().desc(), block_fields.c.folded))


def with_field(name: str, values: Collection[str]) -> sa.Select[Any]:
    """Select the numbers of the blocks whose field has one of these values, in any case.

    "" is no value.
    """
    named, folded = block_fields.c.name == name, block_fields.c.folded
    fits = folded.in_([*map(_folded, values)])
    if "" not in values:
        return sa.select(block_fields.c.block_number).where(named, fits)
    post = blocks.alias()
    query = sa.select(post.c.number).where(fits | folded.is_(None))
    return query.outerjoin(block_fields, named & (block_fields.c.block_number == post.c.number))
