"""What each filter of a `Query` keeps, as SQL on `blocks` joined with `threads`.

A filter can be tested on each block, and many can also be looked up in an index. The rarest one is
looked up, so that the others are tested on few blocks.
"""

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
    MAY_BE_REVIEWED,
    REVIEWED,
    annotations,
    has_score,
    with_key,
)
from ugcmill.storage.crawl.runs import runs_ahead_of
from ugcmill.storage.database import Connection, count_rows
from ugcmill.storage.planner import unindexed
from ugcmill.storage.posts.fields import with_field
from ugcmill.storage.posts.fulltext import matching, numbers_matching
from ugcmill.storage.posts.topics import ON_TOPIC
from ugcmill.storage.schema import block_queries, blocks, is_filled, threads
from ugcmill.storage.tags import with_tag

Condition = sa.ColumnElement[bool]
Numbers = sa.Select[Any]  # of blocks

RARE = 1 / 20  # of all blocks; more are read as quickly without an index
_post, _thread = blocks.alias("post"), threads.alias("its_thread")
_POSTS = sa.select(_post.c.number)
_LAST_NUMBER = sa.select(sa.func.max(blocks.c.number))


def _written(date: sa.ColumnElement[Any], first: str, last: str) -> Condition:
    """Dates are text, as precise as their page."""
    return (date >= first) & (date < f"{last}~")


def _by_author(selection: Query) -> Condition:
    on_site = ((blocks.c.author == n) & (threads.c.site == s) for n, s in selection.accounts)
    return sa.or_(blocks.c.author.in_(selection.author), *on_site)


def by_flag_models(selection: Query) -> Condition:
    """Keep the rows of `annotations` from the models that `flag` names, or else all."""
    named = selection.flag and ANY_FLAG not in selection.flag
    return annotations.c.analysis.in_(selection.flag) if named else sa.true()


def _flagged(selection: Query) -> Numbers:
    stands = IS_UPHELD if selection.upheld else IS_ACTIVE_FLAG
    standing = sa.select(annotations.c.block_number).select_from(REVIEWED)
    standing = standing.where(by_flag_models(selection), stands)
    overruled = standing.where(MAY_BE_REVIEWED, ~annotations.c.flagged)
    return sa.select(standing.where(IS_FLAGGED).union_all(overruled).subquery())


def _on_sites(selection: Query) -> Numbers:
    theirs = sa.select(_thread.c.id).where(is_filled(_thread.c.site))
    return _POSTS.where(_post.c.thread_id.in_(theirs.where(_thread.c.site.in_(selection.site))))


def _with_value(name: str, selection: Query) -> list[Numbers]:
    column = _post.c[name]
    return [_POSTS.where(is_filled(column), column.in_(getattr(selection, name)))]


# A block passes one of these filters if all of its lookups find it.
LOOKUPS: dict[str, Callable[[Any], list[Numbers]]] = {
    "search": lambda q: [numbers_matching(q.search, q.inflect)],
    "flag": lambda q: [_flagged(q)],
    "lang": partial(_with_value, "lang"),
    "kind": partial(_with_value, "kind"),
    "date": lambda q: [_POSTS.where(_written(_post.c.date, *q.date))],
    "site": lambda q: [_on_sites(q)],
    "query": lambda q: [
        sa.select(block_queries.c.block_number).where(block_queries.c.query.in_(q.query))
    ],
    "theme": lambda q: [with_key(THEMES, q.theme)],
    "complaint": lambda q: [with_key(THEMES, q.complaint, SENTIMENTS["negative"])],
    "praise": lambda q: [with_key(THEMES, q.praise, SENTIMENTS["positive"])],
    "where": lambda q: [*starmap(with_field, values_by_name(q.where).items())],
    "tag": lambda q: [*starmap(with_tag, values_by_name(q.tag).items())],
}
# To test these takes a second table, so they are looked up even where they are common.
_APART = ("query", "theme", "complaint", "praise", "where", "tag")


def _is_found(name: str, selection: Query) -> Condition:
    own = (
        rows.where(rows.selected_columns[0] == blocks.c.number) for rows in LOOKUPS[name](selection)
    )
    return sa.and_(*(rows.correlate(blocks).exists() for rows in own))


def _scored(analysis: str, selection: Query) -> Condition:
    return has_score(analysis, *selection.scores()[analysis])


# For each filter, a function of the query. It is called only if that filter is set.
CONDITIONS: dict[str, Callable[[Any], Condition]] = {
    "search": lambda q: matching(q.search, q.inflect),
    "site": lambda q: threads.c.site.in_(q.site),
    "lang": lambda q: blocks.c.lang.in_(q.lang),
    "date": lambda q: _written(unindexed(blocks.c.date), *q.date),
    "kind": lambda q: blocks.c.kind.in_(q.kind),
    "rating": lambda q: blocks.c.rating.between(*q.rating),
    **{name: partial(_scored, name) for name, spec in FILTERS.items() if spec.score},
    **{name: partial(_is_found, name) for name in _APART},
    "flag": lambda q: blocks.c.number.in_(_flagged(q)),
    "upheld": lambda q: sa.true() if q.flag else blocks.c.number.in_(_flagged(q)),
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


def last_number(connection: Connection) -> int:
    """Give the highest number of a block, which is about how many there are."""
    return connection.scalar(_LAST_NUMBER) or 0


def find_rarest(connection: Connection, selection: Query) -> str | None:
    """Name the filter that the fewest blocks pass, unless many pass each. It reads only indexes."""
    if selection.thread or selection.author:
        return "thread" if selection.thread else "author"
    names = [name for name in LOOKUPS if getattr(selection, name)]
    if not names or (len(names) == 1 and names[0] in (*_APART, "search", "flag")):
        return None  # nothing to choose
    rarest, fewest = None, int(RARE * last_number(connection)) + 1
    for name in names:
        for rows in LOOKUPS[name](selection):
            if (count := count_rows(connection, rows.limit(fewest).subquery())) < fewest:
                rarest, fewest = name, count
    return rarest


def conditions(
    selection: Query, number: sa.ColumnElement[Any] = blocks.c.number, *, look_up: bool = True
) -> list[Condition]:
    """Give all that a block must pass.

    Lookups are compared with `number`. A query that meets few blocks anyway need not `look_up`.
    """
    active = selection.active()
    looked_up = [selection.rarest] if selection.rarest in active else _APART
    passed = [~blocks.c.retired] + [blocks.c.label == Label.UGC] * (not selection.editorial)
    for name in active:
        if look_up and name in looked_up and name in LOOKUPS:
            passed += (number.in_(rows.correlate(None)) for rows in LOOKUPS[name](selection))
        else:
            passed.append(CONDITIONS[name](selection))
    return passed


def selected(selection: Query, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
    """Select some columns of `blocks` and `threads`, for the blocks that pass."""
    return sa.select(*columns).join_from(blocks, threads).where(*conditions(selection))
