"""Whether a set of records are posts, or teasers, testimonials or an index that look like them."""

import math
import re
from collections.abc import Sequence

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.outline import Node, Outline, joint_roles, pruned
from ugcmill.crawler.extract.posts.record import Parts, Record
from ugcmill.crawler.extract.posts.setting import Setting, item_type

SPOKEN = names.COMMENT | names.REVIEW  # names that little but a post has
POST_TYPES = frozenset(
    ["Comment", "UserComments", "Answer", "Question", "Review", "DiscussionForumPosting"]
)
# Log odds, set by judgement. Each sign is a share of the records, or 0 or 1 for the set.
WEIGHTS = {
    "bias": -5.0,
    "named": 3.0,
    "named_around": 1.5,
    "named_post": 1.0,
    "typed": 1.5,
    "forum": 1.5,
    "author": 1.5,
    "date": 1.5,
    "clock": 0.5,
    "rating": 1.5,
    "numbered": 1.0,
    "anchor_link": 1.0,
    "reply_link": 1.0,
    "avatar": 0.5,
    "prose": 1.5,
    "alone": -2.0,
    "unsigned": -1.5,
    "headline_link": -5.0,
    "cut_short": -3.0,
    "linked_body": -5.0,
    "furniture_body": -3.0,
    "same_text": -4.0,
    "promo": -5.0,
    "aside": -2.0,
    "article": -3.0,
    "one_writer": -1.0,
    "form": -4.0,
    "undated": -0.5,
    "sections": -2.5,
    "posts_inside": -4.0,
    "main_text": -3.0,
    "quoted": -5.0,
}
MAX_GLANCE = 300
_SIGNS_OF_A_BYLINE = names.STAMP | names.DATE | names.AUTHOR | names.NAME | names.RATING
_REPLY_LINK = re.compile(
    r"(?:reply|quote|report|antwort|zitier|zitat|melden|répondre|citer|respon|rispond|helpful|"
    r"was this|hilfreich|log in to reply|permalink|ответ|цитат)",
    re.I,
)
_CUT_SHORT = re.compile(
    r"(?:\.\.\.|…)\W{0,3}$|(?:read|learn) more\W*$|continue reading|weiterlesen\W*$|lire la suite",
    re.I,
)
_NUMBERED = re.compile(r"(?:comment|post|msg|message|review|answer|reply|^[cp])\D{0,9}\d", re.I)


