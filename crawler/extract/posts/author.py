"""Who wrote a post."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dates import MAX_LENGTH, looks_like_date
from ugcmill.crawler.extract.dom_index import Node, joint_roles
from ugcmill.crawler.extract.posts.record import Record, share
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
from ugcmill.crawler.extract.posts.weights import Signs
from ugcmill.crawler.extract.text import squeeze, visible

MAX_NAME = 60
MAX_CANDIDATES = 16  # short texts of a post that are looked at
SAMPLE = 5  # names of a slot that are read
# For an address in lower case, since a pattern that ignores case cannot skip ahead.
_PROFILE = re.compile(
    r"/(?:u|users?|members?|profiles?|people|profil|mitglied(?:er)?|benutzer|membres?|"
    r"usuarios?|author|persona|utente|uzytkownik|uye|space)[/.?-]|member(?:list)?\.php|profile?\.|action=profile|"
    r"u(?<=[?&;]u)(?:id|ser_?id)?=|showuser=|/[~@]\w|viewprofile|user_?info"
)
_SAYS = (
    r"(?:says?|said|wrote|writes|replied|commented|sagte?|schrieb|schreibt|meinte?|a dit|a écrit|"
    r"dit|dice|dijo|ha detto|disse|zegt|schreef|pisze|говорит|пишет)\b"
)
_BY = (
    r"(?:(?:posted|submitted|written|reviewed|review|comment|reply|answered|asked|started|"
    r"geschrieben|erstellt|verfasst|kommentar|beitrag|posté|écrit|publié) )?"
    r"(?:by|von|par|por|door|from|author|autor|автор|作者)\b:?"
)
_BEFORE_NAME = re.compile(rf"^(?:\W*{_BY} ?|[#(]?\d+(?:[.):] ?| )|[-–—~|·•:：] ?)+", re.I)
_AFTER_NAME = re.compile(
    rf"(?: {_SAYS}.*| (?:on|am|le|at|op|el) (?:\w+,? )?(?:\w+\.? )?\d.*| [|·•/–—»@-]( .*)?|"
    r" \(.*|,? (?:on|am|le|in)|[ :：,…]+| ?(?:说道?|說|より|さん)[:：]?|\.\.\.)$",
    re.I,
)
_DATE_AFTER_NAME = re.compile(r",? \d{1,4}[./-]\d\d?[./-]\d{1,4}\b.*")
# These two are for text in lower case as well.
_SIGNED = re.compile(rf"(?:^|[^\w ] ?)(?!from){_BY} ?\w|\w {_SAYS}(?:\W*$| on | am | at )")
_LEADS_NAME = re.compile(rf"(?:^|\d |[^\w ] ?){_BY}$")
_FOLLOWS_NAME = re.compile(rf"{_SAYS}(?:\W*$| on\b| am\b| at\b)", re.I)
_ENDS_IN_SAYS = re.compile(rf"\w {_SAYS}\W*$", re.I)
_NO_NAME = re.compile(
    rf"{_BY}|{_SAYS}|reply(?: to .*)?|quote|zitat|permalink|link|profile?|view .*|"
    r"posts?:?.*\d|\W*|follow|replied to|in reply to.*|"
    r"(?:read|see|show) more|(?:ver|leer) más|weiterlesen|lire la suite|"
    r"report|antworten|verified.*|posted|re:.*|online|offline|https?://.*|(?:your )?name\W*|"
    r"e-?mail\W*|(?:leave a |add a |\d+ )?comments?|@ ?\d.*|.* (?:ago|response|reply|anzeigen)|"
    r"(?:response|reply|answer) from.*|#\d+|[\d,.]{1,4}|\d+ ?[ap]m",
    re.I,
)
_RANK = re.compile(
    r"op|author|member|moderator|admin(?:istrator)?s|(?:thread|topic) (?:starter|author)|[\d ]+|"
    r"(?:registered|senior|junior|new|active|well-known) (?:user|member)",
    re.I,
)
_BOLD_TAGS = frozenset(["cite", "b", "strong"])
_GUEST = re.compile(
    r"an[oó]n|guest|gast\b|invité|invitado|visitor|vierailija|gość|ospite|gäst|гость|аноним|匿名|名無し",
    re.I,
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_COUNT = re.compile(r"^\W*\d[\d.,]*(?:\W|k\b|$)|[:：] ?\d|\b\d[\d.,]*\W*$|^\d+\w$")
_SENTENCE = re.compile(r"\w\w[.!?。！？，]$|[?!，。]|\. \w+ \w+ ")


def read_bylines(records: Sequence[Record]) -> None:
    """Fill in the authors and dates that are missing."""
    find_dates(records)
    if all(record.author for record in records):
        return
    for record, found in fill("author", records, author_slots, name_in).items():
        if not record.author:
            record.author, record.author_node = found
    for record in records:
        record.author = record.author or _stated_author(record)


def is_profile(href: str) -> bool:
    """Tell whether an address looks like that of a member's page."""
    return bool(_PROFILE.search(f"/{href[:500].lower()}"))


