"""Times the commands on ten thousand blocks and on a million, with as many URLs queued.

python -m benchmarks.scale FOLDER     keeps the corpora there (3 GB), and uses them again
"""

import json
import lzma
import random
import re
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.measuring import HARVEST, SHARED, best_of, cost_of, replayed, unbarred
from ugcmill.core.extraction import Extraction, Thread
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.records import Block, Kind, Label, Page
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visit
from ugcmill.storage.store import open_store

SIZES = (10_000, 1_000_000)
POSTS, THREADS, QUEUED = 20, 50, 100  # to a thread, to a site, to a host
WITHOUT_PANDAS = "import sys; sys.modules['pandas'] = None; "  # which would flatter us
QUICK = {
    "--help": ["--help"],
    "status": ["status"],
    "search, a rare word": ["search", "battery"],
    "search, a common word": ["search", "the"],
    "search, a phrase, newest first": ["search", '"it is"', "--sort", "newest"],
}


def sentences() -> list[str]:
    with lzma.open(SHARED / "data/texts/ugc/en.jsonl.xz") as lines:
        texts = [row["text"] for row in map(json.loads, lines) if row["label"] == "ugc"]
    return [part for text in texts for part in re.findall(r"\w[^.!?]{20,200}.", text)]


def thread(number: int, said: list[str]) -> Extraction:
    chance = random.Random(number)
    url, name = (
        f"http://site{number // THREADS}.example/topic/{number}",
        f"{chance.getrandbits(80):020x}",
    )
    begun = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=2000 * chance.random())
    texts = (" ".join(chance.choices(said, k=3)) for _ in range(POSTS))
    blocks = (
        Block(
            *(f"{chance.getrandbits(80):020x}", url, Kind.POST, text, text, name),
            author=f"member{chance.randrange(5000)}",
            date=(begun + timedelta(hours=place)).isoformat(timespec="seconds"),
            position=place,
            lang="en",
            label=Label.UGC,
        )
        for place, text in enumerate(texts, 1)
    )
    return Extraction(Thread(name, url, chance.choice(said), "en", POSTS), tuple(blocks))


def build(folder: Path, size: int) -> None:
    unbarred(folder)
    said = sentences()
    with open_store(folder, create=True, durable=False) as corpus, corpus.exclusive():
        with corpus.database.write() as connection:
            run = runs.begin_run(connection, runs.RunKind.HARVEST)
        for number in range(0, size // POSTS, THREADS):
            with corpus.database.write() as connection:
                for read in (thread(number + n, said) for n in range(THREADS)):
                    url = read.blocks[0].url
                    frontier.enqueue(connection, [Link(url, LinkRole.THREAD)], corpus.topic)
                    visit = Visit(frontier.find_entry(connection, url), read, Page(url, b""))
                    store_visit(connection, run, visit, corpus.topic)
        with corpus.database.write() as connection:
            urls = (f"http://host{n // QUEUED}.example/topic/{n}" for n in range(size))
            frontier.enqueue(connection, (Link(url, LinkRole.ENTRY) for url in urls), corpus.topic)
            runs.finish_run(connection, run)


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(exist_ok=True)
    for size in SIZES:
        if not (folder / str(size)).exists():
            build(folder / str(size), size)
    imports = best_of(5, ["-c", WITHOUT_PANDAS + "import scrapy, sklearn.svm"], folder).wall
    print(f'python -c "import scrapy, sklearn.svm": {imports:.2f} s\n')
    print("| | 10,000 blocks | 1,000,000 blocks |\n|---|---|---|")
    for label, command in {**QUICK, "export": ["export"]}.items():
        calls = ([*HARVEST[:2], *command, *["--corpus", n] * (label != "--help")] for n in SIZES)
        costs = (best_of(3 if label in QUICK else 1, call, folder) for call in calls)
        print(f"| `{label}` |", *(f"{c.wall:.2f} s, {c.megabytes:.0f} MB |" for c in costs))

    unbarred(folder / "empty")
    shutil.copytree(folder / str(SIZES[-1]), folder / "full")
    print("\n| Harvest into | Wall, ms a page | CPU, ms a page | MB |\n|---|---|---|---|")
    with replayed(folder) as (proxy, pages):
        for name in ("empty", "full"):
            cost = cost_of([*HARVEST, "--max-pages", pages, "--corpus", name], folder, proxy)
            shutil.rmtree(folder / name)
            each = f"{1000 * cost.wall / pages:.1f} | {1000 * cost.cpu / pages:.1f}"
            print(f"| {name} | {each} | {cost.megabytes:.0f} |")


if __name__ == "__main__":
    main()
