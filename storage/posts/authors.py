"""Looking up who wrote, so that their names can be masked in what others wrote."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache, partial

import sqlalchemy as sa

from ugcmill.core.privacy.names import Names, squeezed
from ugcmill.storage.database import Connection, Database
from ugcmill.storage.posts.fulltext import numbers_matching
from ugcmill.storage.schema import blocks, threads, urls

BATCH = 5000  # names in one statement
KEPT = 100  # threads
USES = 100  # of a word, that are enough to tell whether it is a name
_WRITERS = (
    sa.select(blocks.c.thread_id, blocks.c.author, blocks.c.staff)
    .where(blocks.c.thread_id.in_(sa.bindparam("threads", expanding=True)))
    .where(blocks.c.author.is_not(None))
    .distinct()
    .order_by(blocks.c.thread_id, blocks.c.author, blocks.c.staff)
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
    """For each thread, everyone who writes in it, and whether they do so as staff."""
    ids = list(thread_ids)
    found: dict[str, dict[str, bool]] = {id_: {} for id_ in ids}
    for start in range(0, len(ids), BATCH):
        batch = {"threads": ids[start : start + BATCH]}
        for id_, name, staff in connection.execute(_WRITERS, batch):
            found[id_][name] = staff
    return found


def all_names(connection: Connection) -> Iterator[str]:
    query = sa.select(blocks.c.author).distinct()
    return filter(None, connection.scalars(query.execution_options(yield_per=BATCH)))


def accounts_on(connection: Connection, sites: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each name with its site. The threads lead, so that other sites' blocks are never read."""
    for site in sites:
        theirs = sa.select(threads.c.id).where(threads.c.site == site)
        query = sa.select(blocks.c.author).where(blocks.c.thread_id.in_(theirs)).distinct()
        yield from ((name, site) for name in connection.scalars(query) if name)


def threads_by_url(connection: Connection, addresses: Collection[str]) -> dict[str, str]:
    """The thread's id, for those addresses that show one."""
    visited = sa.select(urls.c.url, urls.c.thread_id).where(urls.c.url.in_(addresses))
    first = sa.select(threads.c.url, threads.c.id).where(threads.c.url.in_(addresses))
    return {url: id_ for url, id_ in connection.execute(visited.union_all(first)) if id_}


def _is_coined(database: Database, name: str) -> bool:
    """Whether it is no word besides: most texts that spell it are in threads that it writes in."""
    uses = numbers_matching(f'"{name}"').limit(USES)
    with database.read() as connection:
        using = sa.select(blocks.c.thread_id).where(blocks.c.number.in_(uses))
        where = connection.scalars(using).all()
        signed = sa.select(blocks.c.thread_id).where(blocks.c.author == name)
        own = set(connection.scalars(signed.where(blocks.c.thread_id.in_(set(where)))))
    return 2 * sum(thread in own for thread in where) >= len(where)


class StoredAuthors:
    def __init__(self, database: Database, queries: tuple[str, ...]) -> None:
        self._database, self._topic = database, queries
        self._known: dict[str, Names] = {}  # by thread
        self._is_coined = lru_cache(BATCH)(partial(_is_coined, database))

    def expect(self, sites: Mapping[str, str]) -> None:
        """Look these threads up at once. Each is given with its site."""
        if not (unknown := sites.keys() - self._known.keys()):
            return
        with self._database.read() as connection:
            rows = writers_in(connection, unknown)
        if len(self._known) > KEPT:
            self._known = {id_: names for id_, names in self._known.items() if id_ in sites}
        self._known |= {id_: self._names(writers, sites[id_]) for id_, writers in rows.items()}

    def _names(self, writers: Mapping[str, bool], site: str) -> Names:
        own_name = squeezed(site.partition(".")[0])
        firms = {name: None for name in writers if writers[name] or squeezed(name) == own_name}
        people = (name for name in writers if name not in firms)
        return Names(people, firms, self._topic, self._is_coined)

    def writer_of(self, block_id: str) -> str | None:
        with self._database.read() as connection:
            query = sa.select(blocks.c.author).where(blocks.c.id == block_id)
            name: str | None = connection.scalar(query)
        return name

    def of_thread(self, thread_id: str, site: str) -> Names:
        self.expect({thread_id: site})
        return self._known[thread_id]

    def in_text(self, text: str, site: str) -> Names:
        """For a text whose thread is not known: the site's writers whom its words might name."""
        words = _SPELLED.findall(text)
        runs = {
            " ".join(words[start : start + length])
            for start, word in enumerate(words)
            for length in ((1, 2, 3) if word[0].isupper() else (1,))
        }
        names = list({form for run in runs for form in (run, run.lower(), run.title())})
        found: list[str] = []
        with self._database.read() as connection:
            for start in range(0, len(names), BATCH):
                asked = {"names": names[start : start + BATCH], "site": site}
                found += connection.scalars(_ON_SITE, asked)
        return Names(guarded=found, topic=self._topic)
