"""Merging the blocks of one page into what the corpus has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count, takewhile
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.extraction import UNKNOWN_PAGE
from ugcmill.core.identity.ids import digest, fingerprint, is_distinctive, is_placeholder, letters
from ugcmill.core.records import BY_INTERFACE, Block, Kind, Label
from ugcmill.core.runs import Run, RunKind
from ugcmill.core.sentiment import VALENCE
from ugcmill.core.text.similarity import words
from ugcmill.storage.annotations import drop_annotations, drop_spans
from ugcmill.storage.database import Connection, is_postgres
from ugcmill.storage.posts.candidates import (
    BATCH,
    PageContext,
    Row,
    find_stored,
    has_left_its_page,
    last_position,
    rows_with,
)
from ugcmill.storage.posts.dedup import compare_anew, mark_copies, release_copies
from ugcmill.storage.posts.filters import last_number
from ugcmill.storage.posts.fulltext import index_texts, unindex_texts
from ugcmill.storage.posts.positions import mark_unordered
from ugcmill.storage.schema import blocks, versions
from ugcmill.storage.stats.totals import invalidate_counts, invalidate_thread_counts

_FROM_BLOCK = tuple(name for name in Block.__slots__ if name in blocks.c)
_WORDING = ("text", "own_text", "fingerprint", "lang", "label", "ugc_score", "model")
_DETAILS = ("author", "date", "permalink", "parent_id", "rating", "source_id")
_WHERE = ("url_id", "page_number", "page_position")
_DECIDE_TOPIC = ("own_text", "lang", "kind", "thread_id", "page_position")
_DECIDE_ORDER = ("kind", "thread_id", "retired", "page_number", "page_position")
_INSERT = blocks.insert()
_UPDATE = blocks.update().where(blocks.c.number == sa.bindparam("row"))
_NEXT_NUMBERS = sa.text("SELECT nextval('blocks_number_seq') FROM generate_series(1, :count)")
_TAKEN_IDS = sa.select(blocks.c.id).where(blocks.c.id.in_(sa.bindparam("ids", expanding=True)))


@dataclass(frozen=True, slots=True)
class Merged:
    new: tuple[Block, ...] = ()
    edited: int = 0
    unseen_posts: int = 0  # posts that no other page has shown in this run
    relabelled: int = 0
    # The first or the last post is news, so the page before or after may have more.
    starts_with_news: bool = False
    ends_with_news: bool = False
    is_first_reading: bool = False  # no earlier run has read the thread
    numbers: tuple[int, ...] = ()  # of the blocks that are new, reworded or moved
    is_reordered: bool = False  # the newest posts are now at its other end
    ids: Mapping[str, str] = field(default_factory=dict)  # as stored, by those that were given


def merge_blocks(connection: Connection, context: PageContext, found: Sequence[Block]) -> Merged:
    """Update the blocks that are stored already, and add the others."""
    stored = find_stored(connection, context, found)
    ids, keys = _ids_and_keys(connection, context, found, stored)
    posts = [block for block in found if block.kind is not Kind.TEXT]
    pinned = _pinned(context, posts, stored)
    new, edited, relabelled = [], 0, 0
    updates, changed, numbers = [], [], []
    may_reorder = context.run.kind is not RunKind.REPROCESS  # stored pages are of different ages
    for block in found:
        key, row = block.id, stored.get(block.id)
        parent = block.parent_id and (
            ids.get(block.parent_id) or (row and row.parent_id) or block.parent_id
        )
        if (ids[key], parent) != (key, block.parent_id):
            block = replace(block, id=ids[key], parent_id=parent)
        if not row:
            new.append((keys[key], block))
        elif not _is_superseded(row, context):
            values = _updated(row, _values(block, keys[key], context), context, key in pinned)
            edited += _note_rewording(connection, row, values, context)
            relabelled += values["label"] != row.label
            updates.append({**values, "row": row.number})
            if (values["label"], values["own_text"]) != (row.label, row.own_text):
                changed.append(row)
            may_reorder |= any(values[name] != getattr(row, name) for name in _DECIDE_ORDER)
            if any(values[name] != getattr(row, name) for name in _DECIDE_TOPIC):
                numbers.append(row.number)
    if moved := {row.thread_id for row in stored.values()} - {context.thread.id}:
        invalidate_thread_counts(connection, moved)
    if updates:
        connection.execute(_UPDATE, updates)
    if changed:
        drop_spans(connection, [row.number for row in changed])
    for before in changed:
        compare_anew(connection, before)
    numbers += _insert(connection, context, new)
    is_in_order = context.first_of_thread and all(b.found_by != BY_INTERFACE for b in found)
    if (new or may_reorder) and not is_in_order:
        for thread_id in {context.thread.id, *moved}:
            mark_unordered(connection, thread_id)
    rows = [stored.get(post.id) for post in posts]
    news = _news(context, rows[len(pinned) :])
    unseen = sum(not row or row.last_run != context.run.id for row in rows)
    added = tuple(block for _, block in new)
    ends = any(news[:1]), any(news[-1:])
    return Merged(added, edited, unseen, relabelled, *ends, numbers=tuple(numbers), ids=ids)


def _is_superseded(row: Row, context: PageContext) -> bool:
    """Whether a block was stored from a later response than this archived or stored one."""
    if context.run.kind is RunKind.REPROCESS:
        return bool(context.seen_at < row.last_seen and row.url_id != context.url_id)
    return context.run.kind is RunKind.ARCHIVE and context.seen_at <= row.last_seen


def _news(context: PageContext, rows: Sequence[Row | None]) -> list[bool]:
    """Whether each post is news. A short one that seems known may be a twin, and does not count."""
    states = [(r, not r or r.first_run == context.run.id or bool(r.gone_at)) for r in rows]
    return [is_news for row, is_news in states if is_news or (row and is_distinctive(row.own_text))]


def _ids_and_keys(
    connection: Connection, context: PageContext, found: Sequence[Block], stored: Mapping[str, Row]
) -> tuple[dict[str, str], dict[str, str]]:
    """By the keys that extraction gave: the id of each block and parent, and the key to store.

    A key that another post holds, such as a place that it once had, stays with that post.
    """
    ids = {key: row.id for key, row in stored.items()}
    keys = {block.id: block.id for block in found}
    if not context.first_of_thread:
        unsettled = {key for key in keys if key not in stored or stored[key].key != key}
        parents = {block.parent_id for block in found if block.parent_id} - keys.keys()
        for holder in rows_with(connection, context.thread.id, "key", unsettled | parents):
            if holder.key in parents:
                ids[holder.key] = holder.id
            else:
                keys[holder.key] = stored[holder.key].key if holder.key in stored else ""
    new = {block.id: block for block in found if block.id not in stored}
    if context.first_of_thread and not context.revisit:
        return ids | {key: key for key in new}, keys
    wanted, attempts = {key: key for key in new}, count()
    while wanted:
        ids |= wanted
        offered, attempt = list(wanted.values()), str(next(attempts))
        batches = ({"ids": batch} for batch in batched(offered, BATCH))
        taken = {id_ for batch in batches for id_ in connection.scalars(_TAKEN_IDS, batch)}
        where = f"{context.thread.page_number} {context.run.id} {attempt}"
        wanted = {
            key: digest(key, letters(new[key].own_text), where)
            for key, id_ in wanted.items()
            if id_ in taken
        }
    return ids, {key: kept or ids[key] for key, kept in keys.items()}


def _pinned(context: PageContext, posts: Sequence[Block], stored: Mapping[str, Row]) -> set[str]:
    """The keys of a thread's first posts, where a later page repeats them above its own."""

    def is_pinned(post: Block) -> bool:
        row = stored.get(post.id)
        if not row or row.page_position != post.position:
            return False
        # If the first page is yet to be read in full, it will take back what is pinned.
        may_be_pushed = row.queued and (context.run.kind is RunKind.REFRESH or post is not posts[0])
        if has_left_its_page(row) or may_be_pushed:
            return False
        return bool(0 <= row.page_number <= 1 and row.page_number < context.thread.page_number)

    pinned = {post.id for post in takewhile(is_pinned, posts)}
    return pinned if len(pinned) < len(posts) or context.is_partial else set()


