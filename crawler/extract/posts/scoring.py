"""Whether a set of records are posts, or teasers, testimonials or an index that look like them."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dates import ANY_CALENDAR, read_dates
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles, pruned
from ugcmill.crawler.extract.posts.author_names import is_profile, is_visitor, link_around
from ugcmill.crawler.extract.posts.body import replies_in
from ugcmill.crawler.extract.posts.page_type import POST_TYPES, PageType, item_type
from ugcmill.crawler.extract.posts.record import WIDE, Parts, Record, share
from ugcmill.crawler.extract.posts.slots import sameness, variety
from ugcmill.crawler.extract.posts.weights import Signs

SPOKEN = roles.COMMENT | roles.REVIEW  # names that little but a post has
# Any post may show one of these by chance. They count when nearly all of a set do.
_TEMPLATE_SIGNS = (
    "headline_link", "cut_short", "linked_body", "posts_inside", "main_text", "links_away", "price",
)  # fmt: skip
MAX_GLANCE = 300  # nodes
_BYLINE_ROLES = roles.STAMP | roles.DATE | roles.AUTHOR | roles.NAME | roles.RATING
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
    r"gracias|hola|eu|meu|minha|obrigad[oa]|io|ho|ciao|grazie|ik|mijn|bedankt|jag|jeg|tack|takk?|"
    r"ja|mnie|mam|dzięki|dziękuję|jsem|díky|kiitos|olen|itse|ben|bence|teşekkürler|saya|aku|tôi|"
    r"mình|köszönöm|я|мне|меня|спасибо|дякую|μου|أنا|شكرا|من|ممنون)\b|[我私僕俺吧啊呢]|ですね|ました|"
    r"[어네세아]요|ครับ|ค่ะ"
)
_NUMBERED = re.compile(
    r"(?:comment|post|msg|message|review|answer|reply|^[cp])\D{0,9}\d|\d{5}", re.I
)
_ANCHOR = re.compile(r"#.*\d")
_PRICE = re.compile(r"[$€£¥] ?\d|\d ?(?:[€£円元₽]|zł|kr\b)")
_INFORMAL = re.compile(r"[!?！？]|\.\.|[:;]-?[()D]|^[a-zа-я@]|[\U0001f300-\U0001faff]")
_FOLDER = re.compile(r"^(?:(?:https?:)?//[^/]+)?\W*([a-z_.-]+[/?])")
_SUMMARY = re.compile(r"\d+ (?:repl|voices|views|posts|antworten|beiträge)|started by", re.I)
_DATED = re.compile(r"\d| ago|vor ")


def may_be_posts(index: DomIndex, group: Sequence[Parts], page_type: PageType) -> bool:
    """Take a cheap look, which turns away only what has no prospect."""
    if sum(part.size - part.linked for parts in group for part in parts) < 2 * len(group):
        return False
    middle = group[len(group) // 2]
    around = _around(middle[0], page_type)
    nodes = index.nodes[middle[0].start : min(middle[-1].end, middle[0].start + MAX_GLANCE)]
    inner = joint_roles(nodes)
    is_named = (joint_roles([*middle, *around[:5]]) & SPOKEN) or any(
        node.roles & SPOKEN and node.size > 0.3 * middle[0].size for node in nodes
    )
    if is_named or page_type.announces(group[0][0]):
        return bool(inner & _BYLINE_ROLES) or any(n.tag in ("cite", "b", "strong") for n in nodes)
    if joint_roles([*middle, *around[:6]]) & roles.PROMO:
        return False
    if page_type.is_forum:
        return bool(inner & _BYLINE_ROLES)
    if page_type.heading and any(parts[0].holds(page_type.heading) for parts in group[:2]):
        return len(group) > 2 and bool(inner & roles.STAMP)
    if not inner & roles.STAMP or joint_roles(around[:4]) & roles.ASIDE:
        return False
    return bool(inner & roles.RATING) or not any(map(_is_teaser_title, nodes[:30]))


def _is_teaser_title(node: Node) -> bool:
    """Whether a heading is a long link to another page."""
    if node.tag not in ("h2", "h3", "h4") or node.size < 25:
        return False
    link = next(node.element.iter("a"), None) if node.linked == node.size else None
    href = link_around(node) if link is None else link.get("href")
    return href is not None and "#" not in href


def _around(root: Node, page_type: PageType) -> list[Node]:
    """The ancestors, less those of the whole page: <div class="with sidebar"> says nothing."""
    heading = page_type.heading
    return [
        node
        for node in root.ancestors(12)
        if node.tag not in ("body", "html") and not (heading and node.holds(heading))
    ]


def is_form(record: Record) -> bool:
    """Tell whether a record is the form for writing a post."""
    fields = sum(node.tag == "label" and node.size > 0 for node in record.inside)
    is_named = bool(record.root.roles & roles.FORM)
    return is_named or fields > 1 or any(node.tag == "textarea" for node in record.nodes)


def set_signs(records: Sequence[Record], count: int, page_type: PageType, company: Signs) -> Signs:
    """Observe the signs of a set of `count` records, from a sample of them."""
    texts = [" ".join(node.text[:200] for node in record.inside[:12]).strip() for record in records]
    each = [_signs(record, text, page_type) for record, text in zip(records, texts, strict=True)]
    columns = zip(*(signs.values() for signs in each), strict=True)
    found = {sign: sum(values) / len(each) for sign, values in zip(each[0], columns, strict=True)}
    root = records[0].root
    around = _around(root, page_type)
    near, far = joint_roles(around[:2]), joint_roles(around[2:7])
    is_named_around = bool(joint_roles(around[:5]) & SPOKEN)
    is_announced = found["author"] > 0.5 and page_type.announces(root)
    authors = [record.author for record in records if record.author]
    sizes = [sum(node.own for node in record.inside) + 10 for record in records]
    is_alone = count == 1
    is_only = is_alone and not company.get("second_kind")
    is_talk = is_announced or found["member"] or found["named"] or found["named_post"]
    has_room = page_type.is_forum or is_announced or bool(found["visitor"])
    is_signed = bool((found["signed_and_dated"] and is_talk) or found["sure_body"])
    # "Popular reviews" are this page's own. "Recent comments" are other pages'.
    is_review = found["rating"] and found["named"]
    is_picked = any("testimonial" in node.name.lower() for node in around[:2])
    if not is_picked and (is_review or joint_roles(around[:3]) & SPOKEN == roles.REVIEW):
        near, far = 0, near | far
    return (
        found
        | company
        | {
            **{sign: found[sign] ** 2 for sign in _TEMPLATE_SIGNS},
            "bias": 1,
            "named_around": is_named_around,
            "announced": is_announced,
            "only_announced": is_announced
            and not is_named_around
            and not found["named"]
            and found["date"],
            "forum": page_type.is_forum,
            "blog": page_type.is_blog and not (found["named"] or is_named_around or is_announced),
            "promo_around": bool(near & roles.PROMO),
            "promo_above": bool(far & roles.PROMO),
            "aside": bool(joint_roles(around) & roles.ASIDE) * (0.5 if is_named_around else 1),
            "quoted": any(node.tag == "blockquote" for node in (root, *around[:3])),
            "above_heading": bool(page_type.heading and root.end <= page_type.heading.start),
            "lone_unrated": is_alone and found["unrated_review"],
            "half_dated": count == 2 and found["date"] == 0.5,
            "alone": is_alone,
            "lone_signed": is_only and is_signed and has_room,
            "alone_unnamed": is_alone and not (found["named"] or is_announced),
            "many": min(math.log(count), 3.5) / 3.5 * found["signed_and_dated"],
            "mixed": variety([record.body[0].shape for record in records]),
            "one_writer": sameness(authors) if authors else 0,
            "writers": variety(authors) if authors else 0,
            "same_text": (len(texts) - len(set(texts)))
            / max(len(texts) - 1, 1)
            * (not found["sure_body"]),
            "uneven": min(math.log(max(sizes) / min(sizes)), 2)
            / 2
            * found["author"]
            * min(count - 1, 3)
            / 3,
            "oldest_first": _is_oldest_first(records),
        }
    )


def size_signs(count: int) -> Signs:
    """Observe what ranks a set among other readings of the same posts."""
    return {"size": math.log(count)}


def _is_oldest_first(records: Sequence[Record]) -> bool:
    """Threads mostly run forwards in time, and lists of articles backwards."""
    if len(records) < 2 or share([record.date for record in records]) < 0.6:
        return False
    dates = [date.iso for date in read_dates([r.date for r in records], ANY_CALENDAR) if date]
    return len(set(dates)) > 1 and all(a <= b for a, b in pairwise(dates))


def _signs(record: Record, opening: str, page_type: PageType) -> Signs:
    body, inside, frame = record.body[0], record.inside, record.surroundings()
    path = [body, *filter(record.holds, body.ancestors(12)), *record.parts]
    named = joint_roles(path)
    links = [node for node in frame if node.tag == "a"]
    labels = [node.text for node in frame if 0 < node.own < 30]
    byline = (record.author_node, record.date_node)
    size = sum(node.own for node in inside if node not in byline or node.own > 60)
    size *= 2 if opening[-1:] >= WIDE else 1
    linked = sum(n.size for n in inside if n.tag == "a" and (n not in byline or n.own > 60))
    last = next((node for node in reversed(inside) if node.own), body)
    holders = [node.element for node in path + record.nodes[:6]]
    ids = [name for element in holders if (name := element.get("id") or element.get("name"))]
    numbered = any(map(_NUMBERED.search, ids))
    hrefs = [link.element.get("href", "") for link in links]
    anchors = {href.partition("#")[2] for href in hrefs if "#" in href and _ANCHOR.search(href)}
    is_dated = bool(record.date and _DATED.search(record.date))
    is_rated = bool(record.rating and (record.author or is_dated))
    is_talk = page_type.is_forum or bool(named & roles.COMMENT)
    is_itself = (named & roles.REVIEW and is_rated) or (named & roles.COMMENT and numbered)
    box = body.parent if not body.name and body.parent and body.parent.size == body.size else body
    author = record.author_node
    is_signed = is_dated and bool(record.author)
    is_member = bool(author and is_profile(link_around(author) or ""))
    return {
        "named": bool(named & SPOKEN),
        "named_post": bool(named & (roles.POST | roles.REPLY)) and not named & SPOKEN,
        "typed": any(item_type(node) in POST_TYPES for node in path),
        "promo": bool(named & roles.PROMO) or (page_type.is_live_blog and not named & SPOKEN),
        "author": bool(record.author),
        "author_class": bool(author and joint_roles([author, *author.ancestors(1)]) & roles.AUTHOR),
        "member": page_type.is_forum and is_member,
        "visitor": is_dated and bool(author and is_visitor(author)),
        "date": is_dated,
        "signed_and_dated": is_signed,
        "clock": bool(record.date and re.search(r"\d:\d\d", record.date)),
        "rating": is_rated,
        "numbered": numbered,
        "anchor_link": bool(anchors),
        "self_link": not anchors.isdisjoint(ids),
        "sure_body": bool(body.roles & roles.POST_BODY and is_talk and (is_member or is_signed)),
        "reply_link": any(map(_REPLY_LINK.match, labels)),
        "avatar": bool(joint_roles(frame) & roles.AVATAR),
        "unsigned": not (record.author or is_dated),
        "unrated_review": named & SPOKEN == roles.REVIEW and not is_rated,
        "headline_link": not is_itself and _has_headline(record, page_type),
        "links_away": any(n.size > 25 and _leads_away(n, record, page_type) for n in links[:8]),
        "titled": not is_rated
        and any(node.tag in ("h1", "h2", "h3") and node.size > 25 for node in frame),
        "tallies": any(map(_TALLY.match, labels)),
        "price": any(map(_PRICE.search, labels)),
        "form": not is_dated and is_form(record),
        "prose": min(1.0, math.log(max(size - linked, 12) / 20, 5)) if size > 1 else -1,
        "personal": bool(_PERSONAL.search(opening.lower())),
        "informal": bool(_INFORMAL.search(opening)),
        "cut_short": not named & roles.REVIEW and bool(_CUT_SHORT.search(last.text[-40:])),
        "linked_body": linked > 0.7 * size,
        "furniture_body": size < 100
        and bool(box.roles & (roles.FURNITURE | roles.STAMP))
        and not box.roles & roles.POST_BODY,
        "bare_byline": size < 12 and record.is_loose and body.size > size + 8,
        "byline_after": len(record.parts) > 1 and bool(author and author.start >= body.end),
        "stray": record.is_stray,
        "posts_inside": _has_posts_inside(record),
        "article": not page_type.is_forum and _is_article(record, named, page_type),
        "sections": not (is_talk or is_rated)
        and any(node.tag in ("h2", "h3") for node in (inside if is_dated else record.nodes)),
        "main_text": not is_talk and size > 2500,
    }


def opener_signs(record: Record, replies: Sequence[Record], page_type: PageType) -> Signs:
    """Observe whether a record opens a thread, or is its header, the rules or an article."""
    body, first, heading = record.body[0], replies[0], page_type.heading
    words = [node for node in record.inside if node.tag != "a" and not node.roles & roles.STAMP]
    size = sum(node.own for node in words if node is not record.author_node)
    longest = max((node.own for node in words), default=0)
    opening = " ".join(node.text[:200] for node in words[:12]).strip()
    longest *= 2 if opening[-1:] >= WIDE else 1
    named = joint_roles([body, *filter(record.holds, body.ancestors(8))])
    between = first.root.start - min(record.parts[-1].end, first.root.start)
    return {
        "bias": 1,
        "forum": page_type.is_forum,
        "article": page_type.is_article or page_type.is_blog,
        "replies_are_comments": bool(first.root.roles & roles.COMMENT) and not page_type.is_forum,
        "author": bool(record.author),
        "date": bool(record.date),
        "member": links_like(record.author_node, replies),
        "takes_part": any(reply.author == record.author for reply in replies[1:] if reply.author),
        "named_body": bool(body.roles & roles.POST_BODY),
        "named_text": bool(body.roles & roles.BODY),
        "same_body": bool(body.name) and body.shape == first.body[0].shape,
        "named_topic": bool(named & (roles.FORUM | roles.POST * page_type.is_forum)),
        "named_article": bool(named & roles.ARTICLE),
        "short_and_signed": size < 600 and bool(record.author and record.date) and longest >= 40,
        "around_replies": body.holds(first.root) and body.own > 20,
        "typed": any(item_type(node) in POST_TYPES for node in record.parts),
        "aside": bool(joint_roles(_around(body, page_type)) & (roles.ASIDE | roles.PROMO)),
        "above_heading": bool(heading and body.end <= heading.start),
        "heading_in_body": bool(heading and record.in_body(heading)),
        "furniture_body": bool(body.roles & roles.FURNITURE) and not body.roles & roles.POST_BODY,
        "loose": record.date_node is not None and record.in_body(record.date_node),
        "prose": min(math.log(max(longest, 15) / 15, 8), 1),
        "scant": longest < 20,
        "long": min(max(size - 400, 0) / 1200, 1) * (not page_type.is_forum),
        "forum_prose": page_type.is_forum and longest > 80 and bool(record.author),
        "summary": bool(_SUMMARY.search(opening)),
        "linked_body": body.linked > 0.5 * body.size,
        "informal": bool(_INFORMAL.search(opening) or _PERSONAL.search(opening.lower())),
        "far": min(between / 150, 1),
        "crowded": min(len(record.frame) / 300, 1),
    }


def links_like(name: Node | None, replies: Sequence[Record]) -> bool:
    """Tell whether a name leads to the same kind of page as those of the replies' authors."""
    folder = _folder(name)
    return bool(folder) and any(_folder(reply.author_node) == folder for reply in replies[:5])


