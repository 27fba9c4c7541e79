"""Removing texts from everywhere that the corpus keeps them."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.errors import UgcmillError
from ugcmill.core.identity.ids import is_deleted_account, is_distinctive, plain_name
from ugcmill.core.identity.marks import Mark, Neighbours, TombstoneKind, post_marks
from ugcmill.core.identity.traces import MAX_PHRASES
from ugcmill.core.links import LinkRole
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import Kind, Label
from ugcmill.storage.database import Connection, Database, count_rows, read_metadata, write_metadata
from ugcmill.storage.gold.schema import items
from ugcmill.storage.posts.dedup import release_copies
from ugcmill.storage.posts.fulltext import purge_index, unindex_texts
from ugcmill.storage.posts.positions import mark_unordered
from ugcmill.storage.posts.tombstones import BATCH, add_tombstones, find_tombstones
from ugcmill.storage.posts.traces import Traces, find_traces, pages_with_old_traces
from ugcmill.storage.schema import bands, blocks, pages, thread_queries, threads, urls, versions
from ugcmill.storage.stats.totals import invalidate_thread_counts

UNSCRUBBED = "unscrubbed"  # in the corpus's metadata

_PLACE, _HERE = blocks.c.position, sa.bindparam("position", type_=sa.Integer)
_NEIGHBOUR = sa.select(blocks.c.own_text).where(blocks.c.thread_id == sa.bindparam("thread"))
_NEIGHBOUR = _NEIGHBOUR.where(blocks.c.kind != Kind.TEXT, blocks.c.gone_at.is_(None)).limit(1)
_BEFORE = _NEIGHBOUR.where(_PLACE < _HERE).order_by(_PLACE.desc())
_AFTER = _NEIGHBOUR.where(_PLACE > _HERE).order_by(_PLACE)


@dataclass(frozen=True, slots=True)
class Target:
    """Blocks that fit all that is given."""

    authors: tuple[str, ...] = ()  # the spellings of one name
    site: str | None = None
    thread_ids: tuple[str, ...] = ()
    before: datetime | None = None

    @property
    def whole_threads(self) -> bool:
        return not (self.authors or self.before)


@dataclass(frozen=True, slots=True)
class ErasurePlan:
    sites: dict[str, int]  # blocks
    raw_pages: int
    gold_items: int
    examples: list[str]
    previews: int = 0  # of those blocks, the passages of other pages that repeat a removed post
    old_copies: tuple[str, ...] = ()  # the databases that `move` left, which lose the same
    files: tuple[str, ...] = ()  # the user's own in the corpus folder, which stay as they are


def _threads_within(target: Target) -> sa.Select[str]:
    query = sa.select(threads.c.id)
    if target.site:  # a thread that has moved is on both of its sites
        there = sa.select(urls.c.thread_id).where(urls.c.site == target.site).correlate(None)
        there = there.where(urls.c.role != LinkRole.INTERFACE)
        query = query.where((threads.c.site == target.site) | threads.c.id.in_(there))
    return query.where(threads.c.id.in_(target.thread_ids)) if target.thread_ids else query


def _targeted(target: Target) -> sa.ColumnElement[bool]:
    targeted: sa.ColumnElement[bool] = blocks.c.thread_id.in_(_threads_within(target))
    if target.before:
        # A date as vague as "2024" is old only if all of it is.
        day = sa.func.substr(target.before.date().isoformat(), 1, sa.func.length(blocks.c.date))
        unknown = blocks.c.date.is_(None) & (blocks.c.first_seen < target.before)
        targeted &= (blocks.c.date < day) | unknown
    if not target.authors:
        return targeted
    targeted &= blocks.c.author.in_(target.authors)
    return targeted | blocks.c.duplicate_of.in_(
        sa.select(blocks.c.id).where(targeted).correlate(None)
    )


def _touched(target: Target) -> sa.Select[str]:
    if target.whole_threads:
        return _threads_within(target)
    return sa.select(blocks.c.thread_id).where(_targeted(target)).distinct().correlate(None)


def _their_pages(target: Target) -> sa.ColumnElement[bool]:
    theirs: sa.ColumnElement[bool] = urls.c.thread_id.in_(_touched(target))
    if target.site and target.whole_threads and not target.thread_ids:
        theirs |= urls.c.site == target.site
    return theirs


def _items_of(these: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return items.c.block_id.in_(sa.select(blocks.c.id).where(these))


def _their_items(target: Target) -> sa.ColumnElement[bool]:
    texts = sa.select(blocks.c.own_text).where(_targeted(target))
    # Gold questions and the rows of a table know of no block.
    return _items_of(_targeted(target)) | (items.c.block_id.is_(None) & items.c.text.in_(texts))


def _their_raw_pages(target: Target) -> sa.ColumnElement[bool]:
    """With those that we failed to read, since nobody knows what they hold."""
    unread = urls.c.thread_id.is_(None) | (urls.c.outcome == Outcome.EXTRACTION_ERROR)
    unread &= urls.c.site == target.site if target.site else sa.true()
    return pages.c.url_id.in_(sa.select(urls.c.id).where(_their_pages(target) | unread))


def threads_at(connection: Connection, spellings: list[str]) -> list[str]:
    """Find the threads that a URL shows, given its spellings."""
    visited = sa.select(urls.c.thread_id).where(urls.c.url.in_(spellings))
    shown = sa.select(blocks.c.thread_id).where(blocks.c.url.in_(spellings))
    return list(filter(None, connection.scalars(visited.union(shown))))


def traces_of_target(connection: Connection, target: Target) -> Traces:
    """Find where other pages and posts repeat what is to be forgotten."""
    if target.whole_threads and not target.thread_ids:  # the site's other pages go anyway
        return Traces()
    if not (target.before or target.authors):
        # A site repeats its own notices and boilerplate, so those are no sign of this thread.
        by_site = (blocks.c.kind == Kind.TEXT) & (blocks.c.label == Label.EDITORIAL)
        return find_traces(connection, _targeted(target), (), MAX_PHRASES, unsought=by_site)
    if not target.before:
        return find_traces(connection, _targeted(target), target.authors, MAX_PHRASES)
    # Age takes so many posts that their first words are in other texts by chance. So no text is
    # removed or kept out for them; a preview goes when it is old itself.
    return replace(
        find_traces(connection, _targeted(target), (), 1), previews=[], phrases=set(), sites=set()
    )


def plan_erasure(connection: Connection, target: Target, traces: Traces) -> ErasurePlan:
    """Count what `erase` would remove."""

    raw_pages = sa.select(pages.c.url_id).where(_their_raw_pages(target))
    by_site = sa.select(threads.c.site, sa.func.count()).join_from(blocks, threads)
    examples = sa.select(blocks.c.own_text).where(_targeted(target)).limit(3)
    sites, gold_items = Counter[str](), count_rows(connection, items, _their_items(target))
    previews = [blocks.c.number.in_(numbers) for numbers in batched(traces.previews, BATCH)]
    for these in (_targeted(target), *previews):
        sites.update(dict(connection.execute(by_site.where(these).group_by(threads.c.site)).all()))
    gold_items += sum(count_rows(connection, items, _items_of(these)) for these in previews)
    return ErasurePlan(
        dict(sites),
        len({*connection.scalars(raw_pages), *traces.pages}),
        gold_items,
        list(connection.scalars(examples)),
        len(traces.previews),
    )


def _marks(target: Target) -> list[Mark]:
    """What also keeps out posts that we have not seen yet."""
    if target.before or (target.authors and target.thread_ids):
        return []
    if target.authors:
        return [(TombstoneKind.AUTHOR, target.site or "", name) for name in target.authors]
    return [(TombstoneKind.THREAD, id_) for id_ in target.thread_ids] or [
        (TombstoneKind.SITE, target.site or "")
    ]


def erase(connection: Connection, target: Target, traces: Traces) -> None:
    """Remove a target with its traces. The file's free pages hold it until `Database.scrub`."""
    touched = connection.scalars(_touched(target)).all()
    numbers = connection.scalars(sa.select(blocks.c.number).where(_targeted(target))).all()
    add_tombstones(
        connection, [*_marks(target), *((TombstoneKind.PART_OF, id_) for id_ in touched)]
    )
    invalidate_thread_counts(connection, touched)
    connection.execute(pages.delete().where(_their_raw_pages(target)))
    if target.whole_threads:
        forgotten = {"outcome": Outcome.FORGOTTEN, "detail": None, "queued": False}
        connection.execute(urls.update().where(_their_pages(target)).values(forgotten))
    connection.execute(items.delete().where(_their_items(target)))
    with_author = bool(target.authors and _marks(target))
    for batch in batched(numbers, BATCH):
        erase_blocks(connection, blocks.c.number.in_(batch), with_author)
    _erase_traces(connection, traces)
    orphaned = ~sa.exists().where(blocks.c.number == bands.c.block_number)
    connection.execute(bands.delete().where(orphaned))
    for thread_id in touched:
        clear_traces(connection, thread_id)
    purge_index(connection)


