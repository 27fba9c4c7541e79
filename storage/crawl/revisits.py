"""What a rerun fetches again.

It reads the ends of a thread, and from there each next page until it meets posts that it knows.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from ugcmill.core.links import Link, LinkRole
from ugcmill.core.outcomes import READ, Gap, Outcome
from ugcmill.core.records import now
from ugcmill.core.runs import Run
from ugcmill.core.text.topic import Topic
from ugcmill.storage.crawl.frontier import enqueue
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import runs, threads, urls

MAX_FAILED_RUNS = 5
LIVELY = timedelta(days=3)
LONGEST_REST = timedelta(days=60)
API_END_RANK = "~"  # the `end_rank` of a thread whose API says where new posts will appear

# By way of the index, so that a long queue is not read.
_VISITED = urls.c.run_id.in_(sa.select(runs.c.id)) & (urls.c.role != LinkRole.ARCHIVED)
_DETAIL = sa.func.coalesce(urls.c.detail, "")
_TRANSIENT = sa.or_(
    urls.c.outcome.in_(
        [Outcome.NETWORK_ERROR, Outcome.RATE_LIMITED, Outcome.ROBOTS, Outcome.EXTRACTION_ERROR]
    ),
    (urls.c.outcome == Outcome.HTTP_STATUS) & (_DETAIL.like("5%") | (_DETAIL == "408")),
    _DETAIL == Gap.CUT,
)
DEAD = (urls.c.outcome == Outcome.SOFT_404) | (
    (urls.c.outcome == Outcome.HTTP_STATUS) & _DETAIL.in_(["404", "410"])
)
EMPTY = _DETAIL == Gap.NO_POSTS
_FAILED = urls.c.outcome.not_in([*sorted(READ), Outcome.FORGOTTEN]) | _TRANSIENT | EMPTY


def next_visit(grew_at: datetime, visited_at: datetime) -> datetime:
    """Give the time when a thread is due. It waits half as long as it has been quiet."""
    quiet = visited_at - grew_at
    return visited_at + (min(quiet / 2, LONGEST_REST) if quiet > LIVELY else timedelta())


def _page_number(thread_id: Any, last: bool, beyond: Any = None) -> sa.ScalarSelect[int]:
    """Select a thread's first page number, or its last with posts: if given, `beyond` another."""
    page = urls.alias()
    number = page.c.page_number
    query = sa.select(number).where(page.c.thread_id == thread_id, number >= 0)
    query = query.correlate(threads).where(
        page.c.role != LinkRole.INTERFACE, page.c.role != LinkRole.ARCHIVED
    )
    if beyond is not None:
        query = query.where(number < beyond if last else number > beyond)
    if last:
        query = query.where(page.c.posts_hash.is_not(None))
    return query.order_by(number.desc() if last else number).limit(1).scalar_subquery()


def queue_revisits(connection: Connection, topic: Topic) -> None:
    """Queue the ends of threads that are due, the fronts of listings, and what may work now."""
    # A run whose clock was ahead has set dates that mean nothing.
    early = sa.select(runs.c.id).where(runs.c.started_at > now() + timedelta(hours=1))
    misdated = sa.select(urls.c.thread_id).where(urls.c.run_id.in_(early)).correlate(None)
    is_due = (threads.c.due_at <= now()) | threads.c.id.in_(misdated)
    ends = sa.select(threads.c.end_url).where(is_due)
    unfetched = ends.add_columns(threads.c.id).where(
        ~sa.exists().where(urls.c.url == threads.c.end_url)
    )
    for url, thread_id in connection.execute(unfetched).all():
        enqueue(connection, [Link(url, LinkRole.INTERFACE)], topic, thread_id=thread_id)
    # Unless dates have shown the order, new posts may appear at either end.
    paged = sa.select(threads.c.id).where(is_due, threads.c.end_rank != API_END_RANK)
    page = sa.tuple_(urls.c.thread_id, urls.c.page_number)
    first = paged.add_columns(_page_number(threads.c.id, False)).where(threads.c.direction <= 0)
    last = paged.add_columns(_page_number(threads.c.id, True)).where(threads.c.direction >= 0)
    # While the first page is missing too, an earlier "last page" is not worth asking for.
    is_first = (
        urls.c.thread_id == threads.c.id,
        urls.c.page_number == _page_number(threads.c.id, False),
    )
    last = last.where(sa.exists().where(*is_first, ~DEAD, ~EMPTY).correlate(threads))
    at_an_end = (page.in_(first) | page.in_(last)) & (urls.c.role != LinkRole.INTERFACE)
    # A page that failed may be the one that grows. A closed interface has pages in its place.
    failed = _FAILED & (_TRANSIENT | (urls.c.role != LinkRole.INTERFACE))
    of_due = urls.c.thread_id.in_(sa.select(threads.c.id).where(is_due))
    given_up = (DEAD | (EMPTY & (urls.c.page_number > 1))) & (urls.c.failures >= MAX_FAILED_RUNS)
    again = sa.or_(
        (urls.c.url.in_(ends) | at_an_end | (failed & of_due)) & ~given_up,
        (urls.c.outcome == Outcome.LISTING) & (urls.c.page_number <= 1),
        (_TRANSIENT | EMPTY) & (urls.c.failures < MAX_FAILED_RUNS),
        DEAD & urls.c.thread_id.is_not(None) & (urls.c.failures == 1),  # is its thread gone?
        urls.c.outcome.in_([Outcome.TERMS, Outcome.PRIVATE_ADDRESS]),  # settings decide; no request
        (urls.c.role == LinkRole.LISTED) & _FAILED,
    )
    connection.execute(urls.update().where(_VISITED, again).values(queued=True))