def _values(block: Block, key: str, context: PageContext) -> dict[str, Any]:
    return {name: getattr(block, name) for name in _FROM_BLOCK} | {
        "key": key,
        "fingerprint": fingerprint(block.author, block.own_text),
        "url_id": context.url_id,
        "page_number": context.thread.page_number,
        "page_position": block.position,
        "retired": False,
        "gone_at": None,
        "last_seen": context.seen_at,
        "last_run": context.run.id,
    }


def _updated(
    row: Row, values: dict[str, Any], context: PageContext, pinned: bool
) -> dict[str, Any]:
    """The new values, less what the stored row knows better."""
    kept = ["id", "url", "position", "edited_at"]
    is_reread = context.run.kind is RunKind.REPROCESS
    if is_reread:
        kept += ["gone_at"]
        if row.url_id not in (None, context.url_id) and not row.retired:
            kept += _WHERE  # the harvest knew better which page it belongs to
    # Read again, a page may correct a name, unless it was known to show this placeholder.
    if (
        row.author
        and (shown := values["author"])
        and is_placeholder(shown)
        and (not is_reread or fingerprint(shown, row.own_text) == row.fingerprint)
    ):
        kept += ["author"]  # "Deleted member": the post has no new writer
    if row.url_id != context.url_id or not context.url_id:  # pages and tables show different things
        kept += [name for name in _DETAILS if values[name] is None]
    if not context.url_id:
        kept += ["page_position"]
    if values["page_number"] == UNKNOWN_PAGE:
        kept += ["page_number", "page_position"]
    elif pinned or (context.has_seen(row) and 0 <= row.page_number < values["page_number"]):
        kept += _WHERE  # it belongs to the first page that shows it
    if values["relative_date"] and row.date and row.last_seen < context.seen_at:
        kept += ["date", "relative_date"]  # "a year ago" is vaguer than it was at first
    if row.found_by == BY_INTERFACE != values["found_by"]:  # the interface is the better source
        kept += [*_WORDING, *_DETAILS, *_WHERE, "found_by"]
        kept += ["kind", "relative_date", "staff", "last_seen"]
    elif values["found_by"] == BY_INTERFACE or row.url_id != context.url_id:
        # But it knows nothing of stars and badges, and not every page shows them.
        kept += ["staff", "label", "ugc_score"] if row.staff else []
        kept += ["kind", "rating"] if values["rating"] is None and row.kind == Kind.REVIEW else []
    return values | {name: getattr(row, name) for name in kept}


