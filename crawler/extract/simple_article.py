"""The parts of a plain article: one whose prose is a single run of paragraphs.

Such a page leaves nothing to weigh, so it is read without trafilatura.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.text import BLOCK_TAGS

MIN_SHARE = 0.7  # of the page's prose
MAX_DOUBT = 0.07  # other text among the paragraphs, as a share of theirs
MAX_LINKED = 0.8
MAX_APART = 600  # characters; a longer box may be a part of the article, whatever its name
MIN_SENTENCE = 60  # so much text directly in an element is prose
MIN_LEAD = 100
MAX_LEAD_DISTANCE = 100  # elements
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_TEXT_TAGS = HEADINGS | {"p", "ul", "ol", "dl", "blockquote", "pre"}
_APART = (
    class_roles.PROMO
    | class_roles.ASIDE
    | class_roles.HIDDEN
    | class_roles.CONTROLS
    | class_roles.FORM
    | class_roles.COMMENT
    | class_roles.DETAILS | class_roles.AUTHOR
)  # fmt: skip
_PICTURE = re.compile(r"caption|credit|photo|image|gallery|bild", re.I).search


class Stretch(NamedTuple):
    """Elements to read, and what to leave out of them."""

    nodes: list[Node]
    omitted: Collection[Node]


def runs(prose: Counter[Node]) -> Counter[Node]:
    """Measure the prose that each element holds in paragraphs of its own, marked up or not."""
    held: Counter[Node] = Counter()
    for node, amount in prose.items():
        if node.tag == "p" and node.parent:
            held[node.parent] += amount
        elif node.own >= MIN_SENTENCE:
            held[node] += min(amount, node.own)
    return held


def plain_article(outline: DomIndex, posts: set[Node], prose: Counter[Node]) -> Stretch | None:
    """Find an article that is one plain run of paragraphs, and so needs no trafilatura."""
    held = runs(prose)
    box = max(held, key=held.__getitem__, default=None)
    # Prose counts for less from a sidebar, or the like, upwards.
    if not box or box.tag in _TEXT_TAGS or any(prose[n] < held[box] for n in box.ancestors(8)):
        return None
    run, omitted, doubt = [], set(posts), 0
    for node in outline.children(box):
        if node not in posts and _is_text(node, box):
            run.append(node)
        elif node.size:
            omitted.add(node)
            if node not in posts and (not _is_apart(node) or node.size - node.linked > MAX_APART):
                doubt += node.size - node.linked
    while run and run[-1].tag in HEADINGS:
        omitted.add(run.pop())
    leads = list(_leads(outline, box, prose))
    doubt += sum(node.own for node in leads[1:])
    is_whole = box.own + sum(prose[node] for node in run) >= MIN_SHARE * prose[outline.nodes[0]]
    is_sure = doubt <= MAX_DOUBT * (box.own + sum(node.size for node in run))
    if not is_whole or not is_sure:
        return None
    return Stretch([*leads[:1], box], omitted)


def _is_text(node: Node, box: Node) -> bool:
    if not node.size:
        return False
    is_inline = node.tag not in BLOCK_TAGS and box.own >= MIN_SENTENCE
    return is_inline or node.tag == "blockquote" or (node.tag in _TEXT_TAGS and not _is_apart(node))


def _is_apart(node: Node) -> bool:
    is_picture = node.tag == "figure" or (node.tag not in _TEXT_TAGS and _PICTURE(node.name))
    return bool(is_picture or node.roles & _APART or node.linked >= MAX_LINKED * node.size)


def _leads(outline: DomIndex, box: Node, prose: Counter[Node]) -> Iterator[Node]:
    """The prose between the headline and the paragraphs."""
    before = outline.nodes[max(box.start - MAX_LEAD_DISTANCE, 0) : box.start]
    if not (headline := next((node for node in reversed(before) if node.tag == "h1"), None)):
        return
    for node in outline.nodes[headline.end : box.start]:
        if node.own >= MIN_LEAD and node in prose and not node.holds(box):
            around = (n for n in node.ancestors(4) if not n.holds(headline) and not n.holds(box))
            if not any(map(_is_apart, (node, *around))):
                yield node
