"""Committing a visit: a page's blocks, its links and its outcome go in together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from ugcmill.core.extraction import UNKNOWN_PAGE, Extraction
from ugcmill.core.identity.ids import fingerprint
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.outcomes import READ, Gap, Outcome, Verdict
from ugcmill.core.records import Block, Kind, Page, now
from ugcmill.core.runs import FETCHING, Run, RunKind
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import host_of, site_of
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.crawl.pages import drop_page, save_page
from ugcmill.storage.crawl.revisits import ThreadPages
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.candidates import last_position, rows_like
from ugcmill.storage.posts.dedup import mark_deferred_copies
from ugcmill.storage.posts.forget import erase_old_traces, erase_renamed
from ugcmill.storage.posts.fulltext import indexing_at_the_end
from ugcmill.storage.posts.moves import resolve_thread
from ugcmill.storage.posts.threads import known_thread, postpone_visit, reset_end_url, store_thread
from ugcmill.storage.posts.tombstones import has_tombstones, may_have_traces, screen, screen_traces
from ugcmill.storage.posts.write import Merged, retire_notice, retire_unfound
from ugcmill.storage.schema import blocks, pages, thread_aliases, threads, urls
from ugcmill.storage.site_locks import is_by_site, lock_sites

NOTICE_LENGTH = 700  # characters; a page with more has something to say
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_STORED_AT = sa.select(pages.c.fetched_at).join(urls).where(urls.c.url == sa.bindparam("url"))
_NAMED = sa.bindparam("threads", expanding=True, type_=threads.c.id.type)
_STORED_SITES = sa.select(threads.c.site).where(
    threads.c.id.in_(
        sa.union(
            sa.select(threads.c.id).where(threads.c.id.in_(_NAMED)).correlate(None),
            sa.select(thread_aliases.c.thread_id).where(thread_aliases.c.alias.in_(_NAMED)),
            sa.select(blocks.c.thread_id).where(
                blocks.c.url_id.in_(sa.bindparam("entries", expanding=True))
            ),
        )
    )
)


@dataclass(frozen=True, slots=True)
class Visit:
    entry: Entry
    extraction: Extraction
    page: Page | None = None  # packed, if it was read


@dataclass(frozen=True, slots=True)
class StoreResult:
    merged: Merged
    queued: tuple[Link, ...]


def store_visits(
    connection: Connection, run: Run, visits: Sequence[Visit], topic: Topic
) -> list[StoreResult]:
    """Store some visits, in a transaction that others may write beside."""
    _lock_sites_of(connection, visits)
    with indexing_at_the_end(connection):
        return [store_visit(connection, run, visit, topic) for visit in visits]


def _lock_sites_of(connection: Connection, visits: Sequence[Visit]) -> None:
    if not is_by_site(connection):
        mark_deferred_copies(connection)  # they were stored first
        return
    hosts = {host_of(url) for visit in visits for url in _urls_of(visit)}
    lock_sites(connection, {site_of(host) for host in hosts})
    # A thread stays with its first site, wherever it has moved since.
    named = [visit.extraction.thread.id for visit in visits if visit.extraction.thread]
    named += (visit.entry.thread_id for visit in visits if visit.entry.thread_id)
    known = {"threads": named, "entries": [visit.entry.id for visit in visits]}
    while lock_sites(connection, connection.scalars(_STORED_SITES, known).all()):
        pass  # two of them may have been joined while we waited


def _urls_of(visit: Visit) -> Iterator[str]:
    yield from (visit.entry.url, *visit.entry.fallback)
    if visit.extraction.thread:
        yield visit.extraction.thread.url
    for link in visit.extraction.links:
        yield from (link.url, *link.fallback)


def store_visit(connection: Connection, run: Run, visit: Visit, topic: Topic) -> StoreResult:
    """Store what a visit gave, and queue what it leads to."""
    entry = visit.entry
    shown, joined = resolve_thread(connection, entry, visit.extraction)
    visit = _unless_notice(connection, replace(visit, extraction=shown))
    page, screened = visit.page, _screened(connection, visit)
    extraction = screened or visit.extraction
    thread, verdict = extraction.thread, extraction.verdict
    merged, validators = Merged(), None
    if page:
        if screened:
            drop_page(connection, entry)
        else:
            save_page(connection, entry, page)
        # What we take from an index that a search hit depends on the queries, which change.
        by_topic = verdict.outcome is Outcome.LISTING and entry.role is LinkRole.HIT
        if verdict.outcome in READ and not (by_topic or verdict.is_transient):
            sent = page.headers
            validators = {ask: sent[had] for had, ask in _CONDITIONS.items() if had in sent}
        if thread:
            merged = store_thread(
                connection, run, entry, page.fetched_at, thread, extraction, topic
            )
        if entry.visited and entry.posts_hash is None and _posts(extraction):
            retire_notice(connection, run, entry.id)
    thread_id = thread.id if thread else entry.thread_id
    number = thread.page_number if thread else entry.page_number
    siblings = ThreadPages(connection, run, thread_id or "", number)
    posts_hash = _hash(_posts(shown)) if thread else None
    if posts_hash and number > 1 and siblings.repeats_previous(posts_hash):
        posts_hash = None
    left = len(_posts(extraction))
    if posts_hash not in (None, entry.posts_hash) and left <= 1 and left < len(_posts(shown)):
        # All but perhaps a pinned post are forgotten, so nothing says whether they are news.
        merged = replace(merged, starts_with_news=True, ends_with_news=True)
    frontier.mark_visited(connection, run, entry, verdict, thread, validators, posts_hash)
    if entry.thread_id and verdict.requested and not thread:
        reset_end_url(connection, entry)
        postpone_visit(connection, entry.thread_id, now())

    links = list(extraction.links)
    paging = [link for link in links if link.role is LinkRole.PAGE]
    all_stored = len(extraction.blocks) == len(shown.blocks)
    is_repeat = not posts_hash or (all_stored and not merged.unseen_posts)
    if entry.role is LinkRole.PAGE and is_repeat:
        # Endless paging repeats the last page, or shows empty ones.
        links = [replace(link, fallback=()) for link in links if link.role is not LinkRole.PAGE]
    if verdict.outcome is not Outcome.STORED:
        links += (Link(url, LinkRole.PAGE) for url in entry.fallback)
    queued = frontier.enqueue(connection, links, topic, entry, thread_id)
    if run.kind is RunKind.REFRESH:
        frontier.mark_linked(connection, run, paging)
    if run.kind in FETCHING:
        if joined:
            siblings.queue_all(again=True)
        elif entry.visited and entry.thread_id and entry.thread_id != thread_id:
            former = ThreadPages(connection, run, entry.thread_id, entry.page_number)
            former.find_end()  # its first page may show where it went
            queued += former.queued
        if thread_id and entry.role is not LinkRole.INTERFACE:
            _walk(siblings, entry, verdict, merged, paging if posts_hash else [])
        if entry.visited and any(link.role is LinkRole.THREAD for link in queued):
            queued += _next_index(connection, run, links, number)
        if entry.visited and merged.new:
            following = [link for link in links if link.is_next and link not in queued]
            frontier.requeue(connection, run, following)
            queued += following
    return StoreResult(merged, (*queued, *siblings.queued))


def store_unchanged(connection: Connection, run: Run, entry: Entry) -> StoreResult:
    """Note that a page has not changed since it was read."""
    _lock_sites_of(connection, [Visit(entry, Extraction())])
    frontier.mark_unchanged(connection, run, entry)
    if not entry.thread_id:
        return StoreResult(Merged(), ())
    postpone_visit(connection, entry.thread_id, now())
    siblings = ThreadPages(connection, run, entry.thread_id, entry.page_number)
    siblings.find_lost_end()
    return StoreResult(Merged(), tuple(siblings.queued))


def _walk(
    siblings: ThreadPages, entry: Entry, verdict: Verdict, merged: Merged, paging: Sequence[Link]
) -> None:
    """Queue the thread's known pages that may have news, going by what this one showed."""
    if merged.is_reordered:
        siblings.queue_all()
    if verdict.is_missing:
        siblings.find_end()
    elif verdict.outcome in READ and not merged.is_first_reading:
        siblings.queue_neighbours(merged.starts_with_news, merged.ends_with_news)
        siblings.queue_regrown(paging)
        if entry.page_number <= 1:
            siblings.find_lost_end()