def is_visitor(author: Node) -> bool:
    """Tell whether a name is shown as only a commenter's is: "says", or an unendorsed link."""
    near = [author, *(node for node in author.ancestors(2) if node.size <= author.size + 12)]
    if any({"external", "nofollow"} <= set(n.element.get("rel", "").split()) for n in near):
        return True
    return bool(_ENDS_IN_SAYS.search(near[-1].label))


def link_around(node: Node) -> str | None:
    """Return the address of the link that an element is, or is just inside."""
    near: Node | None = node
    for _ in range(3):
        if not near:
            break
        if near.tag == "a":
            return near.element.get("href")
        near = near.parent
    return None


def name_in(node: Node) -> str | None:
    """Return the name that an element shows, less the words around it in a byline."""
    text = squeeze(visible(node.text[: MAX_LENGTH + 1])) or node.label
    href = link_around(node)
    if href and is_profile(href) and not text.lower().startswith("by "):
        # As it stands: "Von Trapp", "moderator", "1010".
        return text if text.isdigit() and not node.roles & roles.RANK else _if_name(text)
    if node.roles & roles.STAMP and node.roles & roles.AUTHOR:
        text = _DATE_AFTER_NAME.sub("", text[: MAX_LENGTH + 1])
    return _signed_name(text) if len(text) <= MAX_LENGTH else None


@lru_cache(maxsize=4096)
def _signed_name(byline: str) -> str | None:
    if byline.startswith(": ") and not any(map(str.isalnum, byline)):
        return byline[2:]  # what a guest typed into the field, such as "-"
    name = _AFTER_NAME.sub("", _AFTER_NAME.sub("", _BEFORE_NAME.sub("", byline)))
    return None if _RANK.fullmatch(name) else _if_name(name)


@lru_cache(maxsize=4096)
def _if_name(name: str) -> str | None:
    is_other = len(name) > MAX_NAME or _NO_NAME.fullmatch(name) or looks_like_date(name)
    return None if is_other else name


def _stated_author(record: Record) -> str | None:
    for node in record.frame:
        name = node.element.get("data-author") or node.element.get("data-username")
        if node.tag == "meta" and node.element.get("itemprop") in ("name", "author"):
            is_author = joint_roles([node, *node.ancestors(1)]) & roles.AUTHOR
            name = node.element.get("content") if is_author else None
        if name:
            return _if_name(squeeze(name))
    return None


def author_slots(records: Sequence[Record]) -> Iterator[Slot]:
    """Yield the parts of a template that may hold the author's name, each with its signs."""
    contexts: dict[Record, _Context] = {}
    fillings = group_by_slot(records, _candidates)
    most = max(map(len, fillings), default=0)
    for nodes in fillings:
        if len(nodes) > 0.8 * most and _is_label(nodes):
            continue
        pairs = islice(nodes.items(), 2 * SAMPLE)
        named = ((record, node, name) for record, node in pairs if (name := name_in(node)))
        if shown := list(islice(named, SAMPLE)):
            record, node, name = shown[0]
            context = contexts.get(record) or contexts.setdefault(record, _Context(record))
            signs = _markup_signs(node, record) | context.signs(node, name)
            signs |= _text_signs([name for _, _, name in shown], nodes, most)
            yield Slot(nodes, signs, {})


def _is_label(nodes: Filling) -> bool:
    """Whether a slot is not worth weighing: plain words that every post has, such as "Share"."""
    first, *others = islice(nodes.values(), 2 * SAMPLE)
    if len(others) < 2 or any(node.text != first.text for node in others):
        return False
    near = [first, *first.ancestors(2)]
    is_named = joint_roles(near) & (roles.AUTHOR | roles.NAME)
    is_bold = any(node.tag in _BOLD_TAGS for node in near)
    is_marked = is_bold or first.roles & roles.STAMP or _GUEST.match(first.text)
    return not (
        is_named or is_marked or is_profile(link_around(first) or "") or _is_signature(first.text)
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
            if left <= 0 or node.roles & roles.CONTROLS or (is_prose and not _is_signature(text)):
                continue
        left -= 1
        is_anchor = node.tag == "a" and "#" in node.element.get("href", "#")
        yield (node.place, is_anchor, in_body), node


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text).lower()


