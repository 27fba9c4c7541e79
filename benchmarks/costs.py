"""What one real page costs in each stage of a cluster's crawl, with one writer and with many.

    python -m benchmarks.costs [--mirrored] [WRITERS...]

It starts a PostgreSQL server of its own. With --mirrored, another site repeats every fifth page.
"""

import argparse
import json
import lzma
import multiprocessing
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.measuring import SETS, SHARED, unbarred
from tests.servers.postgres import serve_postgres
from ugcmill.core.batches import batched
from ugcmill.core.extraction import Extraction, Rules
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Page
from ugcmill.core.runs import Run, RunKind
from ugcmill.crawler.worker import read_and_pack, warm_up
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visits
from ugcmill.storage.database import Connection
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.posts.dedup import settle_copies
from ugcmill.storage.schema import blocks
from ugcmill.storage.store import Store, open_store

Read = tuple[Extraction, Page | None]
PAGES_A_COMMIT = 4
FORK = multiprocessing.get_context("fork")  # so that the writers share the pages


def real_pages() -> list[Page]:
    pages = {}
    for name in SETS:
        with lzma.open(SHARED / f"data/pages/{name}.jsonl.xz") as lines:
            for number, row in enumerate(map(json.loads, lines)):
                url = row["url"] or f"http://{row['site']}/{number}"
                kind = {"content-type": "text/html; charset=utf-8"}
                pages[url] = Page(url, row["html"].encode(errors="replace"), kind)
    return list(pages.values())


class Timed(Postgres):
    """Adds up, over all processes, how long the whole corpus is locked."""

    seconds: Any = FORK.Value("d", 0.0)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with super().write() as connection:
            began = time.perf_counter()
            yield connection
        with self.seconds.get_lock():
            self.seconds.value += time.perf_counter() - began


def write(corpus: Store, run: Run, visits: Sequence[Visit]) -> None:
    with closing(Timed(corpus.database.name, durable=False)) as database, database.worker_lock(()):
        for some in batched(visits, PAGES_A_COMMIT):
            database.write_sites(lambda db, some=some: store_visits(db, run, some, corpus.topic))


def stored_by(writers: int, corpus: Store, read: dict[str, Read]) -> float:
    """Store the pages, with the hosts shared out as on a cluster. Give the seconds."""
    with corpus.database.write() as connection:
        run = runs.begin_run(connection, RunKind.HARVEST)
        frontier.enqueue(connection, (Link(url, LinkRole.HIT) for url in read), corpus.topic)
        visits = [Visit(frontier.find_entry(connection, url), *read[url]) for url in read]
    corpus.database.close()  # a child must not use our connections
    shares = (
        [visit for visit in visits if frontier.shard_of(visit.entry.host) % writers == n]
        for n in range(writers)
    )
    children = [FORK.Process(target=write, args=(corpus, run, share)) for share in shares]
    Timed.seconds.value, began = 0, time.perf_counter()
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0
    with closing(Timed(corpus.database.name, durable=False)) as database:
        settle_copies(database)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("writers", nargs="*", type=int, default=[1, 4, 40])
    parser.add_argument("--mirrored", action="store_true")
    options = parser.parse_args()
    pages = real_pages()
    if options.mirrored:
        pages += [replace(p, url=f"http://m{n}.example/forum/1") for n, p in enumerate(pages[::5])]
    warm_up("ugc")
    began = time.process_time()
    read = {page.url: read_and_pack(page, Rules(), "ugc") for page in pages}
    reading = time.process_time() - began
    totals = {
        "blocks": sum(len(extraction.blocks) for extraction, _ in read.values()),
        "kB of HTML": sum(len(page.body) for page in pages) / 1000,
        "kB of it, compressed": sum(len(kept.body) for _, kept in read.values() if kept) / 1000,
        "ms of CPU to extract, label and compress": 1000 * reading,
    }
    print(f"For each of {len(pages):,} pages:")
    for label, total in totals.items():
        print(f"{total / len(pages):8.1f} {label}")
    print("\nWriters  Pages a second  ms a page under the shared lock  kB a page  Copies  Unlike")
    first: set[Any] = set()
    with serve_postgres() as server, tempfile.TemporaryDirectory() as name:
        for writers in options.writers:
            unbarred(folder := Path(name, str(writers)), f'database = "{server.fresh()}"')
            with open_store(folder, create=True) as corpus:
                empty = corpus.database.check()
                seconds = stored_by(writers, corpus, read)
                size = corpus.database.check() - empty
                with corpus.database.read() as connection:
                    marks = sa.select(*blocks.c["id", "thread_id", "own_text", "duplicate_of"])
                    rows = set(connection.execute(marks))
            first = first or rows
            copies = sum(row.duplicate_of is not None for row in rows)
            print(
                f"{writers:7} {len(pages) / seconds:15.0f} "
                f"{1000 * Timed.seconds.value / len(pages):32.2f} "
                f"{size / 1000 / len(pages):10.0f} {copies:7} {len(rows ^ first):7}"
            )


if __name__ == "__main__":
    main()
