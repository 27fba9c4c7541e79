"""The tables of a corpus."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Table

# As wide on both databases. SQLite numbers rows itself only for a key called INTEGER.
Integer = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


class Text(sa.TypeDecorator[str]):
    """Sorted by code point on both databases. PostgreSQL refuses NUL, so there it is dropped."""

    impl = sa.Text
    cache_ok = True

    def load_dialect_impl(self, dialect: sa.Dialect) -> sa.types.TypeEngine[str]:
        return sa.Text(collation="C" if dialect.name == "postgresql" else None)

    def bind_processor(self, dialect: sa.Dialect) -> Any:
        if dialect.name == "postgresql":
            return lambda value: value.replace("\0", "") if isinstance(value, str) else value
        return None


class UtcDateTime(sa.TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def partial_index(name: str, rows: sa.ColumnElement[bool], *columns: Column[Any]) -> Index:
    """Declare an index on some rows. A query uses it only if it spells the condition just so.

    Migrations make it on both databases. To name PostgreSQL here would import its dialect.
    """
    return Index(name, *columns, sqlite_where=rows)


def is_filled(column: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    """Give the condition by which a query asks for a column's `optional_index`."""
    return column != sa.literal_column("''", Text)  # a bound one would not match the index


def optional_index(column: Column[Any], *more: Column[Any]) -> Index:
    """Declare an index that SQLite uses only on request. It would take any value for a rare one."""
    return partial_index(f"{column.table.name}_{column.name}", is_filled(column), column, *more)


metadata = sa.MetaData()

# Named values, such as the key of the pseudonyms.
corpus_metadata = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", sa.JSON, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("started_at", UtcDateTime, nullable=False),
    Column("finished_at", UtcDateTime),
)

searches = Table(
    "searches",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("runs.id"), nullable=False),
    Column("query", Text, nullable=False),
    Column("service", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("hits", Integer, nullable=False),
    Column("detail", Text),
)

# The frontier, and the record of what became of each URL.
urls = Table(
    "urls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("url", Text, nullable=False, unique=True),
    Column("host", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("shard", Integer, nullable=False),  # of the host; a cluster assigns these to its workers
    Column("role", Text, nullable=False),
    Column("seed_id", Integer),  # the hit or listed URL that led here; null for those
    Column("shape", Text, nullable=False),  # shared by similar URLs of the host
    Column("priority", Integer, nullable=False),
    Column("fallback", sa.JSON, nullable=False),
    Column("queued", Boolean, nullable=False),
    Column("thread_id", Text),
    Column("page_number", Integer, nullable=False),
    # The rest is about the latest visit.
    Column("outcome", Text, nullable=False),
    Column("detail", Text),
    Column("run_id", ForeignKey("runs.id"), index=True),
    Column("failures", Integer, nullable=False, default=0),  # in a row
    Column("validators", sa.JSON),  # the headers of a conditional request
    Column("read_in", Integer),  # the last run in which it answered, and not with "unchanged"
    Column("linked_in", Integer),  # the last refresh in which its thread's pager led to it
    Column("posts_hash", sa.BigInteger),  # null if it had no posts, or those of the page before
)
Index("urls_thread", *urls.c["thread_id", "page_number"])
Index("urls_outcomes", *urls.c["site", "outcome", "detail"])
partial_index("urls_seed", urls.c.seed_id.is_not(None), urls.c.seed_id)
Index(
    "urls_frontier",
    *urls.c["queued", "shard", "host"],
    urls.c.priority.desc(),
    *urls.c["id", "role"],
)

hits = Table(
    "hits",
    metadata,
    Column("url_id", ForeignKey("urls.id"), primary_key=True),
    Column("query", Text, primary_key=True),
    Column("service", Text, nullable=False),
    Column("rank", Integer, nullable=False),
)

# When a host may be asked again, after a pause or by another worker. This outlasts the run.
pauses = Table(
    "pauses",
    metadata,
    Column("host", Text, primary_key=True),
    Column("until", UtcDateTime, nullable=False),
)

# The latest response for each URL that was read.
pages = Table(
    "pages",
    metadata,
    Column("url_id", ForeignKey("urls.id"), primary_key=True),
    Column("url", Text, nullable=False),  # after redirects
    Column("fetched_at", UtcDateTime, nullable=False),
    Column("status", Integer, nullable=False),
    Column("headers", sa.JSON, nullable=False),
    Column("body", sa.LargeBinary, nullable=False),  # Zstandard
)

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("site", Text, nullable=False),
    Column("title", Text),
    Column("lang", Text),
    Column("stated_posts", Integer),
    Column("train_ok", Boolean, nullable=False),
    Column("first_run", ForeignKey("runs.id"), nullable=False),
    Column("end_url", Text, nullable=False),  # where new posts will appear
    Column("end_rank", Text, nullable=False),  # a page that ranks higher takes its place
    Column("grew_at", UtcDateTime, nullable=False),
    Column("due_at", UtcDateTime, nullable=False),
    Column("stored_posts", Integer),  # null while its blocks are not in `tallies`
    Column("direction", Integer, nullable=False, server_default="0"),  # -1: newest first
    Column("in_order", Boolean, nullable=False, server_default=sa.true()),  # positions are final
    Column(
        "subjects", sa.JSON(none_as_null=True)
    ),  # the queries that its title or opening is about
)
UNCOUNTED = threads.c.stored_posts.is_(None)
MAY_BE_SHORT = threads.c.stated_posts > sa.func.coalesce(
    threads.c.stored_posts, sa.literal_column("0")
)
partial_index("threads_uncounted", UNCOUNTED, threads.c.id)
partial_index("threads_short", MAY_BE_SHORT, threads.c.id)
optional_index(threads.c.site, threads.c.id)

