"""Finding the stored blocks that a page shows, at a cost that does not grow with its thread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.extraction import UNKNOWN_PAGE, Thread
from ugcmill.core.identity.alignment import NEARBY, StoredPost
from ugcmill.core.identity.ids import fingerprint, is_distinctive
from ugcmill.core.identity.matching import match_posts
from ugcmill.core.records import BY_INTERFACE, Block, Kind
from ugcmill.core.runs import FETCHING, Run, RunKind
from ugcmill.storage.database import Connection
from ugcmill.storage.schema import blocks, urls

Row = sa.Row[Any]

BATCH = 10_000  # values in one statement
ONE_VISIT = timedelta(hours=1)  # stored pages that were fetched so close show one state of a thread

_ROWS = sa.select(blocks, *urls.c["read_in", "queued", "detail"]).select_from(
    blocks.outerjoin(urls)
)
_IN_THREAD = blocks.c.thread_id == sa.bindparam("thread")
_WITH = {
    name: _ROWS.where(_IN_THREAD, blocks.c[name].in_(sa.bindparam("values", expanding=True)))
    for name in ("key", "fingerprint", "position", "date")
}
_SOME_WITH_FINGERPRINT = _WITH["fingerprint"].limit(sa.bindparam("most"))
_LATEST_TWINS = _ROWS.where(_IN_THREAD, blocks.c.fingerprint == sa.bindparam("value"))
_LATEST_TWINS = _LATEST_TWINS.order_by(blocks.c.number.desc()).limit(2)
_AT_URL = _ROWS.where(blocks.c.url_id == sa.bindparam("url"))
_LAST_POSITION = (
    sa.select(blocks.c.position)
    .where(_IN_THREAD, blocks.c.kind != Kind.TEXT)
    .order_by(blocks.c.position.desc())
    .limit(1)
)


@dataclass(frozen=True, slots=True)
class PageContext:
    """Where and when blocks were seen."""

    run: Run
    url_id: int | None  # none for a table
    seen_at: datetime
    thread: Thread
    thread_run: int  # the run that first saw the thread
    first_of_thread: bool  # nothing is stored of it yet
    revisit: bool  # this URL was read before
    newest_first: bool = False
    is_partial: bool = False  # it may be a teaser, which shows the first posts at any URL

    @property
    def noticed_at(self) -> datetime:
        """Give the time of the news. An old capture is news on the day that its archive is read."""
        return self.run.started_at if self.run.kind is RunKind.ARCHIVE else self.seen_at

    def is_page_of(self, row: Row) -> bool:
        """Tell whether a block was last seen on this page, at this URL or another."""
        numbers = {row.page_number, self.thread.page_number}
        return bool(row.url_id == self.url_id or len(numbers) == 1 or UNKNOWN_PAGE in numbers)

    def has_seen(self, row: Row) -> bool:
        """Tell whether this reading of the thread has already met a block."""
        at_once = self.run.kind in FETCHING or abs(row.last_seen - self.seen_at) < ONE_VISIT
        return bool(row.last_run == self.run.id and at_once)


def has_left_its_page(row: Row) -> bool:
    """Tell whether the page that showed a block last has since been read without it."""
    return bool((row.read_in or 0) > row.last_run)


def rows_with(
    connection: Connection, thread_id: str, column: str, values: Iterable[object]
) -> list[Row]:
    """Read a thread's blocks that have one of some keys, fingerprints, positions or dates."""
    queries = ({"thread": thread_id, "values": batch} for batch in batched(set(values), BATCH))
    return [row for query in queries for row in connection.execute(_WITH[column], query)]


def rows_like(connection: Connection, thread_id: str, found: Sequence[Block]) -> list[Row]:
    """Read a thread's blocks with the same texts, but only the latest of many that say "+1"."""
    long, short = set[int](), set[int]()
    for block in found:
        alike = long if is_distinctive(block.own_text) else short
        alike.add(fingerprint(block.author, block.own_text))
    query = {"thread": thread_id, "values": list(long)[:BATCH], "most": 2 * len(long) + NEARBY}
    rows = list(connection.execute(_SOME_WITH_FINGERPRINT, query)) if long else []
    for value in short:
        rows += connection.execute(_LATEST_TWINS, {"thread": thread_id, "value": value})
    return rows


def last_position(connection: Connection, thread_id: str) -> int:
    """Give the position of a thread's last post, or 0."""
    return connection.scalar(_LAST_POSITION, {"thread": thread_id}) or 0


