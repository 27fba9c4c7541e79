"""Reading blocks back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from itertools import islice
from typing import Any

import sqlalchemy as sa

from ugcmill.core.annotations import THEMES, AnalysisInfo, AnalysisKind, Result
from ugcmill.core.privacy.mask import Mask, leads_somewhere
from ugcmill.core.privacy.spans import Span, moved, replaced
from ugcmill.core.query import Query
from ugcmill.core.sentiment import VALENCE
from ugcmill.core.tags import Tag, tags_of
from ugcmill.storage.annotations import all_analyses, results_of
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.fields import fields_of
from ugcmill.storage.posts.filters import conditions
from ugcmill.storage.schema import blocks, thread_queries, threads

_masked_title = lru_cache(maxsize=8)(Mask.text)  # a thread's blocks share it


@dataclass(frozen=True, slots=True)
class ThemeSpan:
    """A theme of a post, with the clause of `own_text` that shows it, and its sentiment."""

    theme: str
    valence: float | None
    start: int
    end: int

    def moved(self, spans: Sequence[Span]) -> "ThemeSpan":
        """Give the same clause in the text in which these spans were masked."""
        return ThemeSpan(self.theme, self.valence, *moved(self.start, self.end, spans))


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
    topic_score: float | None = None  # 0 to 1, on topic from 0.5; None with no query
    flags: tuple[str, ...] = ()  # the models whose flag stands, the highest score first
    cause: str | None = None  # of the first flag that has one
    valence: float | None = None
    annotations: Mapping[str, Result] = field(default_factory=dict)
    themes: tuple[ThemeSpan, ...] = ()  # the main one first
    fields: Mapping[str, str] = field(default_factory=dict)  # an imported table's other columns
    tags: tuple[Tag, ...] = ()

    @property
    def link(self) -> str | None:
        """Where to see it on the web. An imported post may have no such place."""
        return next(filter(leads_somewhere, (self.permalink or "", self.url)), None)

    def masked(self, mask: Mask) -> "StoredBlock":
        """Give the block with pseudonyms, and without personal data."""
        mask = mask.within(self.thread_id, self.site)
        spans = mask.spans(self.own_text, self.site, self.lang, self.author)
        own_text = replaced(self.own_text, spans)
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
            themes=tuple(each.moved(spans) for each in self.themes) if spans else self.themes,
            fields={n: mask.cell(n, v, self.site, self.lang) for n, v in self.fields.items()},
            source_id=self.source_id and mask.identifier(self.source_id, self.site),
        )


def all_masked(blocks: Iterable[StoredBlock], mask: Mask | None) -> Iterator[StoredBlock]:
    """Mask blocks, or with no mask give them as they are."""
    return (block.masked(mask) for block in looking_ahead(blocks, mask)) if mask else iter(blocks)


def looking_ahead(blocks: Iterable[StoredBlock], mask: Mask | None) -> Iterator[StoredBlock]:
    """Pass blocks on, and look their writers up ahead, which beats a query for each thread."""
    stream = iter(blocks)
    while batch := list(islice(stream, 200)):
        if mask and mask.authors:
            mask.authors.expect({block.thread_id: block.site for block in batch})
        yield from batch


FIELDS = tuple(field.name for field in fields(StoredBlock))


_QUERIES = (
    sa.select(sa.func.aggregate_strings(thread_queries.c.query, "\n"))
    .where(thread_queries.c.thread_id == threads.c.id)
    .scalar_subquery()
)
_COLUMNS: dict[str, Any] = {
    **{column.name: column for column in (*threads.c, *blocks.c)},
    "queries": _QUERIES,
}
_SELECTED = [name for name in FIELDS if name in _COLUMNS]
# For a query that `stored_blocks` can read.
STORED_BLOCKS = sa.select(
    blocks.c.number, *(_COLUMNS[name].label(name) for name in _SELECTED)
).join_from(blocks, threads)


def stored_blocks(connection: Connection, query: sa.Select[Any]) -> Iterator[StoredBlock]:
    """Stream the blocks that a query on `STORED_BLOCKS` finds, with their annotations."""
    taggers = all_analyses(connection, AnalysisKind.TAG)
    for rows in connection.execute(query.execution_options(yield_per=500)).partitions():
        numbers = [row[0] for row in rows]
        results, own = results_of(connection, numbers), fields_of(connection, numbers)
        yield from (_stored_block(row, results[row[0]], own[row[0]], taggers) for row in rows)


def _stored_block(
    row: sa.Row[Any], said: dict[str, Result], own: dict[str, str], taggers: Sequence[AnalysisInfo]
) -> StoredBlock:
    tagged = {info.name: said.pop(info.name) for info in taggers if info.name in said}
    themes = said.pop(THEMES).keyed if THEMES in said else ()
    values: dict[str, Any] = dict(zip(_SELECTED, row[1:], strict=True))
    queries = values["queries"]
    values["queries"] = tuple(sorted(queries.split("\n"))) if queries else ()
    for name in ("first_seen", "edited_at", "gone_at"):
        values[name] = values[name] and values[name].isoformat(timespec="seconds")
    standing = (name for name in said if said[name].is_active_flag)
    flags = tuple(sorted(standing, key=lambda name: -(said[name].score or 0)))
    return StoredBlock(
        **values,
        annotations=said,
        themes=tuple(ThemeSpan(each.key, each.score, *each.span) for each in themes if each.span),
        fields=own,
        tags=tags_of(tagged, taggers) if tagged else (),
        flags=flags,
        cause=next((said[name].cause for name in flags if said[name].cause), None),
        valence=said[VALENCE].score if VALENCE in said else None,
    )


def select_blocks(connection: Connection, selection: Query) -> Iterator[StoredBlock]:
    """Read a selection thread by thread, each in reading order: main text first, then posts."""
    order = (blocks.c.thread_id, blocks.c.kind != "text", blocks.c.position)
    query = STORED_BLOCKS.where(*conditions(selection)).order_by(*order)
    return stored_blocks(connection, query)


def blocks_by_id(connection: Connection, ids: Sequence[str]) -> Iterator[StoredBlock]:
    """Read the blocks with these ids, in the order in which they were stored."""
    query = STORED_BLOCKS.where(blocks.c.id.in_(ids)).order_by(blocks.c.number)
    return stored_blocks(connection, query)


def blocks_by_number(connection: Connection, numbers: Sequence[int]) -> dict[int, StoredBlock]:
    """Read the blocks with these numbers, which must exist."""
    query = STORED_BLOCKS.where(blocks.c.number.in_(numbers)).order_by(blocks.c.number)
    return dict(zip(sorted(set(numbers)), stored_blocks(connection, query), strict=True))


def all_sites(connection: Connection) -> list[str]:
    """List the sites that have a thread."""
    return list(connection.scalars(sa.select(threads.c.site).distinct().order_by(threads.c.site)))
