"""What must not come back. Only keyed hashes are kept, so the list itself names nobody.

A forgotten post leaves several marks, so that it is still known after its thread has moved, its
writer was renamed, its time shifted or its text was edited.
"""

import hmac
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any, TypeAlias

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.compression import unpacked
from ugcmill.core.extraction import Extraction
from ugcmill.core.identity import traces
from ugcmill.core.identity.ids import (
    digest,
    fingerprint,
    is_distinctive,
    is_placeholder,
    letters,
    places_of,
    plain_name,
    post_key,
)
from ugcmill.core.identity.times import days_around, exact_minute
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import BY_INTERFACE, Block, Kind, Page
from ugcmill.storage.database import Connection, add_new, read_metadata
from ugcmill.storage.posts.candidates import rows_with
from ugcmill.storage.schema import thread_aliases, tombstones
from ugcmill.storage.site_locks import is_by_site, require_whole_corpus

BATCH = 5000
ANY = ""  # in place of a site, thread, writer or day
_FIRST = sa.select(tombstones.c.hash).limit(1)
_AMONG = sa.select(tombstones).where(tombstones.c.hash.in_(sa.bindparam("hashes", expanding=True)))


class TombstoneKind(StrEnum):
    SITE = "site"
    THREAD = "thread"
    AUTHOR = "author"  # with the site
    # A thread that lost some posts. Its raw pages and its quotes may still hold them.
    PART_OF = "part of"
    # Of one post:
    BLOCK = "block"  # its id; version 0.1 wrote these
    USED_ID = "used id"  # which no other post may get
    TEXT = "text"
    TEXT_OF_AUTHOR = "text of author"  # who was forgotten with all their posts
    SOURCE_ID = "source id"
    MINUTE = "minute"
    OPENING = "opening"
    NAMELESS = "nameless"
    # For the previews on other pages:
    HAS_TRACES = "has traces"  # a site
    PHRASE = "phrase"


Mark = tuple[str, ...]
Beside = tuple[str, str]  # the texts of the posts before and after one; empty at an end
Written: TypeAlias = Block | sa.Row[Any]


def _hashes(connection: Connection, marks: Iterable[Mark]) -> list[tuple[str, Mark]]:
    key = bytes.fromhex(read_metadata(connection, "pseudonym_key"))
    spelled = ((" ".join("\0".join(mark).casefold().split()), mark) for mark in marks)
    return [
        (hmac.digest(key, text.encode(errors="replace"), "sha256")[:16].hex(), mark)
        for text, mark in spelled
    ]


def add_tombstones(connection: Connection, marks: Iterable[Mark]) -> None:
    """Store the hashes of these marks."""
    marks = set(marks)
    if is_by_site(connection) and marks - find_tombstones(connection, marks):
        require_whole_corpus(connection)
    hashes = {hash_ for hash_, _ in _hashes(connection, marks)}
    add_new(connection, tombstones, [{"hash": hash_} for hash_ in sorted(hashes)])


def find_tombstones(connection: Connection, marks: Iterable[Mark]) -> set[Mark]:
    """Give those of the marks that are stored."""
    marked = _hashes(connection, set(marks))
    batches = batched(marked, BATCH)
    queries = ({"hashes": [hash_ for hash_, _ in batch]} for batch in batches)
    found = {hash_ for query in queries for hash_ in connection.scalars(_AMONG, query)}
    return {mark for hash_, mark in marked if hash_ in found}


def has_tombstones(connection: Connection) -> bool:
    """Tell whether anything was ever forgotten."""
    return connection.scalar(_FIRST) is not None


def post_marks(post: Written, thread: str, with_author: bool, beside: Beside) -> Iterator[Mark]:
    """Give the marks that a forgotten post leaves."""
    day = next(iter(days_around(post.date, post.relative_date)), ANY)
    yield from _marks(post, thread, [day], by_id=True)
    yield from _nameless_marks(post, thread, [day], beside)
    if with_author and is_distinctive(post.own_text):
        yield TombstoneKind.TEXT_OF_AUTHOR, letters(post.own_text)