def queue_failures(connection: Connection) -> None:
    """Queue every URL that failed, however often."""
    settled = urls.c.outcome.in_([Outcome.NOT_HTML, Outcome.TOO_LARGE])
    connection.execute(urls.update().where(_VISITED, _FAILED, ~settled).values(queued=True))


def queue_everything(connection: Connection) -> None:
    """Queue all that was read, in full: a 304 would not say which posts are still there."""
    connection.execute(urls.update().where(_VISITED).values(queued=True, validators=None))


_THREAD, _NUMBER = (
    sa.bindparam("thread", type_=urls.c.thread_id.type),
    sa.bindparam("number", type_=sa.Integer),
)
_PAGES = sa.select(urls.c.id, urls.c.url, urls.c.run_id, urls.c.queued, urls.c.posts_hash).where(
    urls.c.thread_id == _THREAD, urls.c.role != LinkRole.INTERFACE, urls.c.role != LinkRole.ARCHIVED
)
_FIRST, _LAST, _BEFORE, _AFTER = (
    _PAGES.where(urls.c.page_number == _page_number(_THREAD, last, beyond))
    for last, beyond in ((False, None), (True, None), (True, _NUMBER), (False, _NUMBER))
)
_LOST = _PAGES.where(urls.c.page_number > _page_number(_THREAD, True))
_LOST = _LOST.where(urls.c.run_id == sa.bindparam("run"), DEAD | EMPTY).limit(1)
_LINKED = _PAGES.where(urls.c.url.in_(sa.bindparam("urls", expanding=True)))
_QUEUE = urls.update().where(urls.c.id.in_(sa.bindparam("ids", expanding=True))).values(queued=True)


class ThreadPages:
    """The pages of one thread, as seen from the one that was just visited."""

    def __init__(self, connection: Connection, run: Run, thread_id: str, page_number: int) -> None:
        self._connection, self._run = connection, run
        self._here = {"thread": thread_id, "number": page_number}
        self.queued: list[Link] = []

    def _rows(self, query: sa.Select[Any], **values: Any) -> Sequence[sa.Row[Any]]:
        return self._connection.execute(query, self._here | values).all()

    def _queue(self, rows: Iterable[sa.Row[Any]], again: bool = False) -> None:
        if due := [r for r in rows if not r.queued and (again or r.run_id != self._run.id)]:
            self._connection.execute(_QUEUE, {"ids": [row.id for row in due]})
            self.queued += (Link(row.url, LinkRole.PAGE) for row in due)

    def repeats_previous(self, posts_hash: int) -> bool:
        """Tell whether the page before has just shown the same posts, as endless paging does."""
        before = self._rows(_BEFORE)
        return any((row.run_id, row.posts_hash) == (self._run.id, posts_hash) for row in before)

    def queue_neighbours(self, before: bool, after: bool) -> None:
        """Queue the pages on either side, to which other new posts may have been pushed."""
        for query in (_BEFORE,) * before + (_AFTER,) * after:
            self._queue(self._rows(query))

    def queue_regrown(self, links: Sequence[Link]) -> None:
        """Queue the linked pages that had no posts of their own when they were last visited."""
        if links:
            linked = self._rows(_LINKED, urls=[link.url for link in links])
            self._queue(row for row in linked if row.posts_hash is None)

    def find_end(self) -> None:
        """Look for the last page that has posts, but not through a thread that is down or gone."""
        first = self._rows(_FIRST)
        if any(row.run_id == self._run.id and row.posts_hash is not None for row in first):
            self._queue(self._rows(_LAST))
        else:
            self._queue(first)

    def find_lost_end(self) -> None:
        """Go on looking for the last page, if this run has found a later one to be missing."""
        if self._rows(_LOST, run=self._run.id):
            self.find_end()

    def queue_all(self, again: bool = False) -> None:
        """Queue every page, with `again` also those that this run has read."""
        rows = self._rows(_PAGES)
        self._queue(rows, again)
        whole = urls.update().where(urls.c.thread_id == self._here["thread"], urls.c.queued)
        self._connection.execute(whole.values(validators=None))
