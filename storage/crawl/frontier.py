"""The URLs to fetch, best first within each host, and what became of them."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.extraction import Thread
from ugcmill.core.links import SEEDS, Link, LinkRole
from ugcmill.core.outcomes import READ, Gap, Outcome, Verdict
from ugcmill.core.records import now
from ugcmill.core.runs import Run
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import host_of, shape_of, site_of
from ugcmill.storage.database import Connection, add_new, count_rows, save_rows
from ugcmill.storage.schema import hits, pauses, urls

# Threads are finished before others are begun, and seeds come before what they lead to.
PRIORITY = {
    LinkRole.LISTED: 950,
    LinkRole.HIT: 900,
    LinkRole.INTERFACE: 800,
    LinkRole.PAGE: 700,
    LinkRole.ENTRY: 400,
    LinkRole.THREAD: 400,
    LinkRole.INDEX: 300,
    LinkRole.SITE: 200,
    LinkRole.ARCHIVED: 0,
}
MATCH_BONUS = 250
# But a long thread must not take the whole budget, so its further pages wait for other threads.
SHORT_THREAD, LONG_THREAD_PRIORITY = 10, 299
_PARTS = (LinkRole.PAGE, LinkRole.INTERFACE)
BATCH = 500
SHARDS = 256
LONGEST_PAUSE = timedelta(days=30)  # one that ends later was set by a clock that was ahead


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    url: str
    host: str
    role: LinkRole
    shape: str
    seed_id: int  # its own id, for a seed
    thread_id: str | None
    page_number: int
    fallback: tuple[str, ...]
    visited: bool
    validators: Mapping[str, str]
    posts_hash: int | None = None  # of the posts that it had when it was last read
    had_notice: bool = False  # in place of its thread's posts


def _has_role(roles: frozenset[LinkRole]) -> sa.ColumnElement[bool]:
    return sa.or_(*(urls.c.role == role for role in sorted(roles)))  # IN is rendered on each call


# Seeds, and revisits. By priority, so that the index finds them behind any number of other links.
_FREE = (urls.c.priority >= min(PRIORITY[role] for role in SEEDS), urls.c.priority == 0)


@dataclass(frozen=True, slots=True)
class Scope:
    """Which of the queued URLs a crawl may take."""

    roles: frozenset[LinkRole]
    new_links: bool = True  # besides seeds and revisits
    shards: tuple[int, ...] = ()  # none: all
    after_id: int = 0  # up to this id, only URLs that were visited before

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        """Give the scope as conditions on `urls`, but for its shards."""
        conditions = [urls.c.queued == sa.true(), _has_role(self.roles)]
        if self.after_id:
            conditions.append((urls.c.id > self.after_id) | urls.c.run_id.is_not(None))
        if not self.new_links:
            conditions.append(sa.or_(*_FREE))
        return conditions

    def holds(self, host: str) -> bool:
        """Tell whether a host is in one of the scope's shards."""
        return not self.shards or shard_of(host) in self.shards


def shard_of(host: str) -> int:
    """Give a host's shard. It is stored: a change here needs a migration."""
    return zlib.crc32(host.encode()) % SHARDS


def _row(link: Link, topic: Topic, source: Entry | None, thread_id: str | None) -> dict[str, Any]:
    host = host_of(link.url)
    chosen = link.role in (LinkRole.ENTRY, LinkRole.THREAD, LinkRole.SITE) and topic.queries
    matches = chosen and topic.matches(f"{link.text} {urlsplit(link.url).path}")
    return {
        "url": link.url,
        "host": host,
        "site": site_of(host),
        "shard": shard_of(host),
        "role": link.role,
        "seed_id": source and source.seed_id,
        "shape": shape_of(link.url),
        "priority": PRIORITY[link.role] + MATCH_BONUS * bool(matches),
        "fallback": link.fallback,
        "queued": link.role is not LinkRole.ARCHIVED,
        "thread_id": thread_id if link.role in _PARTS else None,
        "page_number": link.page_number,
        "outcome": Outcome.QUEUED,
    }


_KNOWN = sa.select(urls.c.url, urls.c.role, urls.c.outcome, urls.c.run_id).where(
    urls.c.url.in_(sa.bindparam("urls", expanding=True))
)
_SOME_OF_THREAD = (
    sa.select(urls.c.id).where(urls.c.thread_id == sa.bindparam("thread")).limit(SHORT_THREAD)
)
_BY_URL = sa.select(urls).where(urls.c.url == sa.bindparam("url"))
_PROMOTE = urls.update().where(urls.c.url == sa.bindparam("known"))


