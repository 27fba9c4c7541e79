"""An article whose bounds are plain: one run of paragraphs, or an element that is named as one.

Such a page leaves nothing to weigh, so it is read without trafilatura.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.text import BLOCK_TAGS

MIN_PROSE = 400  # with less, it takes a name to show what is main text
MIN_MAIN = 1500  # prose that makes <main> an article
MIN_SHARE = 0.7  # of the page's prose
MIN_NAMED_SHARE = 0.4
CORE_SHARE = 0.8  # of a named article's prose; the rest is around its text
MAX_DOUBT = 0.07  # other text among the paragraphs, as a share of theirs
MAX_LINKED = 0.8
MAX_APART = 600  # characters; a longer box may be a part of the article, whatever its name
MIN_SENTENCE = 60  # so much text directly in an element is prose
MIN_LEAD = 100
MAX_LEAD_DISTANCE = 100  # elements
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_TEXT_TAGS = HEADINGS | {"p", "ul", "ol", "dl", "blockquote", "pre"}
_KEPT_TAGS = frozenset(["blockquote", "pre", "table", "tr", "th", "td"])
BESIDE_TEXT = (
    class_roles.COMMENT
    | class_roles.PROMO
    | class_roles.ASIDE
    | class_roles.HIDDEN
    | class_roles.FORM
)
_APART = BESIDE_TEXT | class_roles.CONTROLS | class_roles.DETAILS | class_roles.AUTHOR
_APART_NAME = re.compile(
    r"caption|credit|photo|image|gallery|bild|newsletter|subscri|advert|\bads?\b"
).search
_ARTICLE_NAME = re.compile(
    r"(?:post|entry|article|story|blog)[-_]{0,2}(?:body|content|text)"
    r"|\b(?:post|entry|article|story)\b(?!-)"
).search


class Stretch(NamedTuple):
    """Elements to read, and what to leave out of them."""

    nodes: list[Node]
    omitted: Collection[Node]


def _runs(prose: Counter[Node]) -> Counter[Node]:
    """Measure the prose that each element holds in paragraphs of its own, marked up or not."""
    held: Counter[Node] = Counter()
    for node, amount in prose.items():
        if node.tag == "p" and node.parent:
            held[node.parent] += amount
        elif node.own >= MIN_SENTENCE:
            held[node] += min(amount, node.own)
    return held


def find_article(index: DomIndex, posts: set[Node], prose: Counter[Node]) -> Stretch | None:
    """Find an article that needs no trafilatura, at or above the longest run of paragraphs."""
    held = _runs(prose)
    box = max(held, key=held.__getitem__, default=None)
    # Prose counts for less from a sidebar, or the like, upwards.
    if not box or any(prose[node] < held[box] for node in box.ancestors(8)):
        return None
    return _one_run(index, box, posts, prose) or _named(index, box, posts, prose)


def _one_run(index: DomIndex, box: Node, posts: set[Node], prose: Counter[Node]) -> Stretch | None:
    whole = prose[index.nodes[0]]
    if whole < MIN_PROSE or box.tag in _TEXT_TAGS:
        return None
    run, omitted, doubt = [], set(posts), 0
    for node in index.children(box):
        if node not in posts and _is_text(node, box):
            run.append(node)
        elif node.size:
            omitted.add(node)
            if node not in posts and (not _is_apart(node) or node.size - node.linked > MAX_APART):
                doubt += node.size - node.linked
    leads = _leads(index, box, prose)
    doubt += sum(node.own for node in leads[1:])
    is_whole = box.own + sum(prose[node] for node in run) >= MIN_SHARE * whole
    is_sure = doubt <= MAX_DOUBT * (box.own + sum(node.size for node in run))
    if not is_whole or not is_sure:
        return None
    return Stretch([*leads[:1], box], omitted)


def _named(index: DomIndex, box: Node, posts: set[Node], prose: Counter[Node]) -> Stretch | None:
    whole, named = prose[index.nodes[0]], None
    path = [node for node in (box, *box.ancestors(8)) if node.tag not in _TEXT_TAGS]
    for node in path:
        if node.tag == "main" and whole >= MIN_MAIN and prose[node] >= CORE_SHARE * whole:
            named = named or node
        elif node.tag != "body" and prose[node] >= max(MIN_NAMED_SHARE * whole, MIN_LEAD):
            if node.tag == "article":
                named = node
                break
            named = node if _ARTICLE_NAME(node.name.lower()) else named
    if not named:
        return None
    core = next(node for node in path if prose[node] >= CORE_SHARE * prose[named])
    omitted = index.outermost(core, lambda node: node in posts or _is_insert(node, core, prose))
    if sum(prose[node] for node in omitted) > (1 - MIN_SHARE) * prose[core]:
        return None  # the names mislead
    return Stretch([*_leads(index, core, prose)[:1], core], omitted)


def _is_insert(node: Node, article: Node, prose: Counter[Node]) -> bool:
    """Whether a part of an article is no part of its text: a picture, a toolbar, a teaser."""
    if node.tag in ("title", "h1", "nav", "label"):
        return True
    if not 0 < node.size < 0.5 * article.size or node.tag in _KEPT_TAGS:
        return False
    if node.tag not in BLOCK_TAGS:  # unless it stands alone, it is a part of a sentence
        return node.parent is article and not article.own and _is_apart(node)
    # A header with prose has the lead, and the questions within an article are its own.
    is_own = (node.tag == "header" and node in prose) or "faq" in node.name.lower()
    if is_own or not _is_apart(node):
        return False
    if node.tag == "figure":
        return next(node.element.iter(*_KEPT_TAGS), None) is None
    return node.size - node.linked < MAX_APART or bool(node.roles & BESIDE_TEXT)


def _is_text(node: Node, box: Node) -> bool:
    if not node.size:
        return False
    is_inline = node.tag not in BLOCK_TAGS and box.own >= MIN_SENTENCE
    return is_inline or node.tag == "blockquote" or (node.tag in _TEXT_TAGS and not _is_apart(node))


def _is_apart(node: Node) -> bool:
    if node.tag == "figure" or node.roles & _APART or node.linked >= MAX_LINKED * node.size:
        return True
    return node.tag not in _TEXT_TAGS and bool(_APART_NAME(node.name.lower()))


def _leads(index: DomIndex, box: Node, prose: Counter[Node]) -> list[Node]:
    """The prose between the headline and the paragraphs."""
    before = index.nodes[max(box.start - MAX_LEAD_DISTANCE, 0) : box.start]
    if not (headline := next((node for node in reversed(before) if node.tag == "h1"), None)):
        return []
    leads = []
    for node in index.nodes[headline.end : box.start]:
        if node.own >= MIN_LEAD and node in prose and not node.holds(box):
            around = (n for n in node.ancestors(4) if not n.holds(headline) and not n.holds(box))
            if not any(map(_is_apart, (node, *around))):
                leads.append(node)
    return leads
