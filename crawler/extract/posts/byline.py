"""Who wrote a post, and when."""

import re

from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.dates import MAX_LENGTH, has_clock, is_absolute, looks_like_date
from ugcmill.crawler.extract.outline import Node
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.text import squeeze

MAX_NAME = 60
_OTHER_TIME = re.compile(
    r"\b(?:join|regist|member since|since|seit|dabei|beitritt|angemeldet|inscri|iscritt|lid sinds|"
    r"edit|modifi|updated|bearbeitet|geändert|zuletzt|dernière|last (?:seen|activ|visit|online)|"
    r"date of (?:experience|stay|visit)|purchased|dołączył|регистрац|изменен|редакт)",
    re.I,
)
_DATE_ATTRIBUTES = (
    "datetime content data-datetime data-timestamp data-time data-date data-utime title "
    "data-original-title"
).split()
_PROFILE = re.compile(
    r"/(?:u|users?|members?|profiles?|people|profil|mitglied(?:er)?|benutzer|membres?|usuarios?|"
    r"author|persona)[/.?-]|member(?:list)?\.php|action=profile|[?&;](?:u|uid|user_?id|showuser)=|"
    r"/[~@]\w|viewprofile|user_?info",
    re.I,
)
_SAYS = (
    r"says?|said|wrote|writes|replied|commented|sagte?|schrieb|schreibt|meinte?|a dit|a écrit|dit|"
    r"dice|dijo|ha detto|disse|zegt|schreef|pisze|говорит|пишет"
)
_BY = (
    r"(?:(?:posted|submitted|written|reviewed|review|comment|reply|answered|asked|started|"
    r"geschrieben|verfasst|kommentar|beitrag|posté|écrit|publié) )?"
    r"(?:by|von|par|por|door|from|author|autor)\b:?"
)
_BEFORE_NAME = re.compile(rf"^(?:[\W\d]*{_BY} ?|#?\d+[.):]? |[-–—~|·•] ?)+", re.I)
_AFTER_NAME = re.compile(
    rf"(?: (?:{_SAYS})\b.*| (?:on|am|le|at|op|el) (?:\w+,? )?(?:\w+\.? )?\d.*| [|·•/–—»@-]( .*)?|"
    r" \(.*|,? (?:on|am|le|in)$|[ :,…]+|\.\.\.)$"
)
_SIGNED = re.compile(rf"(?:^|[^\w ] ?){_BY} ?\w|\w (?:{_SAYS})\b(?:\W*$| on | am | at )", re.I)
_NO_NAME = re.compile(
    rf"(?:{_BY}|{_SAYS}|reply|quote|permalink|link|profile?|view .*|posts?:?.*\d|\W*|#?[\d ,.]+|op|"
    r"author|member|moderator|admin(?:istrator)?s|follow|report|antworten|verified.*|"
    r"(?:registered|senior|junior|new|active|well-known) (?:user|member)|posted|re:.*|online|offline)",
    re.I,
)
_BOLD_TAGS = frozenset(["cite", "b", "strong", "h3", "h4", "h5", "h6"])


def read_byline(record: Record) -> None:
    if not record.date:
        _find_date(record)
    if not record.author:
        _find_author(record)


def written_date(node: Node) -> str | None:
    """The most exact form in which an element gives a date."""
    for holder in (node, *node.ancestors(1)):
        if holder is node or holder.size == node.size:
            for attribute in _DATE_ATTRIBUTES:
                value = holder.element.get(attribute, "").strip()
                if value and is_absolute(value):
                    return value
    label = node.label or squeeze(" ".join(_own_texts(node)))[: 2 * MAX_LENGTH]
    if node.parent and not has_clock(label) and node.parent.size < node.size + 16:
        return node.parent.label or label  # the time of day may be an element of its own
    return label or None


def _own_texts(node: Node) -> list[str]:
    texts = [node.element.text, *(child.tail for child in node.element)]
    return [text for text in texts if text and looks_like_date(text.strip())]


