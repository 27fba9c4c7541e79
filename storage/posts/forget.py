"""Removing texts from everywhere that the corpus keeps them."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ugcmill.core.outcomes import Outcome
from ugcmill.storage.database import Connection
from ugcmill.storage.gold.schema import items
from ugcmill.storage.posts.dedup import release_copies
from ugcmill.storage.posts.fulltext import purge_index, unindex_texts
from ugcmill.storage.posts.tombstones import BATCH, Mark, TombstoneKind, add_tombstones
from ugcmill.storage.posts.write import renumber
from ugcmill.storage.schema import bands, blocks, pages, thread_queries, threads, urls, versions
from ugcmill.storage.stats.totals import invalidate_thread_counts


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


def _threads_within(target: Target) -> sa.Select[str]:
    query = sa.select(threads.c.id)
    query = query.where(threads.c.site == target.site) if target.site else query
    return query.where(threads.c.id.in_(target.thread_ids)) if target.thread_ids else query


def _doomed(target: Target) -> sa.ColumnElement[bool]:
    doomed: sa.ColumnElement[bool] = blocks.c.thread_id.in_(_threads_within(target))
    if target.before:
        # A date as vague as "2024" is old only if all of it is.
        day = sa.func.substr(target.before.date().isoformat(), 1, sa.func.length(blocks.c.date))
        unknown = blocks.c.date.is_(None) & (blocks.c.first_seen < target.before)
        doomed &= (blocks.c.date < day) | unknown
    if not target.authors:
        return doomed
    doomed &= blocks.c.author.in_(target.authors)
    return doomed | blocks.c.duplicate_of.in_(sa.select(blocks.c.id).where(doomed).correlate(None))


def _touched(target: Target) -> sa.Select[str]:
    if target.whole_threads:
        return _threads_within(target)
    return sa.select(blocks.c.thread_id).where(_doomed(target)).distinct().correlate(None)


def _their_pages(target: Target) -> sa.ColumnElement[bool]:
    theirs: sa.ColumnElement[bool] = urls.c.thread_id.in_(_touched(target))
    if target.site and target.whole_threads and not target.thread_ids:
        theirs |= urls.c.site == target.site
    return theirs


def _their_items(target: Target) -> sa.ColumnElement[bool]:
    ids, texts = (sa.select(column).where(_doomed(target)) for column in blocks.c["id", "own_text"])
    # Gold questions and the rows of a table know of no block.
    return items.c.block_id.in_(ids) | (items.c.block_id.is_(None) & items.c.text.in_(texts))


def _their_raw_pages(target: Target) -> sa.ColumnElement[bool]:
    """With those that we failed to read, since nobody knows what they hold."""
    unread = urls.c.thread_id.is_(None) | (urls.c.outcome == Outcome.EXTRACTION_ERROR)
    unread &= urls.c.site == target.site if target.site else sa.true()
    return pages.c.url_id.in_(sa.select(urls.c.id).where(_their_pages(target) | unread))


def threads_at(connection: Connection, spellings: list[str]) -> list[str]:
    visited = sa.select(urls.c.thread_id).where(urls.c.url.in_(spellings))
    shown = sa.select(blocks.c.thread_id).where(blocks.c.url.in_(spellings))
    return list(filter(None, connection.scalars(visited.union(shown))))


def loss_of(connection: Connection, target: Target) -> ErasurePlan:
    def count(table: sa.FromClause, condition: sa.ColumnElement[bool]) -> int:
        return (
            connection.scalar(sa.select(sa.func.count()).select_from(table).where(condition)) or 0
        )

    by_site = sa.select(threads.c.site, sa.func.count()).join_from(blocks, threads)
    examples = sa.select(blocks.c.own_text).where(_doomed(target)).limit(3)
    return ErasurePlan(
        dict(connection.execute(by_site.where(_doomed(target)).group_by(threads.c.site)).all()),
        count(pages, _their_raw_pages(target)),
        count(items, _their_items(target)),
        list(connection.scalars(examples)),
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


def erase(connection: Connection, target: Target) -> None:
    """The file's free pages still hold the text afterwards: see `Database.scrub`."""
    touched = connection.scalars(_touched(target)).all()
    numbers = connection.scalars(sa.select(blocks.c.number).where(_doomed(target))).all()
    add_tombstones(
        connection, [*_marks(target), *((TombstoneKind.PART_OF, id_) for id_ in touched)]
    )
    invalidate_thread_counts(connection, touched)
    connection.execute(pages.delete().where(_their_raw_pages(target)))
    if target.whole_threads:
        forgotten = {"outcome": Outcome.FORGOTTEN, "detail": None, "queued": False}
        connection.execute(urls.update().where(_their_pages(target)).values(forgotten))
    connection.execute(items.delete().where(_their_items(target)))
    for start in range(0, len(numbers), BATCH):
        _erase_blocks(connection, blocks.c.number.in_(numbers[start : start + BATCH]))
    orphaned = ~sa.exists().where(blocks.c.number == bands.c.block_number)
    connection.execute(bands.delete().where(orphaned))
    for thread_id in touched:
        _clear_traces(connection, thread_id)
    purge_index(connection)


def _erase_blocks(connection: Connection, these: sa.ColumnElement[bool]) -> None:
    rows = connection.execute(sa.select(blocks).where(these)).all()
    ids = [row.id for row in rows]
    add_tombstones(
        connection, {(TombstoneKind.BLOCK, name) for row in rows for name in (row.id, row.key)}
    )
    unindex_texts(connection, {row.number: row.own_text for row in rows})
    connection.execute(versions.delete().where(versions.c.block_id.in_(ids)))
    connection.execute(blocks.delete().where(these))
    copied = sa.select(blocks.c.duplicate_of).where(blocks.c.duplicate_of.in_(ids)).distinct()
    for block_id in connection.scalars(copied).all():
        release_copies(connection, block_id)


def _clear_traces(connection: Connection, thread_id: str) -> None:
    """Other posts may quote what is gone, and gold items may show it as context."""
    in_thread = blocks.c.thread_id == thread_id
    left = sa.select(blocks.c.id).where(in_thread)
    connection.execute(blocks.update().where(in_thread).values(text=blocks.c.own_text))
    connection.execute(versions.delete().where(versions.c.block_id.in_(left)))
    beside = items.update().where(items.c.block_id.in_(left))
    connection.execute(beside.values(parent_text=None, story=None))
    if connection.scalar(left.limit(1)):
        renumber(connection, thread_id)
    else:
        connection.execute(thread_queries.delete().where(thread_queries.c.thread_id == thread_id))
        connection.execute(threads.delete().where(threads.c.id == thread_id))
