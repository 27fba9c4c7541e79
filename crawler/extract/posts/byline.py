"""Who wrote a post, and when."""

import re
from collections import Counter
from collections.abc import Sequence

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.dates import MAX_LENGTH, has_clock, is_absolute, looks_like_date
from ugcmill.crawler.extract.outline import Node, joint_roles
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.text import squeeze

MAX_NAME = 60
SURE_AUTHOR = 6.5
_OTHER_TIME = re.compile(
    r"\b(?:join|regist|member since|since|seit|dabei|beitritt|angemeldet|inscri|iscritt|lid sinds|"
    r"edit|modifi|updated|bearbeitet|geändert|zuletzt|dernière|last (?:seen|activ|visit|online)|"
    r"date of (?:experience|stay|visit)|purchased|dołączył|регистрац|изменен|редакт)",
    re.I,
)
_DATE_ATTRIBUTES = [
    "datetime",
    "content",
    "data-datetime",
    "data-timestamp",
    "data-time",
    "data-date",
    "data-utime",
    "title",
    "data-original-title",
]
_PROFILE = re.compile(
    r"(?:^|/)(?:u|users?|members?|profiles?|people|profil|mitglied(?:er)?|benutzer|membres?|usuarios?|"
    r"author|persona)[/.?-]|member(?:list)?\.php|profile?\.|action=profile|[?&;](?:u|uid|user_?id|showuser)=|"
    r"/[~@]\w|viewprofile|user_?info",
    re.I,
)
_SAYS = (
    r"says?|said|wrote|writes|replied|commented|sagte?|schrieb|schreibt|meinte?|a dit|a écrit|dit|"
    r"dice|dijo|ha detto|disse|zegt|schreef|pisze|говорит|пишет"
)
_BY = (
    r"(?:(?:posted|submitted|written|reviewed|review|comment|reply|answered|asked|started|"
    r"geschrieben|erstellt|verfasst|kommentar|beitrag|posté|écrit|publié) )?"
    r"(?:by|von|par|por|door|from|author|autor)\b:?"
)
_BEFORE_NAME = re.compile(rf"^(?:[\W\d]*{_BY} ?|#?\d+[.):]? |[-–—~|·•] ?)+", re.I)
_AFTER_NAME = re.compile(
    rf"(?: (?:{_SAYS})\b.*| (?:on|am|le|at|op|el) (?:\w+,? )?(?:\w+\.? )?\d.*| [|·•/–—»@-]( .*)?|"
    r" \(.*|,? (?:on|am|le|in)$|[ :,…]+|\.\.\.)$",
    re.I,
)
_SIGNED = re.compile(rf"(?:^|[^\w ] ?){_BY} ?\w|\w (?:{_SAYS})\b(?:\W*$| on | am | at )", re.I)
_LEADS_NAME = re.compile(rf"(?:^|\d |[^\w ] ?){_BY}$", re.I)
_FOLLOWS_NAME = re.compile(rf"(?:{_SAYS})\b(?:\W*$| on\b| am\b| at\b)", re.I)
_NO_NAME = re.compile(
    rf"(?:{_BY}|{_SAYS}|reply|quote|zitat|permalink|link|profile?|view .*|posts?:?.*\d|\W*|#?[\d ,.]+|op|"
    r"author|member|moderator|admin(?:istrator)?s|follow|report|antworten|verified.*|"
    r"(?:registered|senior|junior|new|active|well-known) (?:user|member)|posted|re:.*|online|offline|"
    r"https?://.*|(?:your )?name\W*|e-?mail\W*|(?:leave a |add a |\d+ )?comments?|@ ?\d.*|(?:thread|topic) (?:starter|author)|.* ago|"
    r"(?:response|reply|answer) from.*|.* (?:response|reply))",
    re.I,
)
_ODD_DATE = re.compile(
    r"(?=.*\d:?\d\d).{4,40}|\d\d? ?\w{1,7}|\w{3,11}"
)  # where a class says it is one
_BOLD_TAGS = frozenset(["cite", "b", "strong", "h3", "h4", "h5", "h6"])


