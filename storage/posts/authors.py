"""Looking up who wrote, so that their names can be masked in what others wrote."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial

import sqlalchemy as sa

from ugcmill.core.batches import batched
from ugcmill.core.privacy.names import Names
from ugcmill.core.privacy.publisher import Publisher
from ugcmill.core.records import Kind, Label
from ugcmill.storage.database import Connection, Database
from ugcmill.storage.posts.fulltext import numbers_matching
from ugcmill.storage.schema import blocks, threads, urls

BATCH = 5000  # names in one statement
KEPT = 100  # threads
USES = 30  # of a word, that are enough to tell whether it is a name
_WRITERS = (
    sa.select(blocks.c.thread_id, blocks.c.author, blocks.c.staff)
    .where(blocks.c.thread_id.in_(sa.bindparam("threads", expanding=True)))
    .where(blocks.c.author.is_not(None))
    .distinct()
    .order_by(blocks.c.thread_id, blocks.c.author, blocks.c.staff)
)
_OPENER = blocks.alias()
_HEADINGS = (
    sa.select(threads.c.id, threads.c.title, threads.c.url, _OPENER.c.author, _OPENER.c.kind)
    .outerjoin(
        _OPENER,
        (_OPENER.c.thread_id == threads.c.id)
        & (_OPENER.c.position <= 1)
        & (_OPENER.c.kind != Kind.COMMENT),
    )
    .where(threads.c.id.in_(sa.bindparam("threads", expanding=True)))
)
_REPLY = blocks.alias()
_ANSWERED = sa.select(_REPLY.c.parent_id).where(
    _REPLY.c.thread_id == sa.bindparam("thread"), _REPLY.c.parent_id.is_not(None)
)
_ARTICLE = (
    sa.select(blocks.c.own_text, threads.c.title, threads.c.url)
    .join_from(blocks, threads)
    .where(blocks.c.thread_id == sa.bindparam("thread"))
    .where(blocks.c.kind == Kind.TEXT, blocks.c.label == Label.EDITORIAL)
    .where(blocks.c.id.not_in(_ANSWERED))  # an imported `parent_text` is no publisher's
)
_ON_SITE = (
    sa.select(blocks.c.author)
    .join_from(blocks, threads)
    .where(blocks.c.author.in_(sa.bindparam("names", expanding=True)))
    .where(threads.c.site.concat("") == sa.bindparam("site"))  # so that the names' index leads
    .distinct()
    .order_by(blocks.c.author)
)
_SPELLED = re.compile(r"\w+(?:[.-]\w+)*")


def writers_in(connection: Connection, thread_ids: Collection[str]) -> dict[str, dict[str, bool]]:
    """List for each thread everyone who writes in it, and whether they do so as staff."""
    found: dict[str, dict[str, bool]] = {id_: {} for id_ in thread_ids}
    for batch in batched(thread_ids, BATCH):
        for id_, name, staff in connection.execute(_WRITERS, {"threads": batch}):
            found[id_][name] = staff
    return found


def all_names(connection: Connection) -> Iterator[str]:
    """List the names of all writers."""
    query = sa.select(blocks.c.author).distinct()
    return filter(None, connection.scalars(query.execution_options(yield_per=BATCH)))


def accounts_on(connection: Connection, sites: Iterable[str]) -> Iterator[tuple[str, str]]:
    """List each name with its site. The threads lead, so other sites' blocks are not read."""
    for site in sites:
        theirs = sa.select(threads.c.id).where(threads.c.site == site)
        query = sa.select(blocks.c.author).where(blocks.c.thread_id.in_(theirs)).distinct()
        yield from ((name, site) for name in connection.scalars(query) if name)


def places_of(
    connection: Connection, addresses: Collection[str]
) -> dict[str, tuple[str | None, str]]:
    """Give for each of these stored addresses the id of the thread that it shows, and its site."""
    visited = sa.select(*urls.c["url", "thread_id", "site"]).where(urls.c.url.in_(addresses))
    first = sa.select(*threads.c["url", "id", "site"]).where(threads.c.url.in_(addresses))
    return {url: (id_, site) for url, id_, site in connection.execute(visited.union_all(first))}


