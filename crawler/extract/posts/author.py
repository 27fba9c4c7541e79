"""Who wrote a post."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dates import MAX_LENGTH, looks_like_date
from ugcmill.crawler.extract.dom_index import Node, joint_roles
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.posts.timestamps import find_date
from ugcmill.crawler.extract.text import squeeze

MAX_NAME = 60
SURE = 6.5  # a score that ends the search
# For an address in lower case, since a pattern that ignores case cannot skip ahead.
_PROFILE = re.compile(
    r"/(?:u|users?|members?|profiles?|people|profil|mitglied(?:er)?|benutzer|membres?|"
    r"usuarios?|author|persona)[/.?-]|member(?:list)?\.php|profile?\.|action=profile|"
    r"u(?<=[?&;]u)(?:id|ser_?id)?=|showuser=|/[~@]\w|viewprofile|user_?info"
)
_SAYS = (
    r"(?:says?|said|wrote|writes|replied|commented|sagte?|schrieb|schreibt|meinte?|a dit|a écrit|"
    r"dit|dice|dijo|ha detto|disse|zegt|schreef|pisze|говорит|пишет)\b"
)
_BY = (
    r"(?:(?:posted|submitted|written|reviewed|review|comment|reply|answered|asked|started|"
    r"geschrieben|erstellt|verfasst|kommentar|beitrag|posté|écrit|publié) )?"
    r"(?:by|von|par|por|door|from|author|autor)\b:?"
)
_BEFORE_NAME = re.compile(rf"^(?:\W*{_BY} ?|[#(]?\d+(?:[.):] ?| )|[-–—~|·•] ?)+", re.I)
_AFTER_NAME = re.compile(
    rf"(?: {_SAYS}.*| (?:on|am|le|at|op|el) (?:\w+,? )?(?:\w+\.? )?\d.*| [|·•/–—»@-]( .*)?|"
    r" \(.*|,? (?:on|am|le|in)|[ :,…]+|\.\.\.)$",
    re.I,
)
# These two are for text in lower case as well.
_SIGNED = re.compile(rf"(?:^|[^\w ] ?){_BY} ?\w|\w {_SAYS}(?:\W*$| on | am | at )")
_LEADS_NAME = re.compile(rf"(?:^|\d |[^\w ] ?){_BY}$")
_FOLLOWS_NAME = re.compile(rf"{_SAYS}(?:\W*$| on\b| am\b| at\b)", re.I)
_ENDS_IN_SAYS = re.compile(rf"\w {_SAYS}\W*$", re.I)
_NO_NAME = re.compile(
    rf"{_BY}|{_SAYS}|reply(?: to .*)?|quote|zitat|permalink|link|profile?|view .*|"
    r"posts?:?.*\d|\W*|follow|"
    r"report|antworten|verified.*|posted|re:.*|online|offline|https?://.*|(?:your )?name\W*|"
    r"e-?mail\W*|(?:leave a |add a |\d+ )?comments?|@ ?\d.*|.* (?:ago|response|reply|anzeigen)|"
    r"(?:response|reply|answer) from.*|#\d+|[\d,.]{1,6}",
    re.I,
)
_RANK = re.compile(
    r"op|author|member|moderator|admin(?:istrator)?s|(?:thread|topic) (?:starter|author)|[\d ]+|"
    r"(?:registered|senior|junior|new|active|well-known) (?:user|member)",
    re.I,
)
_BOLD_TAGS = frozenset(["cite", "b", "strong", "h3", "h4", "h5", "h6"])
_NEVER_AUTHOR = (
    class_roles.CONTROLS
    | class_roles.OTHER_TIME
    | class_roles.HIDDEN
    | class_roles.RATING
    | class_roles.QUOTE
)


def read_bylines(records: Sequence[Record]) -> None:
    """Fills in the authors and dates that are missing.

    Posts of one template have their author in one place, so only a few need a full search.
    """
    places: Counter[str] = Counter()
    for record in records:
        if not record.date:
            find_date(record)
        if not record.author and places and (usual := places.most_common(1)[0])[1] >= 2:
            _choose(record, [node for node in record.frame if node.own and node.place == usual[0]])
        if not record.author:
            _choose(record, record.surroundings())
            record.author = record.author or _stated_author(record)
            if (node := record.author_node) and joint_roles([node, *node.ancestors(1)]):
                places[node.place] += 1


def is_profile(href: str) -> bool:
    return bool(_PROFILE.search(f"/{href[:500].lower()}"))


def is_visitor(author: Node) -> bool:
    """Whether a name is shown as only a commenter's is: with "says", or an unendorsed link."""
    near = [author, *(node for node in author.ancestors(2) if node.size <= author.size + 12)]
    if any({"external", "nofollow"} <= set(n.element.get("rel", "").split()) for n in near):
        return True
    return bool(_ENDS_IN_SAYS.search(near[-1].label))