def read_bylines(records: Sequence[Record]) -> None:
    """Posts of one template have their author in one place, so only a few need a full search."""
    places: Counter[str] = Counter()
    for record in records:
        if not record.date:
            _find_date(record, record.frame)
        if not record.date or not looks_like_date(record.date):
            _find_date(record, record.surroundings())
        if not record.author and places and (usual := places.most_common(1)[0])[1] >= 2:
            _find_author(record, [n for n in record.frame if n.own and _place(n) == usual[0]])
        if not record.author:
            _find_author(record, record.surroundings())
            record.author = record.author or _stated_author(record)
            if record.author_node and record.author_node.roles | _parent_roles(record.author_node):
                places[_place(record.author_node)] += 1


def _place(node: Node) -> str:
    return node.shape + (node.parent or node).shape


def _parent_roles(node: Node) -> int:
    return node.parent.roles if node.parent else 0


def written_date(node: Node) -> str | None:
    """The most exact form in which an element gives a date."""
    for holder in (node, *node.ancestors(1)):
        if holder is node or holder.size == node.size:
            for attribute in _DATE_ATTRIBUTES:
                value = holder.element.get(attribute, "").strip()
                if value and is_absolute(value) and (": " not in value or not node.size):
                    return value
    label = node.label or squeeze(" ".join(_own_texts(node)))[: 2 * MAX_LENGTH]
    if node.parent and not has_clock(label) and node.parent.size < node.size + 16:
        return node.parent.label or label  # the time of day may be an element of its own
    return label or None


def _own_texts(node: Node) -> list[str]:
    texts = [node.element.text, *(child.tail for child in node.element)]
    return [text for text in texts if text and looks_like_date(text.strip())]


def _find_date(record: Record, nodes: list[Node]) -> None:
    best = 0.0
    for node in nodes:
        if not node.roles & (names.STAMP | names.DATE) or not (text := written_date(node)):
            continue
        is_plain = is_absolute(text) or looks_like_date(text)
        if not is_plain and (node.size != node.own or not _ODD_DATE.fullmatch(text)):
            continue
        around = [node, *(above for above in node.ancestors(2) if above.size <= MAX_LENGTH)]
        score = 2.0 if is_plain else 0.5
        score += 2 * any(near.roles & names.DATE for near in around)
        score += has_clock(text) + 0.5 * is_absolute(text) + 0.5 * (node.size == node.own)
        score += node.tag == "time" or "date" in node.element.get("itemprop", "")
        score -= 3 * text.startswith("1970")
        if record.in_body(node) and not _is_byline(node, record):
            continue
        if score > best and not _is_other_time(node, around, record):
            best, record.date, record.date_node = score, text, node


def _is_byline(node: Node, record: Record) -> bool:
    """Whether a date inside the body is the template's and not something that the writer typed."""
    if any(
        near.roles & names.FURNITURE or near.tag in ("small", "cite")
        for near in (node, *node.ancestors(3))
        if record.in_body(near) and near is not record.body[0]
    ):
        return True
    if record.body[0].roles & names.POST_BODY and record.body != record.parts:
        return node.tag == "a" and "#" in node.element.get("href", "")
    texts = _own_texts(node)
    return any(has_clock(text) or len(text.strip()) < 30 for text in texts)


def _is_other_time(node: Node, around: list[Node], record: Record) -> bool:
    if any(near.roles & names.OTHER_TIME for near in around if near is not record.root):
        return True
    label = node.label
    if found := _OTHER_TIME.search(label):
        return not looks_like_date(label[: found.start()])
    for near in around[:2]:  # the words just before it: "Joined: <b>", "<dt>Joined</dt><dd>"
        if words := words_before(near):
            return len(words) < 40 and bool(_OTHER_TIME.search(words)) and words != "Edit"
    return False


def is_profile(href: str) -> bool:
    return bool(_PROFILE.search(href))


