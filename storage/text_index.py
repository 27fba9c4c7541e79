"""The full-text index over blocks' own text (SQLite FTS5)."""

import re
from collections.abc import Mapping

import sqlalchemy as sa

from ugcmill.storage.database import Connection
from ugcmill.storage.expressions import AllOf, AnyOf, Expression, Near, Phrase, parse_expression
from ugcmill.storage.schema import blocks

# It holds no copy of the text, so removing a row takes the words that were put in.
_index = sa.table("block_words", sa.column("rowid"), sa.column("words"), sa.column("block_words"))
_ADD = _index.insert()

UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_SYMBOLS = re.compile(r"(?<=[^\W\d_])(?:\+\+?|#)(?!\w)")
_SPELLED = {"+": "plus", "++": "plusplus", "#": "sharp"}


def _words(text: str) -> str:
    """Text as FTS5 can split it. A change here needs a migration that rebuilds the index."""
    if "+" in text or "#" in text:
        text = _SYMBOLS.sub(lambda symbols: _SPELLED[symbols[0]], text)  # C++ is not C
    if text.isascii():
        return text
    # In scripts without spaces each character is a word, and a word is a phrase.
    return UNSPACED.sub(r" \g<0> ", text.casefold())


def index_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    if texts:
        connection.execute(_ADD, [{"rowid": n, "words": _words(t)} for n, t in texts.items()])


def unindex_texts(connection: Connection, texts: Mapping[int, str]) -> None:
    if texts:
        rows = [{"block_words": "delete", "rowid": n, "words": _words(t)} for n, t in texts.items()]
        connection.execute(_ADD, rows)


def purge_index(connection: Connection) -> None:
    """Until its segments are merged, the index only hides the words of removed rows."""
    connection.execute(_ADD, {"block_words": "optimize"})


def _fts5(expression: Expression) -> str:
    match expression:
        case Phrase(text, prefix):
            return '"{}"{}'.format(re.sub(r'["\0]', " ", _words(text)), "*" * prefix)
        case Near(phrases, words):
            return f"NEAR({' '.join(map(_fts5, phrases))}, {words})"
        case AnyOf(choices):
            return f"({' OR '.join(map(_fts5, choices))})"
        case AllOf(wanted, unwanted):
            exclusions = "".join(f" NOT {_fts5(part)}" for part in unwanted)
            return f"({' AND '.join(map(_fts5, wanted))}{exclusions})"


def _fits(expression: str) -> sa.ColumnElement[bool]:
    return _index.c.block_words.op("MATCH")(_fts5(parse_expression(expression)))


def matching(expression: str) -> sa.ColumnElement[bool]:
    return blocks.c.number.in_(sa.select(_index.c.rowid).where(_fits(expression)))


def ranked(expression: str) -> sa.Subquery:
    """The `number` of each block that fits, and its `rank`: the lower, the better (BM25)."""
    rank: sa.ColumnClause[float] = sa.literal_column("block_words.rank")
    found = sa.select(_index.c.rowid.label("number"), rank.label("rank"))
    return found.where(_fits(expression)).subquery()
