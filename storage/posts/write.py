"""Merging the blocks of one page into what the corpus has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import blake2b
from typing import Any

import sqlalchemy as sa

from ugcmill.core.extraction import UNKNOWN_PAGE, Thread
from ugcmill.core.records import BY_INTERFACE, Block, Kind, Label
from ugcmill.core.text.similarity import DISTINCTIVE_WORDS, Earlier, recognise, words
from ugcmill.core.text.topic import Topic
from ugcmill.storage.annotations import drop_spans
from ugcmill.storage.crawl.runs import Run, RunKind
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.dedup import compare_anew, mark_copies, release_copies
from ugcmill.storage.posts.fulltext import index_texts, unindex_texts
from ugcmill.storage.schema import blocks, versions
from ugcmill.storage.stats.totals import invalidate_counts, invalidate_thread_counts

Row = sa.Row[Any]

_FROM_BLOCK = tuple(name for name in Block.__slots__ if name in blocks.c)
_WORDING = ("text", "own_text", "lang", "label", "ugc_score", "model", "matches")
_DETAILS = ("author", "date", "permalink", "parent_id", "rating", "source_id")
_COMPARED = ("id", "kind", "source_id", "author", "date", "relative_date", "own_text")
_INSERT = blocks.insert()
_UPDATE = blocks.update().where(blocks.c.number == sa.bindparam("row"))
_IN_THREAD = blocks.c.thread_id == sa.bindparam("thread")
_BY_KEY = sa.select(blocks).where(
    _IN_THREAD, blocks.c.key.in_(sa.bindparam("keys", expanding=True))
)
_LAST_NUMBER = sa.select(sa.func.max(blocks.c.number))


@dataclass(frozen=True, slots=True)
class PageContext:
    """Where and when blocks were seen."""

    run: Run
    url_id: int | None
    seen_at: datetime
    thread: Thread
    thread_run: int  # the run that first saw the thread
    first_of_thread: bool  # nothing is stored of it yet
    revisit: bool  # this URL was read before

    @property
    def noticed_at(self) -> datetime:
        """An old capture is news on the day that its archive is read."""
        return self.run.started_at if self.run.kind is RunKind.ARCHIVE else self.seen_at


@dataclass(frozen=True, slots=True)
class Merged:
    new: tuple[Block, ...] = ()
    edited: int = 0
    unseen_posts: int = 0  # posts that no other page has shown in this run
    relabelled: int = 0


def merge_blocks(
    connection: Connection, sighting: PageContext, found: Sequence[Block], topic: Topic
) -> Merged:
    found = found if sighting.first_of_thread else _apart_from_twins(connection, sighting, found)
    stored = _stored(connection, sighting, found)
    ids = {key: row.id for key, row in stored.items()}
    if not sighting.first_of_thread:
        elsewhere = {block.parent_id for block in found if block.parent_id} - ids.keys()
        ids |= {row.key: row.id for row in _by_key(connection, sighting, elsewhere)}
    new, edited, relabelled = [], 0, 0
    updates, changed = [], []
    for block in found:
        block = replace(
            block, parent_id=block.parent_id and ids.get(block.parent_id, block.parent_id)
        )
        row = stored.get(block.id)
        if row and sighting.run.kind is RunKind.ARCHIVE and sighting.seen_at <= row.last_seen:
            continue  # an older capture, under another URL
        if row:
            values = _updated(row, _values(block, sighting, topic), sighting)
            edited += _note_rewording(connection, row, values, sighting)
            relabelled += values["label"] != row.label
            updates.append({**values, "row": row.number})
            if (values["label"], values["own_text"]) != (row.label, row.own_text):
                changed.append(row)
        else:
            new.append(block)
    if moved := {row.thread_id for row in stored.values()} - {sighting.thread.id}:
        invalidate_thread_counts(connection, moved)
    if updates:
        connection.execute(_UPDATE, updates)
    if changed:
        drop_spans(connection, [row.number for row in changed])
    for before in changed:
        compare_anew(connection, before)
    new = _insert(connection, sighting, new, topic)
    if not sighting.first_of_thread or any(block.found_by == BY_INTERFACE for block in found):
        renumber(connection, sighting.thread.id)
    seen = {key for key, row in stored.items() if row.last_run == sighting.run.id}
    unseen = sum(block.kind is not Kind.TEXT and block.id not in seen for block in found)
    return Merged(tuple(new), edited, unseen, relabelled)


def _by_key(connection: Connection, sighting: PageContext, keys: Iterable[str]) -> Sequence[Row]:
    wanted = {"thread": sighting.thread.id, "keys": list(keys)}
    return connection.execute(_BY_KEY, wanted).all() if wanted["keys"] else ()


def _apart_from_twins(
    connection: Connection, sighting: PageContext, found: Sequence[Block]
) -> Sequence[Block]:
    """Extraction keeps a page's keys apart. Without site ids, another page's may clash."""
    here = max(sighting.thread.page_number, 1)
    if sighting.thread.page_number == UNKNOWN_PAGE:
        return found

    def twin_key(block: Block, key: str) -> str:
        return blake2b(f"{key}\0{block.own_text}".encode(), digest_size=10).hexdigest()

    def is_another(block: Block, row: Row) -> bool:
        if row.page_number == UNKNOWN_PAGE or max(row.page_number, 1) == here:
            return False
        said = words(block.own_text)
        if said != words(row.own_text):  # one writer, one minute
            return True
        # A long text on two pages is a pinned post. A short one moved, unless it is still there.
        known_twin = _by_key(connection, sighting, [twin_key(block, row.key)])
        return len(said) < DISTINCTIVE_WORDS and bool(row.last_run == sighting.run.id or known_twin)

    unsure = {b.id: b for b in found if not b.source_id and b.kind is not Kind.TEXT}
    keys: dict[str, str] = {}
    for row in _by_key(connection, sighting, unsure):
        block, rows = unsure[row.key], [row]
        while rows and is_another(block, rows[0]):
            keys[block.id] = twin_key(block, rows[0].key)
            rows = list(_by_key(connection, sighting, [keys[block.id]]))
    if not keys:
        return found
    return [
        replace(b, id=keys.get(b.id, b.id), parent_id=keys.get(b.parent_id or "", b.parent_id))
        for b in found
    ]


def _stored(
    connection: Connection, sighting: PageContext, found: Sequence[Block]
) -> dict[str, Row]:
    """The stored row of each block that has one, by the block's key."""
    if sighting.first_of_thread and not sighting.revisit:
        return {}
    stored = {row.key: row for row in _by_key(connection, sighting, (b.id for b in found))}
    unknown = [block for block in found if block.id not in stored]
    if not unknown or (sighting.thread_run == sighting.run.id and not sighting.revisit):
        return stored
    nearby = blocks.c.url_id == sighting.url_id if sighting.url_id else sa.false()
    in_thread = blocks.c.thread_id == sighting.thread.id
    if all(block.source_id for block in unknown):  # then another id means another post
        in_thread &= blocks.c.source_id.is_(None)
    query = sa.select(blocks).where(nearby | in_thread, blocks.c.last_run != sighting.run.id)
    query = query.order_by(blocks.c.number)
    claimed = {row.id for row in stored.values()}
    rows = {row.id: row for row in connection.execute(query) if row.id not in claimed}
    candidates = [
        Earlier(
            **{name: getattr(row, name) for name in _COMPARED},
            same_page=row.url_id == sighting.url_id,
        )
        for row in rows.values()
    ]
    return stored | {key: rows[id_] for key, id_ in recognise(unknown, candidates).items()}