def _marks(post: Written, thread: str, days: Sequence[str], by_id: bool) -> Iterator[Mark]:
    author, text = plain_name(post.author), letters(post.own_text)
    named, start = not is_placeholder(post.author), traces.opening(post.own_text)
    if is_distinctive(post.own_text):
        yield TombstoneKind.TEXT, thread, ANY, text
        yield TombstoneKind.TEXT, ANY, author, text
    if post.source_id and by_id:
        yield TombstoneKind.SOURCE_ID, thread, post.source_id
    if post.source_id and named and days[0]:  # enough even where ids are places
        yield TombstoneKind.SOURCE_ID, thread, post.source_id, author, days[0]
    if minute := exact_minute(post.date, post.relative_date):
        yield TombstoneKind.MINUTE, thread, minute, "text", text
        if named:
            yield TombstoneKind.MINUTE, thread, minute, "author", author
    for day in days:
        yield TombstoneKind.OPENING, ANY if named and day else thread, author, start, day


def _nameless_marks(
    post: Written, thread: str, days: Sequence[str], beside: Beside
) -> Iterator[Mark]:
    """For when its writer's name is gone. Only its neighbours tell one "Thanks" from another."""
    start = traces.opening(post.own_text)
    places = [(side, traces.opening(text)) for side, text in zip("<>", beside, strict=True) if text]
    for place in [()] if is_distinctive(post.own_text) else places:
        yield from ((TombstoneKind.NAMELESS, thread, start, day, *place) for day in days)


def _signs_of(post: Written, thread: str, by_id: bool, beside: Beside) -> Iterator[Mark]:
    """The marks that would show a post to be a forgotten one."""
    days = [*days_around(post.date, post.relative_date), ANY]
    yield from _marks(post, thread, days, by_id)
    yield TombstoneKind.TEXT_OF_AUTHOR, letters(post.own_text)
    if is_placeholder(post.author):
        yield from _nameless_marks(post, thread, days, beside)


def _certain_signs(post: Written, thread: str, sites: Collection[str]) -> Iterator[Mark]:
    date = None if post.relative_date else post.date
    yield TombstoneKind.BLOCK, post.id
    yield TombstoneKind.BLOCK, post_key(thread, post.source_id, post.author, date, post.text)
    yield from ((TombstoneKind.AUTHOR, site, plain_name(post.author)) for site in (ANY, *sites))


def names_of(connection: Connection, thread_id: str) -> list[str]:
    """Give a thread's id, and those that its other addresses give it."""
    aliases = sa.select(thread_aliases.c.alias).where(thread_aliases.c.thread_id == thread_id)
    return [thread_id, *connection.scalars(aliases)]


def forgotten_among(
    connection: Connection, thread_id: str, sites: Collection[str], posts: Sequence[Written]
) -> set[str]:
    """Give the ids of the forgotten ones among some posts, and mark them as they are now."""
    threads = names_of(connection, thread_id)
    from_data = any(post.found_by == BY_INTERFACE for post in posts)
    by_id = from_data or not places_of([post.source_id for post in posts])
    certain = {p.id: {m for t in threads for m in _certain_signs(p, t, sites)} for p in posts}
    texts = ["", *(post.own_text for post in posts), ""]
    beside = {post.id: (texts[index], texts[index + 2]) for index, post in enumerate(posts)}
    likely = {
        p.id: {m for t in threads for m in _signs_of(p, t, by_id, beside[p.id])} for p in posts
    }
    found = find_tombstones(connection, set[Mark]().union(*certain.values(), *likely.values()))
    suspects = [post for post in posts if likely[post.id] & found]
    # What the thread has kept is another post, which only begins alike or has come to its place.
    unsure = {
        post.id: fingerprint(post.author, post.own_text)
        for post in suspects
        if is_distinctive(post.own_text)
        or all(mark[0] is TombstoneKind.NAMELESS for mark in likely[post.id] & found)
    }
    kept = {
        row.fingerprint for row in rows_with(connection, thread_id, "fingerprint", unsure.values())
    }
    ids = {post.id for post in suspects if unsure.get(post.id) not in kept}

    def is_known_by(post: Written, *kinds: TombstoneKind) -> bool:
        return any(mark[0] in kinds for mark in (certain[post.id] | likely[post.id]) & found)

    authors = {post.author for post in posts if is_known_by(post, TombstoneKind.AUTHOR)}
    for post in suspects:  # "Deleted member 12" is one person, and "Deleted member" is many
        numbered = is_placeholder(post.author) and any(map(str.isdigit, post.author or ""))
        if numbered and post.id in ids and is_known_by(post, TombstoneKind.TEXT_OF_AUTHOR):
            authors.add(post.author)
    ids |= {post.id for post in posts if certain[post.id] & found or post.author in authors}
    lost = [post for post in posts if post.id in ids]
    marks = [m for p in lost for m in post_marks(p, thread_id, p.author in authors, beside[p.id])]
    marks += ((TombstoneKind.AUTHOR, site, plain_name(a)) for a in authors for site in sites)
    if lost:
        phrases = {p for post in lost if post.author in authors for p in traces_of(post, True)}
        phrases -= traces.stock_phrases(post.own_text for post in posts if post.id not in ids)
        marks += ((TombstoneKind.PHRASE, phrase) for phrase in phrases)
        add_tombstones(connection, [(TombstoneKind.PART_OF, thread_id), *marks])
    return ids


