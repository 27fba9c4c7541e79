"""A block as a corpus gives it back, and its masked form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache

from ugcmill.core.annotations import Result
from ugcmill.core.batches import batched
from ugcmill.core.privacy.mask import Mask, is_usable_link
from ugcmill.core.privacy.spans import Span, moved, replaced
from ugcmill.core.tags import Tag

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
        return next(filter(is_usable_link, (self.permalink or "", self.url)), None)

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
    for block in prefetching_authors(blocks, mask):
        mask = mask and mask.within(block.thread_id, block.site)  # once for a run of its blocks
        yield block.masked(mask) if mask else block


def prefetching_authors(blocks: Iterable[StoredBlock], mask: Mask | None) -> Iterator[StoredBlock]:
    """Pass blocks on, and look their writers up ahead, which beats a query for each thread."""
    for batch in batched(blocks, 200):
        if mask and mask.authors:
            mask.authors.expect({block.thread_id: block.site for block in batch})
        yield from batch


FIELDS = tuple(field.name for field in fields(StoredBlock))
