"""The marks by which a forgotten post is recognised. Their hashes are stored as tombstones.

A forgotten post leaves several, so that it is still known after its thread has moved, its writer
was renamed, its time shifted or its text was edited.
"""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum

from ugcmill.core.identity import traces
from ugcmill.core.identity.ids import is_distinctive, is_placeholder, letters, plain_name, post_key
from ugcmill.core.identity.times import days_around, exact_minute
from ugcmill.core.identity.written import Written
from ugcmill.core.records import Kind

ANY = ""  # in place of a site, thread, writer or day


class TombstoneKind(StrEnum):
    SITE = "site"
    THREAD = "thread"
    AUTHOR = "author"  # with the site
    # A thread that lost some posts. Its raw pages and its quotes may still hold them.
    PART_OF = "part of"
    # Of one post:
    BLOCK = "block"  # its id; version 0.1 wrote these
    USED_ID = "used id"  # which no other post may get
    TEXT = "text"
    TEXT_OF_AUTHOR = "text of author"  # who was forgotten with all their posts
    SOURCE_ID = "source id"
    MINUTE = "minute"
    OPENING = "opening"
    NAMELESS = "nameless"
    # For the previews on other pages:
    HAS_TRACES = "has traces"  # a site
    PHRASE = "phrase"


Mark = tuple[str, ...]
Neighbours = tuple[str, str]  # the texts of the posts before and after one; empty at an end


def post_marks(post: Written, thread: str, with_author: bool, beside: Neighbours) -> Iterator[Mark]:
    """Give the marks that a forgotten post leaves."""
    day = next(iter(days_around(post.date, post.relative_date)), ANY)
    yield from _marks(post, thread, [day], by_id=True)
    yield from _nameless_marks(post, thread, [day], beside)
    if with_author and is_distinctive(post.own_text):
        yield TombstoneKind.TEXT_OF_AUTHOR, letters(post.own_text)


def _marks(post: Written, thread: str, days: Sequence[str], by_id: bool) -> Iterator[Mark]:
    author, text = plain_name(post.author), letters(post.own_text)
    named, start = not is_placeholder(post.author), traces.opening(post.own_text)
    if is_distinctive(post.own_text):
        yield TombstoneKind.TEXT, thread, ANY, text
        yield TombstoneKind.TEXT, ANY, author, text
    if post.source_id and by_id:
        yield TombstoneKind.SOURCE_ID, thread, post.source_id
    if post.source_id and named and days[0]:  # enough even where ids are places
        yield TombstoneKind.SOURCE_ID, thread, post.source_id, author, days[0]
    if minute := exact_minute(post.date, post.relative_date):
        yield TombstoneKind.MINUTE, thread, minute, "text", text
        if named:
            yield TombstoneKind.MINUTE, thread, minute, "author", author
    for day in days:
        yield TombstoneKind.OPENING, ANY if named and day else thread, author, start, day


def _nameless_marks(
    post: Written, thread: str, days: Sequence[str], beside: Neighbours
) -> Iterator[Mark]:
    """Give marks that need no writer's name. Only neighbours tell one "Thanks" from another."""
    start = traces.opening(post.own_text)
    places = [(side, traces.opening(text)) for side, text in zip("<>", beside, strict=True) if text]
    for place in [()] if is_distinctive(post.own_text) else places:
        yield from ((TombstoneKind.NAMELESS, thread, start, day, *place) for day in days)


def likely_marks(post: Written, thread: str, by_id: bool, beside: Neighbours) -> Iterator[Mark]:
    """Give the marks that would suggest that a post is a forgotten one."""
    days = [*days_around(post.date, post.relative_date), ANY]
    yield from _marks(post, thread, days, by_id)
    yield TombstoneKind.TEXT_OF_AUTHOR, letters(post.own_text)
    if is_placeholder(post.author):
        yield from _nameless_marks(post, thread, days, beside)


def certain_marks(post: Written, thread: str, sites: Collection[str]) -> Iterator[Mark]:
    """Give the marks that would prove it: those of its id and of its writer."""
    date = None if post.relative_date else post.date
    yield TombstoneKind.BLOCK, post.id
    yield TombstoneKind.BLOCK, post_key(thread, post.source_id, post.author, date, post.text)
    yield from ((TombstoneKind.AUTHOR, site, plain_name(post.author)) for site in (ANY, *sites))


def traces_of(post: Written, with_author: bool) -> set[str]:
    """Give the phrases that show a post on another page."""
    names = traces.name_traces(post.author) if with_author else set()
    return names | traces.text_traces(post.own_text)


def is_preview(block: Written, phrases: set[str]) -> bool:
    """Tell whether main text repeats a forgotten post. One phrase may be there by chance."""
    return block.kind == Kind.TEXT and len(phrases & traces.phrases_in(block.own_text)) > 1


def has_traced_quote(block: Written, phrases: set[str]) -> bool:
    """Tell whether a post's quotes may hold a forgotten post."""
    return block.text != block.own_text and not phrases.isdisjoint(traces.phrases_in(block.text))
