"""Looking up who wrote, so that their names can be masked in what others wrote."""

import re
from functools import lru_cache

import sqlalchemy as sa

from ugcmill.storage.database import Database
from ugcmill.storage.names import Names, squeezed
from ugcmill.storage.schema import blocks, threads

BATCH = 5000  # names in one statement
_WRITERS = (
    sa.select(blocks.c.author, blocks.c.staff)
    .where(blocks.c.thread_id == sa.bindparam("thread"), blocks.c.author.is_not(None))
    .distinct()
    .order_by(blocks.c.author, blocks.c.staff)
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
        self._database = database
        self._topic = queries
        self.of_thread = lru_cache(maxsize=128)(self._of_thread)

    def _of_thread(self, thread_id: str, site: str) -> Names:
        with self._database.read() as connection:
            rows = connection.execute(_WRITERS, {"thread": thread_id}).all()
        own_name = squeezed(site.partition(".")[0])
        firms = {name: None for name, staff in rows if staff or squeezed(name) == own_name}
        return Names((name for name, _ in rows if name not in firms), firms, self._topic)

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