def _find_date(record: Record) -> None:
    best = 0.0
    for node in record.frame:
        if not node.roles & (names.STAMP | names.DATE) or not (text := written_date(node)):
            continue
        is_plain = is_absolute(text) or looks_like_date(text)
        if not is_plain and (len(text) > 40 or node.size != node.own or not text[:1].isalnum()):
            continue
        around = [node, *(above for above in node.ancestors(2) if above.size <= MAX_LENGTH)]
        score = 2.0 if is_plain else 0.5
        score += 2 * any(near.roles & names.DATE for near in around)
        score += has_clock(text) + 0.5 * is_absolute(text) + 0.5 * (node.size == node.own)
        score += node.tag == "time" or "date" in node.element.get("itemprop", "")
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
        before = near.element.getprevious()
        if before is None:
            words = near.parent.element.text if near.parent else ""
        else:
            words = (before.tail or "").strip() or before.text or before.get("title")
        if words and (words := words.strip()):
            return len(words) < 40 and bool(_OTHER_TIME.search(words)) and words != "Edit"
    return False


def plain_name(label: str) -> str | None:
    """A name, less the words around it in a byline."""
    name = _BEFORE_NAME.sub("", label[:MAX_LENGTH])
    for _ in range(2):
        name = _AFTER_NAME.sub("", name)
    if len(name) > MAX_NAME or _NO_NAME.fullmatch(name) or looks_like_date(name):
        return None
    return name


def _find_author(record: Record) -> None:
    scored = []
    for node in record.frame:
        if node.own and node.own <= MAX_LENGTH and (score := _author_score(node, record)) > 0:
            scored.append((-score, node.start, node))
    for _, _, node in sorted(scored)[:6]:
        whole = node.label if node.tag == "a" and node.size <= MAX_NAME else ""
        if name := plain_name(squeeze(node.text)) or plain_name(whole):
            if len(name) > 1 or node.roles & names.NAME:
                record.author, record.author_node = name, node
                return
    record.author = _stated_author(record)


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
    roles = 0
    for each in tight:
        roles |= each.roles
    link = next((n for n in tight if n.tag == "a"), None)
    href = link.element.get("href", "") if link else ""
    score = 0.0
    if roles & names.AUTHOR:
        score += 3 + bool(roles & names.NAME)
    elif any(n.roles & names.AUTHOR for n in near):
        score += 1.5 + 2 * bool(roles & names.NAME)
    elif roles & names.NAME:
        score += 2
    if href and _PROFILE.search(href):
        score += 3
    elif link and "external" in link.element.get("rel", ""):
        score += 2
    line = near[len(tight)] if len(near) > len(tight) else tight[-1]
    if _SIGNED.search(node.text):
        score += 2
    elif node.size <= MAX_NAME and _is_signed(tight[0] if link is None else link):
        score += 2.5
    in_body = record.in_body(node)
    if any(n.tag in _BOLD_TAGS for n in tight) or (link and "#" not in href):
        by_date = record.date_node is not None and line.holds(record.date_node)
        if score or by_date or not in_body or any(n.tag == "cite" for n in tight):
            score += 1 + 0.5 * by_date
    elif not score and not in_body and node.size <= 30 and record.date_node:
        score += 0.5 * (node.parent is record.date_node.parent or node is record.date_node)
    if roles & (names.CONTROLS | names.OTHER_TIME | names.HIDDEN | names.RATING):
        score -= 2.5
    if roles & (names.TITLE | names.DETAILS | names.AVATAR) and not roles & names.NAME:
        score -= 0.75
    if in_body and score > 0:
        is_named = record.body[0].roles & names.POST_BODY and record.body != record.parts
        score -= 4 if is_named and not any(n.roles & names.FURNITURE for n in near) else 0.4
    return score


def _is_signed(node: Node) -> bool:
    """Whether "by" comes before the element or "says" after it."""
    before = node.element.getprevious()
    if before is None:
        words = node.parent.element.text if node.parent else ""
    else:
        words = (before.tail or "").strip() or before.text
    lead, trail = squeeze((words or "")[-60:]), squeeze((node.element.tail or "")[:60])
    return bool(lead or trail) and bool(
        _SIGNED.search(f"{lead} X {trail}" if lead else f"X {trail}")
    )
