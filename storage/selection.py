"""Reading blocks back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from ugcmill.core.records import Label
from ugcmill.storage.database import Connection
from ugcmill.storage.privacy import Mask
from ugcmill.storage.schema import blocks, thread_queries, threads
from ugcmill.storage.text_index import matching
from ugcmill.storage.topics import ON_TOPIC


@dataclass(frozen=True, slots=True)
class StoredBlock:
    """A block with what the corpus adds. Exports have these fields, in this order."""

    id: str
    site: str
    title: str | None
    kind: str
    author: str | None
    date: str | None
    rating: float | None
    text: str
    own_text: str
    lang: str | None
    label: str | None
    ugc_score: float | None
    on_topic: bool
    queries: tuple[str, ...]
    url: str
    permalink: str | None
    thread_id: str
    parent_id: str | None
    position: int
    first_seen: str
    edited_at: str | None
    gone_at: str | None
    duplicate_of: str | None
    train_ok: bool
    model: str | None

    def masked(self, mask: Mask) -> "StoredBlock":
        text = mask.text(self.text, self.site, self.lang)
        quotes = self.own_text != self.text
        return replace(
            self,
            author=mask.author(self.author, self.site),
            title=self.title and mask.text(self.title, self.site, self.lang),
            text=text,
            own_text=mask.text(self.own_text, self.site, self.lang) if quotes else text,
        )


FIELDS = tuple(field.name for field in fields(StoredBlock))


@dataclass(frozen=True, slots=True)
class Selection:
    editorial: bool = False  # as well as UGC
    on_topic: bool = False  # only those
    expression: str | None = None  # only blocks whose own text fits this search expression
    since: datetime | None = None  # only blocks first seen from then on

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        """For a query on `blocks` joined with `threads`."""
        conditions = [sa.not_(blocks.c.retired)]
        if not self.editorial:
            conditions.append(blocks.c.label == Label.UGC)
        if self.on_topic:
            conditions.append(ON_TOPIC)
        if self.since:
            conditions.append(blocks.c.first_seen >= self.since)
        if self.expression is not None:
            conditions.append(matching(self.expression))
        return conditions


_QUERIES = (
    sa.select(sa.func.aggregate_strings(thread_queries.c.query, "\n"))
    .where(thread_queries.c.thread_id == threads.c.id)
    .scalar_subquery()
)
_COLUMNS: dict[str, Any] = {
    **{column.name: column for column in (*threads.c, *blocks.c)},
    "on_topic": ON_TOPIC,
    "queries": _QUERIES,
}
# For a query that `stored_block` can read.
STORED_BLOCKS = sa.select(*(_COLUMNS[name].label(name) for name in FIELDS)).join_from(
    blocks, threads
)


def stored_block(row: sa.Row[Any]) -> StoredBlock:
    values = row._asdict()
    values["queries"] = tuple(sorted(row.queries.split("\n"))) if row.queries else ()
    for name in ("first_seen", "edited_at", "gone_at"):
        values[name] = values[name] and values[name].isoformat(timespec="seconds")
    return StoredBlock(**values)


def select_blocks(connection: Connection, selection: Selection) -> Iterator[StoredBlock]:
    """Thread by thread, each in reading order: main text first, then posts."""
    order = (blocks.c.thread_id, blocks.c.kind != "text", blocks.c.position)
    query = STORED_BLOCKS.where(*selection.conditions()).order_by(*order)
    return map(stored_block, connection.execute(query.execution_options(yield_per=500)))


def blocks_by_id(connection: Connection, ids: Sequence[str]) -> Iterator[StoredBlock]:
    query = STORED_BLOCKS.where(blocks.c.id.in_(ids)).order_by(blocks.c.number)
    return map(stored_block, connection.execute(query))
