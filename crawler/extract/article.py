"""A page's main text, cut into passages.

trafilatura decides what is main text. Its time goes with the size of the tree, so it gets a copy
of only the region where the prose is. It is not asked about an article with plain bounds, nor
about a sprawling page such as a shop's: there it is slowest, and does no better.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.simple_article import (
    BESIDE_TEXT,
    HEADINGS,
    MAX_LEAD_DISTANCE,
    MIN_LEAD,
    MIN_PROSE,
    MIN_SENTENCE,
    Stretch,
    find_article,
)
from ugcmill.crawler.extract.text import render, squeeze

PASSAGE_LENGTH = 1500  # characters
MIN_PASSAGE_LENGTH = 300
REGION_SHARE = 0.9
MIN_SPRAWL = 300  # elements
MAX_DEPTH = 100  # trafilatura recurses
_NOT_TEXT = (
    class_roles.PROMO
    | class_roles.ASIDE
    | class_roles.HIDDEN
    | class_roles.CONTROLS
    | class_roles.FORM
)
_KEPT_ATTRIBUTES = frozenset(["class", "id", "itemprop", "role", "aria-hidden"])
_IN_TEXT_TAGS = frozenset(
    ["p", "pre", "ul", "ol", "li", "blockquote", "span", "font", "tr", "tbody"]
)
_SPARE_TAGS = frozenset(["div", "ul", "ol", "section", "aside", "nav", "header", "footer", "form"])
# A blog with a short entry sprawls by its sidebars.
_BLOG_ENTRY = re.compile(r"entry|\bpost\b").search
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")


class Paragraph(NamedTuple):
    text: str
    is_heading: bool = False


def read_paragraphs(index: DomIndex, parts: Collection[Node], posts: list[Post]) -> list[Paragraph]:
    """Read the main text of what is left without the parts that posts take up."""
    paragraphs = _main_text(index, set(parts))
    # A post that was read from JSON is still in the tree.
    said = {squeeze(line) for post in posts for line in post.text.split("\n") if len(line) > 30}
    return [each for each in paragraphs if not said or squeeze(each.text) not in said]


def _main_text(index: DomIndex, posts: set[Node]) -> list[Paragraph]:
    prose = _prose(index, posts)
    expected = prose[index.nodes[0]]
    if article := find_article(index, posts, prose):
        paragraphs = _rendered(article)
        while paragraphs and paragraphs[-1].is_heading:  # of what was left out
            paragraphs.pop()
        return paragraphs
    region = _region(index, prose)
    half = 0.5 * region.size
    spare = index.outermost(
        region, lambda node: node in posts or (node.size < half and _is_spare(node, prose))
    )
    elements = region.end - region.start - sum(node.end - node.start for node in spare)
    if elements > MIN_SPRAWL and not any(_BLOG_ENTRY(node.name) for node in prose):
        return list(dict.fromkeys(_rendered(Stretch([region], spare))))
    excerpt = _excerpt(index, region, spare)
    paragraphs = _paragraphs(excerpt)
    if expected >= MIN_PROSE and _length(paragraphs) < 0.3 * expected:
        etree.strip_attributes(excerpt, "class", "id")  # a name has misled it
        paragraphs = max(paragraphs, _paragraphs(excerpt), key=_length)
    return paragraphs


def _rendered(stretch: Stretch) -> list[Paragraph]:
    omit = {node.element for node in stretch.omitted}.__contains__
    paragraphs = []
    for node in stretch.nodes:
        headings = {squeeze(h.text_content()) for h in node.element.iter(*HEADINGS)}
        texts = render([node.element], omit)[0].split("\n\n")
        paragraphs += [Paragraph(text, text in headings) for text in texts if text]
    return paragraphs


def _length(paragraphs: list[Paragraph]) -> int:
    return sum(len(paragraph.text) for paragraph in paragraphs)


def _prose(index: DomIndex, posts: set[Node]) -> Counter[Node]:
    """How much running text each node holds."""
    prose: Counter[Node] = Counter()
    page_size = index.nodes[0].size
    nodes = index.subtree(index.nodes[0], posts)
    for node in reversed([n for n in nodes if n.size >= MIN_SENTENCE]):
        amount = prose.get(node, 0) + (node.own if node.own >= MIN_SENTENCE else 0)
        if amount and node.tag not in ("a", "title", "noscript"):
            if node.roles & BESIDE_TEXT and node.size < 0.5 * page_size:
                amount //= 4
            prose[node] = amount
            if node.parent:
                prose[node.parent] += amount
    return prose


def _region(index: DomIndex, prose: Counter[Node]) -> Node:
    """The smallest container with nearly all the prose, and any lead after the headline."""
    region = index.nodes[0]
    whole = prose[region]
    headline = next((node.start for node in index.marked if node.tag == "h1"), region.end)
    leads = (node.start for node in prose if node.own >= MIN_LEAD and node.start > headline)
    lead = min(leads, default=region.end)
    while whole >= MIN_PROSE:
        inner = max(index.children(region), key=prose.__getitem__, default=None)
        if not inner or prose[inner] < REGION_SHARE * whole or inner.tag in _IN_TEXT_TAGS:
            break
        if inner.start - MAX_LEAD_DISTANCE < lead < inner.start:
            break
        region = inner
    return region


def _excerpt(index: DomIndex, region: Node, spare: set[Node]) -> HtmlElement:
    """A new tree of the region, inside its bare ancestors, whose names guide trafilatura."""
    top = index.nodes[0].element.makeelement("html")
    copies: dict[Node | None, tuple[HtmlElement, int]] = {}
    copies[index.nodes[0]] = (etree.SubElement(top, "body"), 0)
    above = region.ancestors(len(index.nodes))[::-1]
    for node in above[1:]:
        _copy(node, copies)
    at = max(region.start, 1)
    while at < region.end:
        node = index.nodes[at]
        if node in spare:
            at = node.end
            if node.element.tail and not node.element.tail.isspace():
                _append_text(copies[node.parent][0], " " + node.element.tail)
        else:
            at += 1
            copy = _copy(node, copies)
            copy.text = _xml_safe(node.element.text)
            copy.tail = None if node is region else _xml_safe(node.element.tail)
    etree.strip_tags(top, "b", "i", "em", "strong", "u", "font")
    return top


def _is_spare(node: Node, prose: Counter[Node]) -> bool:
    """Whether an element is empty, a box of links, or more markup than words."""
    if not node.size:
        return node.tag not in ("br", "td", "th")
    if node.tag in ("title", "nav", "svg", "button", "textarea"):
        return True
    if node.tag not in _SPARE_TAGS or node in prose:
        return False
    nodes = node.end - node.start
    is_widget = nodes > 12 and node.size < 5 * nodes and node.tag not in ("ul", "ol")
    return node.linked > 0.8 * node.size or bool(node.roles & _NOT_TEXT) or is_widget


def _copy(node: Node, copies: dict[Node | None, tuple[HtmlElement, int]]) -> HtmlElement:
    parent, depth = copies[node.parent]
    if node.tag in ("head", "body"):  # the parser leaves content in <head> if no <body> opens
        copies[node] = (parent, depth)
        return etree.SubElement(parent, "span")
    tag = node.tag if node.tag.isascii() and node.tag.isalnum() else "div"
    copy = etree.SubElement(parent, tag)
    if node.name:
        for attribute, value in node.element.items():
            if attribute in _KEPT_ATTRIBUTES:
                copy.set(attribute, _xml_safe(value) or "")
    if node.roles & class_roles.HIDDEN:
        copy.set("style", "display:none")
    copies[node] = (copy, depth + 1) if depth < MAX_DEPTH else (parent, depth)
    return copy


def _append_text(parent: HtmlElement, text: str) -> None:
    etree.SubElement(parent, "span").text = _xml_safe(text)


def _xml_safe(text: str | None) -> str | None:
    """The HTML parser lets characters through that lxml refuses to be given."""
    return text if not text or text.isprintable() else _NOT_XML.sub(" ", text)


@cache
def _options() -> Any:
    from trafilatura.settings import Extractor

    return Extractor(output_format="python", fast=True, comments=False)


def _paragraphs(tree: HtmlElement) -> list[Paragraph]:
    from trafilatura import bare_extraction
    from trafilatura.xml import xmltotxt

    found = bare_extraction(tree, options=_options())
    return [
        Paragraph(text, element.tag == "head")
        for element in getattr(found, "body", ())
        if (text := (xmltotxt(element, False) if len(element) else _plain(element)).strip())
    ]


def _plain(element: etree._Element) -> str:
    return (
        element.text or ""
        if element.tag == "code"
        else squeeze(f"{element.text or ''} {element.tail or ''}")
    )


def cut(paragraphs: Iterable[Paragraph]) -> Iterator[str]:
    """Cut into passages that end before a heading, or at the paragraph that fills them."""
    passage: list[str] = []
    length = 0
    for paragraph in paragraphs:
        for text in _pieces(paragraph.text):
            is_full = paragraph.is_heading or length + len(text) > PASSAGE_LENGTH
            if is_full and length >= MIN_PASSAGE_LENGTH:
                yield "\n\n".join(passage)
                passage, length = [], 0
            passage.append(text)
            length += len(text)
    if passage:
        yield "\n\n".join(passage)


def _pieces(text: str) -> Iterator[str]:
    """A paragraph, or runs of its sentences if it would fill two passages."""
    start = 0
    while len(text) - start > 2 * PASSAGE_LENGTH:
        end = _SENTENCE_END.search(text, start + PASSAGE_LENGTH - 200)
        if not end or end.end() == len(text):
            break
        yield text[start : end.start()]
        start = end.end()
    yield text[start:]
