"""What must not come back. Only keyed hashes are kept, so the list itself names nobody."""

import hmac
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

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
    places_of,
    plain_name,
)
from ugcmill.core.identity.marks import (
    Mark,
    TombstoneKind,
    certain_marks,
    has_traced_quote,
    is_preview,
    likely_marks,
    post_marks,
    traces_of,
)
from ugcmill.core.identity.written import Written
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import BY_INTERFACE, Page
from ugcmill.storage.database import Connection, add_new, read_metadata
from ugcmill.storage.posts.candidates import rows_with
from ugcmill.storage.schema import thread_aliases, tombstones
from ugcmill.storage.site_locks import is_by_site, require_whole_corpus

BATCH = 5000
_FIRST = sa.select(tombstones.c.hash).limit(1)
_AMONG = sa.select(tombstones).where(tombstones.c.hash.in_(sa.bindparam("hashes", expanding=True)))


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
    queries = ({"hashes": batch} for batch in batched((hash_ for hash_, _ in marked), BATCH))
    found = {hash_ for query in queries for hash_ in connection.scalars(_AMONG, query)}
    return {mark for hash_, mark in marked if hash_ in found}


def has_tombstones(connection: Connection) -> bool:
    """Tell whether anything was ever forgotten."""
    return connection.scalar(_FIRST) is not None


def thread_ids_of(connection: Connection, thread_id: str) -> list[str]:
    """Give a thread's id, and those that its other addresses give it."""
    aliases = sa.select(thread_aliases.c.alias).where(thread_aliases.c.thread_id == thread_id)
    return [thread_id, *connection.scalars(aliases)]


def forgotten_among(
    connection: Connection, thread_id: str, sites: Collection[str], posts: Sequence[Written]
) -> set[str]:
    """Give the ids of the forgotten ones among some posts, and mark them as they are now."""
    threads = thread_ids_of(connection, thread_id)
    from_data = any(post.found_by == BY_INTERFACE for post in posts)
    by_id = from_data or not places_of([post.source_id for post in posts])
    certain = {p.id: {m for t in threads for m in certain_marks(p, t, sites)} for p in posts}
    texts = ["", *(post.own_text for post in posts), ""]
    beside = {post.id: (texts[index], texts[index + 2]) for index, post in enumerate(posts)}
    likely = {
        p.id: {m for t in threads for m in likely_marks(p, t, by_id, beside[p.id])} for p in posts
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


def screen(
    connection: Connection, site: str, extraction: Extraction, former_sites: Collection[str] = ()
) -> Extraction | None:
    """Give what may be stored of an extraction, or None if its thread has lost nothing."""
    thread, sites = extraction.thread, {site, *former_sites}
    if not thread or not has_tombstones(connection):
        return None
    threads = thread_ids_of(connection, thread.id)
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
    unquoted = (replace(b, text=b.own_text) if has_traced_quote(b, phrases) else b for b in kept)
    return replace(extraction, blocks=tuple(unquoted))