# The ids that a thread's other addresses give it. They outlast a forgotten thread.
thread_aliases = Table(
    "thread_aliases",
    metadata,
    Column("alias", Text, primary_key=True),
    Column("thread_id", Text, nullable=False, index=True),
)

# Blocks counted in advance, so that `status` need not read them.
tallies = Table(
    "tallies",
    metadata,
    Column("site", Text, primary_key=True),
    Column("lang", Text, primary_key=True),
    Column("query", Text, primary_key=True),  # empty: whatever the query
    *(
        Column(name, Integer, nullable=False)
        for name in ("ugc", "on_topic", "copies", "editorial", "unjudged")
    ),
)

thread_queries = Table(
    "thread_queries",
    metadata,
    Column("thread_id", ForeignKey("threads.id"), primary_key=True),
    Column("query", Text, primary_key=True),
)

blocks = Table(
    "blocks",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("key", Text, nullable=False),  # the id that extraction gives it today
    Column("thread_id", ForeignKey("threads.id"), nullable=False),
    Column("url_id", ForeignKey("urls.id"), index=True),  # where it was last seen
    Column("url", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("source_id", Text),
    Column("author", Text),
    Column("date", Text, index=True),
    Column("relative_date", Boolean, nullable=False),
    Column("permalink", Text),
    Column("parent_id", Text),
    Column("page_number", Integer, nullable=False),
    Column("page_position", sa.BigInteger, nullable=False),
    Column("position", Integer, nullable=False),
    Column("rating", Float),
    Column("lang", Text),
    Column("label", Text),
    Column("ugc_score", Float),
    Column("model", Text),
    Column("staff", Boolean, nullable=False),
    Column("found_by", Text, nullable=False),
    Column("on_topic", Boolean, nullable=False),
    Column("duplicate_of", Text),
    Column("retired", Boolean, nullable=False),  # re-extraction no longer finds it
    Column("edited_at", UtcDateTime),  # when we noticed
    Column("gone_at", UtcDateTime),
    Column("first_seen", UtcDateTime, nullable=False, index=True),
    Column("last_seen", UtcDateTime, nullable=False),
    Column("first_run", ForeignKey("runs.id"), nullable=False),
    Column("last_run", ForeignKey("runs.id"), nullable=False),
    # Last, so that SQLite reads the columns above without going through long texts.
    Column("own_text", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("fingerprint", sa.BigInteger, nullable=False, server_default="0"),  # read by its index
    Column("topic_score", Float),  # the best for any query; null with no query
    Index("blocks_thread", "thread_id", "key"),
    Index("blocks_fingerprint", "thread_id", "fingerprint"),
    Index("blocks_position", "thread_id", "position"),
    Index("blocks_author", "author"),  # on PostgreSQL a hash index, for names of any length
)
for _rare in blocks.c["duplicate_of", "edited_at", "gone_at"]:
    partial_index(f"blocks_{_rare.name}", _rare.is_not(None), _rare)
optional_index(blocks.c.lang)
optional_index(blocks.c.kind)

# The queries for which a block is on topic.
block_queries = Table(
    "block_queries",
    metadata,
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), primary_key=True),
    Column("query", Text, primary_key=True, index=True),
    Column("score", Float, nullable=False),
    sqlite_with_rowid=False,
)

# What edited posts said before.
versions = Table(
    "versions",
    metadata,
    Column("block_id", ForeignKey("blocks.id"), primary_key=True),
    Column("replaced_at", UtcDateTime, primary_key=True),
    Column("text", Text, nullable=False),
)

tombstones = Table("tombstones", metadata, Column("hash", Text, primary_key=True))

# Texts that are nearly the same share a band, which is how copies are found.
bands = Table(
    "bands",
    metadata,
    Column("band", sa.BigInteger, primary_key=True, autoincrement=False),
    Column("block_number", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# Blocks that share a band with another, which a cluster's workers leave to be compared.
possible_copies = Table(
    "possible_copies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("block_number", ForeignKey("blocks.number", ondelete="CASCADE"), nullable=False),
    sa.UniqueConstraint("block_number"),
)
