"""Scratch space on disk for an import, so that its memory does not grow with the file.

It is a private SQLite database, which the system removes even if the process is killed.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby, islice
from typing import Generic, NamedTuple, TypeVar

from ugcmill.core.errors import UgcmillError

R = TypeVar("R")
P = TypeVar("P")

BATCH = 200  # rows that are pickled together
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -8000;
PRAGMA temp_store = FILE;
CREATE TABLE batches (data);
CREATE TABLE payloads (seq INTEGER PRIMARY KEY, data);
CREATE TABLE posts (
    seq INTEGER PRIMARY KEY, row, site, source_id, parent_id, own_thread, follows_parent, is_loose,
    text_hash, twin_key, position, moment, size, thread
);
CREATE TABLE stored (site, source_id, thread, PRIMARY KEY (site, source_id)) WITHOUT ROWID;
"""
_IN_ORDER = """
WITH marked AS (
    SELECT seq, thread, twin_key, size, min(seq) OVER whole AS first, CASE
        WHEN min(position IS NOT NULL) OVER whole THEN position
        WHEN min(moment IS NOT NULL) OVER whole THEN moment END AS rank
    FROM posts
    WHERE source_id IS NULL OR seq IN (SELECT max(seq) FROM posts GROUP BY thread, source_id)
    WINDOW whole AS (PARTITION BY thread)
), placed AS (
    SELECT *, sum(size) OVER (PARTITION BY thread ORDER BY rank, seq) - size + 1 AS place
    FROM marked
)
SELECT thread, seq, place,
    min(place) OVER (PARTITION BY thread, coalesce(twin_key, 'own ' || seq)) AS twins
FROM placed ORDER BY first, twins, place
"""


class PostKeys(NamedTuple):
    """What it takes to put a post into its thread, and there into its place."""

    row: int
    site: str
    source_id: str | None
    parent_id: str | None
    own_thread: str  # the thread's id, unless it goes where its parent is
    follows_parent: bool
    is_loose: bool  # it says nothing of its thread, so an earlier import may
    text_hash: int
    twin_key: int | None  # posts without ids that share it must be given theirs together
    position: int | None
    moment: float | None
    size: int  # places that it takes: two with the company's reply


class Staging(Generic[R, P]):
    """Holds a file's rows, and then its posts, which it gives back thread by thread."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute
        database.executescript(_SCHEMA)

    def add_rows(self, rows: Iterable[R]) -> None:
        remaining = iter(rows)
        while batch := list(islice(remaining, BATCH)):
            self._run("INSERT INTO batches VALUES (?)", [pickle.dumps(batch)])

    def rows(self) -> Iterator[R]:
        for (data,) in self._run("SELECT data FROM batches ORDER BY rowid"):
            yield from pickle.loads(data)

    def add_posts(self, posts: Iterable[tuple[PostKeys, P]]) -> int:
        """Take in the posts. Gives their number."""
        seq, values = 0, ", ".join("?" * (len(PostKeys._fields) + 1))
        for seq, (keys, post) in enumerate(posts, 1):
            self._run(f"INSERT INTO posts VALUES ({values}, NULL)", (seq, *keys))
            self._run("INSERT INTO payloads VALUES (?, ?)", (seq, pickle.dumps(post)))
        self._run("CREATE INDEX by_id ON posts (site, source_id)")
        return seq

    def has_loose_replies(self) -> bool:
        return bool(self._run("SELECT 1 FROM posts WHERE is_loose").fetchone())

    def add_stored(self, posts: Iterable[tuple[str, str, str]]) -> None:
        """Take in the site, own id and thread of the posts of earlier imports."""
        self._database.executemany("INSERT OR REPLACE INTO stored VALUES (?, ?, ?)", posts)

    def assign_threads(self) -> None:
        """Put a reply that names no thread where it is stored already, or else its parent is."""
        stored = "(SELECT s.thread FROM stored s WHERE s.site = posts.site AND s.source_id = {})"
        homes = ", ".join(stored.format(f"posts.{name}") for name in ("source_id", "parent_id"))
        self._run(
            "UPDATE posts SET thread = CASE WHEN NOT follows_parent THEN own_thread "
            f"WHEN is_loose THEN coalesce({homes}) END"
        )
        columns = "SELECT seq, site, parent_id, own_thread, thread FROM posts"
        following = f"{columns} WHERE thread IS NULL AND seq > ? ORDER BY seq LIMIT 1"
        by_id = f"{columns} WHERE site = ? AND source_id = ? ORDER BY seq DESC LIMIT 1"
        seq = 0
        while top := self._run(following, [seq]).fetchone():
            chain = {seq := top[0]}
            while top[4] is None:
                parent = self._run(by_id, top[1:3]).fetchone()
                if not parent or parent[0] in chain:
                    break
                chain.add((top := parent)[0])
            settled = [(top[4] or top[3], member) for member in chain]
            self._database.executemany("UPDATE posts SET thread = ? WHERE seq = ?", settled)

    def clashes(self) -> Iterator[tuple[int, int, str]]:
        """Find each row with the id of an earlier row of its thread, and another text."""
        yield from self._run(
            "SELECT row, first_row, source_id FROM (SELECT seq, row, source_id, text_hash, "
            "first_value(row) OVER same AS first_row, first_value(text_hash) OVER same AS first "
            "FROM posts WHERE source_id IS NOT NULL "
            "WINDOW same AS (PARTITION BY thread, source_id ORDER BY seq)) "
            "WHERE text_hash != first ORDER BY seq"
        )

    def threads(self, max_bytes: int) -> Iterator[tuple[str, Iterator[list[tuple[int, P]]]]]:
        """Give each thread's posts with their places, in parts of about this size.

        Posts are in order of position or date where all have one, and else as in the file. Of
        those with one id, the last counts.
        """
        for thread, members in groupby(self._run(_IN_ORDER), key=lambda member: member[0]):
            yield thread, self._parts(members, max_bytes)

    def _parts(
        self, members: Iterable[tuple[str, int, int, int]], max_bytes: int
    ) -> Iterator[list[tuple[int, P]]]:
        part: dict[int, P] = {}
        size = 0
        for _, seq, place, twins in members:
            if size >= max_bytes and twins == place:
                yield sorted(part.items())
                part, size = {}, 0
            (data,) = self._run("SELECT data FROM payloads WHERE seq = ?", [seq]).fetchone()
            part[place], size = pickle.loads(data), size + len(data)
        yield sorted(part.items())


@contextmanager
def open_staging() -> Iterator[Staging[R, P]]:
    """Open an empty scratch database in the folder for temporary files."""
    with closing(sqlite3.connect("")) as database:
        try:
            yield Staging(database)
        except sqlite3.OperationalError as error:
            raise UgcmillError(
                f"The import's temporary file failed: {error}. Make room, or set TMPDIR to a "
                "larger disk. Nothing was imported."
            ) from error
