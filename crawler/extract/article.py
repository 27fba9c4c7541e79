"""A page's main text, cut into passages.

trafilatura decides what is main text. Its time goes with the size of the tree, so it gets a copy
of only the region where the prose is.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.found import Post
from ugcmill.crawler.extract.outline import Node, Outline
from ugcmill.crawler.extract.text import BLOCK_TAGS, squeeze

PASSAGE_LENGTH = 1500  # characters
MIN_PASSAGE_LENGTH = 300
MIN_SENTENCE = 60  # so much text directly in an element is prose
MIN_PROSE = 400  # with less, the whole page is the region
REGION_SHARE = 0.75
MAX_DEPTH = 100  # trafilatura recurses
_BESIDE_TEXT = names.COMMENT | names.PROMO | names.ASIDE | names.HIDDEN | names.FORM
_SPARE_TAGS = frozenset(["div", "ul", "ol", "section", "aside", "nav", "header", "footer", "form"])
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|(?<=[。！？])|\n")


class Paragraph(NamedTuple):
    text: str
    is_heading: bool = False


def read_paragraphs(
    outline: Outline, parts: Collection[Node], posts: list[Post]
) -> list[Paragraph]:
    """The main text of what is left without the posts."""
    from trafilatura import bare_extraction

    found = bare_extraction(_excerpt(outline, set(parts)), fast=True, include_comments=False)
    body = getattr(found, "body", None)
    # A post that was read from JSON is still in the tree.
    said = {squeeze(line) for post in posts for line in post.text.split("\n") if len(line) > 30}
    paragraphs = [] if body is None else _paragraphs(body)
    return [paragraph for paragraph in paragraphs if squeeze(paragraph.text) not in said]


def _prose(outline: Outline, posts: set[Node]) -> Counter[Node]:
    """How much running text each node holds."""
    prose: Counter[Node] = Counter()
    page_size = outline.nodes[0].size
    nodes = outline.subtree(outline.nodes[0], posts)
    for node in reversed([n for n in nodes if n.size >= MIN_SENTENCE]):
        amount = prose.get(node, 0) + (node.own if node.own >= MIN_SENTENCE else 0)
        if amount and node.tag not in ("a", "head", "noscript"):
            if node.roles & _BESIDE_TEXT and node.size < 0.5 * page_size:
                amount //= 4
            prose[node] = amount
            if node.parent:
                prose[node.parent] += amount
    return prose


def _excerpt(outline: Outline, posts: set[Node]) -> HtmlElement:
    """A new tree of the region, inside its bare ancestors, whose names guide trafilatura."""
    prose, region = _prose(outline, posts), outline.nodes[0]
    whole = prose[region]
    while whole >= MIN_PROSE:
        inner = max(outline.children(region), key=prose.__getitem__, default=None)
        if not inner or prose[inner] < REGION_SHARE * whole or not _is_container(outline, inner):
            break
        region = inner
    top = outline.nodes[0].element.makeelement("html")
    copies: dict[Node | None, tuple[HtmlElement, int]] = {outline.nodes[0]: (top, 0)}
    above = region.ancestors(len(outline.nodes))[::-1]
    for node in above[1:]:
        _copy(node, copies)
    at = max(region.start, 1)
    while at < region.end:
        node = outline.nodes[at]
        if node in posts or (node is not region and _is_spare(node, prose)):
            at = node.end
            if node.element.tail and not node.element.tail.isspace():
                _append_text(copies[node.parent][0], " " + node.element.tail)
        else:
            at += 1
            copy = _copy(node, copies)
            copy.text = _xml_safe(node.element.text)
            copy.tail = None if node is region else _xml_safe(node.element.tail)
    return top


def _is_container(outline: Outline, node: Node) -> bool:
    return node.tag not in (
        "p",
        "pre",
        "ul",
        "ol",
        "li",
        "blockquote",
        "span",
        "font",
        "tr",
        "tbody",
    )


def _is_spare(node: Node, prose: Counter[Node]) -> bool:
    """Whether an element is empty, or a box of links."""
    if not node.size:
        return node.tag not in ("br", "td", "th")
    if node.tag in ("head", "nav", "svg", "button", "textarea"):
        return True
    return node.tag in _SPARE_TAGS and node.linked > 0.8 * node.size and not prose.get(node)


def _copy(node: Node, copies: dict[Node | None, tuple[HtmlElement, int]]) -> HtmlElement:
    parent, depth = copies[node.parent]
    tag = node.tag if node.tag.isascii() and node.tag.isalnum() else "div"
    copy = etree.SubElement(parent, tag)
    if node.name or node.roles:
        for attribute in ("class", "id", "itemprop", "role", "style", "aria-hidden"):
            if value := _xml_safe(node.element.get(attribute)):
                copy.set(attribute, value)
    copies[node] = (copy, depth + 1) if depth < MAX_DEPTH else (parent, depth)
    return copy


def _append_text(parent: HtmlElement, text: str) -> None:
    etree.SubElement(parent, "span").text = _xml_safe(text)


_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _xml_safe(text: str | None) -> str | None:
    """The HTML parser lets characters through that lxml refuses to be given."""
    return text if not text or text.isprintable() else _NOT_XML.sub(" ", text)


def _paragraphs(body: etree._Element) -> Iterator[Paragraph]:
    from trafilatura.xml import xmltotxt

    for element in list(body):
        text = xmltotxt(element, include_formatting=False)
        if text := text.strip():
            yield Paragraph(text, element.tag == "head")


def cut(paragraphs: Iterable[Paragraph]) -> Iterator[str]:
    """Passages that end before a heading, or at the paragraph that fills them."""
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
