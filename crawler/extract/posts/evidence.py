"""Whether a set of records are posts, or teasers, testimonials or an index that look like them."""

import math
import re
from collections.abc import Sequence

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.outline import Node
from ugcmill.crawler.extract.posts.record import Record, share
from ugcmill.crawler.extract.posts.setting import Setting, item_type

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
    "form": -2.0,
    "quoted": -5.0,
}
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
_SPOKEN = names.COMMENT | names.REVIEW


def score(records: Sequence[Record], setting: Setting) -> float:
    return sum(WEIGHTS[sign] * value for sign, value in signs(records, setting).items())


def signs(records: Sequence[Record], setting: Setting) -> dict[str, float]:
    each = [_signs(record, setting) for record in records]
    found = {sign: sum(signs[sign] for signs in each) / len(each) for sign in each[0]}
    around = [n for n in records[0].root.ancestors(12) if n.tag not in ("body", "html")]
    # A wrapper of the whole page, such as <div class="with sidebar">, says nothing.
    around = [n for n in around if not (setting.heading and n.holds(setting.heading))]
    spoken_at = next((at for at, n in enumerate(around[:5]) if n.roles & _SPOKEN), None)
    texts = [_opening(record) for record in records]
    authors = {record.author for record in records}
    return found | {
        "bias": 1,
        "named_around": spoken_at is not None,
        "forum": setting.is_forum,
        "alone": len(records) == 1,
        "same_text": 1 - (len(set(texts)) - 1) / (len(texts) - 1) if len(texts) > 1 else 0,
        "promo": max(found["promo"], any(n.roles & names.PROMO for n in around[:6])),
        "aside": any(n.roles & names.ASIDE for n in around),
        "quoted": any(n.tag == "blockquote" for n in around[:3]),
        "one_writer": len(records) > 2 and len(authors) == 1,
    }


def _opening(record: Record) -> str:
    return "".join(node.text for node in record.nodes if record.in_body(node))[:200]


def _signs(record: Record, setting: Setting) -> dict[str, float]:
    body, root = record.body, record.root
    path = [n for n in record.nodes if n.holds(body[0])] + list(record.parts)
    inside = [node for node in record.nodes if record.in_body(node)]
    outside = [node for node in record.frame if not record.in_body(node)]
    links = [node for node in record.frame if node.tag == "a"]
    size = sum(node.own for node in inside)
    linked = sum(node.size for node in inside if node.tag == "a")
    last = next((node for node in reversed(inside) if node.own), body[0])
    roles = 0
    for node in path:
        roles |= node.roles
    ids = [
        name for n in record.frame[:12] if (name := n.element.get("id") or n.element.get("name"))
    ]
    numbered = any(map(_NUMBERED.search, ids))
    anchored = any(re.search(r"#.*\d", link.element.get("href", "")) for link in links)
    has_heading = setting.heading is not None and record.holds(setting.heading)
    return {
        "named": bool(roles & _SPOKEN),
        "named_post": bool(roles & (names.POST | names.REPLY)) and not roles & _SPOKEN,
        "typed": any(item_type(node) in POST_TYPES for node in path),
        "author": bool(record.author),
        "date": bool(record.date),
        "clock": bool(record.date and re.search(r"\d:\d\d", record.date)),
        "rating": bool(record.rating and (record.author or record.date)),
        "numbered": numbered,
        "anchor_link": anchored,
        "reply_link": any(n.own < 30 and _REPLY_LINK.match(n.text) for n in record.frame if n.own),
        "avatar": any(node.roles & names.AVATAR for node in record.frame),
        "prose": min(1.0, math.log(max(size - linked, 1) / 20) / math.log(5)) if size else -2,
        "unsigned": not (record.author or record.date),
        "headline_link": not (record.rating and record.author and roles & names.REVIEW)
        and any(_is_headline(link, record, setting) for link in links),
        "cut_short": bool(_CUT_SHORT.search(last.text[-40:])) and not roles & names.REVIEW,
        "linked_body": linked > 0.7 * size,
        "furniture_body": bool(body[0].roles & (names.FURNITURE | names.STAMP))
        and size < 100
        and not body[0].roles & names.POST_BODY,
        "promo": bool(roles & names.PROMO) or (setting.is_live_blog and not roles & _SPOKEN),
        "article": not setting.is_forum
        and (has_heading or bool(root.roles & names.ARTICLE and not roles & _SPOKEN)),
        "form": not record.date and any(node.tag in ("textarea", "input") for node in outside),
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
