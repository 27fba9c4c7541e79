"""Posts counted by their tags."""

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.tags import tag_values


def count_tag(connection: Connection, name: str, selection: Query) -> list[tuple[str, str, int]]:
    """Count a selection's blocks by a tag's value and its origin."""
    tags = tag_values(name).subquery()
    query = sa.select(tags.c.value, tags.c.origin, sa.func.count())
    query = query.join_from(tags, blocks, tags.c.block_number == blocks.c.number).join(threads)
    rows = connection.execute(
        query.where(*conditions(selection)).group_by(*tags.c["value", "origin"])
    )
    return [(value, origin, count) for value, origin, count in rows]
