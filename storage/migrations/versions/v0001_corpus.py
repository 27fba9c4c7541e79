"""The first schema."""

import secrets

from alembic import op

import ugcmill.storage.gold.schema
import ugcmill.storage.predictions  # noqa: F401  (both add their tables to the metadata)
from ugcmill.storage.schema import facts, metadata

revision = "0001"
down_revision = None


def upgrade() -> None:
    metadata.create_all(op.get_bind())
    op.execute(
        "CREATE VIRTUAL TABLE block_words USING fts5"
        "(words, content='', tokenize='unicode61 remove_diacritics 2')"
    )
    op.bulk_insert(facts, [{"name": "pseudonym_key", "value": secrets.token_hex(32)}])
