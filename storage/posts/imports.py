"""Storing threads that came from a table rather than from the web."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.extraction import Extraction, Thread
from ugcmill.core.records import BY_IMPORT, Block, Kind
from ugcmill.core.runs import Run
from ugcmill.core.text.topic import Topic
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.candidates import PageContext
from ugcmill.storage.posts.fields import save_fields
from ugcmill.storage.posts.threads import add_thread, change_thread, known_thread
from ugcmill.storage.posts.tombstones import screen
from ugcmill.storage.posts.topics import score_stored
from ugcmill.storage.posts.write import Merged, merge_blocks
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.stats.totals import invalidate_thread_counts

NEVER = datetime(9999, 1, 1, tzinfo=UTC)  # when a harvest is to look for more
BATCH = 10_000  # blocks, whose keys must fit in one statement

_IN_THREAD = blocks.c.thread_id == sa.bindparam("thread")
_IS_TEXT = blocks.c.kind == Kind.TEXT.value
_LAST = sa.select(
    *(sa.func.max(blocks.c.page_position).filter(which) for which in (~_IS_TEXT, _IS_TEXT))
).where(_IN_THREAD)


@dataclass(frozen=True, slots=True)
class ThreadPart:
    """Some blocks of a thread. Their positions count through all its parts in the file."""

    thread: Thread
    site: str
    blocks: Sequence[Block]
    train_ok: bool
    opens: bool = False  # its first post goes before all that are stored
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by block id


def imported_posts(connection: Connection) -> Iterator[tuple[str, str, str]]:
    """Give the site, the site's own id and the thread of each imported post that has an id."""
    query = sa.select(threads.c.site, blocks.c.source_id, threads.c.id).join_from(blocks, threads)
    query = query.where(blocks.c.found_by == BY_IMPORT, blocks.c.source_id.is_not(None))
    rows = connection.execute(query.execution_options(yield_per=BATCH))
    return ((site, id_, thread) for site, id_, thread in rows)


def store_imported(
    connection: Connection, run: Run, parts: Iterable[ThreadPart], topic: Topic
) -> Iterator[tuple[ThreadPart, Merged]]:
    """Store the parts of one thread, and give what each has changed."""
    last: Sequence[int | None] = ()  # the places of the last post and the last text, beforehand
    for part in parts:
        known = known_thread(connection, part.thread.id)
        if not last:
            last = connection.execute(_LAST, {"thread": known.id}).one() if known else (0, 0)
        yield part, _store_part(connection, run, part, known, last, topic)


def _continuing(part: ThreadPart, block: Block, last: Sequence[int | None]) -> Block:
    """Place a block after those that are stored. One that is known keeps its place anyway."""
    if part.opens and block.position == 1 and block.kind is not Kind.TEXT:
        return replace(block, position=0)
    return replace(block, position=(last[block.kind is Kind.TEXT] or 0) + (block.position or 0))


def _store_part(
    connection: Connection,
    run: Run,
    imported: ThreadPart,
    known: sa.Row[*tuple[Any, ...]] | None,
    last: Sequence[int | None],
    topic: Topic,
) -> Merged:
    thread, now, found = imported.thread, run.started_at, imported.blocks
    if screened := screen(connection, imported.site, Extraction(thread, tuple(found))):
        if not screened.blocks:
            return Merged()
        found = screened.blocks
    if known:
        found = [_continuing(imported, block, last) for block in found]
        invalidate_thread_counts(connection, [thread.id])
        changes = {
            "title": known.title or thread.title,
            "train_ok": known.train_ok and imported.train_ok,
        }
        change_thread(connection, thread.id, **changes)
    else:
        never_visited = {"end_url": "", "end_rank": "", "grew_at": now, "due_at": NEVER}
        add_thread(
            connection, run, thread, imported.site, train_ok=imported.train_ok, **never_visited
        )
    # A table may hold only what is new. Similarity alone must not take such a post for an edit.
    recognisable = known and all(b.author and b.date for b in found if b.kind is not Kind.TEXT)
    thread_run = known.first_run if known and recognisable else run.id
    new: list[Block] = []
    edited = 0
    for number, batch in enumerate(batched(found, BATCH)):
        context = PageContext(run, None, now, thread, thread_run, not (known or number), False)
        merged = merge_blocks(connection, context, batch)
        score_stored(connection, topic, thread.id, merged.numbers, anew=not number)
        new += merged.new
        edited += merged.edited
        save_fields(connection, {merged.ids[b.id]: imported.fields.get(b.id) for b in batch})
    return Merged(tuple(new), edited)