def plain_name(label: str) -> str | None:
    """A name, less the words around it in a byline."""
    name = _BEFORE_NAME.sub("", label[:MAX_LENGTH])
    for _ in range(2):
        name = _AFTER_NAME.sub("", name)
    if len(name) > MAX_NAME or _NO_NAME.fullmatch(name) or looks_like_date(name):
        return None
    return name


def _find_author(record: Record, nodes: list[Node]) -> None:
    scored = []
    for node in nodes:
        if 0 < node.own <= MAX_LENGTH and (score := _author_score(node, record)) > 0:
            scored.append((-score, node.start, node))
            if score >= SURE_AUTHOR and plain_name(squeeze(node.text)):
                break
    for _, _, node in sorted(scored)[:6]:
        whole = node.label if node.tag == "a" and node.size <= MAX_NAME else ""
        if name := plain_name(squeeze(node.text)) or plain_name(whole):
            if len(name) > 1 or node.roles & names.NAME:
                record.author, record.author_node = name, node
                return


def _stated_author(record: Record) -> str | None:
    for node in record.frame:
        element = node.element
        if name := element.get("data-author") or element.get("data-username"):
            return plain_name(squeeze(name))
        if node.tag == "meta" and (node.roles | (node.parent or node).roles) & names.AUTHOR:
            if element.get("itemprop") in ("name", "author"):
                return plain_name(squeeze(element.get("content")))
    return None


def _author_score(node: Node, record: Record) -> float:
    near = [node]
    near += [n for n in node.ancestors(3) if n.size <= 2 * MAX_LENGTH and record.holds(n)]
    tight = [n for n in near if n.size <= node.size + 12]
    roles, near_roles = joint_roles(tight), joint_roles(near)
    tags = [n.tag for n in tight]
    link = tight[tags.index("a")] if "a" in tags else None
    href = link.element.get("href", "") if link else ""
    score = 0.0
    if roles & names.AUTHOR:
        score += 4 if roles & names.NAME else 3
    elif near_roles & names.AUTHOR:
        score += 3.5 if roles & names.NAME else 1.5
    elif roles & names.NAME:
        score += 2
    if link and is_profile(href):
        score += 3
    elif link and "external" in link.element.get("rel", ""):
        score += 2
    if " " in node.text and _SIGNED.search(node.text):
        score += 2
    elif node.size <= MAX_NAME and any(map(_is_signed, tight)):
        score += 2.5
    in_body, date = record.in_body(node), record.date_node
    if not _BOLD_TAGS.isdisjoint(tags) or (link and "#" not in href):
        by_date = date is not None and near[: len(tight) + 1][-1].holds(date)
        if score or by_date or not in_body or "cite" in tags:
            score += 1 + 0.5 * by_date
    elif not score and not in_body and date and (node.size <= 30 or node is date):
        score += 0.5 * (node is date or any(n.parent is date.parent for n in tight))
        score = score or 0.25 * (node.start < date.start and node.size <= 30)
    if roles & (names.CONTROLS | names.OTHER_TIME | names.HIDDEN | names.RATING | names.QUOTE):
        score -= 3.5
    if roles & (names.TITLE | names.DETAILS | names.AVATAR) and not roles & names.NAME:
        score -= 0.75 if score > 1 or (roles & names.TITLE and "a" not in tags) else 0.1
    if node.text.endswith(":") and " " not in node.text and not link:
        score -= 0.9  # a label: "Location:"
    if in_body and score > 0:
        is_named = record.body[0].roles & names.POST_BODY and record.body != record.parts
        is_typed = (is_named or not record.is_loose) and not near_roles & names.FURNITURE
        score -= 5 if is_typed else 0.4
    return score


def _is_signed(node: Node) -> bool:
    """Whether "by" comes before the element or "says" after it."""
    lead, trail = words_before(node), (node.element.tail or "").strip()
    return bool((lead and _LEADS_NAME.search(lead[-40:])) or (trail and _FOLLOWS_NAME.match(trail)))


def words_before(node: Node) -> str:
    before = node.element.getprevious()
    if before is None:
        return ((node.parent and node.parent.element.text) or "").strip()
    return (before.tail or "").strip() or (before.text or "").strip()
