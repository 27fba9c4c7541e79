"""Looking up who wrote, so that their names can be masked in what others wrote."""

import re
from collections.abc import Mapping

import sqlalchemy as sa

from ugcmill.storage.database import Database
from ugcmill.storage.names import Names, squeezed
from ugcmill.storage.schema import blocks, threads

BATCH = 5000  # names in one statement
KEPT = 100  # threads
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


class StoredAuthors:
    def __init__(self, database: Database, queries: tuple[str, ...]) -> None:
        self._database, self._topic = database, queries
        self._known: dict[str, Names] = {}  # by thread

    def expect(self, sites: Mapping[str, str]) -> None:
        """Look these threads up at once. Each is given with its site."""
        rows: dict[str, list[tuple[str, bool]]] = {
            id_: [] for id_ in sites if id_ not in self._known
        }
        if not rows:
            return
        with self._database.read() as connection:
            for thread_id, name, staff in connection.execute(_WRITERS, {"threads": list(rows)}):
                rows[thread_id].append((name, staff))
        if len(self._known) > KEPT:
            self._known = {id_: names for id_, names in self._known.items() if id_ in sites}
        self._known |= {id_: self._names(writers, sites[id_]) for id_, writers in rows.items()}

    def _names(self, writers: list[tuple[str, bool]], site: str) -> Names:
        own_name = squeezed(site.partition(".")[0])
        firms = {name: None for name, staff in writers if staff or squeezed(name) == own_name}
        return Names((name for name, _ in writers if name not in firms), firms, self._topic)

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