class _Context:
    """What else a post shows: sites repeat a name on its avatar, in links and in attributes."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.names: list[str] = []  # the slots so far
        self.picture_links = set()
        said = [record.root.element.get("data-author") or ""]
        for node in (record.frame or record.inside)[:60]:
            if node.tag == "img":
                said += (node.element.get("alt") or "", node.element.get("title") or "")
                self.picture_links.add(link_around(node))
        self.captions = _letters(" ".join(said))

    def signs(self, node: Node, name: str) -> Signs:
        href, letters, date = link_around(node), _letters(name), self.record.date_node
        is_telling = len(letters) > 2 or not letters.isascii()
        has_page = href is not None and not href.startswith(("#", "javascript"))
        before = len(self.names)
        self.names.append(name)
        return {
            "on_avatar": is_telling and letters in self.captions,
            "avatar_link": has_page and href in self.picture_links,
            "in_address": is_telling and letters in _letters((href or "")[-80:]),
            "first": before == 0,
            "late": min(before, 8) / 8,
            "near_date": 1 / (1 + abs(date.start - node.start) / 4) if date else 0,
            "after_date": date is not None and node.start >= date.end,
            "is_date": node is date,
        }


def _text_signs(names: list[str], nodes: Filling, posts: int) -> Signs:
    words = sum(name.count(" ") for name in names) / len(names)
    guests = share(list(map(_GUEST.match, names)))
    return {
        "missing": 1 - len(nodes) / posts,
        "same": sameness(names) * (1 - guests),
        "always_same": len(names) > 3 and len(nodes) == posts and len(set(names)) == 1,
        "varies": variety(names),
        "wordy": min(max(words - 1, 0), 4) / 4,
        "long": min(max(sum(map(len, names)) / len(names) - 16, 0) / 30, 1),
        "initial": all(len(name) == 1 for name in names),
        "count": share(list(map(_COUNT.search, names))),
        "sentence": share(list(map(_SENTENCE.search, names))),
        "guest": guests,
        "comma": share([", " in name for name in names]),
        "mention": share([name[0] == "@" for name in names]),
    }


def _markup_signs(node: Node, record: Record) -> Signs:
    tight, tags = [node], {node.tag}  # those with little other text
    own = near = node.roles
    for above in node.ancestors(4):
        if above.size > 2 * MAX_LENGTH or not record.holds(above) or above.holds(record.body[0]):
            break
        near |= above.roles
        if above.size <= node.size + 12:
            tight.append(above)
            tags.add(above.tag)
            own |= 0 if above.own > 2 and _signed_name(above.text) else above.roles
    href, text = link_around(node), node.text
    is_link = href is not None and "#" not in href and not href.startswith("javascript")
    in_body = record.in_body(node)
    date = record.date_node
    is_by_date = date is not None and record.in_body(date) and 0 <= date.start - node.start < 5
    is_furniture = bool(near & roles.FURNITURE) or text[0] == ":"
    return {
        "bias": 1,
        "author_class": bool(own & roles.AUTHOR),
        "name_class": bool(own & roles.NAME),
        "own_class": bool(node.roles & (roles.AUTHOR | roles.NAME)),
        "author_around": bool(near & roles.AUTHOR),
        "rank_class": bool(own & roles.RANK) and not node.roles & roles.NAME,
        "title_class": bool(own & roles.TITLE) and not own & (roles.NAME | roles.AUTHOR),
        "date_class": bool(node.roles & roles.DATE),
        "control": bool(own & roles.CONTROLS) and not own & roles.AUTHOR,
        "among_controls": bool(near & roles.CONTROLS),
        "other_class": bool(own & (roles.OTHER_TIME | roles.RATING | roles.QUOTE)),
        "hidden": bool(near & (roles.HIDDEN | roles.CONCEALED)),
        "heading": "h1" in tags or "h2" in tags,
        "bold": not _BOLD_TAGS.isdisjoint(tags),
        "cite": "cite" in tags,
        "link": is_link,
        "anchor_link": href is not None and not is_link,
        "profile_link": bool(href and is_profile(href)),
        "home_page": any("external" in n.element.get("rel", "") for n in tight),
        "signed": _is_signature(text) or any(map(_is_signed, tight)),
        "label": text.endswith((":", "：")) or (node.element.tail or "").startswith(":"),
        "after_label": text[0] == ":" or node.words_before.endswith(":"),
        "after_body": node.start >= record.body[-1].end,
        "in_remark": is_in_remark(node, record),
        "in_body": in_body and not near & roles.DETAILS,
        "typed": in_body
        and not (is_furniture or is_by_date)
        and (record.has_named_body or not record.is_loose),
        "in_sentence": in_body and node.parent is not None and node.parent.own > 40,
        "paragraph": in_body and node.tag == "p" and node.size == node.own and not node.name,
    }


@lru_cache(maxsize=256)
def _is_signature(words: str) -> bool:
    """Whether words read "by Ann" or "Ann says"."""
    words = words.replace("\xa0", " ").lower()
    return " " in words and bool(_SIGNED.search(words))


def _is_signed(node: Node) -> bool:
    """Whether "by" comes before the element or "says" after it."""
    lead, trail = node.words_before, (node.element.tail or "").strip()
    is_led = lead and _LEADS_NAME.search(lead[-40:].lower())
    return bool(is_led or (trail and _FOLLOWS_NAME.match(trail)))