def _values(block: Block, sighting: PageContext, topic: Topic) -> dict[str, Any]:
    return {name: getattr(block, name) for name in _FROM_BLOCK} | {
        "key": block.id,
        "url_id": sighting.url_id,
        "page_number": sighting.thread.page_number,
        "page_position": block.position,
        "matches": topic.matches(block.own_text, block.lang),
        "retired": False,
        "gone_at": None,
        "last_seen": sighting.seen_at,
        "last_run": sighting.run.id,
    }


def _updated(row: Row, values: dict[str, Any], sighting: PageContext) -> dict[str, Any]:
    """The new values, less what the stored row knows better."""
    kept = ["id", "url", "position", "edited_at"]
    if sighting.run.kind is RunKind.REPROCESS:
        kept += ["gone_at"]
    if row.url_id != sighting.url_id:  # pages differ in what they show
        kept += [name for name in _DETAILS if values[name] is None]
    if values["page_number"] == UNKNOWN_PAGE:
        kept += ["page_number", "page_position"]
    if values["relative_date"] and row.date and row.last_seen < sighting.seen_at:
        kept += ["date", "relative_date"]  # "a year ago" is vaguer than it was at first
    if row.found_by == BY_INTERFACE != values["found_by"]:  # the interface is the better source
        kept += [*_WORDING, *_DETAILS, "found_by", "url_id", "page_number", "page_position"]
        kept += ["kind", "relative_date", "staff", "last_seen"]
    elif values["found_by"] == BY_INTERFACE or row.url_id != sighting.url_id:
        # But it knows nothing of stars and badges, and not every page shows them.
        kept += ["staff", "label", "ugc_score"] if row.staff else []
        kept += ["kind", "rating"] if values["rating"] is None and row.kind == Kind.REVIEW else []
    return values | {name: getattr(row, name) for name in kept}