def enqueue(
    connection: Connection,
    links: Iterable[Link],
    topic: Topic,
    source: Entry | None = None,
    thread_id: str | None = None,
) -> list[Link]:
    """Queue the links that are new, and return them. A known URL keeps its better role."""
    added: list[Link] = []
    for some in batched(links, BATCH):
        batch = {link.url: link for link in some}
        known = {row.url: row for row in connection.execute(_KNOWN, {"urls": list(batch)})}
        new = [link for url, link in batch.items() if url not in known]
        if new:
            rows = [_row(link, topic, source, thread_id) for link in new]
            _defer_long_thread(connection, [row for row in rows if row["thread_id"]])
            add_new(connection, urls, rows)
            added += new
        for url, row in known.items():
            link = batch[url]
            if PRIORITY[link.role] > PRIORITY[row.role]:
                better = _row(link, topic, source, thread_id)
                changes = {name: better[name] for name in ("role", "priority", "seed_id")}
                changes |= {"priority": 0} if row.run_id else {}
                changes |= {"queued": True} if row.role == LinkRole.ARCHIVED else {}
                connection.execute(_PROMOTE, {"known": url, **changes})
            if link.fallback and row.outcome not in (Outcome.QUEUED, Outcome.STORED):
                pages = (Link(page, LinkRole.PAGE) for page in link.fallback)
                added += enqueue(connection, pages, topic, source, thread_id)
    return added


