"""What a rerun fetches again."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from ugcmill.core.links import Link, LinkRole
from ugcmill.core.outcomes import READ, Outcome
from ugcmill.core.records import Kind, now
from ugcmill.core.text.topic import Topic
from ugcmill.storage.crawl.frontier import enqueue
from ugcmill.storage.crawl.runs import Run
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, runs, threads, urls

MAX_FAILED_RUNS = 5
LIVELY = timedelta(days=3)
LONGEST_REST = timedelta(days=60)

# By way of the index, so that a long queue is not read.
_VISITED = urls.c.run_id.in_(sa.select(runs.c.id)) & (urls.c.role != LinkRole.ARCHIVED)
_PASSING = sa.or_(
    urls.c.outcome.in_(
        [Outcome.NETWORK_ERROR, Outcome.RATE_LIMITED, Outcome.ROBOTS, Outcome.EXTRACTION_ERROR]
    ),
    (urls.c.outcome == Outcome.HTTP_STATUS) & (urls.c.detail.like("5%") | (urls.c.detail == "408")),
)
_GONE = (urls.c.outcome == Outcome.SOFT_404) | (
    (urls.c.outcome == Outcome.HTTP_STATUS) & urls.c.detail.in_(["404", "410"])
)
_FAILED = sorted(set(Outcome) - READ - {Outcome.FORGOTTEN})


def next_visit(grew_at: datetime, visited_at: datetime) -> datetime:
    """A thread waits half as long as it has been quiet."""
    quiet = visited_at - grew_at
    return visited_at + (min(quiet / 2, LONGEST_REST) if quiet > LIVELY else timedelta())


def queue_revisits(connection: Connection, topic: Topic) -> None:
    """The ends of threads that are due, the fronts of listings, and what may work now."""
    is_due = threads.c.due_at <= now()
    ends = sa.select(threads.c.end_url).where(is_due)
    unfetched = ends.add_columns(threads.c.id).where(
        ~sa.exists().where(urls.c.url == threads.c.end_url)
    )
    for url, thread_id in connection.execute(unfetched).all():
        enqueue(connection, [Link(url, LinkRole.INTERFACE)], topic, thread_id=thread_id)
    # A page that failed may be the one that grows. A closed interface has pages in its place.
    failed = urls.c.outcome.in_(_FAILED) & (_PASSING | (urls.c.role != LinkRole.INTERFACE))
    of_due = urls.c.thread_id.in_(sa.select(threads.c.id).where(is_due))
    given_up = _GONE & (urls.c.failures >= MAX_FAILED_RUNS)
    again = sa.or_(
        (urls.c.url.in_(ends) | (failed & of_due)) & ~given_up,
        (urls.c.outcome == Outcome.LISTING) & (urls.c.page_number <= 1),
        _PASSING & (urls.c.failures < MAX_FAILED_RUNS),
        urls.c.outcome.in_([Outcome.TERMS, Outcome.PRIVATE_ADDRESS]),  # settings decide; no request
        (urls.c.role == LinkRole.LISTED) & urls.c.outcome.not_in([*READ, Outcome.FORGOTTEN]),
    )
    connection.execute(urls.update().where(_VISITED, again).values(queued=True))


def queue_everything(connection: Connection) -> None:
    """In full: a conditional request would not say which posts are still there."""
    connection.execute(urls.update().where(_VISITED).values(queued=True, validators=None))


def mark_gone(connection: Connection, run: Run) -> None:
    """After a refresh, mark the blocks that a thread read in full no longer has."""
    accounted_for = sa.or_(
        urls.c.outcome.in_([Outcome.STORED, Outcome.NO_UGC]),
        _GONE,
        (urls.c.role == LinkRole.INTERFACE) & ~_PASSING,  # closed, so its pages were read instead
    )
    partly_read = sa.exists().where(
        urls.c.thread_id == blocks.c.thread_id,
        urls.c.queued | ~accounted_for | (urls.c.role == LinkRole.ARCHIVED),
    )
    post = blocks.c.kind != Kind.TEXT
    # By time too, since `reprocess` may have come between a refresh and its continuation.
    seen = (blocks.c.last_run == run.id) | (blocks.c.last_seen >= run.started_at)
    # If all of a long thread's posts vanish, a redesign is likelier than a deletion.
    believable = (sa.func.count().filter(post, seen) > 0) | (
        (sa.func.count().filter(seen) > 0) & (sa.func.count().filter(post) <= 2)
    )
    by_thread = sa.select(blocks.c.thread_id).group_by(blocks.c.thread_id).correlate(None)
    posts_read = by_thread.having(believable)
    text_read = by_thread.having(sa.func.count().filter(~post, seen) > 0)
    gone = blocks.update().where(
        ~seen,
        blocks.c.gone_at.is_(None),
        (post & blocks.c.thread_id.in_(posts_read)) | (~post & blocks.c.thread_id.in_(text_read)),
        ~partly_read,
    )
    connection.execute(gone.values(gone_at=now()))
