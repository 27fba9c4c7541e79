"""Who wrote a post."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dates import MAX_LENGTH
from ugcmill.crawler.extract.dom_index import Node, joint_roles
from ugcmill.crawler.extract.posts.author_names import (
    GUEST,
    MAX_NAME,
    if_name,
    is_profile,
    is_signature,
    is_signed,
    link_around,
    name_by_date,
    name_in,
    signed_name,
    without_shared_words,
)
from ugcmill.crawler.extract.posts.record import WIDE, Record, spread
from ugcmill.crawler.extract.posts.slots import (
    Filling,
    Slot,
    fill,
    group_by_slot,
    is_in_remark,
    sameness,
    variety,
)
from ugcmill.crawler.extract.posts.timestamps import find_dates
from ugcmill.crawler.extract.posts.weights import Signs, weigh
from ugcmill.crawler.extract.text import squeeze

MAX_CANDIDATES = 16  # short texts of a post that are looked at
SAMPLE = 5  # names of a slot that are read
DOUBT = -1.5  # log odds that are enough where posts would be left without a name
_BOLD_TAGS = frozenset(["cite", "b", "strong"])
_NOT_LETTERS = re.compile(r"[\W_]+")
_COUNT = re.compile(r"^\W*\d[\d.,]*(?:\W|k\b|$)|[:：] ?\d|\b\d[\d.,]*\W*$|^\d+\w$")
_SENTENCE = re.compile(r"\w\w[.!?。！？，]$|[?!，。]|\. \w+ \w+ ")
_PHRASE = re.compile(
    r" (?!(?:v[ao]n|de[lnr]?|d[aiou]|l[ae]|from|aus|in|of|the|and) )"
    r"[a-zà-ÿа-я]\w* \w| \w+ [a-zà-ÿа-я]{3}"
)
_NO_PERSONS_NAME = re.compile(
    r"(?:rank|group|role|level|badge|product|file|city|country)[-_]*name|"
    r"(?:user|member|reviewer)[-_]*(?:title|type|from)",
    re.I,
)
# What leads to someone else's name, or to another field of a profile. For text in lower case.
_OTHER_LABEL = re.compile(
    r"(?:\bto|@|[▶►↪]|antwort (?:an|auf)|réponse à|respuesta a|回复|回覆|"
    r"(?:edited|liked|modified|thanked) by|(?:bearbeitet|geändert) von|modifié par|"
    r"(?:location|city|country|rank|group|ort|lieu|localisation|ubicación|откуда|город|来自)"
    r" ?(?=[:：])) ?[:：]?$"
)
# Signs that names are unusual, which is no reason to doubt markup that calls them names.
_ODDITIES = ("same", "always_same", "wordy", "phrase", "long", "count", "comma", "mention")
_MARKS = ("author_class", "name_class", "profile_link", "signed", "cite")


def read_bylines(records: Sequence[Record]) -> None:
    """Fill in the authors and dates that are missing."""
    find_dates(records)
    if all(record.author for record in records):
        return
    found = fill("author", records, author_slots, name_in)
    for record, byline in (found | _usual_bylines(found)).items():
        if not record.author:
            record.author, record.author_node = byline
    for record in records:
        record.author = record.author or _stated_author(record)


def settle_authors(records: Sequence[Record]) -> None:
    """Complete and tidy the names of records that are known to be posts.

    A name is evidence of a post, so `read_bylines` must be strict. But a post nearly always shows
    one, so less will do now.
    """
    if unsigned := [record for record in records if not record.author]:
        signed = spread([record for record in records if record.author], SAMPLE)
        for nodes in _doubtful_slots(unsigned, signed):
            for record, node in nodes.items():
                if not record.author and (name := name_by_date(node)):
                    record.author, record.author_node = name, node
    _strip_shared_words(records)


def _doubtful_slots(unsigned: Sequence[Record], signed: Sequence[Record]) -> list[Filling]:
    """The slots that may hold the missing names, the best first."""
    scored = []
    for nodes, signs, _ in _slots([*unsigned, *signed], name_by_date):
        if any(_is_beside_name(nodes[record], record) for record in signed if record in nodes):
            continue
        if _may_be_name(signs, unsigned[0].kind):
            scored.append((weigh("author", signs), nodes))
    return [nodes for _, nodes in sorted(scored, key=lambda pair: -pair[0])]


def _may_be_name(signs: Signs, kind: Kind) -> bool:
    if any(signs[sign] for sign in _MARKS):
        return weigh("author", signs | dict.fromkeys(_ODDITIES, 0)) > DOUBT
    is_headline = signs["phrase"] > 0.3 or (signs["title_class"] and kind is Kind.REVIEW)
    if is_headline or signs["paragraph"] or signs["typed"] or signs["initial"]:
        return False
    # A thread may have one writer, and a board one name for all of its guests.
    is_lead = signs["first"] and kind is not Kind.REVIEW
    return weigh("author", signs | {"always_same": 0} if is_lead else signs) > DOUBT


def _is_beside_name(node: Node, record: Record) -> bool:
    """Whether an element shows something else, such as a rank, in a post whose author is known."""
    return name_by_date(node) not in (None, record.author)


def _strip_shared_words(records: Sequence[Record]) -> None:
    """Words that every name in one place starts or ends with are a label, in any language."""
    places: dict[str, dict[Record, str]] = defaultdict(dict)
    for record in records:
        if record.author and record.author_node and record.author_node.tag != "a":
            places[record.author_node.place][record] = record.author
    for bylines in places.values():
        shortened = without_shared_words(set(bylines.values()))
        for record, name in bylines.items():
            record.author = shortened.get(name, name)


def _usual_bylines(found: dict[Record, tuple[str, Node]]) -> dict[Record, tuple[str, Node]]:
    """A name after the one in the usual place is of someone who was answered, or who edited."""
    places = Counter(node.place for _, node in found.values())
    if len(places) < 2 or 2 * places[usual := max(places, key=places.__getitem__)] < len(found):
        return {}
    bylines = {}
    for record, (_, node) in found.items():
        if node.place != usual:
            before = [n for n in record.frame if n.end <= node.start and n.own and n.place == usual]
            if len(before) == 1 and (name := name_in(before[0])):
                bylines[record] = name, before[0]
    return bylines


def _stated_author(record: Record) -> str | None:
    for node in record.frame:
        name = node.element.get("data-author") or node.element.get("data-username")
        if node.tag == "meta" and node.element.get("itemprop") in ("name", "author"):
            is_author = joint_roles([node, *node.ancestors(1)]) & roles.AUTHOR
            name = node.element.get("content") if is_author else None
        if name:
            return if_name(squeeze(name))
    return None


def author_slots(records: Sequence[Record]) -> Iterator[Slot]:
    """Yield the parts of a template that may hold the author's name, each with its signs."""
    return _slots(records, name_in)


