"""A page's links, noted before extraction takes the tree apart."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from ugcmill.core.urls import clean_url, same_host
from ugcmill.crawler.extract.document import Document

MAX_ANCHORS = 5000
_HEADINGS = ("h1", "h2", "h3", "h4")
_TURNS_PAGE = re.compile(
    r"\d{1,5}$|[«»‹›<>←→]|(?:next|prev|older|newer|first|last|back|more|page|weiter|zurück|nächst"
    r"|vorherig|erste|letzte|ältere|neuere|seite|suivant|précédent|siguiente|anterior)",
    re.IGNORECASE,
)


class Anchor(NamedTuple):
    href: str
    text: str
    pages: bool  # reads like a step to another page: "2", "Next"
    headline: bool

    def url(self, document: Document) -> str | None:
        """Where it leads, if that is on this host."""
        url = document.link(self.href)
        return clean_url(url) if url and same_host(url, document.base_url) else None


def _is_aside(element: HtmlElement) -> bool:
    return next(element.iterancestors("aside", "footer", "nav"), None) is not None


def _headlines(tree: HtmlElement) -> Iterator[HtmlElement]:
    """Links in or around a heading."""
    for heading in tree.iter(*_HEADINGS):
        yield from heading.iter("a")
        yield from (above for above in islice(heading.iterancestors(), 2) if above.tag == "a")


def read_anchors(document: Document) -> list[Anchor]:
    tree = document.tree
    headlines = set(_headlines(tree))
    anchors = []
    for element in tree.iter("a", "link"):
        href, rel = element.get("href"), element.get("rel")
        steps = rel in ("next", "prev")
        if href and href[0] != "#" and (element.tag == "a" or steps):
            text = element.text_content() if len(element) else element.text or ""
            text = " ".join(text[:300].split())
            pages = steps or (len(text) < 20 and bool(_TURNS_PAGE.match(text)))
            headline = (rel == "bookmark" or element in headlines) and not _is_aside(element)
            anchors.append(Anchor(href, text, pages, headline))
    if len(anchors) > MAX_ANCHORS:  # paging is at the top or the bottom
        del anchors[MAX_ANCHORS // 2 : -MAX_ANCHORS // 2]
    return anchors
