"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "annotators",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Float()),
        sa.Column("positive", sa.Text(), nullable=False),
        sa.Column("negative", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "bands",
        sa.Column("band", sa.BigInteger(), nullable=False),
        sa.Column("block_number", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("band", "block_number"),
        sqlite_with_rowid=False,
    )
    facts = op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "gold_sets",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("codebook", sa.Text(), nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.Column("draws", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "pauses",
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("host"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tombstones", sa.Column("hash", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("hash")
    )
    op.create_table(
        "gold_items",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("wanted", sa.Integer(), nullable=False),
        sa.Column("key", sa.JSON(none_as_null=True)),
        sa.Column("decision", sa.JSON(none_as_null=True)),
        sa.Column("block_id", sa.Text()),
        sa.Column("parent_id", sa.Text()),
        sa.Column("site", sa.Text()),
        sa.Column("lang", sa.Text()),
        sa.Column("group", sa.Text()),
        sa.Column("test", sa.Boolean(), nullable=False),
        sa.Column("train_ok", sa.Boolean(), nullable=False),
        sa.Column("explanation", sa.Text()),
        sa.Column("story", sa.Text()),
        sa.Column("parent_text", sa.Text()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["gold_sets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("code"),
        sa.UniqueConstraint("set_id", "digest"),
        sa.UniqueConstraint("set_id", "id"),
    )
    op.create_index(
        "gold_items_wanted",
        "gold_items",
        ["set_id", "number"],
        sqlite_where=sa.text("wanted > 0"),
        postgresql_where=sa.text("wanted > 0"),
    )
    op.create_index(
        "gold_questions",
        "gold_items",
        ["set_id", "number"],
        sqlite_where=sa.text('"key" IS NOT NULL'),
        postgresql_where=sa.text('"key" IS NOT NULL'),
    )
    op.create_index("ix_gold_items_block_id", "gold_items", ["block_id"])
    op.create_table(
        "gold_raters",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("set_id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("token_hash", sa.Text()),
        sa.Column("revoked", sa.Boolean(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["set_id"], ["gold_sets.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("set_id", "name"),
    )
    op.create_table(
        "searches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("detail", sa.Text()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "threads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("title", sa.Text()),
        sa.Column("lang", sa.Text()),
        sa.Column("stated_posts", sa.Integer()),
        sa.Column("train_ok", sa.Boolean(), nullable=False),
        sa.Column("matches", sa.Boolean(), nullable=False),
        sa.Column("first_run", sa.Integer(), nullable=False),
        sa.Column("end_url", sa.Text(), nullable=False),
        sa.Column("end_rank", sa.Text(), nullable=False),
        sa.Column("grew_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["first_run"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "urls",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("site", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("seed_id", sa.Integer()),
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("fallback", sa.JSON(), nullable=False),
        sa.Column("queued", sa.Boolean(), nullable=False),
        sa.Column("thread_id", sa.Text()),
        sa.Column("page_number", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text()),
        sa.Column("run_id", sa.Integer()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("validators", sa.JSON()),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"]),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("url"),
    )
    op.create_index("ix_urls_thread_id", "urls", ["thread_id"])
    op.create_index(
        "urls_frontier", "urls", ["queued", "host", sa.literal_column("priority DESC"), "id"]
    )
    op.create_table(
        "blocks",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("thread_id", sa.Text(), nullable=False),
        sa.Column("url_id", sa.Integer()),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text()),
        sa.Column("author", sa.Text()),
        sa.Column("date", sa.Text()),
        sa.Column("relative_date", sa.Boolean(), nullable=False),
        sa.Column("permalink", sa.Text()),
        sa.Column("parent_id", sa.Text()),
        sa.Column("page_number", sa.Integer(), nullable=False),
        sa.Column("page_position", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("rating", sa.Float()),
        sa.Column("lang", sa.Text()),
        sa.Column("label", sa.Text()),
        sa.Column("ugc_score", sa.Float()),
        sa.Column("model", sa.Text()),
        sa.Column("staff", sa.Boolean(), nullable=False),
        sa.Column("found_by", sa.Text(), nullable=False),
        sa.Column("matches", sa.Boolean(), nullable=False),
        sa.Column("duplicate_of", sa.Text()),
        sa.Column("retired", sa.Boolean(), nullable=False),
        sa.Column("edited_at", sa.DateTime()),
        sa.Column("gone_at", sa.DateTime()),
        sa.Column("first_seen", sa.DateTime(), nullable=False),
        sa.Column("last_seen", sa.DateTime(), nullable=False),
        sa.Column("first_run", sa.Integer(), nullable=False),
        sa.Column("last_run", sa.Integer(), nullable=False),
        sa.Column("own_text", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["first_run"], ["runs.id"]),
        sa.ForeignKeyConstraint(["last_run"], ["runs.id"]),
        sa.ForeignKeyConstraint(["thread_id"], ["threads.id"]),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("blocks_author", "blocks", ["author"])
    op.create_index(
        "blocks_copies",
        "blocks",
        ["duplicate_of"],
        sqlite_where=sa.text("duplicate_of IS NOT NULL"),
    )
    op.create_index("blocks_thread", "blocks", ["thread_id", "key"])
    op.create_index("ix_blocks_url_id", "blocks", ["url_id"])
    op.create_table(
        "gold_holds",
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["rater"], ["gold_raters.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("item", "rater"),
    )
    op.create_index("gold_holds_rater", "gold_holds", ["rater"])
    op.create_table(
        "gold_votes",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("rater", sa.Integer(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Float()),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("cast_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["rater"], ["gold_raters.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sa.UniqueConstraint("item", "rater"),
    )
    op.create_index("gold_votes_rater", "gold_votes", ["rater", "number"])
    op.create_table(
        "hits",
        sa.Column("url_id", sa.Integer(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("url_id", "query"),
    )
    op.create_table(
        "pages",
        sa.Column("url_id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("fetched_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Integer(), nullable=False),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["url_id"], ["urls.id"]),
        sa.PrimaryKeyConstraint("url_id"),
    )
    op.create_table(
        "reviews",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["item"], ["gold_items.code"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model", "digest"),
    )
    op.create_index("ix_reviews_item", "reviews", ["item"])
    op.create_table(
        "thread_queries",
        sa.Column("thread_id", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["thread_id"], ["threads.id"]),
        sa.PrimaryKeyConstraint("thread_id", "query"),
    )
    op.create_table(
        "predictions",
        sa.Column("block_number", sa.Integer(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("score", sa.Float()),
        sa.Column("flagged", sa.Boolean(), nullable=False),
        sa.Column("cause", sa.Text()),
        sa.Column("words", sa.JSON(none_as_null=True)),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["block_number"], ["blocks.number"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model"], ["annotators.name"]),
        sa.PrimaryKeyConstraint("block_number", "model"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "predictions_flagged",
        "predictions",
        ["model"],
        sqlite_where=sa.text("flagged = 1"),
        postgresql_where=sa.text("flagged = 1"),
    )
    op.create_table(
        "versions",
        sa.Column("block_id", sa.Text(), nullable=False),
        sa.Column("replaced_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["block_id"], ["blocks.id"]),
        sa.PrimaryKeyConstraint("block_id", "replaced_at"),
    )
    op.execute(
        "CREATE VIRTUAL TABLE block_words USING fts5"
        "(words, content='', tokenize='unicode61 remove_diacritics 2')"
    )
    op.bulk_insert(facts, [{"name": "pseudonym_key", "value": secrets.token_hex(32)}])
