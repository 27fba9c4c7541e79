"""The share of posts that are flagged, by thread, author, site or model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import DISMISSED
from ugcmill.core.flag_rates import FlagRate
from ugcmill.core.query import Query
from ugcmill.storage.annotations import (
    IS_ACTIVE_FLAG,
    IS_FLAGGED,
    IS_UPHELD,
    IS_WHOLE_POST,
    OF_BLOCK,
    REVIEWED,
    analyses,
    annotations,
    reviews,
)
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.filters import by_flag_models, conditions
from ugcmill.storage.schema import blocks, threads

# What tells groups apart, and the columns for a group's key, name and site.
_GROUPS: dict[str, tuple[Any, Any, Any]] = {
    "thread": (threads.c.id, threads.c.title, threads.c.site),
    "author": (blocks.c.author, blocks.c.author, threads.c.site),
    "site": (threads.c.site, threads.c.site, threads.c.site),
    "model": (annotations.c.analysis, annotations.c.analysis, None),
}


def _posts(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.func.count(sa.distinct(sa.case((condition, blocks.c.number))))


def flag_rates(connection: Connection, selection: Query, by: str) -> Iterator[FlagRate]:
    """Count flagged posts by group. The selection's flags choose models, and narrow no total."""
    key, name, site = _GROUPS[by]
    counted = IS_UPHELD if selection.upheld else IS_ACTIVE_FLAG
    flagging = sa.select(analyses.c.name).where(analyses.c.threshold.is_not(None))
    query = (
        sa.select(key.label("key"), name.label("name"), sa.null() if site is None else site)
        .add_columns(sa.func.count(sa.distinct(blocks.c.number)), _posts(counted))
        .add_columns(_posts(IS_UPHELD))
        .add_columns(_posts(IS_FLAGGED & (reviews.c.decision == DISMISSED)))
        .select_from(REVIEWED.join(blocks, OF_BLOCK).join(threads))
        .where(*conditions(replace(selection, flag=(), upheld=False)), by_flag_models(selection))
        .where(
            IS_WHOLE_POST,
            key.is_not(None),
            annotations.c.score.is_not(None),
            annotations.c.analysis.in_(flagging),
        )
        .group_by(*(column for column in (key, name, site) if column is not None))
    )
    return (FlagRate(*row) for row in connection.execute(query.execution_options(yield_per=2000)))