def erase_renamed(connection: Connection, site: str, authors: Collection[str | None]) -> None:
    """Remove what was stored under a name that has turned out to be a forgotten writer's."""
    for name in filter(is_deleted_account, authors):
        target = Target((name or "",), site)
        stored = sa.select(blocks.c.number).where(_targeted(target)).limit(1)
        mark = TombstoneKind.AUTHOR, site, plain_name(name)
        if find_tombstones(connection, [mark]) and connection.scalar(stored):
            erase(connection, target, traces_of_target(connection, target))
            write_metadata(connection, UNSCRUBBED, True)


def erase_old_traces(connection: Connection, site: str) -> None:
    """Remove the raw pages that preview forgotten posts, on a site to which those have moved."""
    if (traces := pages_with_old_traces(connection, site)).pages:
        _erase_traces(connection, traces)
        write_metadata(connection, UNSCRUBBED, True)


def scrub_if_due(database: Database) -> None:
    """Rewrite the files if a harvest has removed posts. If they are in use, the next one tries."""
    with database.read() as connection:
        is_due = read_metadata(connection, UNSCRUBBED)
    if is_due:
        with suppress(UgcmillError):
            database.scrub()
            with database.write() as connection:
                write_metadata(connection, UNSCRUBBED, False)


def _erase_traces(connection: Connection, traces: Traces) -> None:
    add_tombstones(connection, ((TombstoneKind.HAS_TRACES, site) for site in traces.sites))
    add_tombstones(connection, ((TombstoneKind.PHRASE, phrase) for phrase in traces.phrases))
    for ids in batched(traces.pages, BATCH):
        connection.execute(pages.delete().where(pages.c.url_id.in_(ids)))
    for block_ids in batched(traces.outdated, BATCH):
        connection.execute(versions.delete().where(versions.c.block_id.in_(block_ids)))
    for numbers in batched(traces.quoting, BATCH):
        quoting = blocks.update().where(blocks.c.number.in_(numbers))
        connection.execute(quoting.values(text=blocks.c.own_text))
    for numbers in batched(traces.previews, BATCH):
        previews = blocks.c.number.in_(numbers)
        held = set(connection.scalars(sa.select(blocks.c.thread_id).where(previews)))
        invalidate_thread_counts(connection, held)
        connection.execute(items.delete().where(_items_of(previews)))
        erase_blocks(connection, previews)
        for thread_id in held:
            _clear_context(connection, thread_id)