def name_in(node: Node) -> str | None:
    """The name that an element shows, less the words around it in a byline."""
    text = squeeze(node.text) or node.label
    link = next((near for near in (node, *node.ancestors(2)) if near.tag == "a"), None)
    if link and is_profile(link.element.get("href", "")) and not text.lower().startswith("by "):
        return _if_name(text)  # as it stands: "Von Trapp", "moderator"
    return _signed_name(text[:MAX_LENGTH])


@lru_cache(maxsize=256)
def _signed_name(byline: str) -> str | None:
    name = _AFTER_NAME.sub("", _AFTER_NAME.sub("", _BEFORE_NAME.sub("", byline)))
    return None if _RANK.fullmatch(name) else _if_name(name)


@lru_cache(maxsize=256)
def _if_name(name: str) -> str | None:
    is_other = len(name) > MAX_NAME or _NO_NAME.fullmatch(name) or looks_like_date(name)
    return None if is_other else name


def _choose(record: Record, nodes: list[Node]) -> None:
    scored = []
    for node in nodes:
        if 0 < node.own <= MAX_LENGTH and (score := _score(node, record)) > 0:
            scored.append((-score, node.start, node))
            if score >= SURE and node.own > 1 and name_in(node):
                break
    for _, _, node in sorted(scored)[:6]:
        # One letter is an avatar's initial.
        if (name := name_in(node)) and (len(name) > 1 or node.roles & class_roles.NAME):
            record.author, record.author_node = name, node
            return


def _stated_author(record: Record) -> str | None:
    for node in record.frame:
        name = node.element.get("data-author") or node.element.get("data-username")
        if node.tag == "meta" and node.element.get("itemprop") in ("name", "author"):
            is_author = joint_roles([node, *node.ancestors(1)]) & class_roles.AUTHOR
            name = node.element.get("content") if is_author else None
        if name:
            return _if_name(squeeze(name))
    return None


def _score(node: Node, record: Record) -> float:
    """How much an element looks like the author's name, by its markup and the words around it."""
    near, tight, tags = [node], [node], [node.tag]  # the tight ones have little other text
    roles = near_roles = node.roles
    for above in node.ancestors(3):
        if above.size > 2 * MAX_LENGTH or above.start < record.parts[0].start:
            break
        near.append(above)
        near_roles |= above.roles
        if above.size <= node.size + 12:
            tight.append(above)
            tags.append(above.tag)
            roles |= above.roles
    if "h1" in tags:
        return 0
    link = tight[tags.index("a")].element if "a" in tags else None
    href = "#" if link is None else link.get("href", "")
    score = _class_score(roles, near_roles)
    if link is not None:
        score += 3 if is_profile(href) else 2 * ("external" in link.get("rel", ""))
    if _is_signature(node.text):
        score += 2
    elif node.size <= MAX_NAME and any(map(_is_signed, tight)):
        score += 2.5

    # With none of that, a name is what stands out near the date.
    in_body, date = record.in_body(node), record.date_node
    if not _BOLD_TAGS.isdisjoint(tags) or "#" not in href:
        by_date = date is not None and near[: len(tight) + 1][-1].holds(date)
        if score or by_date or not in_body or "cite" in tags:
            score += 1 + 0.5 * by_date
    elif not score and not in_body and date and (node.size <= 30 or node is date):
        is_beside = node is date or any(n.parent is date.parent for n in tight)
        score = 0.5 if is_beside else 0.25 * (node.start < date.start)

    if roles & _NEVER_AUTHOR:
        score -= 3.5
    if (
        roles & (class_roles.TITLE | class_roles.DETAILS | class_roles.AVATAR)
        and not roles & class_roles.NAME
    ):
        score -= 0.75 if score > 1 or (roles & class_roles.TITLE and link is None) else 0.1
    if node.text.endswith(":") and " " not in node.text and link is None:
        score -= 0.9  # a label: "Location:"
    if in_body:
        is_typed = record.has_named_body or not record.is_loose
        score -= 5 if is_typed and not near_roles & class_roles.FURNITURE else 0.4
    return score


def _class_score(roles: int, near_roles: int) -> float:
    if roles & class_roles.AUTHOR:
        return 4 if roles & class_roles.NAME else 3
    return 1.5 * bool(near_roles & class_roles.AUTHOR) + 2 * bool(roles & class_roles.NAME)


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