def _slots(records: Sequence[Record], read: Callable[[Node], str | None]) -> Iterator[Slot]:
    contexts: dict[Record, _Context] = {}
    seen: list[Filling] = []
    fillings = group_by_slot(records, _candidates)
    most = max(map(len, fillings), default=0)
    for nodes in fillings:
        # One writer may well have the first posts to themselves.
        pairs = spread(list(nodes.items()), 2 * SAMPLE)
        if len(nodes) > 0.8 * most and _is_label([node for _, node in pairs]):
            continue
        named = ((record, node, name) for record, node in pairs if (name := read(node)))
        if shown := list(islice(named, SAMPLE)):
            record, node, name = shown[0]
            context = contexts.get(record) or contexts.setdefault(record, _Context(record))
            signs = _markup_signs(node, record) | context.signs(node, name)
            signs |= _text_signs([name for _, _, name in shown], nodes, most)
            before = sum(other[record].start < node.start for other in seen if record in other)
            signs |= {"first": before == 0, "late": min(before, 8) / 8}
            seen.append(nodes)
            yield Slot(nodes, signs, {})


def _is_label(nodes: list[Node]) -> bool:
    """Whether a slot is not worth weighing: plain words that every post has, such as "Share"."""
    first, *others = nodes
    if len(others) < 2 or any(node.text != first.text for node in others):
        return False
    near = [first, *first.ancestors(2)]
    is_named = joint_roles(near) & (roles.AUTHOR | roles.NAME)
    is_bold = any(node.tag in _BOLD_TAGS for node in near)
    is_marked = is_bold or first.roles & (roles.STAMP | roles.TITLE) or GUEST.match(first.text)
    return not (
        is_named or is_marked or is_profile(link_around(first) or "") or is_signature(first.text)
    )


