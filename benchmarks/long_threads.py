"""What storing a page costs early and late in one long thread, in a first harvest and a refresh.

python -m benchmarks.long_threads [PAGES]
"""

import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from tests.servers.forum import page, posts
from tests.servers.mill import Harvester
from ugcmill.storage.store import open_store

URL, SIZE = "http://a.example/topic/1", 20


def costs(pages: int, with_ids: bool) -> list[list[float]]:
    """Give the CPU seconds of each page, extraction included, for each of the two runs."""
    asked: list[float] = []

    def web(url: str) -> str:
        number = int(url.partition("page=")[2] or 1)
        shown = posts(SIZE * (number - 1) + 1, SIZE * number)
        shown = shown if with_ids else [post | {"id": None} for post in shown]
        onward = [("Next", f"{URL}?page={number + 1}")] if number < pages else []
        asked.append(time.process_time())
        return page(shown, links=onward)

    runs = []
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(Path(folder), create=True, durable=False) as store,
    ):
        for refresh in (False, True):
            asked.clear()
            Harvester(store, web).harvest(URL, refresh=refresh, max_pages=pages)
            runs.append([after - before for before, after in pairwise(asked)])
    return runs


def main() -> None:
    pages = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    tenth = max(pages // 10, 1)
    print("posts        run      second tenth  last tenth  ratio")
    for with_ids in (True, False):
        for run, seconds in zip(("first", "refresh"), costs(pages, with_ids), strict=True):
            early, late = (1000 * median(s) for s in (seconds[tenth : 2 * tenth], seconds[-tenth:]))
            kind = "with ids" if with_ids else "without ids"
            print(f"{kind:12} {run:8} {early:9.1f} ms {late:8.1f} ms {late / early:6.2f}")


if __name__ == "__main__":
    main()
