"""Marking the posts that their site no longer has. In doubt, a post is not gone."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, TypeAlias

import sqlalchemy as sa

from ugcmill.core.links import LinkRole
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import BY_INTERFACE, Kind, now
from ugcmill.core.runs import Run
from ugcmill.storage.crawl.revisits import DEAD, EMPTY
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, threads, urls

Row: TypeAlias = sa.Row[*tuple[Any, ...]]

DEAD_RUNS = 2  # in a row, after which a 404 is believed
LONG_TAIL = 5  # posts

_WHOLE = urls.c.outcome.in_([Outcome.STORED, Outcome.NO_UGC]) & urls.c.detail.is_(None)
_FROM_API = blocks.c.found_by == BY_INTERFACE
_IS_API = (urls.c.role == LinkRole.INTERFACE) | sa.exists().where(
    blocks.c.url_id == urls.c.id, _FROM_API
)
_HAS_POSTS = sa.exists().where(blocks.c.thread_id == urls.c.thread_id, blocks.c.url_id == urls.c.id)
_PAGES = sa.select(
    *urls.c["role", "queued", "run_id", "linked_in", "page_number", "failures", "outcome"],
    _WHOLE.label("whole"),
    DEAD.label("dead"),
    EMPTY.label("empty"),
    _IS_API.label("is_api"),
    _HAS_POSTS.label("has_posts"),
    urls.c.fallback,
).where(urls.c.thread_id == sa.bindparam("thread"))


def mark_dead_threads(connection: Connection, run: Run) -> None:
    """Mark all posts of the threads that keep answering 404 or 410."""
    dead = (urls.c.run_id == run.id, DEAD, urls.c.failures >= DEAD_RUNS)
    suspects = sa.select(urls.c.thread_id).where(*dead, urls.c.thread_id.is_not(None)).distinct()
    for thread_id in connection.scalars(suspects).all():
        rows = connection.execute(_PAGES, {"thread": thread_id}).all()
        pages = [row for row in rows if row.role != LinkRole.INTERFACE] or rows
        first = min((page.page_number for page in pages if page.page_number >= 0), default=-1)
        asked = [page for page in pages if page.run_id == run.id or page.page_number == first]
        answered = any(row.whole and row.run_id == run.id for row in rows)
        stays_dead = all(p.failures >= DEAD_RUNS for p in asked if p.page_number == first)
        # A page that never worked says nothing about the posts on the others.
        has_lost_posts = any(row.has_posts and row.outcome != Outcome.STORED for row in rows)
        if stays_dead and has_lost_posts and not answered and all(page.dead for page in asked):
            _mark(connection, thread_id)
            # If it comes back, a 304 must not leave its posts marked.
            connection.execute(urls.update().filter_by(thread_id=thread_id).values(validators=None))


def mark_gone(connection: Connection, run: Run) -> None:
    """Mark the blocks that a thread no longer has, if a refresh has read it in full."""
    # Another run may have come between a refresh and its continuation.
    later = (blocks.c.last_run > run.id) & (blocks.c.last_seen >= run.started_at)
    seen = (blocks.c.last_run == run.id) | later
    standing = blocks.c.gone_at.is_(None) & ~blocks.c.retired
    read = sa.select(urls.c.thread_id).where(urls.c.run_id == run.id)
    short = sa.exists().where(blocks.c.thread_id == threads.c.id, standing, ~seen)
    suspects = sa.select(threads.c.id, threads.c.stated_posts).where(threads.c.id.in_(read), short)
    is_text = blocks.c.kind == Kind.TEXT
    states = sa.select(is_text.label("is_text"), seen.label("seen"), blocks.c.first_run)
    states = states.where(blocks.c.thread_id == sa.bindparam("thread"), standing)
    states = states.order_by(blocks.c.position.desc())
    for thread_id, stated in connection.execute(suspects).all():
        pages = connection.execute(_PAGES, {"thread": thread_id}).all()
        if not _was_read_in_full(pages, run):
            continue
        rows = connection.execute(states, {"thread": thread_id}).all()
        posts = [row for row in rows if not row.is_text]
        if _is_believable(posts, run, stated, has_shrunk=any(p.dead or p.empty for p in pages)):
            spared = [] if _api_was_read_in_full(pages) else [~_FROM_API]
            _mark(connection, thread_id, ~seen, ~is_text, *spared)
        if any(row.seen for row in rows if row.is_text):
            _mark(connection, thread_id, ~seen, is_text)


def _mark(connection: Connection, thread_id: str, *these: sa.ColumnElement[bool]) -> None:
    standing = (blocks.c.thread_id == thread_id, blocks.c.gone_at.is_(None), ~blocks.c.retired)
    connection.execute(blocks.update().where(*standing, *these).values(gone_at=now()))


def _was_read_in_full(pages: Sequence[Row], run: Run) -> bool:
    """Whether each HTML page was read whole, or else is known to be no part of the thread now."""
    numbers = {page.page_number for page in pages if page.whole and page.run_id == run.id}
    last = max(numbers, default=None)

    def is_accounted_for(page: Row) -> bool:
        if page.queued or page.role == LinkRole.ARCHIVED:
            return False
        if page.whole or page.is_api or (page.dead and page.failures > DEAD_RUNS):
            return True
        if page.linked_in == run.id or page.outcome == Outcome.STORED:  # or it shows only a part
            return False
        is_past_end = (page.dead or page.empty) and not 0 <= page.page_number < (last or 0)
        return bool(is_past_end or page.page_number in numbers)  # or was read at a new address

    return last is not None and all(map(is_accounted_for, pages))


def _api_was_read_in_full(pages: Sequence[Row]) -> bool:
    """Whether each part of a thread's API was read or is no more, or HTML stood in for them all."""
    parts = [page for page in pages if page.is_api]
    failed = [part for part in parts if not part.whole]
    if any(part.fallback for part in failed):
        return True
    answers = len(failed) < len(parts)
    return all(part.dead and (answers or part.failures > DEAD_RUNS) for part in failed)


def _is_believable(posts: Sequence[Row], run: Run, stated: int | None, has_shrunk: bool) -> bool:
    """Tell whether the unseen ones of some posts, given from last to first, were really deleted.

    If most of a thread is cut off, a teaser or a redesign is likelier.
    """
    seen = sum(post.seen for post in posts)
    if not seen:
        return len(posts) <= 2
    earlier = [post for post in posts if post.first_run < run.id]
    tail = sum(1 for _ in takewhile(lambda post: not post.seen, earlier))
    is_cut_off = tail >= LONG_TAIL and 2 * tail >= len(earlier)
    return not is_cut_off or has_shrunk or (stated is not None and stated <= seen)
