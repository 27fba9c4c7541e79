"""The full-text index over blocks' own text: FTS5 in SQLite, and a tsvector in PostgreSQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from ugcmill.core.text.expressions import Expression, parse_expression
from ugcmill.core.text.index_terms import fts5_query, fts5_text, tsquery, tsvector
from ugcmill.core.text.inflections import inflected
from ugcmill.storage.database import Connection, is_postgres
from ugcmill.storage.planner import Either
from ugcmill.storage.schema import blocks

_index = sa.table("block_words", sa.column("rowid"), sa.column("words"), sa.column("block_words"))
_ADD = _index.insert()
_WAITING = "texts to index"  # in `Connection.info`


@contextmanager
def indexing_at_the_end(connection: Connection) -> Iterator[None]:
    """Index the texts of many pages together. Until then, a search does not find them.

    Otherwise FTS5 writes a segment for each page, at the next UPDATE, and must merge them all.
    """
    info = connection.info
    waiting = info[_WAITING] = dict[int, str]()
    try:
        yield
    finally:
        info.pop(_WAITING, None)
    index_texts(connection, waiting)


def index_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    """Add texts to the full-text index, by block number."""
    words = tsvector if is_postgres(connection) else fts5_text
    if _WAITING in connection.info:
        connection.info[_WAITING].update(texts)
    elif texts:
        connection.execute(_ADD, [{"rowid": n, "words": words(t)} for n, t in texts.items()])


def unindex_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    """Take texts out of the full-text index. Each must be as it was indexed."""
    waiting = connection.info.get(_WAITING, {})
    texts = {n: text for n, text in texts.items() if waiting.pop(n, None) is None}
    if is_postgres(connection):
        connection.execute(_index.delete().where(_index.c.rowid.in_(texts)))
    elif texts:  # FTS5 holds no copy of the text, so removing a row takes the words that went in
        rows = [
            {"block_words": "delete", "rowid": n, "words": fts5_text(t)} for n, t in texts.items()
        ]
        connection.execute(_ADD, rows)


def purge_index(connection: Connection) -> None:
    """Merge the index's segments. Until then, FTS5 only hides the words of removed rows."""
    if not is_postgres(connection):
        connection.execute(_ADD, {"block_words": "optimize"})


class _TsQuery(sa.types.UserDefinedType[str]):
    """PostgreSQL's type for a query. SQLAlchemy's own comes with the import of a whole dialect."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "TSQUERY"


def _found(parsed: Expression) -> sa.Select[Any]:
    """The `number` and the `rank` of each block that fits."""
    query = sa.cast(tsquery(parsed), _TsQuery())
    fits = Either(
        _index.c.block_words.op("MATCH")(fts5_query(parsed)), _index.c.words.op("@@")(query)
    )
    by_length = sa.literal_column("1", sa.Integer)
    rank = Either(
        sa.literal_column("block_words.rank"), -sa.func.ts_rank(_index.c.words, query, by_length)
    )
    return sa.select(_index.c.rowid.label("number"), rank.label("rank")).where(fits)


def _in_languages(expression: str, inflect: Sequence[str], *columns: str) -> sa.Select[Any]:
    """Each post is searched with its own language's inflections, or else with the main one's."""
    parsed = parse_expression(expression)
    main, *others = [inflected(parsed, lang) for lang in inflect] or [parsed]
    apart = {lang: own for lang, own in zip(inflect[1:], others, strict=True) if own != main}

    def part(own: Expression) -> sa.Select[Any]:
        found = _found(own)
        return found.with_only_columns(*(found.selected_columns[name] for name in columns))

    if not apart:
        return part(main)
    post = blocks.alias()
    lang = sa.select(post.c.lang).where(post.c.number == _index.c.rowid).scalar_subquery()
    parts = [part(own).where(lang == code) for code, own in apart.items()]
    rest = part(main).where(sa.func.coalesce(lang, "").not_in(apart))
    return sa.select(sa.union_all(rest, *parts).subquery())


def numbers_matching(expression: str, inflect: Sequence[str] = ()) -> sa.Select[Any]:
    """Select the numbers of the blocks that fit, with the inflections of some languages."""
    return _in_languages(expression, inflect, "number")


def matching(expression: str, inflect: Sequence[str] = ()) -> sa.ColumnElement[bool]:
    """Give the same as a condition on `blocks`."""
    return blocks.c.number.in_(numbers_matching(expression, inflect))


def ranked(expression: str, inflect: Sequence[str] = ()) -> sa.Subquery:
    """Select the `number` of each block that fits, and its `rank`: the lower, the better."""
    return _in_languages(expression, inflect, "number", "rank").subquery()


def some_matching(connection: Connection, parsed: Expression, limit: int) -> Sequence[int]:
    """List the numbers of a few blocks that fit."""
    return connection.scalars(_found(parsed).with_only_columns(_index.c.rowid).limit(limit)).all()