def traces_of(post: Written, with_author: bool) -> set[str]:
    """Give the phrases that show a post on another page."""
    names = traces.name_traces(post.author) if with_author else set()
    return names | traces.text_traces(post.own_text)


def screen(
    connection: Connection, site: str, extraction: Extraction, former_sites: Collection[str] = ()
) -> Extraction | None:
    """Give what may be stored of an extraction, or None if its thread has lost nothing."""
    thread, sites = extraction.thread, {site, *former_sites}
    if not thread or not has_tombstones(connection):
        return None
    threads = names_of(connection, thread.id)
    whole = {(TombstoneKind.SITE, s) for s in sites} | {(TombstoneKind.THREAD, t) for t in threads}
    found = find_tombstones(connection, [*whole, *((TombstoneKind.PART_OF, t) for t in threads)])
    if found & whole:
        return Extraction(trouble=Verdict(Outcome.FORGOTTEN))
    lost = forgotten_among(connection, thread.id, sites, extraction.blocks)
    if not (lost or found):
        return None
    add_tombstones(connection, ((TombstoneKind.HAS_TRACES, name) for name in sites))
    kept = [block for block in extraction.blocks if block.id not in lost]
    used = find_tombstones(connection, ((TombstoneKind.USED_ID, block.id) for block in kept))
    ids = {b.id: digest(b.id, b.own_text) for b in kept if (TombstoneKind.USED_ID, b.id) in used}
    blocks = (
        replace(
            b,
            text=b.own_text,
            id=ids.get(b.id, b.id),
            parent_id=ids.get(b.parent_id or "", b.parent_id),
        )
        for b in kept
    )
    counted = bool(places_of([block.source_id for block in extraction.blocks]))
    return replace(extraction, thread=replace(thread, counted_ids=counted), blocks=tuple(blocks))


def may_have_traces(connection: Connection, site: str) -> bool:
    """Tell whether a site is known to show posts that were forgotten."""
    return bool(find_tombstones(connection, [(TombstoneKind.HAS_TRACES, site)]))


def traces_on(connection: Connection, page: Page) -> set[str]:
    """Give the phrases of forgotten posts that a packed page has."""
    shown = traces.phrases_in(traces.page_text(unpacked(page)))
    marks = find_tombstones(connection, ((TombstoneKind.PHRASE, phrase) for phrase in shown))
    return {phrase for _, phrase in marks}


def screen_traces(
    connection: Connection, site: str, extraction: Extraction, page: Page
) -> Extraction | None:
    """Remove previews and quotes of forgotten posts. Give None if the packed page has none."""
    if not may_have_traces(connection, site):
        return None
    phrases = traces_on(connection, page)
    # An index may preview a forgotten writer's new post before its thread has shown whose it is.
    if not phrases and extraction.verdict.outcome is not Outcome.LISTING:
        return None
    kept = (block for block in extraction.blocks if not is_preview(block, phrases))
    unquoted = (replace(b, text=b.own_text) if quotes(b, phrases) else b for b in kept)
    return replace(extraction, blocks=tuple(unquoted))


def is_preview(block: Written, phrases: set[str]) -> bool:
    """Tell whether main text repeats a forgotten post. One phrase may be there by chance."""
    return block.kind == Kind.TEXT and len(phrases & traces.phrases_in(block.own_text)) > 1


def quotes(block: Written, phrases: set[str]) -> bool:
    """Tell whether a post's quotes may hold a forgotten post."""
    return block.text != block.own_text and not phrases.isdisjoint(traces.phrases_in(block.text))
