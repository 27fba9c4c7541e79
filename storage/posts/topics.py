"""Which blocks and threads match the corpus's queries."""

import sqlalchemy as sa

from ugcmill.core.records import Kind
from ugcmill.storage.schema import blocks, threads

_parents = blocks.alias("parents")
ON_TOPIC = sa.or_(
    blocks.c.matches,
    threads.c.matches,
    sa.exists().where(_parents.c.id == blocks.c.parent_id, _parents.c.matches),
)


def opens_thread(kind: str, page_number: int, page_position: int) -> bool:
    """A first post or an article's first passage sets the subject; a first review does not."""
    return kind in (Kind.POST, Kind.TEXT) and page_number in (0, 1) and page_position == 1
