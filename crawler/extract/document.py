"""A page, parsed once."""

from codecs import BOM_UTF8
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urljoin

from lxml import etree
from lxml.html import HtmlElement, HTMLParser
from w3lib.encoding import html_to_unicode

from ugcmill.core.records import Page

# Without huge_tree, libxml2 silently drops whatever is nested more than 256 deep.
_PARSER = HTMLParser(
    encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
)
# lxml.html would otherwise call Python to choose a class for each element.
_PARSER.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
_BASE = etree.XPath("string((head|body)/base/@href)")
_CANONICAL = etree.XPath("string((head|body)/link[@rel='canonical']/@href)")
_HEADINGS = ("h1", "h2", "h3", "h4")


@dataclass(frozen=True, slots=True)
class Document:
    tree: HtmlElement
    html: str  # the source, for searches that are quicker than a walk of the tree
    url: str
    base_url: str  # what relative links start from
    fetched_at: datetime
    declared_lang: str | None  # as the page gives it, in lower case: "en-gb"
    canonical: str | None
    too_deep: bool  # the parser gave up, so the rest of the page is missing
    # These are noted in one pass, and stay readable when the tree is taken apart.
    title: str
    metas: list[HtmlElement]
    scripts: list[HtmlElement]
    inputs: list[HtmlElement]
    headings: list[HtmlElement]  # h1 to h4

    def link(self, href: str | None) -> str | None:
        """Give the absolute http(s) URL that an href means, if any."""
        return _absolute(self.base_url, href)


def _absolute(base: str, href: str | None) -> str | None:
    try:
        url = urljoin(base, href.strip()) if href else ""
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def _as_utf8(body: bytes) -> str | None:
    """Text in a legacy encoding is all but never valid UTF-8, but many a label is out of date.

    A stray byte, such as a footer's or that of a text cut within a letter, does not change this.
    """
    if body.isascii():
        return None
    with suppress(UnicodeDecodeError):
        return body.decode("utf-8-sig")
    text = body.decode("utf-8-sig", errors="replace")
    stray = text.count("\ufffd")
    letters = len(text) - len(text.encode("ascii", errors="ignore")) - stray
    return text if letters >= 2 * stray else None


def decode(page: Page) -> str:
    """Decode a page as a browser would, unless it is plainly UTF-8."""
    content_type = page.headers.get("content-type")
    return _as_utf8(page.body) or html_to_unicode(content_type, page.body, url=page.url)[1]


def _tree(utf8: bytes) -> HtmlElement:
    tree = etree.fromstring(utf8.replace(b"\0", b""), _PARSER)
    return tree if tree is not None else _tree(b"<html></html>")


def parse_html(html: str) -> HtmlElement:
    """Parse HTML text into a tree."""
    return _tree(html.encode(errors="replace"))


def parse(page: Page) -> Document:
    """Decode and parse a response."""
    if (html := _as_utf8(page.body)) and "\ufffd" not in html:
        tree = _tree(page.body.removeprefix(BOM_UTF8))
    else:
        tree = parse_html(html := html or decode(page))
    too_deep = any("depth" in error.message for error in _PARSER.error_log.filter_from_fatals())
    canonical = _absolute(page.url, _CANONICAL(tree))
    # A saved file knows where it came from only by its canonical link.
    origin = canonical if canonical and page.url.startswith("file:") else page.url
    base_url = _absolute(origin, _BASE(tree)) or origin
    lang = (tree.get("lang") or tree.get("xml:lang") or "").strip().lower().replace("_", "-")
    found: defaultdict[object, list[HtmlElement]] = defaultdict(list)
    for element in tree.iter("title", "meta", "script", "input", *_HEADINGS):
        found["heading" if (tag := element.tag) in _HEADINGS else tag].append(element)
    return Document(
        tree,
        html,
        page.url,
        base_url,
        page.fetched_at,
        lang or None,
        canonical,
        too_deep,
        title=" ".join((found["title"][0].text or "").split()) if found["title"] else "",
        metas=found["meta"],
        scripts=found["script"],
        inputs=found["input"],
        headings=found["heading"],
    )
