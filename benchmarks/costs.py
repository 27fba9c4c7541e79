"""What one real page costs in each stage, for working out a large crawl.

python -m benchmarks.costs [DATABASE]     an empty PostgreSQL database; by default, SQLite
"""

import json
import lzma
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import SETS, SHARED, unbarred
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Page
from ugcmill.crawler.worker import read_and_pack, warm_up
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visit
from ugcmill.storage.store import open_store


def real_pages() -> list[Page]:
    pages = []
    for name in SETS:
        with lzma.open(SHARED / f"data/pages/{name}.jsonl.xz") as lines:
            for number, row in enumerate(map(json.loads, lines)):
                url = row["url"] or f"http://{row['site']}/{number}"
                kind = {"content-type": "text/html; charset=utf-8"}
                pages.append(Page(url, row["html"].encode(errors="replace"), kind))
    return pages


def main() -> None:
    pages = real_pages()
    warm_up("ugc")
    began = time.process_time()
    read = [read_and_pack(page, Rules(), "ugc") for page in pages]
    reading = time.process_time() - began
    with tempfile.TemporaryDirectory() as name:
        unbarred(Path(name, "corpus"), "".join(f'database = "{url}"' for url in sys.argv[1:]))
        with open_store(Path(name, "corpus"), create=True, durable=False) as corpus:
            with corpus.database.write() as connection:
                run = runs.begin_run(connection, runs.RunKind.HARVEST)
                frontier.enqueue(
                    connection, (Link(p.url, LinkRole.HIT) for p in pages), corpus.topic
                )
                entries = [frontier.find_entry(connection, page.url) for page in pages]
            empty, began = corpus.database.check(), time.perf_counter()
            for entry, result in zip(entries, read, strict=True):
                with corpus.database.write() as connection:
                    store_visit(connection, run, Visit(entry, *result), corpus.topic)
            storing, size = time.perf_counter() - began, corpus.database.check() - empty
    totals = {
        "blocks": sum(len(extraction.blocks) for extraction, _ in read),
        "kB of HTML": sum(len(page.body) for page in pages) / 1000,
        "kB of it, compressed": sum(len(kept.body) for _, kept in read if kept) / 1000,
        "kB in the database": size / 1000,
        "ms of CPU to extract, label and compress": 1000 * reading,
        "ms as the one writer": 1000 * storing,
    }
    print(f"For each of {len(pages):,} pages:")
    for label, total in totals.items():
        print(f"{total / len(pages):8.1f} {label}")


if __name__ == "__main__":
    main()