def _note_rewording(
    connection: Connection, row: Row, values: dict[str, Any], sighting: PageContext
) -> bool:
    """Keep the index in step. If the writer changed the text, keep the old one and say so."""
    if values["own_text"] != row.own_text:
        unindex_texts(connection, {row.number: row.own_text})
        index_texts(connection, {row.number: values["own_text"]})
    kind = sighting.run.kind  # one archive may hold captures that are years apart
    by_us = kind is RunKind.REPROCESS or (
        row.first_run == sighting.run.id and kind is not RunKind.ARCHIVE
    )
    same_route = (row.found_by == BY_INTERFACE) == (values["found_by"] == BY_INTERFACE)
    if by_us or values["text"] == row.text:
        return False
    if not same_route and words(values["text"]) == words(row.text):
        return False
    version = {"block_id": row.id, "replaced_at": sighting.seen_at, "text": row.text}
    connection.execute(versions.insert(), version)
    values["edited_at"] = sighting.noticed_at
    return bool(row.kind != Kind.TEXT)


def _insert(
    connection: Connection, sighting: PageContext, new: list[Block], topic: Topic
) -> list[Block]:
    if not new:
        return []
    keys = [block.id for block in new]
    if sighting.thread_run != sighting.run.id or sighting.revisit:
        new = _with_free_ids(connection, new)
    first = (connection.scalar(_LAST_NUMBER) or 0) + 1
    origin = {"first_seen": sighting.noticed_at, "first_run": sighting.run.id}
    numbered: Mapping[int, Block] = dict(enumerate(new, first))
    rows = [
        _values(block, sighting, topic) | origin | {"number": number, "key": key}
        for key, (number, block) in zip(keys, numbered.items(), strict=True)
    ]
    connection.execute(_INSERT, rows)
    index_texts(connection, {number: block.own_text for number, block in numbered.items()})
    ugc = {number: block for number, block in numbered.items() if block.label is Label.UGC}
    mark_copies(connection, sighting.run.id, ugc)
    return new


def _with_free_ids(connection: Connection, new: list[Block]) -> list[Block]:
    """An edited post keeps the id made from its old text, which a new post may repeat."""
    wanted = blocks.c.id.in_([block.id for block in new])
    taken = set(connection.scalars(sa.select(blocks.c.id).where(wanted)))
    suffix = f"-{connection.scalar(_LAST_NUMBER)}" if taken else ""
    return [replace(b, id=b.id + suffix) if b.id in taken else b for b in new]


_ORDER = sa.func.row_number().over(
    partition_by=blocks.c.kind == Kind.TEXT.value,
    order_by=(
        blocks.c.page_number == UNKNOWN_PAGE,
        blocks.c.page_number,
        blocks.c.page_position,
        blocks.c.number,
    ),
)
_PLACES = (
    sa.select(blocks.c.number, _ORDER.label("place"))
    .where(_IN_THREAD, ~blocks.c.retired)
    .subquery()
)
_RENUMBER = (
    blocks.update()
    .where(blocks.c.number == _PLACES.c.number, blocks.c.position != _PLACES.c.place)
    .values(position=_PLACES.c.place)
)


def renumber(connection: Connection, thread_id: str) -> None:
    """Pages arrive in any order, and positions count through the whole thread."""
    connection.execute(_RENUMBER, {"thread": thread_id})


def retire_unfound(connection: Connection, run: Run, url_id: int, fetched_at: datetime) -> int:
    """Hide what this very response once gave and no longer gives. Its ids stay reserved."""
    unfound = sa.and_(
        blocks.c.url_id == url_id,
        blocks.c.last_seen == fetched_at,
        blocks.c.last_run != run.id,
        ~blocks.c.retired,
    )
    invalidate_counts(connection, unfound)
    hidden = blocks.update().where(unfound).values(retired=True)
    rows = connection.execute(hidden.returning(blocks.c.id, blocks.c.thread_id)).all()
    for thread_id in {row.thread_id for row in rows}:
        renumber(connection, thread_id)
    for row in rows:
        release_copies(connection, row.id)
    return len(rows)