def _next_index(connection: Connection, run: Run, links: Sequence[Link], here: int) -> list[Link]:
    """New threads may have pushed other new ones to the next page of their index."""
    later = (
        link for link in links if link.role is LinkRole.INDEX and link.page_number > max(here, 1)
    )
    onward = sorted(later, key=lambda link: link.page_number)[:1]
    frontier.requeue(connection, run, onward)
    return onward


def _posts(extraction: Extraction) -> list[Block]:
    return [block for block in extraction.blocks if block.kind is not Kind.TEXT]


def _hash(posts: Sequence[Block]) -> int | None:
    shown = (f"{post.source_id}{post.author}{post.own_text[:100]}" for post in posts)
    return fingerprint(None, "".join(shown)) if posts else None


def _unless_notice(connection: Connection, visit: Visit) -> Visit:
    """A thread's page that shows none of the thread is a notice, whatever its wording."""
    entry, extraction = visit.entry, visit.extraction
    if not (entry.thread_id and extraction.thread) or entry.role is LinkRole.INTERFACE:
        return visit
    if _posts(extraction) or any(link.role is LinkRole.INTERFACE for link in extraction.links):
        return visit
    if not last_position(connection, entry.thread_id):
        return visit
    alike = rows_like(connection, entry.thread_id, extraction.blocks)
    if any(r.kind == Kind.TEXT and not r.retired and r.detail != Gap.NO_POSTS for r in alike):
        return visit  # an article that has lost its comments
    if extraction.verdict.outcome is Outcome.LISTING and extraction.thread.id != entry.thread_id:
        verdict = Verdict(Outcome.SOFT_404, "redirected to an index")
        return Visit(entry, Extraction(trouble=verdict))
    is_short = sum(len(block.own_text) for block in extraction.blocks) < NOTICE_LENGTH
    if is_short and (
        entry.posts_hash is not None or entry.had_notice or extraction.thread.id != entry.thread_id
    ):
        outcome = extraction.trouble.outcome if extraction.trouble else Outcome.NO_UGC
        return Visit(entry, Extraction(trouble=Verdict(outcome, Gap.NO_POSTS)))
    if extraction.thread.id != entry.thread_id:
        return visit
    # Its text is kept until the page has posts, since it may be a post that was not recognised.
    thread = replace(extraction.thread, title=None, lang=None)
    return replace(visit, extraction=replace(extraction, thread=thread, gap=Gap.NO_POSTS))


