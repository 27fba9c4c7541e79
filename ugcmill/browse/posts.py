"""What a reader browses: a page of matches, and a post within its thread."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import NamedTuple

from ugcmill.browse.facets import Facets, count_facets
from ugcmill.browse.hints import search_hints
from ugcmill.core.errors import NotFoundError
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.query import Query
from ugcmill.core.stored_block import StoredBlock, all_masked
from ugcmill.core.text.expressions import Phrase
from ugcmill.core.text.highlights import Piece, excerpt, highlight
from ugcmill.core.text.inflections import phrases_of
from ugcmill.storage.corrections import corrections_of
from ugcmill.storage.posts.context import numbers_of
from ugcmill.storage.posts.conversations import Version, earlier_versions, outline
from ugcmill.storage.posts.read import blocks_by_id
from ugcmill.storage.posts.search import search_blocks
from ugcmill.storage.store import Store
from ugcmill.storage.themes import theme_names

PAGE = 20  # matches
PAGES = 50  # that can be turned; the rest is for a narrower search, or an export
EXCERPT = 360  # characters
THREAD_PAGE = 50  # posts


class Match(NamedTuple):
    block: StoredBlock
    excerpt: list[Piece]


@dataclass(frozen=True, slots=True)
class Matches:
    matches: list[Match]
    page: int
    last: int
    facets: Facets
    hints: Sequence[str]  # on what the search may have meant

    @property
    def cut_short(self) -> bool:
        return self.page == PAGES and self.page * PAGE < self.facets.total


class Passage(NamedTuple):
    quoted: bool
    pieces: list[Piece]


@dataclass(frozen=True, slots=True)
class Post:
    block: StoredBlock
    passages: list[Passage]
    versions: list[Version]
    depth: int
    parent: StoredBlock | None
    corrected: bool  # by hand


@dataclass(frozen=True, slots=True)
class Thread:
    focus: StoredBlock
    main_text: list[Post]  # on the first page only
    posts: list[Post]
    size: int  # posts on all pages
    page: int
    last: int
    themes: list[str]  # that a post can be given
    has_topic: bool


def _paged(page: int, size: int, per_page: int) -> tuple[int, int]:
    """Give the nearest page that exists, and the last."""
    last = max(math.ceil(size / per_page), 1)
    return min(max(page, 1), last), last


def read_matches(
    corpus: Store, mask: Mask | None, selection: Query, order: str, page: int
) -> Matches:
    """Read one page of a resolved query's matches."""
    phrases = phrases_of(selection.search, selection.inflect)
    with corpus.database.read() as connection:
        counted = count_facets(connection, selection, mask)
        hints = list(search_hints(connection, selection, mask))
        page, last = _paged(page, min(counted.total, PAGES * PAGE), PAGE)
        found = search_blocks(connection, selection, order, page * PAGE)
        shown = list(all_masked(islice(found, (page - 1) * PAGE, None), mask))
    matches = [Match(b, excerpt(b.own_text or b.text, phrases, EXCERPT)) for b in shown]
    return Matches(matches, page, last, counted, hints)


def _passages(block: StoredBlock, phrases: Sequence[Phrase]) -> Iterator[Passage]:
    """Cut a post into quotes and own lines. Search does not read quotes, so they get no marks."""
    own = set(block.own_text.split("\n"))
    lines = filter(str.strip, block.text.split("\n"))
    for quoted, run in groupby(lines, lambda line: line not in own):
        if quoted:
            yield Passage(True, [Piece("\n".join(line.removeprefix("> ") for line in run), False)])
        else:
            yield from (Passage(False, highlight(line, phrases)) for line in run)


def read_thread(
    corpus: Store, mask: Mask | None, block_id: str, page: int | None, expression: str | None
) -> Thread:
    """Read a page of a block's thread, by default the one that holds the block."""
    phrases = phrases_of(expression)

    def shown_as(block: StoredBlock) -> StoredBlock:
        return block.masked(mask) if mask else block

    with corpus.database.read() as connection:
        focus = next(blocks_by_id(connection, [block_id]), None)
        main_text, places = outline(connection, focus.thread_id) if focus else ([], [])
        order = dict.fromkeys(main_text, 0) | {place.id: n for n, place in enumerate(places)}
        if not focus or (before := order.get(block_id)) is None:
            raise NotFoundError("The corpus has no such post, or no longer.")
        page, last = _paged(page or before // THREAD_PAGE + 1, len(places), THREAD_PAGE)
        main_text = main_text if page == 1 else []
        shown = dict(places[(page - 1) * THREAD_PAGE : page * THREAD_PAGE])
        stored = {block.id: block for block in blocks_by_id(connection, [*main_text, *shown])}
        versions = earlier_versions(connection, list(stored))
        numbers, themes = numbers_of(connection, list(stored)), theme_names(connection) or []
        corrected = {number for number, _ in corrections_of(connection, [*numbers.values()])}
        answered = {block.parent_id for block in stored.values() if block.parent_id}
        stored |= {b.id: b for b in blocks_by_id(connection, list(answered - stored.keys()))}
    masked = {id_: shown_as(block) for id_, block in stored.items()}

    def post(id_: str, depth: int = 0) -> Post:
        block = masked[id_]
        earlier = [
            Version(shown_as(replace(stored[id_], text=text)).text, replaced_at)
            for text, replaced_at in versions.get(id_, ())
        ]
        parent = masked.get(block.parent_id or "")
        return Post(
            block,
            list(_passages(block, phrases)),
            earlier,
            depth,
            parent,
            numbers[id_] in corrected,
        )

    posts = [post(id_, depth) for id_, depth in shown.items()]
    return Thread(
        shown_as(focus),
        list(map(post, main_text)),
        posts,
        len(places),
        page,
        last,
        themes,
        bool(corpus.topic.queries),
    )