def _defer_long_thread(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        known = len(connection.execute(_SOME_OF_THREAD, {"thread": rows[0]["thread_id"]}).all())
        for row in rows[SHORT_THREAD - known :]:
            row["priority"] = LONG_THREAD_PRIORITY


def requeue(connection: Connection, run: Run, links: Sequence[Link]) -> None:
    """Visit known URLs again, unless this run has."""
    if links:
        named = urls.c.url.in_([link.url for link in links])
        connection.execute(urls.update().where(named, urls.c.run_id != run.id).values(queued=True))


def record_hits(connection: Connection, query: str, service: str, found: Sequence[str]) -> None:
    """Record the URLs that a search found, with their ranks. They must be queued already."""
    hit = {"query": query, "service": service}
    ids = (find_entry(connection, url).id for url in found)
    add_new(connection, hits, [hit | {"url_id": id_, "rank": n} for n, id_ in enumerate(ids, 1)])


def waiting_hosts(connection: Connection, scope: Scope) -> Iterable[tuple[str, int, int]]:
    """List each host, the best priority that it has to offer, and how many URLs."""
    query = sa.select(urls.c.host, sa.func.max(urls.c.priority), sa.func.count())
    query = query.where(urls.c.shard.in_(scope.shards)) if scope.shards else query
    query = query.where(*scope.conditions()).group_by(urls.c.shard, urls.c.host)
    return connection.execute(query)


def waiting_shards(connection: Connection, scope: Scope) -> dict[int, int]:
    """Count the waiting URLs of each shard."""
    query = sa.select(urls.c.shard, sa.func.count()).where(*scope.conditions())
    return dict(connection.execute(query.group_by(urls.c.shard)).all())


def count_visited(connection: Connection, run: Run) -> int:
    """Count the URLs that a run has visited."""
    return count_rows(connection, urls, urls.c.run_id == run.id)


@cache
def _best_in(scope: Scope) -> list[sa.Select[Any]]:
    of_host = (urls.c.shard == sa.bindparam("shard"), urls.c.host == sa.bindparam("host"))
    query = sa.select(urls).where(*of_host, *replace(scope, new_links=True).conditions())
    query = query.order_by(urls.c.priority.desc(), urls.c.id).limit(sa.bindparam("limit"))
    return [query] if scope.new_links else [query.where(free) for free in _FREE]


def best_of(connection: Connection, host: str, scope: Scope, limit: int) -> list[tuple[int, Entry]]:
    """List a host's next entries, each with its priority."""
    wanted = {"shard": shard_of(host), "host": host, "limit": limit}
    rows = (row for query in _best_in(scope) for row in connection.execute(query, wanted))
    return [(row.priority, entry_of(row)) for row in rows]


def entry_of(row: sa.Row[Any]) -> Entry:
    """Turn a row of `urls` into an entry."""
    return Entry(
        id=row.id,
        url=row.url,
        host=row.host,
        role=LinkRole(row.role),
        shape=row.shape,
        seed_id=row.seed_id or row.id,
        thread_id=row.thread_id,
        page_number=row.page_number,
        fallback=tuple(row.fallback),
        visited=row.run_id is not None,
        validators=row.validators or {},
        posts_hash=row.posts_hash,
        had_notice=row.detail == Gap.NO_POSTS,
    )


# From then on, whatever was never fetched comes before it.
_MARK = urls.update().where(urls.c.id == sa.bindparam("entry")).values(priority=0)
_LINKED = urls.update().where(urls.c.url.in_(sa.bindparam("urls", expanding=True)))
_MARK_FAILED = _MARK.values(failures=urls.c.failures + 1)


def mark_visited(
    connection: Connection,
    run: Run,
    entry: Entry,
    verdict: Verdict,
    thread: Thread | None = None,
    validators: Mapping[str, str] | None = None,
    posts_hash: int | None = None,
) -> None:
    """Record what became of a URL."""
    values: dict[str, Any] = {"entry": entry.id, "queued": False, "run_id": run.id}
    values |= {"outcome": verdict.outcome, "detail": verdict.detail, "validators": validators}
    if thread:
        values |= {"thread_id": thread.id, "page_number": thread.page_number}
    if verdict.outcome in READ or verdict.is_missing:
        values |= {"read_in": run.id, "posts_hash": posts_hash}
    if verdict.outcome in READ and not verdict.is_transient:
        connection.execute(_MARK, values | {"failures": 0})
    elif verdict.is_missing:  # an outage before it says nothing of how long it has been missing
        as_before = (urls.c.outcome == verdict.outcome) & urls.c.detail.is_not_distinct_from(
            verdict.detail
        )
        in_a_row = sa.case((as_before, urls.c.failures + 1), else_=1)
        connection.execute(_MARK.values(failures=in_a_row), values)
    else:
        connection.execute(_MARK_FAILED if verdict.requested else _MARK, values)


def mark_linked(connection: Connection, run: Run, links: Sequence[Link]) -> None:
    """Record that a thread's pager leads to these pages, so that it is not whole without them."""
    if links:
        connection.execute(_LINKED, {"urls": [link.url for link in links], "linked_in": run.id})


def mark_unchanged(connection: Connection, run: Run, entry: Entry) -> None:
    """Record that a URL answered 304."""
    connection.execute(_MARK, {"entry": entry.id, "queued": False, "run_id": run.id})


def mark_reread(
    connection: Connection, entry: Entry, verdict: Verdict, thread: Thread | None
) -> None:
    """Record what a stored page gives now. A later failure remains the URL's outcome."""
    values = {"entry": entry.id, "outcome": verdict.outcome}
    values |= {"thread_id": thread.id if thread else entry.thread_id}
    of_page = urls.c.outcome.in_([*sorted(READ), Outcome.EXTRACTION_ERROR])
    # Most gaps show only when links are read, or beside the rest of the thread.
    gap = sa.case((urls.c.detail.in_(list(Gap)), urls.c.detail))
    mark = _MARK.where(of_page).values(detail=sa.func.coalesce(verdict.detail, gap))
    if verdict.outcome not in READ:  # so that the next harvest gets the page, and not a 304
        mark = mark.values(validators=None)
    connection.execute(mark, values | {"failures": 0})


def is_listed(connection: Connection, place: str) -> bool:
    """Tell whether the user gave a URL with this host and port."""
    # "0" comes after "/".
    there = (urls.c.url.between(f"{s}://{place}/", f"{s}://{place}0") for s in ("http", "https"))
    named = sa.select(urls.c.url).where(sa.or_(*there), urls.c.role == LinkRole.LISTED).limit(1)
    return connection.scalar(named) is not None


def last_url_id(connection: Connection) -> int:
    """Give the id of the URL that was added last."""
    return connection.scalar(sa.select(sa.func.max(urls.c.id))) or 0


def find_entry(connection: Connection, url: str) -> Entry:
    """Give the entry of a URL that is known."""
    return entry_of(connection.execute(_BY_URL, {"url": url}).one())


def shape_yields(connection: Connection, scope: Scope) -> dict[tuple[str, str], tuple[int, int]]:
    """Count for each host and shape the pages that gave UGC, and all that were tried."""
    stored = sa.func.count().filter(urls.c.outcome == Outcome.STORED)
    query = sa.select(urls.c.host, urls.c.shape, stored, sa.func.count())
    query = query.where(urls.c.shard.in_(scope.shards)) if scope.shards else query
    tried = query.where(urls.c.outcome != Outcome.QUEUED).group_by(urls.c.host, urls.c.shape)
    return {(host, shape): (gave, pages) for host, shape, gave, pages in connection.execute(tried)}


class Boost(NamedTuple):
    """What a shape's yield adds to the priority of a host's new site links."""

    host: str
    shape: str
    bonus: int  # from -99 to 99
    only: Sequence[str] = ()  # these URLs; none: all of the shape


def boost_priorities(connection: Connection, boosts: Iterable[Boost]) -> None:
    """Set the priorities of new site links by their shapes' yields."""
    plain, matching = PRIORITY[LinkRole.SITE], PRIORITY[LinkRole.SITE] + MATCH_BONUS
    base = sa.case((urls.c.priority < (plain + matching) // 2, plain), else_=matching)
    for host, shape, bonus, only in boosts:
        alike = (
            urls.c.shard == shard_of(host),
            urls.c.host == host,
            urls.c.shape == shape,
            *Scope(frozenset({LinkRole.SITE})).conditions(),
        )
        these = [urls.c.url.in_(only)] if only else alike
        stale = (urls.c.run_id.is_(None), urls.c.priority != base + bonus)
        connection.execute(urls.update().where(*these, *stale).values(priority=base + bonus))


def pause_host(connection: Connection, host: str, until: datetime) -> None:
    """Record until when a host is to be left alone."""
    save_rows(connection, pauses, [{"host": host, "until": until}])


def paused_hosts(connection: Connection) -> dict[str, datetime]:
    """Give the hosts that are to be left alone, and until when."""
    current = sa.select(pauses.c.host, pauses.c.until).where(pauses.c.until > now())
    current = current.where(pauses.c.until < now() + LONGEST_PAUSE + timedelta(hours=1))
    return dict(connection.execute(current).all())
