"""Threads: their title, whether they are on topic, and where and when to look for more."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.extraction import Extraction, Thread
from ugcmill.core.identity.order import sort_direction
from ugcmill.core.outcomes import READ
from ugcmill.core.records import Block, Kind
from ugcmill.core.runs import Run, RunKind
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import host_of, site_of
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.crawl.revisits import API_END_RANK, EMPTY, next_visit
from ugcmill.storage.database import Connection, add_new
from ugcmill.storage.posts.candidates import PageContext
from ugcmill.storage.posts.topics import score_stored
from ugcmill.storage.posts.write import Merged, merge_blocks
from ugcmill.storage.schema import hits, thread_queries, threads, urls
from ugcmill.storage.stats.totals import invalidate_thread_counts

_THIS = threads.c.id == sa.bindparam("thread")
_READ, _ADD, _UPDATE = (
    sa.select(threads).where(_THIS),
    threads.insert(),
    threads.update().where(_THIS),
)
_QUERIES = sa.select(hits.c.query).where(
    (hits.c.url_id == sa.bindparam("seed")) | (hits.c.url_id == sa.bindparam("entry"))
)


def _end_rank(thread: Thread, found: Sequence[Block]) -> str:
    """Rank a page by its newest post, beside which new ones appear. Reviews have it first."""
    if thread.resume_url:
        return API_END_RANK
    posts = [block for block in found if block.kind is not Kind.TEXT]
    reviews = any(post.kind is Kind.REVIEW for post in posts)
    page = 10**9 - thread.page_number if reviews else thread.page_number
    return f"{max(post.date or '' for post in posts)[:16]:16} {page:010}" if posts else ""


def known_thread(connection: Connection, thread_id: str) -> sa.Row[*tuple[Any, ...]] | None:
    """Read a thread's row, if it is stored."""
    return connection.execute(_READ, {"thread": thread_id}).first()


def add_thread(connection: Connection, run: Run, thread: Thread, site: str, **values: Any) -> None:
    """Store a new thread."""
    row = {name: getattr(thread, name) for name in ("id", "url", "title", "lang")}
    connection.execute(_ADD, row | {"site": site, "first_run": run.id} | values)


def change_thread(connection: Connection, thread_id: str, **changes: Any) -> None:
    """Change some columns of a thread."""
    connection.execute(_UPDATE, {"thread": thread_id, **changes})


def store_thread(
    connection: Connection,
    run: Run,
    entry: Entry,
    seen_at: datetime,
    thread: Thread,
    extraction: Extraction,
    topic: Topic,
) -> Merged:
    """Store one page's part of a thread."""
    found = extraction.blocks
    known = known_thread(connection, thread.id)
    values: dict[str, Any] = {
        "title": thread.title,
        "lang": thread.lang,
        "stated_posts": thread.stated_posts,
        "train_ok": extraction.train_ok,
        "end_url": thread.resume_url or entry.url,
        "end_rank": _end_rank(thread, found),
        "direction": sort_direction([block for block in found if block.kind is not Kind.TEXT]),
        "grew_at": seen_at,
        "due_at": seen_at,
    }
    if not known:
        add_thread(connection, run, thread, site_of(host_of(thread.url)), **values)
    elif known.stored_posts is not None:
        invalidate_thread_counts(connection, [thread.id])
    thread_run = known.first_run if known else run.id
    context = PageContext(
        run,
        entry.id,
        seen_at,
        thread,
        thread_run,
        not known,
        entry.visited,
        newest_first=bool(known and known.direction < 0),
        is_partial=extraction.gap is not None,
    )
    merged = merge_blocks(connection, context, found)
    if known:
        kept = [name for name in ("title", "lang", "stated_posts") if values[name] is None]
        if not values["direction"] or run.kind is RunKind.REPROCESS:
            kept.append("direction")
        if known.title and thread.page_number > 1:
            kept.append("title")
        if values["end_rank"] < known.end_rank and entry.url != known.end_url:
            kept += ["end_url", "end_rank"]
        if not any(block.kind is not Kind.TEXT for block in merged.new):
            grew_at = min(known.grew_at, max(seen_at, run.started_at))  # the clock may have erred
            values |= {"grew_at": grew_at, "due_at": next_visit(grew_at, seen_at)}
        if run.kind is RunKind.REPROCESS:
            kept += ["grew_at", "due_at", "train_ok"]
        values["train_ok"] &= known.train_ok
        changes = values | {name: getattr(known, name) for name in kept}
        change_thread(connection, thread.id, **changes)
    is_settled = known and known.title and known.subjects is not None and thread.page_number > 1
    score_stored(connection, topic, thread.id, merged.numbers, anew=not is_settled)
    if topic.queries:
        queries = connection.scalars(_QUERIES, {"seed": entry.seed_id, "entry": entry.id})
        add_new(connection, thread_queries, [{"thread_id": thread.id, "query": q} for q in queries])
    is_reordered = bool(known and known.direction * values["direction"] < 0)
    return replace(merged, is_first_reading=thread_run == run.id, is_reordered=is_reordered)


def thread_of(connection: Connection, entry: Entry) -> Thread | None:
    """Give the stored thread that a URL belongs to, if it is known."""
    known = entry.thread_id and known_thread(connection, entry.thread_id)
    if not known:
        return None
    return Thread(known.id, known.url, known.title, known.lang, page_number=entry.page_number)


def credit_known_hits(connection: Connection) -> None:
    """Credit queries with the threads that they hit, also where a page needs no new visit."""
    pair = sa.select(threads.c.id.label("thread_id"), hits.c.query)
    read = threads.join(urls, urls.c.thread_id == threads.c.id)
    known = (thread_queries.c.thread_id == threads.c.id, thread_queries.c.query == hits.c.query)
    for led_to in urls.c["id", "seed_id"]:
        pairs = pair.select_from(read.join(hits, hits.c.url_id == led_to))
        new = [row._asdict() for row in connection.execute(pairs.where(~sa.exists().where(*known)))]
        invalidate_thread_counts(connection, {row["thread_id"] for row in new})
        add_new(connection, thread_queries, new)


def postpone_visit(connection: Connection, thread_id: str, seen_at: datetime) -> None:
    """Put off the next visit to a thread that had nothing new."""
    if known := known_thread(connection, thread_id):
        change_thread(connection, thread_id, due_at=next_visit(known.grew_at, seen_at))


def reset_end_url(connection: Connection, entry: Entry) -> None:
    """Start from a page that worked, once a thread's last page is gone or its API has closed."""
    working = (urls.c.thread_id == threads.c.id, urls.c.outcome.in_(sorted(READ)), ~EMPTY)
    page = sa.select(urls.c.url).where(*working).order_by(urls.c.page_number.desc(), urls.c.id)
    other = sa.func.coalesce(page.limit(1).scalar_subquery(), threads.c.end_url)
    ended = (threads.c.id == entry.thread_id, threads.c.end_url == entry.url)
    connection.execute(threads.update().where(*ended).values(end_url=other, end_rank=""))
