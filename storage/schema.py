"""The tables of a corpus."""

from datetime import UTC, datetime

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC, which SQLite would hand back without its zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = sa.MetaData()

facts = Table(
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
    Column("started_at", Moment, nullable=False),
    Column("finished_at", Moment),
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
    Column("role", Text, nullable=False),
    Column("seed_id", Integer),  # the hit or listed URL that led here; null for those
    Column("shape", Text, nullable=False),  # shared by similar URLs of the host
    Column("priority", Integer, nullable=False),
    Column("fallback", sa.JSON, nullable=False),
    Column("queued", Boolean, nullable=False),
    Column("thread_id", Text, index=True),
    Column("page_number", Integer, nullable=False),
    # The rest is about the latest visit.
    Column("outcome", Text, nullable=False),
    Column("detail", Text),
    Column("run_id", ForeignKey("runs.id")),
    Column("failures", Integer, nullable=False, default=0),  # in a row
    Column("validators", sa.JSON),  # the headers of a conditional request
)
Index("urls_frontier", urls.c.queued, urls.c.host, urls.c.priority.desc(), urls.c.id)

hits = Table(
    "hits",
    metadata,
    Column("url_id", ForeignKey("urls.id"), primary_key=True),
    Column("query", Text, primary_key=True),
    Column("service", Text, nullable=False),
    Column("rank", Integer, nullable=False),
)

# Hosts that asked for a pause, which outlasts the run.
pauses = Table(
    "pauses",
    metadata,
    Column("host", Text, primary_key=True),
    Column("until", Moment, nullable=False),
)

# The latest response for each URL that was read.
pages = Table(
    "pages",
    metadata,
    Column("url_id", ForeignKey("urls.id"), primary_key=True),
    Column("url", Text, nullable=False),  # after redirects
    Column("fetched_at", Moment, nullable=False),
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
    Column("matches", Boolean, nullable=False),  # its title or opening matches a query
    Column("first_run", ForeignKey("runs.id"), nullable=False),
    Column("end_url", Text, nullable=False),  # where new posts will appear
    Column("end_rank", Text, nullable=False),  # a page that ranks higher takes its place
    Column("grew_at", Moment, nullable=False),
    Column("due_at", Moment, nullable=False),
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
    Column("date", Text),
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
    Column("matches", Boolean, nullable=False),  # its own text matches a query
    Column("duplicate_of", Text),
    Column("retired", Boolean, nullable=False),  # re-extraction no longer finds it
    Column("edited_at", Moment),  # when we noticed
    Column("gone_at", Moment),
    Column("first_seen", Moment, nullable=False),
    Column("last_seen", Moment, nullable=False),
    Column("first_run", ForeignKey("runs.id"), nullable=False),
    Column("last_run", ForeignKey("runs.id"), nullable=False),
    # Last, so that SQLite reads the columns above without going through long texts.
    Column("own_text", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index("blocks_thread", "thread_id", "key"),
    Index("blocks_copies", "duplicate_of", sqlite_where=sa.text("duplicate_of IS NOT NULL")),
)

# What edited posts said before.
versions = Table(
    "versions",
    metadata,
    Column("block_id", ForeignKey("blocks.id"), primary_key=True),
    Column("replaced_at", Moment, primary_key=True),
    Column("text", Text, nullable=False),
)

tombstones = Table("tombstones", metadata, Column("hash", Text, primary_key=True))

# Texts that are nearly the same share a band, which is how copies are found.
bands = Table(
    "bands",
    metadata,
    Column("band", sa.BigInteger, primary_key=True),
    Column("block_number", Integer, primary_key=True),
    sqlite_with_rowid=False,
)
