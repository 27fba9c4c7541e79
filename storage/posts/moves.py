"""Following a thread to a new address, so that it keeps its id and its posts keep theirs."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlsplit

import sqlalchemy as sa

from ugcmill.core.extraction import Extraction
from ugcmill.core.identity.ids import places_of, post_id
from ugcmill.core.identity.marks import TombstoneKind
from ugcmill.core.identity.matching import match_posts
from ugcmill.core.identity.order import Placed, reading_order
from ugcmill.core.links import LinkRole
from ugcmill.core.records import Block, Kind
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.database import Connection, add_new, save_rows, write_metadata
from ugcmill.storage.posts.candidates import Row, rows_like, rows_with, stored_post
from ugcmill.storage.posts.dedup import release_copies
from ugcmill.storage.posts.forget import UNSCRUBBED, clear_traces, erase_blocks
from ugcmill.storage.posts.fulltext import purge_index
from ugcmill.storage.posts.positions import mark_unordered, set_positions, slot_of
from ugcmill.storage.posts.threads import change_thread, known_thread
from ugcmill.storage.posts.tombstones import (
    find_tombstones,
    forgotten_among,
    has_tombstones,
    thread_ids_of,
)
from ugcmill.storage.schema import blocks, pages, thread_aliases, thread_queries, threads, urls
from ugcmill.storage.stats.totals import invalidate_thread_counts

_ALIASES = sa.select(thread_aliases).where(
    thread_aliases.c.alias.in_([sa.bindparam("shown"), sa.bindparam("former")])
)
_CHANGE = blocks.update().where(blocks.c.number == sa.bindparam("row"))


def resolve_thread(
    connection: Connection, entry: Entry, extraction: Extraction
) -> tuple[Extraction, bool]:
    """Put an extraction into the stored thread that it is part of.

    Also tell whether two stored threads have turned out to be one, which must be read again.
    """
    if not (thread := extraction.thread):
        return extraction, False
    names = {"shown": thread.id, "former": entry.thread_id or thread.id}
    aliases: dict[str, str] = dict(connection.execute(_ALIASES, names).all())
    shown, former = (aliases.get(name, name) for name in names.values())
    joined = False
    old = known_thread(connection, former) if shown != former else None
    if shown != former and _has_moved(connection, entry, extraction, former, old):
        if not (new := known_thread(connection, shown)):
            _add_alias(connection, shown, former)
            change_thread(connection, former, url=thread.url)
            shown = former
        elif old:
            elder, younger = (old, new) if old.first_run <= new.first_run else (new, old)
            _join(connection, elder, younger)
            change_thread(connection, elder.id, url=thread.url)
            shown, joined = elder.id, True
    if shown != thread.id:
        moved = tuple(replace(block, thread_id=shown) for block in extraction.blocks)
        extraction = replace(extraction, thread=replace(thread, id=shown), blocks=moved)
    return extraction, joined


def _has_moved(
    connection: Connection, entry: Entry, extraction: Extraction, former: str, old: Row | None
) -> bool:
    """Whether a URL of one thread, which now names another, still shows the same."""
    thread = extraction.thread
    assert thread
    posts = [block for block in extraction.blocks if block.kind is not Kind.TEXT]
    if not old:  # all of it was forgotten
        same_path = urlsplit(entry.url)[2:4] == urlsplit(thread.url)[2:4]
        return bool(posts) and (same_path or bool(forgotten_among(connection, former, [], posts)))
    if thread.url == entry.url != old.url and entry.role is not LinkRole.PAGE:
        return False  # the site says nothing new: two threads had been taken for one
    if extraction.blocks and not extraction.trouble and old.title and old.title == thread.title:
        return True
    telling = posts or extraction.blocks
    source_ids = [post.source_id for post in posts if post.source_id]
    keys = [] if places_of(source_ids) else [post_id(former, id_) for id_ in source_ids]
    if rows_like(connection, former, telling) or rows_with(connection, former, "key", keys):
        return True
    lost = [(TombstoneKind.PART_OF, name) for name in thread_ids_of(connection, former)]
    return bool(
        find_tombstones(connection, lost) and forgotten_among(connection, former, [old.site], posts)
    )


def _add_alias(connection: Connection, alias: str, thread_id: str) -> None:
    save_rows(connection, thread_aliases, [{"alias": alias, "thread_id": thread_id}])
    for table in (thread_aliases, urls):
        connection.execute(table.update().filter_by(thread_id=alias).values(thread_id=thread_id))


def _join(connection: Connection, elder: Row, younger: Row) -> None:
    """Make one thread of two. What both have keeps the id that it has had for longer."""
    invalidate_thread_counts(connection, [elder.id, younger.id])
    _add_alias(connection, younger.id, elder.id)
    lost = has_tombstones(connection) and _screen_both(connection, elder, younger)
    ours, theirs = (_rows_of(connection, thread.id) for thread in (elder, younger))
    connection.execute(blocks.update().filter_by(thread_id=younger.id).values(thread_id=elder.id))
    for is_text in (True, False):
        kinds = ([r for r in rows if (r.kind == Kind.TEXT) == is_text] for rows in (ours, theirs))
        _hide_doubles(connection, *kinds)
    queries = connection.scalars(sa.select(thread_queries.c.query).filter_by(thread_id=younger.id))
    add_new(connection, thread_queries, [{"thread_id": elder.id, "query": q} for q in queries])
    connection.execute(thread_queries.delete().filter_by(thread_id=younger.id))
    connection.execute(threads.delete().filter_by(id=younger.id))
    train_ok = elder.train_ok and younger.train_ok
    change_thread(connection, elder.id, subjects=None, train_ok=train_ok)  # so it is scored anew
    mark_unordered(connection, elder.id)
    if lost:
        its_urls = sa.select(urls.c.id).filter_by(thread_id=elder.id)
        connection.execute(pages.delete().where(pages.c.url_id.in_(its_urls)))
        clear_traces(connection, elder.id)
        purge_index(connection)
        write_metadata(connection, UNSCRUBBED, True)


def _rows_of(connection: Connection, thread_id: str) -> Sequence[Row]:
    shown = sa.select(blocks).filter_by(thread_id=thread_id, retired=False)
    return connection.execute(shown.order_by(*blocks.c["page_number", "page_position"])).all()


def _screen_both(connection: Connection, elder: Row, younger: Row) -> bool:
    """Remove from each what was forgotten in the other. Tells whether either has lost posts."""
    for thread in (elder, younger):
        rows = _rows_of(connection, thread.id)
        for id_ in forgotten_among(connection, elder.id, {elder.site, younger.site}, rows):
            erase_blocks(connection, blocks.c.id == id_)
    marks = [(TombstoneKind.PART_OF, name) for name in thread_ids_of(connection, elder.id)]
    return bool(find_tombstones(connection, marks))


def _hide_doubles(connection: Connection, ours: Sequence[Row], theirs: Sequence[Row]) -> None:
    """Hide the younger thread's copies. They are kept, since people may have voted on them."""
    found = [
        Block(**{name: getattr(row, name) for name in Block.__slots__ if name in blocks.c})
        for row in theirs
    ]
    found = [replace(block, kind=Kind(block.kind)) for block in found]
    matched = match_posts(found, [stored_post(row, may_have_moved=True) for row in ours])
    by_id, answered = {row.id: row for row in ours}, {block.parent_id for block in found}
    placed = {row.id: Placed(row.number, slot_of(row), row.position, False, False) for row in ours}
    hidden = {"retired": True, "key": "", "fingerprint": 0, "position": 0, "url_id": None}
    for index, copy in enumerate(theirs):
        original = by_id[matched[index].id] if index in matched else copy
        is_new = original is copy
        placed[original.id] = Placed(
            original.number, slot_of(copy), original.position, True, is_new
        )
        if not is_new:
            connection.execute(_CHANGE, {"row": copy.number, "duplicate_of": None, **hidden})
            connection.execute(_CHANGE, {"row": original.number, "key": copy.key})
            replies = blocks.update().filter_by(thread_id=original.thread_id, parent_id=copy.id)
            if copy.id in answered:
                connection.execute(replies.values(parent_id=original.id))
            release_copies(connection, copy.id)
    set_positions(connection, [*ours, *theirs], reading_order(placed.values()))