def may_be_posts(outline: Outline, group: Sequence[Parts], setting: Setting) -> bool:
    """A look that is cheap, and turns away only what could not score."""
    parts = [part for each in group for part in each]
    if sum(part.size - part.linked for part in parts) < 8 * len(group):
        return False
    middle = group[len(group) // 2]
    around = _around(middle[0], setting)
    if joint_roles([*middle, *around[:6]]) & names.PROMO:
        return False
    nodes = outline.nodes[middle[0].start : middle[-1].end][:MAX_GLANCE]
    roles = joint_roles(nodes)
    if setting.is_forum or (roles | joint_roles(around[:5])) & SPOKEN:
        return bool(roles & _SIGNS_OF_A_BYLINE) or any(
            node.tag in ("a", "b", "strong") for node in nodes
        )
    return bool(roles & (names.STAMP | names.RATING)) and not joint_roles(around) & names.ASIDE


def _around(root: Node, setting: Setting) -> list[Node]:
    """The ancestors, less those of the whole page: <div class="with sidebar"> says nothing."""
    heading = setting.heading
    return [
        node
        for node in root.ancestors(12)
        if node.tag not in ("body", "html") and not (heading and node.holds(heading))
    ]


def is_form(record: Record) -> bool:
    return bool(record.root.roles & names.FORM) or any(n.tag == "textarea" for n in record.nodes)


def score(records: Sequence[Record], setting: Setting) -> float:
    return sum(WEIGHTS[sign] * value for sign, value in signs(records, setting).items())


def signs(records: Sequence[Record], setting: Setting) -> dict[str, float]:
    each = [_signs(record, setting) for record in records]
    found = {sign: sum(signs[sign] for signs in each) / len(each) for sign in each[0]}
    around = _around(records[0].root, setting)
    spoken_at = next((at for at, n in enumerate(around[:5]) if n.roles & SPOKEN), None)
    texts = [_opening(record) for record in records]
    authors = {record.author for record in records}
    return found | {
        "bias": 1,
        "named_around": spoken_at is not None,
        "forum": setting.is_forum,
        "alone": len(records) == 1,
        "same_text": 1 - (len(set(texts)) - 1) / (len(texts) - 1) if len(texts) > 1 else 0,
        "promo": max(found["promo"], any(n.roles & names.PROMO for n in around[:6])),
        "aside": any(n.roles & names.ASIDE for n in around) * (1 if spoken_at is None else 0.5),
        "quoted": any(n.tag == "blockquote" for n in around[:3]),
        "one_writer": len(records) > 2 and len(authors) == 1,
    }


def _opening(record: Record) -> str:
    return "".join(node.text for node in record.inside[:20])[:200]


def _signs(record: Record, setting: Setting) -> dict[str, float]:
    body, root = record.body, record.root
    path = [body[0], *(n for n in body[0].ancestors(12) if record.holds(n)), *record.parts]
    inside, frame = record.inside, record.surroundings()
    links = [node for node in frame if node.tag == "a"]
    size = sum(node.own for node in inside)
    linked = sum(node.size for node in inside if node.tag == "a")
    last = next((node for node in reversed(inside) if node.own), body[0])
    roles = joint_roles(path)
    holders = [node.element for node in path + record.nodes[:6]]
    ids = [name for each in holders if (name := each.get("id") or each.get("name"))]
    is_dated = bool(record.date and re.search(r"\d| ago|vor ", record.date))
    date_shape = record.date_node and record.date_node.name and record.date_node.shape
    numbered = any(map(_NUMBERED.search, ids))
    anchored = any(re.search(r"#.*\d", link.element.get("href", "")) for link in links)
    has_heading = setting.heading is not None and record.holds(setting.heading)
    return {
        "named": bool(roles & SPOKEN),
        "named_post": bool(roles & (names.POST | names.REPLY)) and not roles & SPOKEN,
        "typed": any(item_type(node) in POST_TYPES for node in path),
        "author": bool(record.author),
        "date": is_dated,
        "undated": not is_dated,
        "clock": bool(record.date and re.search(r"\d:\d\d", record.date)),
        "rating": bool(record.rating and (record.author or record.date)),
        "numbered": numbered,
        "anchor_link": anchored,
        "reply_link": any(n.own < 30 and _REPLY_LINK.match(n.text) for n in frame if n.own),
        "avatar": any(node.roles & names.AVATAR for node in frame),
        "prose": min(1.0, math.log(max(size - linked, 1) / 20) / math.log(5)) if size else -2,
        "unsigned": not (record.author or record.date),
        "headline_link": not (record.rating and record.author and roles & names.REVIEW)
        and not (roles & names.COMMENT and numbered)
        and any(_is_headline(link, record, setting) for link in links),
        "cut_short": bool(_CUT_SHORT.search(last.text[-40:])) and not roles & names.REVIEW,
        "linked_body": linked > 0.7 * size,
        "furniture_body": bool(body[0].roles & (names.FURNITURE | names.STAMP))
        and size < 100
        and not body[0].roles & names.POST_BODY,
        "promo": bool(roles & names.PROMO) or (setting.is_live_blog and not roles & SPOKEN),
        "article": not setting.is_forum
        and (has_heading or bool(root.roles & names.ARTICLE and not roles & SPOKEN)),
        "form": not is_dated and is_form(record),
        "sections": not setting.is_forum
        and not roles & names.COMMENT
        and any(node.tag in ("h2", "h3") for node in (record.nodes if not is_dated else inside)),
        "main_text": not setting.is_forum and not roles & names.COMMENT and size > 2500,
        "posts_inside": any(
            node.roles & names.STAMP and node is not record.date_node and node.shape == date_shape
            for node in pruned(inside, lambda node: node.roles & names.QUOTE)
        ),
    }


def _is_headline(link: Node, record: Record, setting: Setting) -> bool:
    """Whether a link is a title that leads to another page."""
    href = link.element.get("href", "")
    if (
        link.size < 12
        or not href
        or re.search(r"#.*\d|^#|^javascript|[?&]p(?:id|ost)?=\d+.*#", href)
    ):
        return False
    if any(node and link.holds(node) for node in (record.author_node, record.date_node)):
        return link.holds(record.body[0])
    if record.in_body(link) and record.body[0].roles & names.POST_BODY:
        return False
    if len(setting.path) > 12 and setting.path in href:
        return False
    near = [link, *(node for node in link.ancestors(2) if node.size < link.size + 20)]
    near += [node for node in record.nodes if node.roles & names.TITLE and link.holds(node)]
    if any(node.roles & names.TITLE for node in near):
        return not any(node.roles & names.AUTHOR for node in near)
    first = next(node for node in record.nodes if node.own > 15 or node is record.nodes[-1])
    return link.holds(first) and link.size > 25 and not link.roles & names.FURNITURE
