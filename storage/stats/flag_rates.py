"""The share of posts that are flagged, by thread, author, site or model."""

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import DISMISSED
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

Z = 1.96  # for 95%

# What tells groups apart, and the columns for a group's key, name and site.
_GROUPS: dict[str, tuple[Any, Any, Any]] = {
    "thread": (threads.c.id, threads.c.title, threads.c.site),
    "author": (blocks.c.author, blocks.c.author, threads.c.site),
    "site": (threads.c.site, threads.c.site, threads.c.site),
    "model": (annotations.c.analysis, annotations.c.analysis, None),
}


@dataclass(frozen=True, slots=True)
class FlagRate:
    key: str
    name: str | None
    site: str | None
    posts: int  # that a model gave a score
    flagged: int  # of those, with a flag that stands
    upheld: int
    dismissed: int

    @property
    def share(self) -> float:
        return self.flagged / self.posts

    @property
    def at_least(self) -> float:
        """The low end of Wilson's interval, by which 8 of 10 is worse than 1 of 1."""
        share, posts = self.share, self.posts
        spread = Z * math.sqrt(share * (1 - share) / posts + Z**2 / (4 * posts**2))
        return max(0.0, (share + Z**2 / (2 * posts) - spread) / (1 + Z**2 / posts))


RANKINGS: dict[str, Callable[[FlagRate], float]] = {
    "share": lambda rate: rate.at_least,
    "flagged": lambda rate: rate.flagged,
    "upheld": lambda rate: rate.upheld,
}


def _posts(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.func.count(sa.distinct(sa.case((condition, blocks.c.number))))


def all_shares(connection: Connection, selection: Query, by: str) -> Iterator[FlagRate]:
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


def worst_shares(
    connection: Connection, selection: Query, by: str, limit: int | None, sort: str
) -> list[FlagRate]:
    """List the groups by one of RANKINGS, less the threads and authors with no flag."""
    shares = all_shares(connection, selection, by)
    listed = (share for share in shares if share.flagged or by in ("model", "site"))

    def rank(share: FlagRate) -> tuple[float, float, str]:
        return -RANKINGS[sort](share), -share.at_least, share.key

    return heapq.nsmallest(limit, listed, key=rank) if limit else sorted(listed, key=rank)
