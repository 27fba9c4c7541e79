"""How a selection's posts are spread over threads and writers."""

import sqlalchemy as sa

from ugcmill.core.query import Query
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import selected
from ugcmill.storage.schema import blocks, threads


def posts_per_thread(connection: Connection, selection: Query) -> dict[int, int]:
    """Count the threads with each number of posts."""
    return _sizes(connection, selection, blocks.c.thread_id)


def posts_per_writer(connection: Connection, selection: Query) -> dict[int, int]:
    """Count the writers with each number of posts. A name counts anew on each site."""
    return _sizes(connection, selection, blocks.c.author, threads.c.site)


def _sizes(connection: Connection, selection: Query, *key: sa.Column[str]) -> dict[int, int]:
    each = selected(selection, sa.func.count().label("posts"))
    sizes = each.where(key[0].is_not(None)).group_by(*key).subquery()
    query = sa.select(sizes.c.posts, sa.func.count()).group_by(sizes.c.posts)
    return dict(connection.execute(query).all())


def own_texts(connection: Connection, selection: Query) -> sa.ScalarResult[str]:
    """Stream the posts' own words, in no order."""
    query = selected(selection, blocks.c.own_text)
    return connection.scalars(query.execution_options(yield_per=2000))