def _folder(name: Node | None) -> str:
    href = (link_around(name) if name else None) or ""
    return "".join(_FOLDER.findall(href[:200])[:1])


def _is_article(record: Record, named: int, page_type: PageType) -> bool:
    if page_type.heading and record.holds(page_type.heading):
        return True
    return bool(joint_roles(record.parts) & roles.ARTICLE and not named & SPOKEN)


def _has_posts_inside(record: Record) -> bool:
    """Whether the body has more dates in the markup of the post's own."""
    date = record.date_node
    if date is None or not any(n.roles & roles.STAMP and n is not date for n in record.inside):
        return False
    replies = replies_in(record) if record.body[0].own else ()
    return any(
        node.roles & roles.STAMP
        and node is not date
        and node.place == date.place
        and bool(node.name or (node.parent and node.parent.name and node.size < 40))
        for node in pruned(record.inside, lambda n: n.roles & roles.QUOTE or n in replies)
    )


def _has_headline(record: Record, page_type: PageType) -> bool:
    """Whether the record has a title, or starts with words, that lead to another page."""
    first = next(
        (node for node in record.nodes if node.own > 3 and not node.roles & roles.STAMP), None
    )
    links = [node for node in record.frame[:80] + record.inside[:6] if node.tag == "a"]
    for link in links:
        if link.size < 4 or not _leads_away(link, record, page_type):
            continue
        near = [link, *(node for node in link.ancestors(2) if node.size < link.size + 20)]
        named = joint_roles(near + [node for node in record.nodes[:40] if link.holds(node)])
        if link.holds(record.body[0]):
            return True
        if named & (roles.AUTHOR | roles.NAME) and not named & roles.TITLE:
            continue
        if link.size < 25 and (named & roles.RANK or link.label == record.author):
            continue
        if named & roles.TITLE or (first and link.holds(first) and not named & roles.FURNITURE):
            return True
    return False


def _leads_away(link: Node, record: Record, page_type: PageType) -> bool:
    href = link.element.get("href", "#")
    if href.startswith(("#", "javascript")) or _ANCHOR.search(href) or is_profile(href):
        return False
    if record.in_body(link) and record.body[0].roles & roles.POST_BODY:
        return False
    if (len(page_type.path) > 24 and page_type.path in href) or _REPLY_LINK.match(link.label):
        return False
    return not (record.date_node and link.holds(record.date_node) and link.size < 50)
