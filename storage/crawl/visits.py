"""Committing a visit: a page's blocks, its links and its outcome go in together."""

from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from ugcmill.core.extraction import UNKNOWN_PAGE, Extraction
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.outcomes import READ, Outcome
from ugcmill.core.records import Kind, Page, now
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import host_of, site_of
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.crawl.pages import save_page
from ugcmill.storage.crawl.runs import Run
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.threads import lose_end, note_quiet, store_thread
from ugcmill.storage.posts.tombstones import any_buried, screen
from ugcmill.storage.posts.write import Merged, retire_unfound
from ugcmill.storage.schema import pages, urls

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_STORED_AT = sa.select(pages.c.fetched_at).join(urls).where(urls.c.url == sa.bindparam("url"))


@dataclass(frozen=True, slots=True)
class Visit:
    entry: Entry
    extraction: Extraction
    page: Page | None = None  # packed, if it was read


@dataclass(frozen=True, slots=True)
class StoreResult:
    merged: Merged
    queued: tuple[Link, ...]


def store_visit(connection: Connection, run: Run, visit: Visit, topic: Topic) -> StoreResult:
    entry, page = visit.entry, visit.page
    screened = _screened(connection, visit)
    extraction = screened or visit.extraction
    thread, verdict = extraction.thread, extraction.verdict
    merged, validators = Merged(), None
    if page:
        if not screened:
            save_page(connection, entry, page)
        # What we take from an index that a search hit depends on the queries, which change.
        by_topic = verdict.outcome is Outcome.LISTING and entry.role is LinkRole.HIT
        settled = verdict.outcome in READ and not by_topic
        validators = {
            ask: page.headers[had]
            for had, ask in _CONDITIONS.items()
            if had in page.headers and settled
        }
        if thread:
            merged = store_thread(
                connection, run, entry, page.fetched_at, thread, extraction, topic
            )
    frontier.mark_visited(connection, run, entry, verdict, thread, validators)
    if entry.thread_id and verdict.requested and verdict.outcome not in READ:
        lose_end(connection, entry)
        note_quiet(connection, entry.thread_id, now())

    links = list(extraction.links)
    if entry.role is LinkRole.PAGE and not merged.unseen_posts:
        # Endless paging repeats the last page, or shows empty ones.
        links = [replace(link, fallback=()) for link in links if link.role is not LinkRole.PAGE]
    if verdict.outcome is not Outcome.STORED:
        links += (Link(url, LinkRole.PAGE) for url in entry.fallback)
    thread_id = thread.id if thread else entry.thread_id
    queued = frontier.enqueue(connection, links, topic, entry, thread_id)
    if entry.visited and thread and _overflowed(extraction, merged, queued):
        paging = (link for link in links if link.role in (LinkRole.PAGE, LinkRole.INDEX))
        onward = sorted(
            (link for link in paging if link.page_number > max(thread.page_number, 1)),
            key=lambda link: link.page_number,
        )[:1]
        frontier.requeue(connection, run, onward)
        queued += onward
    if entry.visited and merged.new:
        following = [link for link in links if link.is_next and link not in queued]
        frontier.requeue(connection, run, following)
        queued += following
    return StoreResult(merged, tuple(queued))


def has_newer(connection: Connection, url: str, fetched_at: datetime) -> bool:
    """Whether the page stored for a URL is at least as recent."""
    stored_at: datetime | None = connection.scalar(_STORED_AT, {"url": url})
    return stored_at is not None and stored_at >= fetched_at


def _screened(connection: Connection, visit: Visit) -> Extraction | None:
    if thread := visit.extraction.thread:
        return screen(connection, site_of(host_of(thread.url)), visit.extraction)
    # Nobody knows what a page holds that we failed on, so it may be what was forgotten.
    return visit.extraction if visit.page and any_buried(connection) else None


def _overflowed(extraction: Extraction, merged: Merged, queued: list[Link]) -> bool:
    """Where the newest come first, they may have pushed other new ones to the next page."""
    posts = [block for block in extraction.blocks if block.kind is not Kind.TEXT]
    return bool(posts and posts[-1].id in {block.id for block in merged.new}) or any(
        link.role is LinkRole.THREAD for link in queued
    )


def store_again(connection: Connection, run: Run, visit: Visit, topic: Topic) -> tuple[Merged, int]:
    """Store a new extraction of a stored page. Gives what was merged, and how many retired."""
    entry, page = visit.entry, visit.page
    extraction = _screened(connection, visit) or visit.extraction
    assert page
    merged = Merged()
    if thread := extraction.thread:
        if entry.page_number == UNKNOWN_PAGE:  # which shows only when links are read
            thread = replace(thread, page_number=UNKNOWN_PAGE)
        merged = store_thread(connection, run, entry, page.fetched_at, thread, extraction, topic)
    frontier.mark_reread(connection, entry, extraction.verdict, extraction.thread)
    if extraction.verdict.outcome is Outcome.EXTRACTION_ERROR:
        return merged, 0
    return merged, retire_unfound(connection, run, entry.id, page.fetched_at)
