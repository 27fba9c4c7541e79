"""Reading blocks back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias

import sqlalchemy as sa

from ugcmill.core.records import Label
from ugcmill.storage.database import Connection
from ugcmill.storage.predictions import (
    ANNOTATIONS,
    VALENCE,
    Annotation,
    has_flag,
    has_valence,
    predictions,
    read_annotations,
)
from ugcmill.storage.privacy import Mask, leads_somewhere
from ugcmill.storage.schema import blocks, thread_queries, threads
from ugcmill.storage.text_index import matching
from ugcmill.storage.topics import ON_TOPIC

ANY_FLAG = "any"
Span: TypeAlias = tuple[float, float]  # with both ends
_masked_title = lru_cache(maxsize=8)(Mask.text)  # a thread's blocks share it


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
    source_id: str | None = None  # the site's own id for the post
    flags: tuple[str, ...] = ()  # the models whose flag stands, the highest score first
    cause: str | None = None  # of the first flag that has one
    valence: float | None = None
    annotations: Mapping[str, Annotation] = field(default_factory=dict)

    @property
    def link(self) -> str | None:
        """Where to see it on the web. An imported post may have no such place."""
        return next(filter(leads_somewhere, (self.permalink or "", self.url)), None)

    def masked(self, mask: Mask) -> "StoredBlock":
        mask = mask.within(self.thread_id, self.site)
        own_text = mask.text(self.own_text, self.site, self.lang, self.author)
        quotes = self.own_text != self.text
        return replace(
            self,
            author=mask.author(self.author, self.site),
            title=self.title and _masked_title(mask, self.title, self.site, self.lang),
            url=mask.address(self.url, self.site),
            permalink=self.permalink and mask.address(self.permalink, self.site),
            text=mask.quoting(self.text, self.own_text, self.site, self.lang, self.author)
            if quotes
            else own_text,
            own_text=own_text,
        )


def ready_to_mask(stream: Iterator[StoredBlock], mask: Mask | None) -> Iterator[StoredBlock]:
    """The same blocks. Their writers are looked up ahead, which beats a query for each thread."""
    while batch := list(islice(stream, 200)):
        if mask and mask.authors:
            mask.authors.expect({block.thread_id: block.site for block in batch})
        yield from batch


FIELDS = tuple(field.name for field in fields(StoredBlock))


@dataclass(frozen=True, slots=True)
class Selection:
    editorial: bool = False  # as well as UGC
    on_topic: bool = False  # only those
    expression: str | None = None  # only blocks whose own text fits this search expression
    since: datetime | None = None  # only blocks first seen from then on
    # A block must fit each of these that is given, and any one of its values.
    sites: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    threads: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    accounts: tuple[tuple[str, str], ...] = ()  # further authors, each by name and site
    flags: tuple[str, ...] = ()  # models whose flag stands, or ANY_FLAG
    upheld: bool = False  # only flags that a moderator upheld
    dates: tuple[str, str] | None = None  # the first and last year, month or day
    rating: Span | None = None
    valence: Span | None = None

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
        choices = (
            (threads.c.site, self.sites),
            (blocks.c.lang, self.languages),
            (blocks.c.kind, self.kinds),
            (blocks.c.thread_id, self.threads),
        )
        conditions += (column.in_(values) for column, values in choices if values)
        if self.authors or self.accounts:
            on_site = ((blocks.c.author == n) & (threads.c.site == s) for n, s in self.accounts)
            conditions.append(sa.or_(blocks.c.author.in_(self.authors), *on_site))
        if self.flags or self.upheld:
            conditions.append(has_flag(self.by_its_models(), self.upheld))
        if self.dates:
            first, last = self.dates
            conditions.append(sa.func.substr(blocks.c.date, 1, len(first)) >= first)
            conditions.append(sa.func.substr(blocks.c.date, 1, len(last)) <= last)
        if self.rating:
            conditions.append(blocks.c.rating.between(*self.rating))
        if self.valence:
            conditions.append(has_valence(*self.valence))
        return conditions

    def by_its_models(self) -> sa.ColumnElement[bool]:
        """For a query on `predictions`: those of the models that `flags` names, or else all."""
        named = self.flags and ANY_FLAG not in self.flags
        return predictions.c.model.in_(self.flags) if named else sa.true()


_QUERIES = (
    sa.select(sa.func.aggregate_strings(thread_queries.c.query, "\n"))
    .where(thread_queries.c.thread_id == threads.c.id)
    .scalar_subquery()
)
_COLUMNS: dict[str, Any] = {
    **{column.name: column for column in (*threads.c, *blocks.c)},
    "on_topic": ON_TOPIC,
    "queries": _QUERIES,
    "annotations": ANNOTATIONS,
}
# For a query that `stored_block` can read.
STORED_BLOCKS = sa.select(
    *(_COLUMNS[name].label(name) for name in FIELDS if name in _COLUMNS)
).join_from(blocks, threads)


def stored_block(row: sa.Row[Any]) -> StoredBlock:
    values = row._asdict()
    values["queries"] = tuple(sorted(row.queries.split("\n"))) if row.queries else ()
    for name in ("first_seen", "edited_at", "gone_at"):
        values[name] = values[name] and values[name].isoformat(timespec="seconds")
    said = values["annotations"] = read_annotations(row.annotations)
    standing = (name for name in said if said[name].stands)
    flags = tuple(sorted(standing, key=lambda name: -(said[name].score or 0)))
    return StoredBlock(
        **values,
        flags=flags,
        cause=next((said[name].cause for name in flags if said[name].cause), None),
        valence=said[VALENCE].score if VALENCE in said else None,
    )


def select_blocks(connection: Connection, selection: Selection) -> Iterator[StoredBlock]:
    """Thread by thread, each in reading order: main text first, then posts."""
    order = (blocks.c.thread_id, blocks.c.kind != "text", blocks.c.position)
    query = STORED_BLOCKS.where(*selection.conditions()).order_by(*order)
    return map(stored_block, connection.execute(query.execution_options(yield_per=500)))


def blocks_by_id(connection: Connection, ids: Sequence[str]) -> Iterator[StoredBlock]:
    query = STORED_BLOCKS.where(blocks.c.id.in_(ids)).order_by(blocks.c.number)
    return map(stored_block, connection.execute(query))


def count_blocks(connection: Connection, selection: Selection) -> int:
    query = sa.select(sa.func.count()).join_from(blocks, threads).where(*selection.conditions())
    return connection.scalar(query) or 0


def all_sites(connection: Connection) -> list[str]:
    return list(connection.scalars(sa.select(threads.c.site).distinct().order_by(threads.c.site)))


def all_authors(connection: Connection) -> Iterator[tuple[str, str]]:
    """Each name with its site."""
    query = sa.select(blocks.c.author, threads.c.site).join_from(blocks, threads).distinct()
    rows = connection.execute(query.execution_options(yield_per=2000))
    return ((author, site) for author, site in rows if author)
