"""A thread as people read it: replies under what they answer, and what posts said before."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from ugcmill.core.identity.order import ReplyPlace, nested
from ugcmill.core.records import Kind
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, versions


class Version(NamedTuple):
    text: str
    replaced_at: datetime


def outline(connection: Connection, thread_id: str) -> tuple[list[str], list[ReplyPlace]]:
    """Give the ids of a thread's main text, and the places of its posts. No text is read."""
    query = sa.select(*blocks.c["id", "parent_id", "kind"])
    query = query.where(blocks.c.thread_id == thread_id, ~blocks.c.retired)
    rows = connection.execute(query.order_by(blocks.c.position, blocks.c.number)).all()
    posts = {id_: parent for id_, parent, kind in rows if kind != Kind.TEXT}
    return [id_ for id_, _, _ in rows if id_ not in posts], list(nested(posts))


def earlier_versions(connection: Connection, ids: Collection[str]) -> dict[str, list[Version]]:
    """Read the earlier texts of those blocks that have any, the latest first."""
    query = sa.select(*versions.c["block_id", "text", "replaced_at"])
    query = query.where(versions.c.block_id.in_(ids)).order_by(versions.c.replaced_at.desc())
    found = defaultdict(list)
    for id_, text, replaced_at in connection.execute(query):
        found[id_].append(Version(text, replaced_at))
    return dict(found)
