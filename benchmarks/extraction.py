"""Extraction's quality on the labelled pages, and its CPU time beside trafilatura's default.

    python benchmarks/extraction.py [SET...] [--no-platforms] [--no-timing]

A sixth of the sites are held out by a hash of their name. Do not read their pages or tune on them.
"""

import argparse
import hashlib
import importlib.util
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import fmean
from types import ModuleType
from typing import Any
from unittest.mock import patch

import trafilatura

from ugcmill.core.records import Block, Kind, Page
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.extract.posts import rules

SHARED = Path(__file__).resolve().parents[2] / "shared"
FETCHED_AT = datetime(2027, 1, 1, tzinfo=UTC)
# Where each figure is in the scorer's answer.
FIGURES = {
    "post F1": "posts.f1",
    "author": "author.rate",
    "date": "date.rate",
    "permalink": "permalink.rate",
    "macro token F1": "ugc_tokens.macro.f1",
    "UGC snippet recall": "snippets.ugc_recall.rate",
    "false alarms": "false_alarm.rate",
    "editorial leak": "editorial_leak.rate",
}
TARGETS = {
    "webforum": {"post F1": 0.95, "author": 0.92, "date": 0.92, "permalink": 0.85},
    "wcxb_forum": {"post F1": 0.85, "macro token F1": 0.90},
    "dragnet": {"macro token F1": 0.82, "false alarms": 0.03},
    "trafilatura": {"UGC snippet recall": 0.88, "false alarms": 0.03},
    "products": {"UGC snippet recall": 0.80},
    "wcxb_no_ugc": {"false alarms": 0.03},
    "article_bodies": {"editorial leak": 0.005},
    "wcxb_article": {"editorial leak": 0.005},
}
MAIN_TEXT_SET = "article_bodies"
# How the hashes start of sites that would be held out, had their pages not been read.
READ_SINCE = frozenset(["fcf1ff96"])


@dataclass(frozen=True)
class Result:
    gold: dict[str, Any]
    blocks: Sequence[Block]
    seconds: float
    peer_text: str = ""
    peer_seconds: float = 0.0

    @property
    def is_held_out(self) -> bool:
        digest = hashlib.sha256(self.gold["site"].encode()).digest()
        return digest[0] % 3 == 0 and digest[1] % 2 == 1 and digest[:4].hex() not in READ_SINCE


@cache
def scorer() -> ModuleType:
    spec = importlib.util.spec_from_file_location("score_pages", SHARED / "tools/score_pages.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _timed(work: Callable[[Any], Any], argument: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(argument), time.process_time() - start


def run(name: str, with_peer: bool) -> Iterator[Result]:
    """The two tools take turns on each page, so that a busy machine slows both alike."""
    for number, gold in enumerate(scorer().read(SHARED / f"data/pages/{name}.jsonl.xz")):
        html = gold.pop("html")
        page = Page(
            gold["url"] or f"http://{gold['site']}/page",
            html.encode(errors="replace"),
            {"content-type": "text/html; charset=utf-8"},
            fetched_at=FETCHED_AT,
        )
        if not number:  # load the language profiles and the like off the clock
            extract(page)
            trafilatura.extract(html)
        extraction, seconds = _timed(extract, page)
        peer_text, peer_seconds = _timed(trafilatura.extract, html) if with_peer else ("", 0.0)
        yield Result(gold, extraction.blocks, seconds, peer_text or "", peer_seconds)


def figures(name: str, results: Sequence[Result]) -> dict[str, float]:
    posts = {
        result.gold["id"]: [asdict(block) for block in result.blocks if block.kind is not Kind.TEXT]
        for result in results
    }
    scores = scorer().score([result.gold for result in results], posts)
    found = {}
    for figure in TARGETS[name]:
        value = scores
        for key in FIGURES[figure].split("."):
            value = value[key]
        found[figure] = value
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


def _timing_row(name: str, results: Sequence[Result]) -> str:
    ours = 1000 * fmean(result.seconds for result in results)
    peer = 1000 * fmean(result.peer_seconds for result in results)
    return f"| {name} | {len(results)} | {ours:.1f} | {peer:.1f} | {peer / ours:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(TARGETS))
    parser.add_argument("--no-platforms", action="store_true", help="switch platform rules off")
    parser.add_argument("--no-timing", action="store_true", help="do not time trafilatura")
    args = parser.parse_args()
    if unknown := set(args.sets) - TARGETS.keys():
        parser.error(f"no such set: {', '.join(sorted(unknown))}")
    print("| Set | Figure | Target | All sites | Held-out sites |\n|---|---|---|---|---|")
    by_set = {}
    with patch.object(rules, "platforms", list) if args.no_platforms else nullcontext():
        for name in args.sets or TARGETS:
            by_set[name] = results = list(run(name, not args.no_timing or name == MAIN_TEXT_SET))
            held_out = figures(name, [result for result in results if result.is_held_out])
            for figure, value in figures(name, results).items():
                target = TARGETS[name].get(figure, "")
                print(f"| {name} | {figure} | {target} | {value:.3f} | {held_out[figure]:.3f} |")
    if not args.no_timing:
        print(
            "\n| Set | Pages | CPU ms a page | trafilatura | Times as fast |\n|---|---|---|---|---|"
        )
        for name, results in by_set.items():
            print(_timing_row(name, results))
        print(_timing_row("together", [result for each in by_set.values() for result in each]))


if __name__ == "__main__":
    main()