def find_stored(
    connection: Connection, context: PageContext, found: Sequence[Block]
) -> dict[str, Row]:
    """Find the stored row of each block that has one, by the block's key."""
    if context.first_of_thread and not context.revisit:
        return {}
    candidates = _for_page if context.url_id else _for_table
    rows = {row.id: row for row in candidates(connection, context, found)}
    ordered = sorted(rows.values(), key=lambda row: row.number)
    stored: dict[str, Row] = {}
    for is_text in (True, False):
        ours = [block for block in found if (block.kind is Kind.TEXT) == is_text]
        theirs = [_as_stored(row, context) for row in ordered if (row.kind == Kind.TEXT) == is_text]
        from_data = not context.url_id or any(block.found_by == BY_INTERFACE for block in ours)
        lasting_ids = from_data or (False if context.thread.counted_ids else None)
        matched = match_posts(ours, theirs, lasting_ids=lasting_ids, ordered=bool(context.url_id))
        stored |= {ours[index].id: rows[post.id] for index, post in matched.items()}
    return stored


def _for_table(connection: Connection, context: PageContext, found: Sequence[Block]) -> list[Row]:
    rows = rows_with(connection, context.thread.id, "key", (block.id for block in found))
    # Where two tables use one id for two posts, the later post is known only by its text.
    texts = {row.key: row.own_text for row in rows}
    rivals = [block for block in found if texts.get(block.id, block.own_text) != block.own_text]
    rows += rows_like(connection, context.thread.id, rivals)
    if context.thread_run != context.run.id:
        dates = (block.date for block in found if block.date and block.id not in texts)
        dated = rows_with(connection, context.thread.id, "date", dates)
        rows += (row for row in dated if row.last_run != context.run.id)
    return rows


def _for_page(connection: Connection, context: PageContext, found: Sequence[Block]) -> list[Row]:
    """The blocks of this URL, those with the same key or text, and their neighbours."""
    thread_id = context.thread.id
    rows = list(connection.execute(_AT_URL, {"url": context.url_id})) if context.revisit else []
    shown = {(block.id, fingerprint(block.author, block.own_text)): block for block in found}
    if shown.keys() == {(row.key, row.fingerprint) for row in rows if row.thread_id == thread_id}:
        return rows  # nothing has changed
    rows += rows_with(connection, thread_id, "key", (block.id for block in found))
    named = {(row.key, row.fingerprint) for row in rows}
    alike = rows_like(connection, thread_id, [b for sign, b in shown.items() if sign not in named])
    telling = [*rows, *(row for row in alike if is_distinctive(row.own_text))]
    middles = {row.position for row in telling if row.kind != Kind.TEXT}
    rows += alike
    # Edited posts, or an API's fuller texts, may have no other clue.
    if context.thread_run != context.run.id or any(b.found_by == BY_INTERFACE for b in found):
        middles.add(last_position(connection, thread_id))
    texts = {row.own_text for row in rows}
    is_settled = all(is_distinctive(b.own_text) and b.own_text in texts for b in found)
    reach = 1 if is_settled else NEARBY
    near = {middle + step for middle in middles for step in range(-reach, reach + 1)}
    near |= {row.position + step for row in alike for step in (-1, 1)}
    return rows + rows_with(connection, thread_id, "position", near - {0})


def stored_post(row: Row, **circumstances: Any) -> StoredPost:
    """Describe a row for matching."""
    shown = (row.source_id, row.author, row.date, row.relative_date, row.own_text, row.position)
    gone = bool(row.gone_at or row.retired)
    return StoredPost(
        row.id,
        *shown,
        row.fingerprint,
        page=row.url_id,
        slot=row.page_position,
        gone=gone,
        **circumstances,
    )


def _as_stored(row: Row, context: PageContext) -> StoredPost:
    same_page = context.is_page_of(row)
    # A rerun reads only some pages, so a post that another page had is probably still there.
    unsettled = context.run.kind is not RunKind.HARVEST or row.queued or has_left_its_page(row)
    pushed = (context.newest_first or context.is_partial) and context.thread.page_number > 1
    return stored_post(
        row,
        same_page=same_page,
        missed=has_left_its_page(row),
        seen_elsewhere=not same_page and context.has_seen(row),
        may_have_moved=unsettled or pushed or row.page_number > context.thread.page_number,
        provisional=row.first_run == context.run.id,
    )
