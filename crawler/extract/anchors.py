"""A page's links, noted before extraction takes the tree apart."""

import re
from typing import NamedTuple

from lxml import etree

from ugcmill.core.urls import clean_url, same_host
from ugcmill.crawler.extract.document import Document

MAX_ANCHORS = 5000
_HEADLINES = etree.XPath(
    "(//h1|//h2|//h3|//h4)/descendant::a | //a[h1 or h2 or h3 or h4 or */h2 or */h3]"
    " | //a[@rel='bookmark']"
)
_ASIDE = ("aside", "footer", "nav")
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


def read_anchors(document: Document) -> list[Anchor]:
    tree = document.tree
    headlines = {a for a in _HEADLINES(tree) if next(a.iterancestors(*_ASIDE), None) is None}
    anchors = []
    for element in tree.iter("a", "link"):
        href, steps = element.get("href"), element.get("rel") in ("next", "prev")
        if href and href[0] != "#" and (element.tag == "a" or steps):
            text = element.text_content() if len(element) else element.text or ""
            text = " ".join(text[:300].split())
            pages = steps or (len(text) < 20 and bool(_TURNS_PAGE.match(text)))
            anchors.append(Anchor(href, text, pages, element in headlines))
    if len(anchors) > MAX_ANCHORS:  # paging is at the top or the bottom
        del anchors[MAX_ANCHORS // 2 : -MAX_ANCHORS // 2]
    return anchors