def _beside(connection: Connection, row: sa.Row[Any]) -> Neighbours:
    if is_distinctive(row.own_text):  # it needs no neighbours
        return "", ""
    place = {"thread": row.thread_id, "position": row.position}
    return connection.scalar(_BEFORE, place) or "", connection.scalar(_AFTER, place) or ""


def erase_blocks(
    connection: Connection, these: sa.ColumnElement[bool], with_author: bool = False
) -> None:
    """Remove some blocks, and leave the marks that keep them out."""
    rows = connection.execute(sa.select(blocks).where(these)).all()
    ids = [row.id for row in rows]
    for_each = (post_marks(r, r.thread_id, with_author, _beside(connection, r)) for r in rows)
    add_tombstones(connection, [mark for marks in for_each for mark in marks])
    add_tombstones(connection, ((TombstoneKind.USED_ID, id_) for id_ in ids))
    unindex_texts(connection, {row.number: row.own_text for row in rows})
    connection.execute(versions.delete().where(versions.c.block_id.in_(ids)))
    connection.execute(blocks.delete().where(these))
    copied = sa.select(blocks.c.duplicate_of).where(blocks.c.duplicate_of.in_(ids)).distinct()
    for block_id in connection.scalars(copied).all():
        release_copies(connection, block_id)


def _clear_context(connection: Connection, thread_id: str) -> None:
    left = sa.select(blocks.c.id).where(blocks.c.thread_id == thread_id)
    beside = items.update().where(items.c.block_id.in_(left))
    connection.execute(beside.values(parent_text=None, story=None))
    mark_unordered(connection, thread_id)


def clear_traces(connection: Connection, thread_id: str) -> None:
    """Remove a thread's quotes, versions and context, which may repeat a post that it has lost."""
    in_thread = blocks.c.thread_id == thread_id
    left = sa.select(blocks.c.id).where(in_thread)
    connection.execute(blocks.update().where(in_thread).values(text=blocks.c.own_text))
    connection.execute(versions.delete().where(versions.c.block_id.in_(left)))
    _clear_context(connection, thread_id)
    if not connection.scalar(left.limit(1)):
        connection.execute(thread_queries.delete().where(thread_queries.c.thread_id == thread_id))
        connection.execute(threads.delete().where(threads.c.id == thread_id))