def _note_rewording(
    connection: Connection, row: Row, values: dict[str, Any], context: PageContext
) -> bool:
    """Keep the index in step. If the writer changed the text, keep the old one and say so."""
    if values["own_text"] != row.own_text:
        unindex_texts(connection, {row.number: row.own_text})
        index_texts(connection, {row.number: values["own_text"]})
        drop_annotations(connection, VALENCE, [row.number])  # so that it is scored like a new post
    kind = context.run.kind  # one archive may hold captures that are years apart
    by_us = kind is RunKind.REPROCESS or (
        row.first_run == context.run.id and kind is not RunKind.ARCHIVE
    )
    same_route = (row.found_by == BY_INTERFACE) == (values["found_by"] == BY_INTERFACE)
    if by_us or values["text"] == row.text:
        return False
    if not same_route and words(values["text"]) == words(row.text):
        return False
    version = {"block_id": row.id, "replaced_at": context.seen_at, "text": row.text}
    connection.execute(versions.insert(), version)
    values["edited_at"] = context.noticed_at
    return bool(row.kind != Kind.TEXT)


def _insert(
    connection: Connection, context: PageContext, new: Sequence[tuple[str, Block]]
) -> list[int]:
    if not new:
        return []
    numbers = _new_numbers(connection, len(new))
    origin = {"first_seen": context.noticed_at, "first_run": context.run.id}
    # Until the thread is renumbered, new posts follow the others.
    last = 0 if context.first_of_thread else last_position(connection, context.thread.id)
    positions = count(last + 1)
    rows = [
        _values(block, key, context)
        | origin
        | {"number": number, "on_topic": True}
        | ({} if block.kind is Kind.TEXT else {"position": next(positions)})
        for number, (key, block) in zip(numbers, new, strict=True)
    ]
    numbered = {number: block for number, (_, block) in zip(numbers, new, strict=True)}
    connection.execute(_INSERT, rows)
    index_texts(connection, {number: block.own_text for number, block in numbered.items()})
    ugc = {number: block for number, block in numbered.items() if block.label is Label.UGC}
    mark_copies(connection, ugc)
    return numbers


def _new_numbers(connection: Connection, count: int) -> list[int]:
    if is_postgres(connection):  # where others may be writing too
        return list(connection.scalars(_NEXT_NUMBERS, {"count": count}))
    first = last_number(connection) + 1
    return list(range(first, first + count))


def retire_unfound(connection: Connection, run: Run, url_id: int, fetched_at: datetime) -> int:
    """Hide what this very response once gave and no longer gives. Its ids stay reserved."""
    return _retire(
        connection, run, (blocks.c.url_id == url_id) & (blocks.c.last_seen == fetched_at)
    )


def retire_notice(connection: Connection, run: Run, url_id: int) -> None:
    """Hide the text that a page had in place of its posts, unless some of it is still there."""
    text = (blocks.c.url_id == url_id) & (blocks.c.kind == Kind.TEXT)
    states = connection.scalars(sa.select(blocks.c.last_run).where(text, ~blocks.c.retired)).all()
    if states and run.id not in states:
        _retire(connection, run, text)


def _retire(connection: Connection, run: Run, these: sa.ColumnElement[bool]) -> int:
    unfound = these & (blocks.c.last_run != run.id) & ~blocks.c.retired
    invalidate_counts(connection, unfound)
    hidden = blocks.update().where(unfound).values(retired=True)
    rows = connection.execute(hidden.returning(blocks.c.id, blocks.c.thread_id)).all()
    for thread_id in {row.thread_id for row in rows}:
        mark_unordered(connection, thread_id)
    for row in rows:
        release_copies(connection, row.id)
    return len(rows)
