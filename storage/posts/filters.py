"""What each filter of a `Query` keeps, as SQL on `blocks` joined with `threads`."""

from collections.abc import Callable
from functools import partial
from itertools import starmap
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import THEMES
from ugcmill.core.query import ANY_FLAG, FILTERS, Query, values_by_name
from ugcmill.core.records import Label
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.storage.annotations import (
    IS_ACTIVE_FLAG,
    IS_FLAGGED,
    IS_UPHELD,
    REVIEWED,
    annotations,
    has_key,
    has_score,
    reviews,
)
from ugcmill.storage.crawl.runs import runs_ahead_of
from ugcmill.storage.posts.fields import has_field
from ugcmill.storage.posts.fulltext import matching
from ugcmill.storage.posts.topics import ON_TOPIC, is_about
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.tags import has_tag

Condition = sa.ColumnElement[bool]


def _written(first: str, last: str) -> Condition:
    """Select the blocks written in a period. Dates are text, as precise as their page."""
    date = blocks.c.date
    return (sa.func.substr(date, 1, len(first)) >= first) & (
        sa.func.substr(date, 1, len(last)) <= last
    )


def _by_author(selection: Query) -> Condition:
    on_site = ((blocks.c.author == n) & (threads.c.site == s) for n, s in selection.accounts)
    return sa.or_(blocks.c.author.in_(selection.author), *on_site)


def by_flag_models(selection: Query) -> Condition:
    """Keep the rows of `annotations` from the models that `flag` names, or else all."""
    named = selection.flag and ANY_FLAG not in selection.flag
    return annotations.c.analysis.in_(selection.flag) if named else sa.true()


def _flagged(selection: Query) -> Condition:
    """Select flagged blocks by the index. Others are read only once a flag was upheld."""
    stands = IS_UPHELD if selection.upheld else IS_ACTIVE_FLAG
    standing = sa.select(annotations.c.block_number).select_from(REVIEWED).correlate(None)
    standing = standing.where(by_flag_models(selection), stands)
    upheld = sa.select(reviews.c.digest).where(IS_UPHELD).correlate(None)
    # Null while there is none. A bound on the key stops SQLite's scan, and EXISTS does not.
    first = upheld.with_only_columns(sa.literal(0)).select_from(reviews).limit(1)
    overruled = standing.where(
        annotations.c.block_number >= first.scalar_subquery(), annotations.c.digest.in_(upheld)
    )
    return blocks.c.number.in_(standing.where(IS_FLAGGED).union_all(overruled))


def _scored(analysis: str, selection: Query) -> Condition:
    return has_score(analysis, *selection.scores()[analysis])


# For each filter, a function of the query. It is called only if that filter is set.
CONDITIONS: dict[str, Callable[[Any], Condition]] = {
    "search": lambda q: matching(q.search, q.inflect),
    "query": lambda q: is_about(q.query),
    "site": lambda q: threads.c.site.in_(q.site),
    "lang": lambda q: blocks.c.lang.in_(q.lang),
    "date": lambda q: _written(*q.date),
    "kind": lambda q: blocks.c.kind.in_(q.kind),
    "rating": lambda q: blocks.c.rating.between(*q.rating),
    **{name: partial(_scored, name) for name, spec in FILTERS.items() if spec.score},
    "theme": lambda q: has_key(THEMES, q.theme),
    "complaint": lambda q: has_key(THEMES, q.complaint, SENTIMENTS["negative"]),
    "praise": lambda q: has_key(THEMES, q.praise, SENTIMENTS["positive"]),
    "where": lambda q: sa.and_(*starmap(has_field, values_by_name(q.where).items())),
    "tag": lambda q: sa.and_(*starmap(has_tag, values_by_name(q.tag).items())),
    "flag": _flagged,
    "upheld": lambda q: sa.true() if q.flag else _flagged(q),
    "thread": lambda q: blocks.c.thread_id.in_(q.thread),
    "author": _by_author,
    "on_topic": lambda q: ON_TOPIC,
    "no_copies": lambda q: blocks.c.duplicate_of.is_(None),
    "since": lambda q: (
        (blocks.c.first_seen >= q.first_seen)
        & blocks.c.first_run.not_in(runs_ahead_of(q.first_seen))
    ),
    "editorial": lambda q: sa.true(),  # it lifts the condition on the label
}


def conditions(selection: Query) -> list[Condition]:
    """Give all that a block must pass."""
    ugc = [] if selection.editorial else [blocks.c.label == Label.UGC]
    return [~blocks.c.retired, *ugc, *(CONDITIONS[name](selection) for name in selection.active())]


def selected(selection: Query, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """Select some columns of `blocks` and `threads`, for the blocks that pass."""
    return sa.select(*columns).join_from(blocks, threads).where(*conditions(selection))
