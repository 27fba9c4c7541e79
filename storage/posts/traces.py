"""Finding the previews and quotes of posts on the other pages of their sites."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa

from ugcmill.core.compression import DamagedPageError, unpacked
from ugcmill.core.identity import traces
from ugcmill.core.identity.marks import has_traced_quote, is_preview
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import Kind, Page
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.tombstones import traces_on
from ugcmill.storage.schema import blocks, pages, threads, urls, versions

SAMPLE = 2000  # remaining posts, from which a site's stock phrases are learned
_NONE = sa.false()


@dataclass(slots=True)
class Traces:
    """Where some posts show outside their own rows."""

    phrases: set[str] = field(default_factory=set)
    sites: set[str] = field(default_factory=set)
    pages: list[int] = field(default_factory=list)  # by the id of their URL
    previews: list[int] = field(default_factory=list)  # main text, by block number
    quoting: list[int] = field(default_factory=list)  # by block number
    outdated: list[str] = field(default_factory=list)  # ids of blocks, for their earlier versions


def find_traces(
    connection: Connection,
    targeted: sa.ColumnElement[bool],
    names: tuple[str, ...],
    most: int,
    unsought: sa.ColumnElement[bool] = _NONE,
) -> Traces:
    """Search the sites of some blocks for these names, and for `most` phrases of each block.

    The blocks in `unsought` give no phrases.
    """
    found = Traces()
    touched = sa.select(blocks.c.thread_id).where(targeted).correlate(None)
    found.sites.update(
        connection.scalars(sa.select(threads.c.site).where(threads.c.id.in_(touched)))
    )
    found.sites.update(
        connection.scalars(sa.select(urls.c.site).where(urls.c.thread_id.in_(touched)))
    )
    for query in (sa.select(blocks.c.own_text), sa.select(versions.c.text).join(blocks)):
        sought = query.where(targeted, unsought.is_not(True))
        for text in connection.scalars(sought.execution_options(yield_per=2000)):
            found.phrases |= traces.text_traces(text, most)
    spared = blocks.c.number.not_in(sa.select(blocks.c.number).where(targeted).correlate(None))
    posts = sa.select(blocks.c.own_text).where(spared, blocks.c.kind != Kind.TEXT).limit(SAMPLE)
    for beside in (touched, sa.select(threads.c.id).where(threads.c.site.in_(found.sites))):
        texts = connection.scalars(posts.where(blocks.c.thread_id.in_(beside)))
        found.phrases -= traces.stock_phrases(texts)
    found.phrases.update(*map(traces.name_traces, names))

    def shows_phrase(page: Page) -> bool:
        return not found.phrases.isdisjoint(traces.phrases_in(traces.page_text(unpacked(page))))

    for site in found.sites:
        found.pages += _pages_with(connection, site, shows_phrase)
        _search_blocks(connection, site, spared, found)
    return found


def pages_with_old_traces(connection: Connection, site: str) -> Traces:
    """Search a site's raw pages for what was forgotten before its posts were known to be there."""
    found = _pages_with(connection, site, lambda page: bool(traces_on(connection, page)))
    return Traces(pages=list(found))


def _pages_with(
    connection: Connection, site: str, has_trace: Callable[[Page], bool]
) -> Iterator[int]:
    query = sa.select(pages, urls.c.outcome).join(urls).where(urls.c.site == site)
    for row in connection.execute(query.execution_options(yield_per=20)):
        try:  # an index may preview posts that we never saw
            if row.outcome == Outcome.LISTING or has_trace(Page(row.url, row.body, row.headers)):
                yield row.url_id
        except DamagedPageError:  # a part of it may still be readable
            yield row.url_id


def _search_blocks(
    connection: Connection, site: str, spared: sa.ColumnElement[bool], found: Traces
) -> None:
    of_site = blocks.c.thread_id.in_(sa.select(threads.c.id).where(threads.c.site == site))
    may_repeat = (blocks.c.kind == Kind.TEXT) | (blocks.c.text != blocks.c.own_text)
    query = sa.select(*blocks.c["number", "kind", "text", "own_text"])
    query = query.where(of_site, spared, may_repeat)
    for row in connection.execute(query.execution_options(yield_per=2000)):
        if is_preview(row, found.phrases):
            found.previews.append(row.number)
        elif has_traced_quote(row, found.phrases):
            found.quoting.append(row.number)
    earlier = sa.select(versions.c.block_id, versions.c.text).join(blocks).where(of_site, spared)
    for block_id, text in connection.execute(earlier.execution_options(yield_per=2000)):
        if not found.phrases.isdisjoint(traces.phrases_in(text)):
            found.outdated.append(block_id)