def _is_coined(database: Database, name: str) -> bool:
    """Whether it is no word besides: most texts that spell it are in threads that it writes in."""
    uses = numbers_matching(f'"{" ".join(_SPELLED.findall(name))}"').limit(USES)
    with database.read() as connection:
        using = sa.select(blocks.c.thread_id).where(blocks.c.number.in_(uses))
        where = connection.scalars(using).all()
        signed = sa.select(blocks.c.thread_id).where(blocks.c.author == name)
        own = set(connection.scalars(signed.where(blocks.c.thread_id.in_(set(where)))))
    return 2 * sum(thread in own for thread in where) >= len(where)


def _article_of(database: Database, thread_id: str) -> str:
    """What a thread's publisher wrote, with its title and address. Empty if there is nothing."""
    with database.read() as connection:
        rows = connection.execute(_ARTICLE, {"thread": thread_id}).all()
    passages = [row.own_text for row in rows]
    return "\n".join([*passages, rows[0].title or "", rows[0].url.title()]) if rows else ""


class StoredAuthors:
    """Who writes in a corpus's threads, as a `Mask` asks for it."""

    def __init__(self, database: Database, queries: tuple[str, ...]) -> None:
        self._database, self._topic = database, queries
        self._known: dict[str, Names] = {}  # by thread
        self._is_coined = lru_cache(BATCH)(partial(_is_coined, database))
        self._article_of = lru_cache(KEPT)(partial(_article_of, database))

    def expect(self, sites: Mapping[str, str]) -> None:
        """Look these threads up at once. Each is given with its site."""
        if not (unknown := sites.keys() - self._known.keys()):
            return
        with self._database.read() as connection:
            rows = writers_in(connection, unknown)
            headings = connection.execute(_HEADINGS, {"threads": list(unknown)}).all()
        titles = {row.id: row.title or "" for row in headings}
        # What was imported with no web address may never have been public.
        by_customers = {
            row.id for row in headings if row.kind == Kind.REVIEW or not row.url.startswith("http")
        }
        openers: dict[str, set[str]] = defaultdict(set)
        for row in headings:
            openers[row.id].add(row.author)
        if len(self._known) > KEPT:
            self._known = {id_: names for id_, names in self._known.items() if id_ in sites}
        for id_, writers in rows.items():
            publisher = Publisher(sites[id_], titles.get(id_, ""), partial(self._article_of, id_))
            guarded = publisher.guarded(writers, openers[id_])
            people = (name for name in writers if name not in guarded)
            self._known[id_] = Names(
                people,
                sorted(guarded),
                self._topic,
                self._is_coined,
                publisher,
                id_ in by_customers,
            )

    def writer_of(self, block_id: str) -> str | None:
        """Give the name of a block's writer."""
        with self._database.read() as connection:
            query = sa.select(blocks.c.author).where(blocks.c.id == block_id)
            name: str | None = connection.scalar(query)
        return name

    def of_thread(self, thread_id: str, site: str) -> Names:
        """Give the names to mask in a thread."""
        if thread_id not in self._known:
            self.expect({thread_id: site})
        return self._known[thread_id]

    def in_text(self, text: str, site: str) -> Names:
        """Give the site's writers whom a text might name, where its thread is not known."""
        words = _SPELLED.findall(text)
        runs = {
            " ".join(words[start : start + length])
            for start, word in enumerate(words)
            for length in ((1, 2, 3) if word[0].isupper() else (1,))
        }
        names = list({form for run in runs for form in (run, run.lower(), run.title())})
        found: list[str] = []
        with self._database.read() as connection:
            for batch in batched(names, BATCH):
                asked = {"names": batch, "site": site}
                found += connection.scalars(_ON_SITE, asked)
        return Names(guarded=found, topic=self._topic)
