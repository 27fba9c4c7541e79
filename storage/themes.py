"""A corpus's theme model, the names of its themes, and the posts that are read for them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ugcmill.core.annotations import THEMES
from ugcmill.core.query import Query
from ugcmill.core.sentiment import SENTIMENTS, VALENCE
from ugcmill.storage.annotations import IS_KEYED, OF_BLOCK, annotations, is_analysed
from ugcmill.storage.corrections import corrections
from ugcmill.storage.database import Connection, read_metadata, write_metadata
from ugcmill.storage.posts.filters import selected
from ugcmill.storage.schema import blocks
from ugcmill.storage.unread import unread

_MODEL, _NAMES = "theme_model", "theme_names"
# Knuth's multiplicative hash: the same even shuffle on every database, at every call.
_SHUFFLED = sa.cast(blocks.c.number, sa.BigInteger) * 2654435761 % 2**32


def read_theme_model(connection: Connection) -> Any:
    """Give what `save_theme_model` stored, or None."""
    return read_metadata(connection, _MODEL)


def save_theme_model(connection: Connection, model: Any) -> None:
    """Store the found themes, as plain values."""
    write_metadata(connection, _MODEL, model)


def theme_names(connection: Connection) -> list[str] | None:
    """List the themes that posts can have, or give None if none were looked for yet."""
    names: list[str] | None = read_metadata(connection, _NAMES)
    return names


def save_theme_names(connection: Connection, names: Sequence[str]) -> None:
    """Note the themes that posts can have."""
    write_metadata(connection, _NAMES, list(names))


def rename_themes(connection: Connection, names: Mapping[str, str]) -> None:
    """Give the posts of some themes other names for them. Two may swap."""
    of_themes = annotations.update().where(IS_KEYED, annotations.c.analysis == THEMES)
    steps = [(old, f"\n{old}") for old in names] + [(f"\n{old}", new) for old, new in names.items()]
    for old, new in steps:  # no name has a line break
        connection.execute(of_themes.where(annotations.c.key == old).values(key=new))


def drop_themes(connection: Connection, names: Collection[str]) -> None:
    """Take these themes off all posts, and off the list of themes."""
    of_themes = annotations.delete().where(IS_KEYED, annotations.c.analysis == THEMES)
    connection.execute(of_themes.where(annotations.c.key.in_(names)))
    corrected = corrections.c.analysis == THEMES, corrections.c.key.in_(names)
    connection.execute(corrections.delete().where(*corrected))
    save_theme_names(connection, [n for n in theme_names(connection) or () if n not in names])


def newest_texts(connection: Connection) -> sa.CursorResult[str, str | None]:
    """Stream each block's own text and language, the last stored first."""
    query = sa.select(*blocks.c["own_text", "lang"]).order_by(blocks.c.number.desc())
    return connection.execute(query.execution_options(yield_per=500))


def shuffled_numbers(
    connection: Connection, selection: Query, limit: int, without: Query | None = None
) -> Sequence[int]:
    """Draw the numbers of some of a selection's blocks, the same at each call."""
    query = selected(selection, blocks.c.number)
    if without:
        query = query.where(
            blocks.c.number.not_in(selected(without, blocks.c.number).correlate(None))
        )
    return connection.scalars(query.order_by(_SHUFFLED).limit(limit)).all()


class Extent(NamedTuple):
    posts: int
    last_number: int
    first_run: int  # of those that added them
    last_run: int


def extent(connection: Connection, selection: Query, after: int = 0) -> Extent:
    """Sum up a selection's blocks, or only those after a number."""
    run = blocks.c.first_run
    sums = sa.func.count(), sa.func.max(blocks.c.number), sa.func.min(run), sa.func.max(run)
    query = selected(selection, *sums).where(blocks.c.number > after)
    return Extent(*(value or 0 for value in connection.execute(query).one()))


def day_of_newest(connection: Connection, selection: Query, posts: int) -> str | None:
    """Give the day from which so many of the selection's posts were written."""
    query = selected(selection, sa.func.substr(blocks.c.date, 1, 10))
    query = query.where(sa.func.length(blocks.c.date) >= 10).order_by(blocks.c.date.desc())
    day: str | None = connection.scalar(query.offset(posts - 1).limit(1))
    return day


def never_analysed(connection: Connection, selection: Query, limit: int) -> Sequence[int]:
    """Draw the numbers of some blocks that were never read for themes."""
    query = selected(selection, blocks.c.number).where(unread(connection, THEMES))
    return connection.scalars(query.order_by(_SHUFFLED).limit(limit)).all()


def outdated(connection: Connection, selection: Query, version: str) -> Sequence[int]:
    """List the blocks that were read for other themes, were edited, or lack a sentiment."""
    read = selected(selection, blocks.c.number).where(is_analysed(THEMES))
    edited = sa.select(blocks.c.number).where(blocks.c.edited_at.is_not(None)).correlate(None)
    causes = (
        unread(connection, THEMES, version),
        unread(connection, VALENCE),
        blocks.c.number.in_(edited),
    )
    return sorted({number for cause in causes for number in connection.scalars(read.where(cause))})


def theme_counts(connection: Connection, selection: Query) -> dict[str, tuple[int, int, int]]:
    """Count each theme's posts: all, the negative ones and the positive ones."""
    score = annotations.c.score
    sides = (
        sa.func.count().filter(score.between(*SENTIMENTS[s])) for s in ("negative", "positive")
    )
    query = selected(selection, annotations.c.key, sa.func.count(), *sides)
    query = query.join(annotations, OF_BLOCK & (annotations.c.analysis == THEMES)).where(
        annotations.c.rank > 0
    )
    rows = connection.execute(query.group_by(annotations.c.key))
    return {name: (posts, negative, positive) for name, posts, negative, positive in rows}
