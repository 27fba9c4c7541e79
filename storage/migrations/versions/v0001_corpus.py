"""The first schema."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
# PostgreSQL's statistics hold sample values, which `forget` could not remove.
_PERSONAL = {
    "blocks": ("author", "own_text", "text"),
    "block_words": ("words",),
    "gold_items": ("story", "parent_text", "text"),
    "threads": ("title",),
    "versions": ("text",),
}


def _where(rows: str, in_postgres: str | None = None) -> dict[str, Any]:
    return {"sqlite_where": sa.text(rows), "postgresql_where": sa.text(in_postgres or rows)}


def upgrade() -> None:
    op.create_table(
        "annotators",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("threshold", sa.Float()),
        sa.Column("positive", TEXT, nullable=False),
        sa.Column("negative", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "bands",
        sa.Column("band", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("block_number", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("band"),
        sqlite_with_rowid=False,
    )
    facts = op.create_table(
        "facts",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "gold_sets",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("codebook", TEXT, nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("draws", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "pauses",
        sa.Column("host", TEXT, nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("host"),
    )
    op.create_table(
        "runs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tallies",
        sa.Column("site", TEXT, nullable=False),
        sa.Column("lang", TEXT, nullable=False),
        sa.Column("query", TEXT, nullable=False),
        sa.Column("ugc", INTEGER, nullable=False),
        sa.Column("on_topic", INTEGER, nullable=False),
        sa.Column("copies", INTEGER, nullable=False),
        sa.Column("editorial", INTEGER, nullable=False),
        sa.Column("unjudged", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("site", "lang", "query"),
    )
    op.create_table(
        "tombstones", sa.Column("hash", TEXT, nullable=False), sa.PrimaryKeyConstraint("hash")
    )
    op.create_table(
        "gold_items",
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("set_id", INTEGER, nullable=False),
        sa.Column("code", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("wanted", INTEGER, nullable=False),
        sa.Column("key", sa.JSON(none_as_null=True)),
        sa.Column("decision", sa.JSON(none_as_null=True)),
        sa.Column("block_id", TEXT),
        sa.Column("parent_id", TEXT),
        sa.Column("site", TEXT),
        sa.Column("lang", TEXT),
        sa.Column("group", TEXT),
        sa.Column("test", sa.Boolean(), nullable=False),
        sa.Column("train_ok", sa.Boolean(), nullable=False),
        sa.Column("explanation", TEXT),
        sa.Column("story", TEXT),
        sa.Column("parent_text", TEXT),
        sa.Column("text", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["gold_sets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("code"),
        sa.UniqueConstraint("set_id", "digest"),
        sa.UniqueConstraint("set_id", "id"),
    )
    op.create_index("gold_items_wanted", "gold_items", ["set_id", "number"], **_where("wanted > 0"))
    op.create_index(
        "gold_questions", "gold_items", ["set_id", "number"], **_where('"key" IS NOT NULL')
    )
    op.create_index("ix_gold_items_block_id", "gold_items", ["block_id"])
    op.create_table(
        "gold_raters",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("set_id", INTEGER, nullable=False),
        sa.Column("name", TEXT, nullable=False),
        sa.Column("token_hash", TEXT),
        sa.Column("revoked", sa.Boolean(), nullable=False),
        sa.Column("standing", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["gold_sets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("set_id", "name"),
    )
    op.create_table(
        "searches",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("query", TEXT, nullable=False),
        sa.Column("service", TEXT, nullable=False),
        sa.Column("outcome", TEXT, nullable=False),
        sa.Column("hits", INTEGER, nullable=False),
        sa.Column("detail", TEXT),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "threads",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("title", TEXT),
        sa.Column("lang", TEXT),
        sa.Column("stated_posts", INTEGER),
        sa.Column("train_ok", sa.Boolean(), nullable=False),
        sa.Column("matches", sa.Boolean(), nullable=False),
        sa.Column("first_run", INTEGER, nullable=False),
        sa.Column("end_url", TEXT, nullable=False),
        sa.Column("end_rank", TEXT, nullable=False),
        sa.Column("grew_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.Column("stored_posts", INTEGER),
        sa.ForeignKeyConstraint(["first_run"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(
        "threads_short", "threads", ["id"], **_where("stated_posts > coalesce(stored_posts, 0)")
    )
    op.create_index("threads_uncounted", "threads", ["id"], **_where("stored_posts IS NULL"))
    op.create_table(
        "urls",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("host", TEXT, nullable=False),
        sa.Column("site", TEXT, nullable=False),
        sa.Column("shard", INTEGER, nullable=False),
        sa.Column("role", TEXT, nullable=False),
        sa.Column("seed_id", INTEGER),
        sa.Column("shape", TEXT, nullable=False),
        sa.Column("priority", INTEGER, nullable=False),
        sa.Column("fallback", sa.JSON(), nullable=False),
        sa.Column("queued", sa.Boolean(), nullable=False),
        sa.Column("thread_id", TEXT),
        sa.Column("page_number", INTEGER, nullable=False),
        sa.Column("outcome", TEXT, nullable=False),
        sa.Column("detail", TEXT),
        sa.Column("run_id", INTEGER),
        sa.Column("failures", INTEGER, nullable=False),
        sa.Column("validators", sa.JSON()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("url"),
    )
    op.create_index("ix_urls_run_id", "urls", ["run_id"])
    op.create_index("ix_urls_thread_id", "urls", ["thread_id"])
    op.create_index(
        "urls_frontier",
        "urls",
        ["queued", "shard", "host", sa.literal_column("priority DESC"), "id", "role"],
    )
    op.create_index("urls_outcomes", "urls", ["site", "outcome", "detail"])
    op.create_index("urls_seed", "urls", ["seed_id"], **_where("seed_id IS NOT NULL"))
    op.create_table(
        "blocks",
        sa.Column("number", INTEGER, autoincrement=False, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("thread_id", TEXT, nullable=False),
        sa.Column("url_id", INTEGER),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("source_id", TEXT),
        sa.Column("author", TEXT),
        sa.Column("date", TEXT),
        sa.Column("relative_date", sa.Boolean(), nullable=False),
        sa.Column("permalink", TEXT),
        sa.Column("parent_id", TEXT),
        sa.Column("page_number", INTEGER, nullable=False),
        sa.Column("page_position", sa.BigInteger(), nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("rating", sa.Float()),
        sa.Column("lang", TEXT),
        sa.Column("label", TEXT),
        sa.Column("ugc_score", sa.Float()),
        sa.Column("model", TEXT),
        sa.Column("staff", sa.Boolean(), nullable=False),
        sa.Column("found_by", TEXT, nullable=False),
        sa.Column("matches", sa.Boolean(), nullable=False),
        sa.Column("duplicate_of", TEXT),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("edited_at", sa.DateTime()),
        sa.Column("gone_at", sa.DateTime()),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.Column("first_run", INTEGER, nullable=False),
        sa.Column("last_run", INTEGER, nullable=False),
        sa.Column("own_text", TEXT, nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["first_run"], ["runs.id"]),
        sa.ForeignKeyConstraint(["last_run"], ["runs.id"]),
        sa.ForeignKeyConstraint(["thread_id"], ["threads.id"]),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("blocks_author", "blocks", ["author"], postgresql_using="hash")
    op.create_index(
        "blocks_duplicate_of", "blocks", ["duplicate_of"], **_where("duplicate_of IS NOT NULL")
    )
    op.create_index("blocks_edited_at", "blocks", ["edited_at"], **_where("edited_at IS NOT NULL"))
    op.create_index("blocks_gone_at", "blocks", ["gone_at"], **_where("gone_at IS NOT NULL"))
    op.create_index("blocks_thread", "blocks", ["thread_id", "key"])
    op.create_index("ix_blocks_date", "blocks", ["date"])
    op.create_index("ix_blocks_first_seen", "blocks", ["first_seen"])
    op.create_index("ix_blocks_url_id", "blocks", ["url_id"])
    op.create_table(
        "gold_holds",
        sa.Column("item", TEXT, nullable=False),
        sa.Column("rater", INTEGER, nullable=False),
        sa.Column("turn", INTEGER, nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["rater"], ["gold_raters.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item", "rater"),
    )
    op.create_index("gold_holds_rater", "gold_holds", ["rater"])
    op.create_table(
        "gold_votes",
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("item", TEXT, nullable=False),
        sa.Column("rater", INTEGER, nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("note", TEXT, nullable=False),
        sa.Column("seconds", sa.Float()),
        sa.Column("channel", TEXT, nullable=False),
        sa.Column("cast_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["rater"], ["gold_raters.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("item", "rater"),
    )
    op.create_index("gold_votes_rater", "gold_votes", ["rater", "number"])
    op.create_table(
        "hits",
        sa.Column("url_id", INTEGER, nullable=False),
        sa.Column("query", TEXT, nullable=False),
        sa.Column("service", TEXT, nullable=False),
        sa.Column("rank", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("url_id", "query"),
    )
    op.create_table(
        "pages",
        sa.Column("url_id", INTEGER, nullable=False),
        sa.Column("url", TEXT, nullable=False),
        sa.Column("fetched_at", sa.DateTime(), nullable=False),
        sa.Column("status", INTEGER, nullable=False),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("url_id"),
    )
    op.create_table(
        "reviews",
        sa.Column("model", TEXT, nullable=False),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("decision", TEXT, nullable=False),
        sa.Column("item", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model", "digest"),
    )
    op.create_index("ix_reviews_item", "reviews", ["item"])
    op.create_table(
        "thread_queries",
        sa.Column("thread_id", TEXT, nullable=False),
        sa.Column("query", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["thread_id"], ["threads.id"]),
        sa.PrimaryKeyConstraint("thread_id", "query"),
    )
    op.create_table(
        "predictions",
        sa.Column("block_number", INTEGER, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("score", sa.Float()),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("cause", TEXT),
        sa.Column("words", sa.JSON(none_as_null=True)),
        sa.Column("digest", TEXT, nullable=False),
        sa.Column("basis", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model"], ["annotators.name"]),
        sa.PrimaryKeyConstraint("block_number", "model"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "predictions_flagged", "predictions", ["model"], **_where("flagged = 1", "flagged")
    )
    op.create_table(
        "versions",
        sa.Column("block_id", TEXT, nullable=False),
        sa.Column("replaced_at", sa.DateTime(), nullable=False),
        sa.Column("text", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["block_id"], ["blocks.id"]),
        sa.PrimaryKeyConstraint("block_id", "replaced_at"),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE TABLE block_words (rowid bigint PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX block_words_index ON block_words USING gin (words)")
        op.execute("ALTER TABLE pages ALTER body SET STORAGE EXTERNAL")  # it is compressed already
        op.execute("CREATE INDEX blocks_newest ON blocks (date DESC NULLS LAST)")
        for table, columns in _PERSONAL.items():
            unsampled = (f"ALTER {column} SET STATISTICS 0" for column in columns)
            op.execute(f"ALTER TABLE {table} {', '.join(unsampled)}")
    else:
        op.execute(
            "CREATE VIRTUAL TABLE block_words USING fts5"
            "(words, content='', tokenize='unicode61 remove_diacritics 2')"
        )
    op.bulk_insert(facts, [{"name": "pseudonym_key", "value": secrets.token_hex(32)}])
