"""Which element of a post holds what its author wrote.

Posts of one template keep their text in the same place. So we walk down a few of them together,
weigh each place that has much of their text, and follow the best one's path in all the others.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import WIDE, Parts, Record, spread
from ugcmill.crawler.extract.posts.weights import Signs, weigh

SAMPLE = 12  # posts that are compared
MIN_SHARE = 0.1  # of the posts' text, for a place to be weighed
LONG_LINE = 200  # characters; no byline or toolbar has so much text in one place
MAX_DESCENT = 40
_RUNNING_TAGS = frozenset(
    [
        "p", "a", "b", "i", "u", "s", "em", "strong", "span", "font", "code", "pre", "ul", "ol",
        "blockquote", "small", "big", "sup", "sub", "center", "figure", "h1", "h2", "h3", "h4",
        "h5", "h6", "img", "br", "li",
    ]
)  # fmt: skip
_TEXT_BLOCKS = frozenset(["p", "blockquote", "pre", "ul", "ol", "br", "figure", "h2", "h3", "h4"])
_TABLE_TAGS = frozenset(["tr", "td", "tbody"])
_APART = roles.SIGNATURE | roles.HIDDEN | roles.FORM | roles.CONCEALED
_SAME_WORDS, _PICTURE = roles.UNUSED, roles.UNUSED << 1  # for what an element has inside

Step = tuple[str, int]  # a child's shape, and how many of that shape come before it
Path = tuple[Step, ...]


class Place(NamedTuple):
    """Where the posts' bodies may be."""

    path: Path
    signs: Signs


class _Part:
    """An element of a post, and how much of its text reads like a person's own words."""

    __slots__ = ("children", "inner", "loose", "node", "prose", "size", "text")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.children: list[_Part] = []  # the last one first
        self.inner = 0  # the roles of its descendants
        self.size = 0
        self.text = 0.0  # characters, less what other posts say too, dates, counts and links
        self.prose = 0.0  # less as well what class names set apart
        self.loose = 0.0  # the text that is directly inside, or in plain paragraphs

    def steps(self) -> dict[Step, "_Part"]:
        counts: dict[str, int] = {}
        steps = {}
        for child in reversed(self.children):
            if not (child.node.size or child.node.roles):
                continue
            shape = child.node.shape
            counts[shape] = count = counts.get(shape, -1) + 1
            steps[shape, count] = child
        return steps


def find_bodies(records: Sequence[Record], may_regroup: bool = True) -> None:
    """Set the body of each record that has one."""
    if not records:
        return
    path = max(body_places(records), key=lambda place: weigh("body", place.signs)).path
    strays = set_bodies(records, path)
    # Those that lack the path may be of a second template, or of one each.
    if may_regroup and 1 < len(strays) < len(records):
        find_bodies(strays, may_regroup=False)
    elif len(records) > 1:
        for record in strays:
            find_bodies([record])
    for record in strays:
        record.is_stray = True
        if record.body and _is_label(record.body[0]):
            record.body = ()


def set_bodies(records: Sequence[Record], path: Path) -> list[Record]:
    """Set each body by a path, or else like the others'. Return the records that have neither."""
    for record in records:
        if body := _follow(record, path):
            record.set_body(body)
    return copy_bodies(records, [record for record in records if not record.body])


