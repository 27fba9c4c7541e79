"""Storing threads that came from a table rather than from the web."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count

import sqlalchemy as sa

from ugcmill.core.extraction import Extraction, Thread
from ugcmill.core.records import Block, Kind
from ugcmill.core.text.topic import Topic
from ugcmill.storage.crawl.runs import Run
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.threads import add_thread, change_thread, known_thread, starts_on_topic
from ugcmill.storage.posts.tombstones import screen
from ugcmill.storage.posts.write import Merged, PageContext, merge_blocks
from ugcmill.storage.schema import blocks, threads
from ugcmill.storage.stats.totals import invalidate_thread_counts

NEVER = datetime(9999, 1, 1, tzinfo=UTC)  # when a harvest is to look for more
BATCH = 10_000  # blocks, whose keys must fit in one statement

_DETAILS = ("author", "date", "permalink", "parent_id", "rating")
_STORED = sa.select(
    *(blocks.c[name] for name in ("key", "kind", "page_position", *_DETAILS))
).where(blocks.c.thread_id == sa.bindparam("thread"))


@dataclass(frozen=True, slots=True)
class ImportedThread:
    thread: Thread
    site: str
    blocks: Sequence[Block]
    train_ok: bool


def threads_of(
    connection: Connection, found_by: str, posts: Collection[tuple[str, str]]
) -> dict[tuple[str, str], str]:
    """The thread that holds each of these posts, which are named by site and the site's own id."""
    query = sa.select(threads.c.site, blocks.c.source_id, threads.c.id).join_from(blocks, threads)
    query = query.where(blocks.c.found_by == found_by).execution_options(yield_per=BATCH)
    rows = connection.execute(query) if posts else ()
    return {(site, id_): thread for site, id_, thread in rows if (site, id_) in posts}


def _continuing(connection: Connection, imported: ImportedThread) -> list[Block]:
    """Known blocks keep their place and what this table does not say. New ones follow them."""
    stored = {row.key: row for row in connection.execute(_STORED, {"thread": imported.thread.id})}
    last = {True: 0, False: 0}  # main text and posts are counted apart
    for row in stored.values():
        last[row.kind == Kind.TEXT] = max(last[row.kind == Kind.TEXT], row.page_position)
    places = {is_text: count(place + 1) for is_text, place in last.items()}

    def placed(block: Block) -> Block:
        if known := stored.get(block.id):
            details = {name: getattr(block, name) or getattr(known, name) for name in _DETAILS}
            return replace(block, position=known.page_position, **details)
        return replace(block, position=next(places[block.kind is Kind.TEXT]))

    return list(map(placed, imported.blocks))


def store_imported(
    connection: Connection, run: Run, imported: ImportedThread, topic: Topic
) -> Merged:
    thread, now = imported.thread, run.started_at
    if screened := screen(connection, imported.site, Extraction(thread, tuple(imported.blocks))):
        if not screened.blocks:
            return Merged()
        imported = replace(imported, blocks=screened.blocks)
    known = known_thread(connection, thread.id)
    found = _continuing(connection, imported) if known else imported.blocks
    matches = starts_on_topic(thread, found, topic)
    if known:
        invalidate_thread_counts(connection, [thread.id])
        changes = {
            "title": known.title or thread.title,
            "matches": known.matches or matches,
            "train_ok": known.train_ok and imported.train_ok,
        }
        change_thread(connection, thread.id, **changes)
    else:
        never_visited = {"end_url": "", "end_rank": "", "grew_at": now, "due_at": NEVER}
        about = {"train_ok": imported.train_ok, "matches": matches}
        add_thread(connection, run, thread, imported.site, **about, **never_visited)
    # A table may hold only what is new. Likeness alone must not take such a post for an edit.
    recognisable = known and all(b.author and b.date for b in found if b.kind is not Kind.TEXT)
    thread_run = known.first_run if known and recognisable else run.id
    new: list[Block] = []
    edited = 0
    for start in range(0, len(found), BATCH):
        sighting = PageContext(run, None, now, thread, thread_run, not (known or start), False)
        merged = merge_blocks(connection, sighting, found[start : start + BATCH], topic)
        new += merged.new
        edited += merged.edited
    return Merged(tuple(new), edited)