def has_newer(connection: Connection, url: str, fetched_at: datetime) -> bool:
    """Tell whether the page stored for a URL is at least as recent."""
    stored_at: datetime | None = connection.scalar(_STORED_AT, {"url": url})
    return stored_at is not None and stored_at >= fetched_at


def _screened(connection: Connection, visit: Visit) -> Extraction | None:
    """What may be stored, or None if that is all of it with its raw page."""
    extraction, page = visit.extraction, visit.page
    if not has_tombstones(connection):
        return None
    if not (thread := extraction.thread):
        # Nobody knows what a page holds that we failed on, so it may be what was forgotten.
        return extraction if page else None
    site, known = site_of(host_of(thread.url)), known_thread(connection, thread.id)
    former = known.site if known else site_of(visit.entry.host)
    was_searched = may_have_traces(connection, site)
    screened = screen(connection, site, extraction, [former])
    if screened and screened.thread:
        if not was_searched:
            erase_old_traces(connection, site)
        names = {b.author for b in extraction.blocks} - {b.author for b in screened.blocks}
        erase_renamed(connection, former, names)
    # A page on its way to a new site is as suspect as on the old one.
    suspect = site if may_have_traces(connection, site) else site_of(visit.entry.host)
    return (page and screen_traces(connection, suspect, screened or extraction, page)) or screened


def store_again(connection: Connection, run: Run, visit: Visit, topic: Topic) -> tuple[Merged, int]:
    """Store a new extraction of a stored page. Give what was merged, and how many retired."""
    entry, page = visit.entry, visit.page
    assert page
    extraction, _ = resolve_thread(connection, entry, visit.extraction)
    extraction = _screened(connection, replace(visit, extraction=extraction)) or extraction
    merged = Merged()
    if thread := extraction.thread:
        if entry.page_number == UNKNOWN_PAGE:  # which shows only when links are read
            thread = replace(thread, page_number=UNKNOWN_PAGE)
        merged = store_thread(connection, run, entry, page.fetched_at, thread, extraction, topic)
    frontier.mark_reread(connection, entry, extraction.verdict, extraction.thread)
    if extraction.verdict.outcome is Outcome.EXTRACTION_ERROR:
        return merged, 0
    return merged, retire_unfound(connection, run, entry.id, page.fetched_at)