def copy_bodies(models: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """Give records a body that is named like those of the models. Return the ones that lack it."""
    bodies = (model.body for model in (models if records else ()) if model.body != model.parts)
    shapes = {body[0].shape for body in bodies if len(body) == 1 and body[0].name}
    for record in records:
        if twins := [node for node in record.nodes if node.shape in shapes]:
            record.set_body((max(twins, key=lambda node: node.size),))
    return [record for record in records if not record.body]


def _is_label(node: Node) -> bool:
    is_furniture = node.roles & roles.FURNITURE and not node.roles & roles.POST_BODY
    return bool(is_furniture) and node.size < LONG_LINE


def _follow(record: Record, path: Path) -> Parts:
    if not path:
        return record.parts
    steps = iter(path)
    shape, skip = next(steps)
    parent = record.root.parent if len(record.parts) > 1 else record.root
    for node in record.nodes:
        if node.parent is parent and (node.size or node.roles) and node.shape == shape:
            if skip:
                skip -= 1
            elif step := next(steps, None):
                parent, (shape, skip) = node, step
            else:
                return _whole_text(record, node)
    return ()


def _whole_text(record: Record, node: Node) -> Parts:
    """Markup in a post can end the template's <p> early, so that the text goes on beside it."""
    parent = node.parent
    if node.tag != "p" or not parent or node.size == parent.size:
        return (node,)
    if not node.size and parent.own and record.holds(parent):
        return (parent,)
    siblings = [n for n in record.nodes if n.parent is parent]
    at = siblings.index(node)
    before = [] if node.name else list(takewhile(_is_plain, siblings[:at][::-1]))[::-1]
    run = (*before, node, *takewhile(_is_plain, siblings[at + 1 :]))
    return run if sum(n.size for n in run) > node.size else (node,)


def _is_plain(node: Node) -> bool:
    """Whether an element is a block of the kind that a writer's editor makes."""
    if not node.size:
        return True  # a picture or a video
    if node.tag not in _TEXT_BLOCKS or (node.roles & roles.STAMP and node.size < 60):
        return False
    return not node.name or (node.tag != "p" and not node.roles & ~roles.QUOTE)


def body_places(records: Sequence[Record]) -> list[Place]:
    """List the places where the bodies of some posts may be, each with its signs."""
    sample = spread(records, SAMPLE)
    uses = Counter(text for record in sample for text in {n.text for n in record.nodes if n.own})
    # A few posts may share a short word. What is longer is a label, a signature or a quotation.
    common = {t for t, n in uses.items() if n > 1 and (len(t) > 12 or 3 * n >= len(sample))}
    tops = [_measure(record, common) for record in sample]
    return list(_descend([_Branch(top, top, top) for top in tops], (), len(tops), 0))


def _measure(record: Record, common: set[str]) -> _Part:
    """Add up a post's text, from the leaves to the root."""
    parts: dict[Node | None, _Part] = {}
    for node in reversed(record.nodes):
        named = node.roles
        if not (node.size or named or node in parts or node.tag == "img" or node is record.root):
            continue
        part = parts.pop(node, None) or _Part(node)
        if own := node.own:
            text = node.text
            part.size += own
            amount: float = own * 2 if text[0] >= WIDE else own
            if text in common and own < 2 * len(text) + 10:
                amount *= 0.05
                part.inner |= _SAME_WORDS if len(text) > 2 else 0
            elif (named & roles.STAMP and own < 80) or (
                own < 25 and (text[0].isdigit() or text[-1].isdigit())
            ):
                amount *= 0.1
            part.text += amount
            part.prose += amount
            part.loose += amount
        if node.tag == "a":
            part.text *= 0.2
            part.prose *= 0.1
        elif node.tag == "img":
            named |= _PICTURE
        if named:
            if (named | part.inner) & roles.POST_BODY:
                if not part.inner & roles.POST_BODY:  # "+1" or nothing, it still marks the place
                    part.text, part.prose = part.text + 15, part.prose + 15
            elif named & _APART:
                part.text *= 0.2 if named & roles.HIDDEN else 1
                part.prose *= 0.05
            elif named & roles.FURNITURE:
                part.prose *= 0.1 if part.prose < LONG_LINE else 0.5
            if named & roles.STAMP and own >= 80:
                named &= ~roles.STAMP
        parent = node.parent or node
        if (above := parts.get(parent)) is None:
            above = parts[parent] = _Part(parent)
        above.children.append(part)
        above.size += part.size
        above.text += part.text
        above.prose += part.prose
        if named & roles.QUOTE and not (named | part.inner) & roles.POST_BODY:
            above.loose += part.text
        else:
            above.inner |= named | part.inner
            if node.tag in _RUNNING_TAGS and not node.name:
                above.loose += part.prose
    return above if len(record.parts) > 1 else part


class _Branch(NamedTuple):
    """One post, on the way down."""

    part: _Part
    parent: _Part
    top: _Part


def _descend(branches: list[_Branch], path: Path, posts: int, outer: int) -> Iterator[Place]:
    head, tags, named = branches, set(), 0
    while True:  # elements that only wrap one another are one place
        node = branches[0].part.node
        tags.add(node.tag)
        named |= _usual([branch.part.node.roles for branch in branches])
        steps: defaultdict[Step, list[_Branch]] = defaultdict(list)
        for part, _, top in branches:
            for step, child in part.steps().items():
                if child.size or child.prose:
                    steps[step].append(_Branch(child, part, top))
        if len(path) >= MAX_DESCENT or len(steps) != 1:
            break
        [(step, inner)] = steps.items()
        if len(inner) < len(branches) or not _only_wraps(inner):
            break
        branches, path = inner, (*path, step)
    yield Place(path, _signs(head, branches, posts, tags, named, outer))
    if len(path) >= MAX_DESCENT or (path and _is_running_text(branches)):
        return
    for step, inner in steps.items():
        if 2 * len(inner) >= posts and _is_worth_a_look(inner):
            yield from _descend(inner, (*path, step), posts, outer | named)


def _is_running_text(branches: list[_Branch]) -> bool:
    """Whether a place is the writer's own, so that its code, lists and boxes are no candidates."""
    parts = [branch.part for branch in branches]
    template = roles.POST_BODY | roles.STAMP | roles.FURNITURE | _APART | _SAME_WORDS
    if _usual([part.inner | part.node.roles & roles.STAMP for part in parts]) & template:
        return False
    return sum(part.loose > 0.2 * part.prose for part in parts) > len(parts) / 2


def _only_wraps(inner: list[_Branch]) -> bool:
    if any(part.size != parent.size for part, parent, _ in inner):
        return False
    node, parent = inner[0].part.node, inner[0].parent.node
    if node.roles & roles.POST_BODY or inner[0].part.inner & roles.POST_BODY:
        return True
    if node.tag in _RUNNING_TAGS or parent.roles & roles.POST_BODY:
        return bool(node.roles & roles.BODY) and not parent.roles & roles.POST_BODY
    return not node.roles & roles.QUOTE and bool(node.name or not parent.roles & roles.BODY)


def _is_worth_a_look(branches: list[_Branch]) -> bool:
    part = branches[0].part
    if (part.node.roles | part.inner) & roles.POST_BODY:
        return True
    is_paragraph = part.node.tag in _RUNNING_TAGS and not part.node.name
    if is_paragraph and all(b.part.size == b.parent.size for b in branches) and not part.inner:
        return False  # nothing would be left out
    shares = (max(p.text / (t.text or 1), p.prose / (t.prose or 1)) for p, _, t in branches)
    return sum(shares) >= MIN_SHARE * len(branches)


def _usual(masks: list[int]) -> int:
    """The roles that the template gives an element, rather than one writer."""
    if len(masks) < 3:
        return masks[0] & masks[-1]
    first, middle, last = masks[0], masks[len(masks) // 2], masks[-1]
    return first & middle | first & last | middle & last


def _signs(
    head: list[_Branch], branches: list[_Branch], posts: int, tags: set[str], named: int, outer: int
) -> Signs:
    text = prose = beside = twins = length = plain = lost = before = says = 0.0
    first = head[0].part.node
    for part, parent, top in head:
        say = (top.prose + 1) ** 0.3  # a long post counts for more, but cannot decide alone
        says += say
        text += say * part.text / (top.text or 1)
        prose += say * part.prose / (top.prose or 1)
        length += math.log1p(min(part.text, 200))
        plain += min(part.text / (part.size or 1), 1)
        lost += math.log1p(max(top.prose - part.prose, 0) / 30)
        if part is not top:
            is_loose = first.tag in _RUNNING_TAGS and not first.name
            beside += say * (parent.loose - is_loose * part.prose) / (parent.prose or 1)
            earlier = (c.prose for c in parent.children if c.node.end <= part.node.start)
            before += say * sum(earlier) / (top.prose or 1)
            if not is_loose and first.tag not in _TABLE_TAGS:
                alike = (c.prose for c in parent.children if c.node.name == part.node.name)
                twins += say * (sum(alike) - part.prose) / (parent.prose or 1)
    count, last = len(head), branches[0].part
    inner = _usual([branch.part.inner for branch in branches])
    is_named = bool(named & roles.POST_BODY)
    is_root = head[0].part is head[0].top
    if is_root:
        named &= last.node.roles & roles.BODY | roles.POST_BODY
    return {
        "text": text / says,
        "prose": prose / says,
        "most_prose": min(prose / says, 0.6),
        "little": max(1 - 2.5 * max(text, prose) / says, 0),
        "always_short": max(branch.part.size for branch in head) < 30 and count > 2,
        "after_prose": min(before / says, 0.5) * 2,
        "length": length / count / 5,
        "plain": plain / count,
        "lost": lost / count,
        "loose_beside": max(beside, 0) / says,
        "some_beside": min(max(beside, 0) / says, 0.1) * 10,
        "twins": min(twins / says, 0.3) * 3,
        "missing": 1 - count / posts,
        "whole_post": is_root and last is head[0].top,
        "named": is_named,
        "named_text": bool(named & roles.BODY),
        "named_inside": bool(inner & roles.POST_BODY),
        "in_named": bool(outer & roles.POST_BODY) and not named & roles.BODY,
        "paragraphs": sum(b.part.loose >= 0.8 * b.part.prose for b in branches) / count,
        "running": first.tag in _RUNNING_TAGS and not first.name and not is_root,
        "lone_running": first.tag in _RUNNING_TAGS and posts < 3 and not named & roles.BODY,
        "link": "a" in tags,
        "title": bool(named & roles.TITLE),
        "byline": bool(named & (roles.AUTHOR | roles.NAME | roles.DATE)) and not is_named,
        "furniture": bool(named & roles.FURNITURE) and not is_named,
        "apart": bool((named | outer) & _APART),
        "signature": bool(named & roles.SIGNATURE),
        "quotation": bool((named | outer) & roles.QUOTE) and not named & roles.BODY,
        "has_date": bool((inner | named) & roles.STAMP),
        "has_author": bool(inner & (roles.AUTHOR | roles.AVATAR)),
        "has_controls": bool(inner & (roles.CONTROLS | roles.DETAILS | roles.RATING)),
        "has_title": bool(inner & roles.TITLE),
        "has_apart": bool(inner & _APART),
        "has_labels": bool(inner & _SAME_WORDS),
        "has_picture": bool(inner & _PICTURE),
    }
