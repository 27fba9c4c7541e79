"""Extraction's quality on the labelled pages, and its CPU time beside trafilatura's default.

    python benchmarks/extraction.py [SET...] [--no-platforms] [--no-timing | --only-timing]

A third of wild's sites and a sixth of the others are held out from the fit by a hash of their name.
Half of those have been read to find faults. The other half is unread: do not read their pages or
tune on them.
"""

import argparse
import hashlib
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache, reduce
from io import BytesIO
from operator import getitem
from pathlib import Path
from statistics import fmean
from types import ModuleType
from typing import Any
from unittest.mock import patch

import trafilatura
from warcio.warcwriter import WARCWriter

from ugcmill.core.records import Block, Kind, Page
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.extract.posts import platforms

SHARED = Path(__file__).resolve().parents[2] / "shared"
HTML = "text/html; charset=utf-8"
FETCHED_AT = datetime(2027, 1, 1, tzinfo=UTC)
# Where each figure is in the scorer's answer.
FIGURES = {
    "post F1": "posts.f1",
    "post F1 by page": "posts_by_page.f1",
    "author": "author.rate",
    "date": "date.rate",
    "permalink": "permalink.rate",
    "macro token F1": "ugc_tokens.macro.f1",
    "UGC snippet recall": "snippets.ugc_recall.rate",
    "false alarms": "false_alarm.rate",
    "editorial leak": "editorial_leak.rate",
}
FIGURES_OF = {
    "wild": ("post F1", "post F1 by page", "author", "date", "UGC snippet recall"),
    "webforum": ("post F1", "author", "date", "permalink"),
    "wcxb_forum": ("post F1", "macro token F1"),
    "dragnet": ("macro token F1", "false alarms"),
    "trafilatura": ("UGC snippet recall", "false alarms"),
    "products": ("UGC snippet recall",),
    "wcxb_no_ugc": ("false alarms",),
    "article_bodies": ("editorial leak",),
    "wcxb_article": ("editorial leak",),
}
MAIN_TEXT_SET = "article_bodies"
FORUM_SETS = ("webforum", "wcxb_forum")
TIMED_TOGETHER = {
    "six sets": (*FORUM_SETS, "dragnet", "article_bodies", "products", "wcxb_no_ugc"),
    "forum sets": FORUM_SETS,
}
PEER = """
import sys, trafilatura, warcio
for record in warcio.ArchiveIterator(open(sys.argv[1], "rb")):
    print(trafilatura.extract(record.content_stream().read().decode()))
"""
COMMANDS = (["-m", "ugcmill", "extract", "--workers", "1"], ["-c", PEER])
# Its language is unclear, so that it takes trafilatura and both identifiers to be loaded.
FIRST_PAGE = Page(
    "http://example.com/",
    b"<p>Hotel restaurant, piano bar, taxi, tennis, golf, sauna, radio, video, pizza.</p>",
)
ROUNDS = 3
# How the hashes start of sites that would be held out, had their pages not been read.
READ_SINCE = frozenset(["fcf1ff96"])


@dataclass(frozen=True)
class Result:
    gold: dict[str, Any]
    blocks: Sequence[Block]
    peer_text: str = ""


def is_held_out(name: str, site: str) -> bool:
    """Tell whether a site of the named set is kept from the fit."""
    digest = hashlib.sha256(site.encode()).digest()
    is_sixth = digest[1] % 2 == 1 and digest[:4].hex() not in READ_SINCE
    return digest[0] % 3 == 0 and (name == "wild" or is_sixth)


def is_unread(name: str, site: str) -> bool:
    """Tell whether a site of the named set is kept from all reading and tuning as well."""
    return is_held_out(name, site) and hashlib.sha256(site.encode()).digest()[2] % 2 == 1


