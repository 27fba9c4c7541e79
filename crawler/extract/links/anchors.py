"""A page's links, noted before extraction takes the tree apart."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from lxml.html import HtmlElement

from ugcmill.core.urls import clean_url, same_host
from ugcmill.crawler.extract.document import Document

MAX_ANCHORS = 5000
_TURNS_PAGE = re.compile(
    r"\d{1,5}$|[«»‹›<>←→]|(?:next|prev|older|newer|first|last|back|more|page|weiter|zurück|nächst"
    r"|vorherig|erste|letzte|ältere|neuere|seite|suivant|précédent|siguiente|anterior)",
    re.IGNORECASE,
)
_ONWARD = re.compile(
    r"[\W_]*(?:next|weiter|nächste|suivante?|siguiente)(?:[ _-](?:page|seite))?[\W_]*$|[›>→»]$"
    r"|\W*(?:page suivante|página siguiente|(?:older|newer|more|load more|show more)"
    r" (?:comments|replies|reviews|answers)|load more)\W*$",
    re.IGNORECASE,
)
_NEXT = re.compile(r"(?<![a-z])next", re.IGNORECASE)


class Anchor(NamedTuple):
    href: str
    text: str
    label: str  # the text, or else what a picture or an attribute says
    rel: list[str]
    headline: bool

    @property
    def onward(self) -> bool:
        """Whether it says that it leads to the next page."""
        return "next" in self.rel or (len(self.label) < 30 and bool(_ONWARD.match(self.label)))

    @property
    def pages(self) -> bool:
        """Whether it reads like a step to another page: "2", "Next"."""
        turns = len(self.label) < 20 and bool(_TURNS_PAGE.match(self.label))
        return turns or "prev" in self.rel or self.onward

    def url(self, document: Document) -> str | None:
        """Give the URL that it leads to, if that is on this host."""
        url = document.link(self.href)
        return clean_url(url) if url and same_host(url, document.base_url) else None


def _is_aside(element: HtmlElement) -> bool:
    return next(element.iterancestors("aside", "footer", "nav"), None) is not None


def _headlines(document: Document) -> Iterator[HtmlElement]:
    """Links in or around a heading."""
    for heading in document.headings:
        yield from heading.iter("a")
        yield from (above for above in islice(heading.iterancestors(), 2) if above.tag == "a")


def _label(element: HtmlElement) -> str:
    """What a link without text says by its picture or its attributes."""
    image = next(element.iter("img"), element)
    label = image.get("alt") or element.get("aria-label") or element.get("title")
    return label or ("Next" if _NEXT.search(f"{image.get('src')} {element.get('class')}") else "")


def read_anchors(document: Document) -> list[Anchor]:
    """Read a page's links, before extraction takes its tree apart."""
    headlines = set(_headlines(document))
    anchors = []
    for element in document.tree.iter("a", "link"):
        href, rel = element.get("href"), element.get("rel", "").lower().split()
        if href and href[0] != "#" and (element.tag == "a" or "next" in rel or "prev" in rel):
            text = element.text_content() if len(element) else element.text or ""
            text = " ".join(text[:300].split())
            headline = ("bookmark" in rel or element in headlines) and not _is_aside(element)
            anchors.append(Anchor(href, text, text or _label(element), rel, headline))
    if len(anchors) > MAX_ANCHORS:  # paging is at the top or the bottom
        del anchors[MAX_ANCHORS // 2 : -MAX_ANCHORS // 2]
    return anchors
