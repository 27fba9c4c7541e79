"""The full-text index over blocks' own text: FTS5 in SQLite, and a tsvector in PostgreSQL."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.ext.compiler import compiles

from ugcmill.core.text.expressions import parse_expression
from ugcmill.core.text.index_terms import fts5_query, fts5_text, tsquery, tsvector
from ugcmill.storage.database import Connection, is_postgres
from ugcmill.storage.schema import blocks

_index = sa.table("block_words", sa.column("rowid"), sa.column("words"), sa.column("block_words"))
_ADD = _index.insert()


def index_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    words = tsvector if is_postgres(connection) else fts5_text
    if texts:
        connection.execute(_ADD, [{"rowid": n, "words": words(t)} for n, t in texts.items()])


def unindex_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    if is_postgres(connection):
        connection.execute(_index.delete().where(_index.c.rowid.in_(texts)))
    elif texts:  # FTS5 holds no copy of the text, so removing a row takes the words that went in
        rows = [
            {"block_words": "delete", "rowid": n, "words": fts5_text(t)} for n, t in texts.items()
        ]
        connection.execute(_ADD, rows)


def purge_index(connection: Connection) -> None:
    """Until its segments are merged, FTS5 only hides the words of removed rows."""
    if not is_postgres(connection):
        connection.execute(_ADD, {"block_words": "optimize"})


class _Either(sa.FunctionElement[Any]):
    """Its first argument in SQLite, and its second in PostgreSQL."""

    inherit_cache = True


@compiles(_Either)
def _choose(element: _Either, compiler: Any, **options: Any) -> Any:
    return compiler.process(list(element.clauses)[compiler.dialect.name == "postgresql"], **options)


def _found(expression: str) -> tuple[sa.Select[Any], _Either]:
    """The `number` of each block that fits, and how to rank it."""
    parsed = parse_expression(expression)
    query = sa.cast(tsquery(parsed), TSQUERY)
    fits = _Either(
        _index.c.block_words.op("MATCH")(fts5_query(parsed)), _index.c.words.op("@@")(query)
    )
    by_length = sa.literal_column("1", sa.Integer)
    rank = _Either(
        sa.literal_column("block_words.rank"), -sa.func.ts_rank(_index.c.words, query, by_length)
    )
    return sa.select(_index.c.rowid.label("number")).where(fits), rank


def numbers_matching(expression: str) -> sa.Select[Any]:
    return _found(expression)[0]


def matching(expression: str) -> sa.ColumnElement[bool]:
    return blocks.c.number.in_(numbers_matching(expression))


def ranked(expression: str) -> sa.Subquery:
    """The `number` of each block that fits, and its `rank`: the lower, the better."""
    numbers, rank = _found(expression)
    return numbers.add_columns(rank.label("rank")).subquery()
