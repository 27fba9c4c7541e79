"""Whether a set of records are posts, or teasers, testimonials or an index that look like them."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dates import ANY_CALENDAR, read_dates
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles, pruned
from ugcmill.crawler.extract.posts.author import is_profile, is_visitor
from ugcmill.crawler.extract.posts.page_type import POST_TYPES, PageType, item_type
from ugcmill.crawler.extract.posts.record import Parts, Record, share

SPOKEN = class_roles.COMMENT | class_roles.REVIEW  # names that little but a post has
# Log odds. Each sign is the share of the records that show it.
WEIGHTS = {
    "bias": -5.5,
    # what the markup calls them
    "named": 3.0,
    "named_post": 1.0,
    "named_around": 1.5,
    "announced": 1.0,
    "only_announced": 2.0,
    "typed": 1.5,
    "forum": 1.5,
    "promo": -5.0,
    "aside": -2.0,
    "quoted": -5.0,
    # their parts
    "author": 1.5,
    "member": 1.0,
    "visitor": 1.0,
    "date": 2.0,
    "clock": 0.5,
    "rating": 1.5,
    "numbered": 1.0,
    "anchor_link": 0.75,
    "self_link": 1.0,
    "reply_link": 1.0,
    "avatar": 0.5,
    "unsigned": -1.5,
    "unrated_review": -1.5,
    "headline_link": -6.0,
    "tallies": -2.0,
    "form": -4.0,
    # their text
    "sure_body": 0.5,
    "prose": 1.0,
    "personal": 1.0,
    "cut_short": -3.0,
    "linked_body": -5.0,
    "furniture_body": -3.0,
    "posts_inside": -4.0,
    "article": -3.0,
    "sections": -2.5,
    "main_text": -3.0,
    # the set
    "alone": -2.0,
    "one_writer": -1.0,
    "same_text": -4.0,
    "half_dated": -1.5,
    "lone_unrated": -1.5,
    "oldest_first": 1.0,
}
# Any post may show one of these by chance. They count when nearly all of a set do.
_TEMPLATE_SIGNS = ("headline_link", "cut_short", "linked_body", "posts_inside", "main_text")
MAX_GLANCE = 300  # nodes
_BYLINE_ROLES = (
    class_roles.STAMP
    | class_roles.DATE
    | class_roles.AUTHOR
    | class_roles.NAME
    | class_roles.RATING
)
_REPLY_LINK = re.compile(
    r"reply|quote|report|antwort|zitier|zitat|melden|répondre|citer|respon|rispond|helpful|"
    r"was this|hilfreich|log in to reply|permalink|ответ|цитат|odpowiedz|回复|返信",
    re.I,
)
_TALLY = re.compile(r"[\d.,k ]*(?:views|aufrufe|zugriffe|vues|last post|letzter beitrag)\b", re.I)
_CUT_SHORT = re.compile(
    r"(?:\.\.\.|…)\W{0,3}$|(?:read|learn) more\W*$|continue reading|weiterlesen\W*$|lire la suite",
    re.I,
)
_PERSONAL = re.compile(
    r"\b(?:i|my|me|thanks?|hi|hello|ich|mir|mich|meine?|danke|hallo|je|j|mon|merci|bonjour|yo|mi|"
    r"gracias|hola|eu|obrigad[oa]|io|grazie|ik|mijn|jag|jeg|mnie|я|мне|меня|спасибо)\b|[我私]"
)
_NUMBERED = re.compile(
    r"(?:comment|post|msg|message|review|answer|reply|^[cp])\D{0,9}\d|\d{5}", re.I
)
_ANCHOR = re.compile(r"#.*\d")


def may_be_posts(outline: DomIndex, group: Sequence[Parts], setting: PageType) -> bool:
    """A cheap look, which turns away only what has no prospect."""
    if sum(part.size - part.linked for parts in group for part in parts) < 2 * len(group):
        return False
    middle = group[len(group) // 2]
    around = _around(middle[0], setting)
    if joint_roles([*middle, *around[:6]]) & class_roles.PROMO:
        return False
    nodes = outline.nodes[middle[0].start : min(middle[-1].end, middle[0].start + MAX_GLANCE)]
    roles = joint_roles(nodes)
    is_named = (joint_roles([*middle, *around[:5]]) & SPOKEN) or any(
        node.roles & SPOKEN and node.size > 0.3 * middle[0].size for node in nodes
    )
    if is_named or setting.announces(group[0][0]):
        return bool(roles & _BYLINE_ROLES) or any(n.tag in ("cite", "b", "strong") for n in nodes)
    if setting.is_forum:
        return bool(roles & _BYLINE_ROLES)
    if setting.heading and any(parts[0].holds(setting.heading) for parts in group[:2]):
        return len(group) > 2 and bool(roles & class_roles.STAMP)
    return bool(roles & class_roles.STAMP) and not joint_roles(around) & class_roles.ASIDE


def _around(root: Node, setting: PageType) -> list[Node]:
    """The ancestors, less those of the whole page: <div class="with sidebar"> says nothing."""
    heading = setting.heading
    return [
        node
        for node in root.ancestors(12)
        if node.tag not in ("body", "html") and not (heading and node.holds(heading))
    ]


def is_form(record: Record) -> bool:
    return bool(record.root.roles & class_roles.FORM) or any(
        n.tag == "textarea" for n in record.nodes
    )


def score(records: Sequence[Record], setting: PageType) -> float:
    return sum(WEIGHTS[sign] * value for sign, value in signs(records, setting).items())


def signs(records: Sequence[Record], setting: PageType) -> dict[str, float]:
    texts = [" ".join(node.text[:200] for node in record.inside[:12]) for record in records]
    each = [_signs(record, text, setting) for record, text in zip(records, texts, strict=True)]
    found = {sign: sum(signs[sign] for signs in each) / len(each) for sign in each[0]}
    around = _around(records[0].root, setting)
    is_named_around = bool(joint_roles(around[:5]) & SPOKEN)
    is_announced = found["author"] > 0.5 and setting.announces(records[0].root)
    return found | {
        **{sign: found[sign] ** 2 for sign in _TEMPLATE_SIGNS},
        "bias": 1,
        "named_around": is_named_around,
        "announced": is_announced,
        "only_announced": is_announced and not is_named_around and not found["named"],
        "forum": setting.is_forum,
        "aside": bool(joint_roles(around) & class_roles.ASIDE) * (0.5 if is_named_around else 1),
        "quoted": any(node.tag == "blockquote" for node in around[:3]),
        "lone_unrated": len(records) == 1 and found["unrated_review"],
        "half_dated": len(records) == 2 and found["date"] == 0.5,
        "alone": len(records) == 1,
        "one_writer": len(records) > 2 and len({record.author for record in records}) == 1,
        "same_text": (len(texts) - len(set(texts)))
        / max(len(texts) - 1, 1)
        * (not found["sure_body"]),
        "oldest_first": _is_oldest_first(records),
    }


def _is_oldest_first(records: Sequence[Record]) -> bool:
    """Threads mostly run forwards in time, and lists of articles backwards."""
    if len(records) < 2 or share([record.author and record.date for record in records]) < 0.6:
        return False
    dates = [date.iso for date in read_dates([r.date for r in records], ANY_CALENDAR) if date]
    return len(set(dates)) > 1 and all(a <= b for a, b in pairwise(dates))


def _signs(record: Record, opening: str, setting: PageType) -> dict[str, float]:
    body, inside, frame = record.body[0], record.inside, record.surroundings()
    path = [body, *filter(record.holds, body.ancestors(12)), *record.parts]
    roles = joint_roles(path)
    links = [node for node in frame if node.tag == "a"]
    labels = [node.text for node in frame if 0 < node.own < 30]
    size = sum(node.own for node in inside)
    linked = sum(node.size for node in inside if node.tag == "a")
    last = next((node for node in reversed(inside) if node.own), body)
    holders = [node.element for node in path + record.nodes[:6]]
    ids = [name for element in holders if (name := element.get("id") or element.get("name"))]
    numbered = any(map(_NUMBERED.search, ids))
    hrefs = (link.element.get("href", "") for link in links)
    anchors = {href.partition("#")[2] for href in hrefs if _ANCHOR.search(href)}
    is_dated = bool(record.date and re.search(r"\d| ago|vor ", record.date))
    is_rated = bool(record.rating and record.author)
    is_talk = setting.is_forum or bool(roles & class_roles.COMMENT)
    is_itself = (roles & class_roles.REVIEW and is_rated) or (
        roles & class_roles.COMMENT and numbered
    )
    return {
        "named": bool(roles & SPOKEN),
        "named_post": bool(roles & (class_roles.POST | class_roles.REPLY)) and not roles & SPOKEN,
        "typed": any(item_type(node) in POST_TYPES for node in path),
        "promo": bool(roles & class_roles.PROMO) or (setting.is_live_blog and not roles & SPOKEN),
        "author": bool(record.author),
        "member": setting.is_forum
        and any(is_profile(n.element.get("href", "")) for n in links[:5]),
        "visitor": is_dated and bool(record.author_node and is_visitor(record.author_node)),
        "date": is_dated,
        "clock": bool(record.date and re.search(r"\d:\d\d", record.date)),
        "rating": is_rated or bool(record.rating and is_dated),
        "numbered": numbered,
        "anchor_link": bool(anchors),
        "self_link": not anchors.isdisjoint(ids),
        "sure_body": bool(
            body.roles & class_roles.POST_BODY and is_talk and record.author and is_dated
        ),
        "reply_link": any(map(_REPLY_LINK.match, labels)),
        "avatar": bool(joint_roles(frame) & class_roles.AVATAR),
        "unsigned": not (record.author or is_dated),
        "unrated_review": roles & SPOKEN == class_roles.REVIEW and not is_rated,
        "headline_link": not is_itself and _has_headline(record, setting),
        "tallies": any(map(_TALLY.match, labels)),
        "form": not is_dated and is_form(record),
        "prose": min(1.0, math.log(max(size - linked, 12) / 20, 5)) if size else -2,
        "personal": bool(_PERSONAL.search(opening.lower())),
        "cut_short": not roles & class_roles.REVIEW and bool(_CUT_SHORT.search(last.text[-40:])),
        "linked_body": linked > 0.7 * size,
        "furniture_body": size < 100
        and bool(body.roles & (class_roles.FURNITURE | class_roles.STAMP))
        and not body.roles & class_roles.POST_BODY,
        "posts_inside": _has_posts_inside(record),
        "article": not setting.is_forum and _is_article(record, roles, setting),
        "sections": not is_talk
        and any(node.tag in ("h2", "h3") for node in (inside if is_dated else record.nodes)),
        "main_text": not is_talk and size > 2500,
    }


def _is_article(record: Record, roles: int, setting: PageType) -> bool:
    if setting.heading and record.holds(setting.heading):
        return True
    return bool(joint_roles(record.parts) & class_roles.ARTICLE and not roles & SPOKEN)


def _has_posts_inside(record: Record) -> bool:
    """Whether the body has more dates in the markup of the post's own."""
    date = record.date_node
    return date is not None and any(
        node.roles & class_roles.STAMP
        and node is not date
        and node.place == date.place
        and bool(node.name or (node.parent and node.parent.name and node.size < 40))
        for node in pruned(record.inside, lambda node: node.roles & class_roles.QUOTE)
    )