@cache
def scorer() -> ModuleType:
    spec = importlib.util.spec_from_file_location("score_pages", SHARED / "tools/score_pages.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def labelled_pages(name: str) -> Iterator[tuple[dict[str, Any], Page]]:
    for gold in scorer().read(SHARED / f"data/pages/{name}.jsonl.xz"):
        url = gold["url"] or f"http://{gold['site']}/page"
        body = gold.pop("html").encode(errors="replace")
        yield gold, Page(url, body, {"content-type": HTML}, fetched_at=FETCHED_AT)


def run(name: str) -> Iterator[Result]:
    for gold, page in labelled_pages(name):
        peer_text = trafilatura.extract(page.body.decode()) if name == MAIN_TEXT_SET else None
        yield Result(gold, extract(page).blocks, peer_text or "")


def post_figures(
    golds: Sequence[dict[str, Any]], posts: dict[str, list[dict[str, Any]]], names: Iterable[str]
) -> dict[str, float]:
    """Score the posts that were found on each page, which go by the page's id."""
    scores = scorer().score(golds, posts)
    return {name: reduce(getitem, FIGURES[name].split("."), scores) for name in names}


def figures(name: str, results: Sequence[Result]) -> dict[str, float]:
    posts = {
        result.gold["id"]: [asdict(block) for block in result.blocks if block.kind is not Kind.TEXT]
        for result in results
    }
    found = post_figures([result.gold for result in results], posts, FIGURES_OF[name])
    if name == MAIN_TEXT_SET:
        ours = [" ".join(b.text for b in r.blocks if b.kind is Kind.TEXT) for r in results]
        found["main text F1"] = _token_f1(ours, results)
        found["main text F1, trafilatura"] = _token_f1([r.peer_text for r in results], results)
    return found


def _token_f1(texts: Sequence[str], results: Sequence[Result]) -> float:
    tools = scorer()
    pairs = zip(texts, (result.gold["editorial_text"] for result in results), strict=True)
    bags = ([Counter(tools.tokens(text)) for text in pair] for pair in pairs)
    return fmean(tools.prf(*tools.overlap(*pair))[2] for pair in bags)


def print_quality(names: Iterable[str]) -> None:
    print("| Set | Figure | All sites | Held out | Unread |\n|---|---|---|---|---|")
    for name in names:
        results = list(run(name))
        held_out, unread = (
            figures(name, [r for r in results if is_in(name, r.gold["site"])])
            for is_in in (is_held_out, is_unread)
        )
        for figure, value in figures(name, results).items():
            cells = (f"{each:.3f}" for each in (value, held_out[figure], unread[figure]))
            print(f"| {name} | {figure} | {' | '.join(cells)} |")


def _cpu_seconds(command: list[str], warc: Path) -> float:
    # Bytecode is cached, as after any install, even where the environment would forbid it.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(warc.parent)}
    env["PYTHONUNBUFFERED"] = ""
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, *command, warc], env=env, capture_output=True, check=True)
    return sum(os.times()[2:4]) - before


def _race(pages: Iterable[Page], folder: Path) -> list[float]:
    """Each tool's CPU seconds for a WARC of the pages. They take turns, and the best run counts."""
    warc = folder / "pages.warc"
    with warc.open("wb") as stream:
        writer = WARCWriter(stream, gzip=False)
        for page in pages:
            body = BytesIO(page.body)
            writer.write_record(
                writer.create_warc_record(page.url, "resource", body, warc_content_type=HTML)
            )
    rounds = [[_cpu_seconds(command, warc) for command in COMMANDS] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def print_speed(chosen: Sequence[str]) -> None:
    """`ugcmill extract --workers 1`, with posts, language and labels, beside the default call."""
    groups = {", ".join(chosen): chosen} if chosen else TIMED_TOGETHER
    with tempfile.TemporaryDirectory() as folder:
        start, peer_start = _race([FIRST_PAGE], Path(folder))
        print(f"\nStart-up takes {start:.2f} CPU seconds, and trafilatura's {peer_start:.2f}.\n")
        print("| Sets | Pages | CPU ms each | trafilatura | Times as fast | With start-up |")
        print("|---|---|---|---|---|---|")
        for label, names in groups.items():
            pages = [page for name in names for _, page in labelled_pages(name)]
            whole, peer_whole = _race(pages, Path(folder))
            ours, peer = (1000 * s / len(pages) for s in (whole - start, peer_whole - peer_start))
            print(
                f"| {label} | {len(pages):,} | {ours:.1f} | {peer:.1f} | {peer / ours:.1f} "
                f"| {peer_whole / whole:.1f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(FIGURES_OF))
    parser.add_argument("--no-platforms", action="store_true", help="switch platform rules off")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--no-timing", action="store_true", help="measure quality alone")
    only.add_argument("--only-timing", action="store_true", help="measure speed alone")
    args = parser.parse_args()
    if unknown := set(args.sets) - FIGURES_OF.keys():
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    if not args.only_timing:
        with patch.object(platforms, "platforms", list) if args.no_platforms else nullcontext():
            print_quality(args.sets or FIGURES_OF)
    if not args.no_timing:
        print_speed(args.sets)


if __name__ == "__main__":
    main()