def _candidates(record: Record) -> Iterator[tuple[Hashable, Node]]:
    start, end = record.body[0].start, record.body[-1].end
    left = MAX_CANDIDATES
    for node in record.surroundings():
        if not node.own or len(text := node.text) > MAX_LENGTH:
            continue
        in_body = start <= node.start < end
        if not node.roles & (roles.AUTHOR | roles.NAME):
            is_prose = len(text) > MAX_NAME and not node.roles & roles.STAMP
            if is_prose and not is_signature(text):
                continue
            is_passed_over = left <= 0 or node.roles & roles.CONTROLS
            if is_passed_over and not (
                node.tag == "a" and is_profile(node.element.get("href", ""))
            ):
                continue
        if (
            node.own < 3
            and text.isupper()
            and (node.roles | (node.parent or node).roles) & roles.AVATAR
        ):
            continue  # initials that stand in for a picture
        left -= 1
        is_anchor = node.tag == "a" and "#" in node.element.get("href", "#")
        yield (node.place, node.roles & roles.NAME, is_anchor, in_body), node


@lru_cache(maxsize=1024)
def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


class _Context:
    """What else a post shows: sites repeat a name on its avatar, in links and in attributes."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.picture_links = set()
        said = [record.root.element.get("data-author") or ""]
        for node in (record.frame or record.inside)[:60]:
            if node.tag == "img":
                said += (node.element.get("alt") or "", node.element.get("title") or "")
                self.picture_links.add(link_around(node))
        self.captions = "".join(_letters(caption[:200]) for caption in said)

    def signs(self, node: Node, name: str) -> Signs:
        href, letters, date = link_around(node), _letters(name), self.record.date_node
        is_telling = len(letters) > 2 or not letters.isascii()
        has_page = href is not None and not href.startswith(("#", "javascript"))
        return {
            "on_avatar": is_telling and letters in self.captions,
            "avatar_link": has_page and href in self.picture_links,
            "in_address": is_telling and letters in _letters((href or "")[-80:]),
            "near_date": 1 / (1 + abs(date.start - node.start) / 4) if date else 0,
            "after_date": date is not None and node.start >= date.end,
            "is_date": node is date,
        }


def _text_signs(names: list[str], nodes: Filling, posts: int) -> Signs:
    means = [sum(column) / len(names) for column in zip(*map(_traits, names), strict=True)]
    spaces, length, guest, phrase, initial, count, sentence, comma, mention = means
    return {
        "missing": 1 - len(nodes) / posts,
        "same": sameness(names) * (1 - guest),
        "always_same": len(names) > 3 and len(nodes) == posts and len(set(names)) == 1,
        "varies": variety(names),
        "wordy": min(max(spaces - 1, 0), 4) / 4,
        "phrase": phrase,
        "long": min(max(length - 16, 0) / 30, 1),
        "initial": initial == 1,
        "count": count,
        "sentence": sentence,
        "guest": guest,
        "comma": comma,
        "mention": mention,
    }


@lru_cache(maxsize=4096)
def _traits(name: str) -> tuple[int, ...]:
    """What one text adds to the signs of its slot. Most texts come up many times."""
    return (
        name.count(" "),
        len(name) * (1 + (name[0] >= WIDE)),
        bool(GUEST.match(name)),
        bool(_PHRASE.search(name)),
        len(name) == 1 or (len(name) == 2 and name.isupper()),
        bool(_COUNT.search(name)),
        bool(_SENTENCE.search(name)),
        ", " in name,
        name.startswith(("@", "(@")),
    )


@lru_cache(maxsize=256)
def _is_other_label(words: str) -> bool:
    return bool(_OTHER_LABEL.search(words.lower()))


def _markup_signs(node: Node, record: Record) -> Signs:
    tight, tags = [node], {node.tag}  # those with little other text
    near = node.roles
    for above in node.ancestors(4):
        if above.size > 2 * MAX_LENGTH or not record.holds(above) or above.holds(record.body[0]):
            break
        near |= above.roles
        if above.size <= node.size + 12:
            tight.append(above)
            tags.add(above.tag)
    own = inner = _without_false_roles(node, near)
    for above in tight[1:]:
        if above.roles and not (above.own > 2 and signed_name(above.text)):
            own |= _without_false_roles(above, near)
    href, text, lead = link_around(node), node.text, node.words_before
    is_member = bool(href and is_profile(href))
    is_other = _is_other_label((lead or tight[-1].words_before)[-30:])
    is_named = own & (roles.AUTHOR | roles.NAME)
    is_control = own & roles.CONTROLS and not own & roles.AUTHOR
    other_roles = roles.OTHER_TIME | (0 if inner & roles.AUTHOR else roles.RATING | roles.QUOTE)
    is_link = href is not None and "#" not in href and not href.startswith("javascript")
    in_body = record.in_body(node)
    date, line = record.date_node, tight[-1] if tight[-1].size > node.size else tight[-1].parent
    is_by_date = date is not None and record.in_body(date) and 0 <= date.start - node.start < 5
    is_furniture = bool(near & roles.FURNITURE) or text[0] == ":"
    return {
        "bias": 1,
        "author_class": bool(own & roles.AUTHOR),
        "name_class": bool(own & roles.NAME),
        "own_class": bool(inner & (roles.AUTHOR | roles.NAME)),
        "author_around": bool(near & roles.AUTHOR),
        "rank_class": bool(own & roles.RANK)
        and not (inner if inner & roles.RANK else own) & roles.NAME,
        "title_class": bool(own & roles.TITLE) and not is_named,
        "date_class": bool(node.roles & roles.DATE),
        "control": bool(is_control) and not (is_member and node.start < record.body[0].start),
        "among_controls": bool(near & roles.CONTROLS),
        "other_class": bool(own & other_roles),
        "hidden": bool(near & roles.UNSEEN),
        "heading": ("h1" in tags or "h2" in tags) and not (is_named or is_member),
        "bold": not _BOLD_TAGS.isdisjoint(tags),
        "cite": "cite" in tags,
        "link": is_link,
        "anchor_link": href is not None and not is_link,
        "profile_link": is_member,
        "home_page": any("external" in n.element.get("rel", "") for n in tight),
        "signed": not is_other and (is_signature(text) or any(map(is_signed, tight))),
        "other_label": is_other,
        "label": text.endswith((":", "：")) or (node.element.tail or "").startswith(":"),
        "after_label": text[0] == ":" or (lead.endswith(":") and not is_other),
        "with_date": bool(date and line and line.holds(date) and not line.holds(record.body[0])),
        "after_body": node.start >= record.body[-1].end,
        "in_remark": is_in_remark(node, record),
        "in_body": in_body and not near & roles.DETAILS,
        "typed": in_body
        and not (is_furniture or is_by_date)
        and (record.has_named_body or not record.is_loose),
        "in_sentence": in_body and node.parent is not None and node.parent.own > 40,
        "paragraph": in_body and node.tag == "p" and node.size == node.own and not node.name,
    }


def _without_false_roles(node: Node, near: int) -> int:
    """An element's roles, less those of a name if it is a product's, a rank's or a review's."""
    if not node.roles & (roles.AUTHOR | roles.NAME):
        return node.roles
    is_items = node.element.get("itemprop") == "name" and not near & (roles.AUTHOR | roles.TYPED)
    is_false = is_items or _names_no_person(node.name)
    return node.roles & ~(roles.AUTHOR | roles.NAME) if is_false else node.roles


@lru_cache(maxsize=256)
def _names_no_person(classes: str) -> bool:
    return bool(_NO_PERSONS_NAME.search(classes))