def _has_headline(record: Record, setting: PageType) -> bool:
    """Whether the record has a title, or starts with words, that lead to another page."""
    first = next(
        (node for node in record.nodes if node.own > 3 and not node.roles & class_roles.STAMP), None
    )
    links = [node for node in record.frame[:80] + record.inside[:6] if node.tag == "a"]
    for link in links:
        if link.size < 4 or not _leads_away(link, record, setting):
            continue
        near = [link, *(node for node in link.ancestors(2) if node.size < link.size + 20)]
        roles = joint_roles(near + [node for node in record.nodes[:40] if link.holds(node)])
        if link.holds(record.body[0]):
            return True
        if roles & (class_roles.AUTHOR | class_roles.NAME) and not roles & class_roles.TITLE:
            continue
        if link.size < 25 and link.label == record.author:
            continue
        if roles & class_roles.TITLE or (
            first and link.holds(first) and not roles & class_roles.FURNITURE
        ):
            return True
    return False


def _leads_away(link: Node, record: Record, setting: PageType) -> bool:
    href = link.element.get("href", "#")
    if href.startswith(("#", "javascript")) or _ANCHOR.search(href) or is_profile(href):
        return False
    if record.in_body(link) and record.body[0].roles & class_roles.POST_BODY:
        return False
    if (len(setting.path) > 24 and setting.path in href) or _REPLY_LINK.match(link.label):
        return False
    return not (record.date_node and link.holds(record.date_node) and link.size < 50)
