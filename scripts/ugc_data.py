"""The text that the shipped UGC models learn from, read from the labelled data sets.

Never used: rows with `train_ok: false`, and the page set dragnet. Kept back so that the whole
pipeline can be measured: the sites of article_bodies, half of those of webforum, and the
personal blogs of core_en.
"""

import html
import random
import re
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.measuring import records
from ugcmill.core.records import Block, Kind, Page
from ugcmill.crawler.extract.document import parse
from ugcmill.crawler.extract.page import extract

FACTS = tomllib.loads(Path(__file__).with_name("ugc_sources.toml").read_text(encoding="utf-8"))
PERSONAL_SITES, UNCLEAR_SITES = (
    set(FACTS["sites"][key].split()) for key in ("personal", "unclear")
)
PAGE_SETS = ("webforum", "wcxb_forum", "trafilatura", "wcxb_article", "wcxb_no_ugc", "products")
COMMENT_SETS = ("cmv", "toxichat", "reddit_incivility")
# Passages taken from one site or thread. Sites have far more editorial text to give than UGC.
MOST_UGC, MOST_EDITORIAL = 100, 20
SHORTEST = 50  # bytes

# Not `core.text.tokens`: the shipped model was trained and measured on these passages.
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])")
# The labelled texts have none of these, so they would only give away the source.
_MARKUP = re.compile(r"<[^>]{1,200}>|https?://\S+|www\.\S+|\S*@\w\S*|\[(email|ip)\]|\|")


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    ugc: bool
    lang: str
    source: str
    genre: str
    doc: str  # a document, a thread or a site


def labelled_texts(data: Path, *, train_ok: bool) -> list[Passage]:
    """Read the labelled passages that may be trained on, or the others."""
    return [
        Passage(r["text"], r["label"] == "ugc", r["lang"], r["source"], r["genre"], r["doc"])
        for path in sorted(data.glob("texts/ugc/*.jsonl.xz"))
        for r in records(path)
        if r["train_ok"] == train_ok
    ]


def as_page(record: dict[str, Any]) -> Page:
    """Make a page of a stored record."""
    url = record["url"] or f"http://{record['site']}/"
    return Page(url, record["html"].encode(), {"content-type": "text/html; charset=utf-8"})


def is_test_blog(passage: Passage) -> bool:
    """Say whether a passage is from the blogs that are kept for testing."""
    return passage.source == "core_en" and passage.genre == "personal_blog"


def is_test_forum(site: str) -> bool:
    """Say whether a site is in the half that is kept for testing."""
    return zlib.crc32(site.encode()) % 2 == 0


def training_passages(data: Path) -> list[Passage]:
    """Gather the distinct passages that the UGC models learn from."""
    texts = [text for text in labelled_texts(data, train_ok=True) if not is_test_blog(text)]
    languages = {text.lang for text in texts}
    more = _capped(_cut([*_comments(data), *_pages(data)]))
    distinct = {each.text: each for each in (*more, *_cut(texts)) if each.lang in languages}
    return list(distinct.values())


def _cut(texts: Iterable[Passage]) -> Iterator[Passage]:
    """Passages that end with a sentence. One rule cuts both labels, so length says little."""
    for whole in texts:
        chance = random.Random(whole.text)
        plain = " ".join(_MARKUP.sub(" ", html.unescape(whole.text)).split())
        passage, goal = "", 0.0
        for sentence in _SENTENCE_END.split(plain):
            goal = goal or max(chance.lognormvariate(4.9, 0.7), SHORTEST)
            passage = f"{passage} {sentence}".strip()
            if len(passage.encode()) >= goal:
                yield replace(whole, text=passage[:1000])
                passage, goal = "", 0.0
        if len(passage.encode()) >= SHORTEST:
            yield replace(whole, text=passage)


def _capped(passages: Iterable[Passage]) -> Iterator[Passage]:
    by_site = defaultdict(list)
    for passage in passages:
        by_site[passage.source, passage.genre, passage.doc].append(passage)
    for same in by_site.values():
        most = MOST_UGC if same[0].ugc else MOST_EDITORIAL
        yield from random.Random(0).sample(same, min(len(same), most))


def _comments(data: Path) -> Iterator[Passage]:
    for name in COMMENT_SETS:
        for r in records(data / f"moderation/comments/{name}.jsonl.xz"):
            if r["train_ok"]:
                doc = r.get("group") or r["id"]
                yield Passage(r["text"][:400], True, r["lang"], name, "comment", doc)


def _pages(data: Path) -> Iterator[Passage]:
    kept_back = {page["site"] for page in records(data / "pages/article_bodies.jsonl.xz")}
    forums = {page["site"] for page in records(data / "pages/webforum.jsonl.xz")}
    kept_back |= set(filter(is_test_forum, forums))
    for name in PAGE_SETS:
        for page in records(data / f"pages/{name}.jsonl.xz"):
            if page["site"] not in kept_back:
                for genre, text in _page_texts(page):
                    ugc = genre in ("comment", "personal_blog")
                    yield Passage(text, ugc, page["lang"], name, genre, page["site"])


def _page_texts(page: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Genre and text. A set's own labels come first; our extractor fills their gaps."""
    if page["ugc_text"]:
        yield "comment", page["ugc_text"]
        return
    blocks: Iterable[Block] = extract(as_page(page)).blocks
    if page["ugc_text"] is None:
        yield from (("comment", b.own_text) for b in blocks if b.kind != Kind.TEXT and not b.staff)
    if page["page_type"] == "forum" or page["site"] in UNCLEAR_SITES:
        return
    main = page["editorial_text"] or " ".join(b.own_text for b in blocks if b.kind == Kind.TEXT)
    if page["site"] in PERSONAL_SITES:
        yield "personal_blog", main
        return
    yield "main", main
    if page["ugc_text"] == "":  # then the rest is the publisher's too: offers, terms, teasers
        flat = " ".join(main.split())
        paragraphs = (
            " ".join(p.text_content().split()) for p in parse(as_page(page)).tree.iter("p")
        )
        yield "notice", " ".join(p for p in paragraphs if len(p) > SHORTEST and p[:40] not in flat)
