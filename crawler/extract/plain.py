"""The parts of a plain article: one whose prose is a single run of paragraphs.

Such a page leaves nothing to weigh, so it is read without trafilatura.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.outline import Node, Outline

MIN_SHARE = 0.7  # of the page's prose
MAX_DOUBT = 0.07  # other text among the paragraphs, as a share of theirs
MAX_LINKED = 0.8
MAX_APART = 600  # characters; a longer box may be a part of the article, whatever its name
MIN_LEAD = 100  # characters
MAX_LEAD_DISTANCE = 100  # elements
HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_TEXT_TAGS = HEADINGS | {"p", "ul", "ol", "dl", "blockquote", "pre"}
_APART = (
    names.PROMO | names.ASIDE | names.HIDDEN | names.CONTROLS | names.FORM | names.COMMENT
    | names.DETAILS | names.AUTHOR
)  # fmt: skip
_PICTURE = re.compile(r"caption|credit|photo|image|gallery|bild", re.I).search


def plain_article(outline: Outline, posts: Collection[Node], prose: Counter[Node]) -> list[Node]:
    """Its lead, paragraphs, headings and lists. Nothing for any other page."""
    if not (box := _box(prose)):
        return []
    run, doubt = [], box.own
    for node in outline.children(box):
        if node in posts or not node.size:
            continue
        if node.tag == "blockquote" or (node.tag in _TEXT_TAGS and not _is_apart(node)):
            run.append(node)
        elif not _is_apart(node) or node.size - node.linked > MAX_APART:
            doubt += node.size - node.linked
    while run and run[-1].tag in HEADINGS:
        run.pop()
    is_whole = sum(prose[node] for node in run) >= MIN_SHARE * prose[outline.nodes[0]]
    is_sure = doubt <= MAX_DOUBT * sum(node.size for node in run)
    return [*islice(_leads(outline, box, prose), 1), *run] if is_whole and is_sure else []


def _box(prose: Counter[Node]) -> Node | None:
    """The element whose paragraphs hold the most prose, unless it is beside the page's text."""
    held: Counter[Node] = Counter()
    for node, amount in prose.items():
        if node.tag == "p" and node.parent:
            held[node.parent] += amount
    box = max(held, key=held.__getitem__, default=None)
    if not box or box.tag in _TEXT_TAGS:
        return None
    # Prose counts for less from a sidebar, or the like, upwards.
    return None if any(prose[n] < held[box] for n in (box, *box.ancestors(8))) else box


def _is_apart(node: Node) -> bool:
    is_picture = node.tag == "figure" or (node.tag not in _TEXT_TAGS and _PICTURE(node.name))
    return bool(is_picture or node.roles & _APART or node.linked >= MAX_LINKED * node.size)


def _leads(outline: Outline, box: Node, prose: Counter[Node]) -> Iterator[Node]:
    """The prose between the headline and the paragraphs."""
    before = outline.nodes[max(box.start - MAX_LEAD_DISTANCE, 0) : box.start]
    if not (headline := next((node for node in reversed(before) if node.tag == "h1"), None)):
        return
    for node in outline.nodes[headline.end : box.start]:
        if node.own >= MIN_LEAD and node in prose and not node.holds(box):
            around = (n for n in node.ancestors(4) if not n.holds(headline) and not n.holds(box))
            if not any(map(_is_apart, (node, *around))):
                yield node
