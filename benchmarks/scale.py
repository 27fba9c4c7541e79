"""Times commands, Python calls and web pages on corpora of several sizes. Linux only.

    python -m benchmarks.scale FOLDER [PART...] [--sizes N...] [--postgres ADDRESS]

The parts are commands, calls, pages and jobs, and by default all run. The corpora are built in
FOLDER, or on the server, and used again: about 3 GB for a million posts. Jobs change a copy, and
run on at most 100,000 posts. Those that take a table or dates get about a tenth as many.
"""

import argparse
import json
import random
import re
import shlex
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.large_corpora import (
    LARGE_SITE,
    RARE_LANG,
    RARE_SITE,
    RARE_WORD,
    SEED,
    corpus_of,
    scratch_copy,
    sentences,
)
from benchmarks.measuring import HARVEST, Cost, cost_of, replayed
from ugcmill.corpus import Corpus, open_corpus
from ugcmill.web.app import create_app
from ugcmill.web.guards import Access

MOST_FOR_JOBS = 100_000
RARE = {
    "lang": RARE_LANG,
    "site": RARE_SITE,
    "kind": "review",
    "theme": RARE_WORD,
    "tag": "batch=rare",
    "flag": "rare",
    "where": "plan=trial",
}
COMMON = {
    "lang": "en",
    "site": LARGE_SITE,
    "kind": "post",
    "theme": "{theme}",
    "tag": "batch=common",
    "flag": "offensive",
    "where": "plan=paid",
}
COMMANDS = (
    "status",
    "search battery",
    "search the --valence negative",
    """search '"it is"' --sort newest""",
    f"export --lang {RARE_LANG}",
    "themes",
    "tag",
    "flags",
)
JOBS = (
    "export",
    "report",
    "statistics",
    "gold new pilot",
    "annotate profanity --date 2022-01..2022-06",
    f"themes rename {RARE_WORD} airship",
    "import tenth.jsonl",
    "train text tenth.jsonl --output own.model",
    f"forget --site {RARE_SITE} --yes",
)
PAGES = (
    "/collect/",
    "/report/",
    f"/report/?lang={RARE_LANG}",
    "/themes/",
    "/posts/",
    "/posts/?search=battery",
    "/posts/?search=the&valence=negative",
    f"/posts/?lang={RARE_LANG}",
    "/posts/?theme={theme}",
    "/posts/{post}",
    "/coverage/",
    "/review/",
    "/review/authors",
    "/review/models",
    "/gold/",
)
Rows = list[tuple[str, str]]  # a label and its figures


def _shown(cost: Cost) -> str:
    return f"{cost.wall:.2f} s, {cost.megabytes:.0f} MB"


def _run(lines: tuple[str, ...], corpus: Path) -> Rows:
    commands = (["-m", "ugcmill", *shlex.split(line), "--corpus", "."] for line in lines)
    return list(zip(lines, (_shown(cost_of(c, corpus)) for c in commands), strict=True))


def commands(corpus: Path, server: str | None) -> Rows:
    return _run(COMMANDS, corpus)


def _write_table(corpus: Path) -> None:
    """Write labelled posts, a tenth as many as the corpus has."""
    said, chance = sentences(), random.Random(0)
    posts = open_corpus(corpus).blocks().count() // 10
    texts = (" ".join(chance.choices(said, k=3)) for _ in range(posts))
    rows = ({"text": text, "label": "asks" if "?" in text else "says"} for text in texts)
    (corpus / "tenth.jsonl").write_text("\n".join(map(json.dumps, rows)))


def jobs(corpus: Path, server: str | None) -> Rows:
    _write_table(copy := scratch_copy(corpus, server))
    with replayed(copy, ["webforum"]) as (proxy, count):
        harvest = [*HARVEST, "--max-pages", count, "--corpus", "."]
        return [
            *_run(JOBS, copy),
            (f"harvest, {count} pages", _shown(cost_of(harvest, copy, proxy))),
        ]


def _twice(call: Callable[[], object]) -> str:
    """Give the time of a first call and of a second, and this process's peak meanwhile."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    times = []
    for _ in range(2):
        began = time.perf_counter()
        call()
        times.append(f"{1000 * (time.perf_counter() - began):,.0f}")
    (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return f"{' / '.join(times)} ms, {int(peak) / 1024:.0f} MB"


def _examples(folder: Path) -> dict[str, str]:
    """The seed's first post and largest theme, which every corpus has."""
    seed = open_corpus(folder.with_name("seed"))
    return {"post": next(iter(seed.blocks())).id, "theme": seed.themes()[0].name}


def each_call(corpus: Corpus) -> Iterator[tuple[str, Callable[[], object]]]:
    examples = _examples(corpus.folder)

    def first_page(**filters: str) -> object:
        return list(corpus.search(limit=20, **filters))

    for name, value in RARE.items():
        yield f"search({name}=rare)", partial(first_page, **{name: value})
    for name, value in COMMON.items():
        yield f"search({name}=common)", partial(first_page, **{name: value.format(**examples)})
    yield "blocks(lang=rare)", lambda: list(corpus.blocks(lang=RARE_LANG))
    yield "blocks().count()", lambda: corpus.blocks().count()
    yield "report(theme=rare)", partial(corpus.report, theme=RARE_WORD)
    yield "browse(tag=common)", partial(corpus.browse, tag=COMMON["tag"])
    yield "thread()", partial(corpus.thread, examples["post"])
    yield "status()", corpus.status


def calls(folder: Path, server: str | None) -> Rows:
    for _, call in each_call(open_corpus(folder.with_name("seed"))):
        call()  # for the imports
    return [(label, _twice(call)) for label, call in each_call(open_corpus(folder))]


def each_page(corpus: Corpus) -> Iterator[tuple[str, Callable[[], object]]]:
    examples = _examples(corpus.folder)
    with corpus.held_open() as held:
        client = create_app(held, Access("token", "http://localhost")).test_client()
        client.get("/?token=token")

        def get(address: str) -> None:
            assert client.get(address.format(**examples)).status_code == 200, address

        yield from ((address, partial(get, address)) for address in PAGES)


def pages(folder: Path, server: str | None) -> Rows:
    for _, call in each_page(open_corpus(folder.with_name("seed"))):
        call()  # for the imports
    return [(label, _twice(call)) for label, call in each_page(open_corpus(folder))]


def main() -> None:
    parts = {part.__name__: part for part in (commands, calls, pages, jobs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--sizes", nargs="+", type=int, default=[SEED, 10 * SEED, 100 * SEED])
    parser.add_argument("--postgres", help="a database on a server, as a superuser")
    options = parser.parse_args()
    (folder := options.folder.resolve()).mkdir(exist_ok=True)
    for name in options.parts or parts:
        columns = {}
        for size in (n for n in options.sizes if name != "jobs" or n <= MOST_FOR_JOBS):
            corpus = corpus_of(folder, size, options.postgres)
            with ProcessPoolExecutor(1) as fresh:  # so that no size inherits another's memory
                columns[size] = fresh.submit(parts[name], corpus, options.postgres).result()
        twice = ", first / again" * (name in ("calls", "pages"))
        print(f"\n| {name.title()}{twice} |", *(f"{size:,} posts |" for size in columns))
        print("|---" * (len(columns) + 1) + "|")
        for row in zip(*columns.values(), strict=True):
            print(f"| `{row[0][0]}` |", *(f"{figures} |" for _, figures in row), flush=True)


if __name__ == "__main__":
    main()
