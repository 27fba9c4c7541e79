"""Scratch space on disk for an import, so that its memory does not grow with the file.

It is a private SQLite database, which the system removes even if the process is killed.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count, groupby
from typing import Any, Generic, NamedTuple, TypeVar

from ugcmill.core.batches import batched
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
    seq INTEGER PRIMARY KEY, file, row, site, source_id, parent_id, own_thread, follows_parent,
    is_loose, is_final, text_hash, twin_key, position, moment, size, thread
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

    file: int
    row: int
    site: str
    source_id: str | None
    parent_id: str | None
    own_thread: str  # the thread's id, unless it goes where its parent is
    follows_parent: bool
    is_loose: bool  # it says nothing of its thread, so an earlier import may
    is_final: bool  # another text under its id is a mistake, and no edit
    text_hash: int
    twin_key: int | None  # posts without ids that share it must be given theirs together
    position: int | None
    moment: float | None
    size: int  # places that it takes: two with the company's reply


class Staging(Generic[R, P]):
    """Holds one file's rows at a time, and the posts of all, to give them back by thread."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute
        self._seq = count(1)
        database.executescript(_SCHEMA)

    def set_rows(self, rows: Iterable[R]) -> None:
        """Keep a file's rows, in place of any earlier ones."""
        self._run("DELETE FROM batches")
        for batch in batched(rows, BATCH):
            self._run("INSERT INTO batches VALUES (?)", [pickle.dumps(batch)])

    def rows(self) -> Iterator[R]:
        """Read the rows back in their order."""
        for (data,) in self._run("SELECT data FROM batches ORDER BY rowid"):
            yield from pickle.loads(data)

    def add_posts(self, posts: Iterable[tuple[PostKeys, P]]) -> None:
        """Keep posts with the keys that they are sorted by."""
        values = ", ".join("?" * (len(PostKeys._fields) + 1))
        for (keys, post), seq in zip(posts, self._seq, strict=False):
            self._run(f"INSERT INTO posts VALUES ({values}, NULL)", (seq, *keys))
            self._run("INSERT INTO payloads VALUES (?, ?)", (seq, pickle.dumps(post)))

    def count_posts(self) -> int:
        """Count the posts that are kept."""
        return int(self._run("SELECT total(size) FROM posts").fetchone()[0])

    def drop_overlap(self) -> None:
        """Remove the posts without ids that an earlier file has too."""
        self._run(
            "DELETE FROM posts WHERE seq IN (SELECT seq FROM (SELECT seq, file, min(file) OVER "
            "(PARTITION BY own_thread, twin_key, text_hash) AS first FROM posts "
            "WHERE source_id IS NULL) WHERE file > first)"
        )

    def has_loose_replies(self) -> bool:
        """Tell whether a reply has yet to be joined with its parent's thread."""
        return bool(self._run("SELECT 1 FROM posts WHERE is_loose").fetchone())

    def add_stored(self, posts: Iterable[tuple[str, str, str]]) -> None:
        """Take in the site, own id and thread of the posts of earlier imports."""
        self._database.executemany("INSERT OR REPLACE INTO stored VALUES (?, ?, ?)", posts)

    def assign_threads(self) -> None:
        """Put a reply that names no thread where it is stored already, or else its parent is."""
        self._run("CREATE INDEX IF NOT EXISTS by_id ON posts (site, source_id)")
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

    def clashes(self) -> Iterator[tuple[str, int, int, int, int]]:
        """Find each id with two texts in a thread. Gives the file and row of each, later first."""
        yield from self._run(
            "SELECT source_id, file, row, first_file, first_row FROM (SELECT *, "
            "first_value(file) OVER same AS first_file, first_value(row) OVER same AS first_row, "
            "first_value(text_hash) OVER same AS first_hash "
            "FROM posts WHERE source_id IS NOT NULL AND is_final "
            "WINDOW same AS (PARTITION BY thread, source_id ORDER BY seq)) "
            "WHERE text_hash != first_hash ORDER BY seq"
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
def open_staging() -> Iterator[Staging[Any, Any]]:
    """Open an empty scratch database in the folder for temporary files."""
    with closing(sqlite3.connect("")) as database:
        try:
            yield Staging(database)
        except sqlite3.OperationalError as error:
            raise UgcmillError(
                f"The import's temporary file failed: {error}. Make room, or set TMPDIR to a "
                "larger disk. Nothing was imported."
            ) from error
