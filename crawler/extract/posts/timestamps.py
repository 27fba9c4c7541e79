"""When a post was made, as the page writes it."""

import re
from functools import lru_cache

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dates import (
    ANY_CALENDAR,
    MAX_LENGTH,
    has_clock,
    is_absolute,
    looks_like_date,
    read_date,
)
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.text import squeeze

_OTHER_TIME = re.compile(
    r"\b(?:join|(?:en)?regist|since|seit\b|dabei|beitritt|angemeldet|anmeld|inscri|iscri|sinds|"
    r"edit(?!or)|modifi|updated|bearbeitet|geändert|zuletzt|dernière|"
    r"last (?:seen|activ|visit|online)|date of (?:experience|stay|visit)|purchased|"
    r"dołączył|регистрац|изменен|редакт)"
)
_NO_LABEL = re.compile(r"\W*(?:edit|join|regist\w+ (?:user|member|benutzer))\W*", re.I)
_ATTRIBUTE = re.compile(r"content|aria-label|.*(?:date|time|stamp|title|tooltip|created).*")
# What passes for a date only where a class says that it is one: "5m", "yesterday".
_ODD_DATE = re.compile(r"(?=.*\d:?\d\d).{4,40}|\d\d? ?\w{1,7}|\w{3,11}|[Jj]ust now")
_CLOCK_ALONE = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]\.?m\.?|uhr|h))?", re.I)


def find_date(record: Record) -> None:
    _choose(record, record.frame)
    if not record.date or not (is_absolute(record.date) or looks_like_date(record.date)):
        _choose(record, record.surroundings())


def written_date(node: Node) -> str | None:
    """The most exact form in which an element gives a date."""
    for holder in (node, node.parent) if node.parent and node.parent.size == node.size else (node,):
        values = [
            (name != "datetime", value.strip())
            for name, value in holder.element.items()
            if _may_hold_date(name)
        ]
        for _, value in sorted(values, key=lambda pair: pair[0]):
            if is_absolute(value) and (": " not in value or not node.size):
                return value
    label = node.label or squeeze(" ".join(_dated_texts(node)))[: 2 * MAX_LENGTH]
    # The day and the time of day may each be an element of its own.
    if node.parent and not has_clock(label) and node.parent.size < node.size + 16:
        return node.parent.label or label
    if node.parent and _CLOCK_ALONE.fullmatch(label) and _dated_texts(node.parent):
        return node.parent.label or label
    return label or None


@lru_cache(maxsize=1024)
def _may_hold_date(attribute: str) -> bool:
    is_other = _OTHER_TIME.search(attribute.replace("-", " "))
    return not is_other and bool(_ATTRIBUTE.fullmatch(attribute))


def _dated_texts(node: Node) -> list[str]:
    texts = [node.element.text, *(child.tail for child in node.element)]
    return [text for text in texts if text and looks_like_date(text.strip())]


def _choose(record: Record, nodes: list[Node]) -> None:
    found: list[tuple[float, str, Node]] = []
    for node in nodes:
        if not node.roles & (class_roles.STAMP | class_roles.DATE) or not (
            text := written_date(node)
        ):
            continue
        is_whole, is_leaf = is_absolute(text), node.size == node.own
        is_plain = is_whole or looks_like_date(text)
        if text.startswith("1970") or not (is_plain or (is_leaf and _ODD_DATE.fullmatch(text))):
            continue
        if record.in_body(node) and not _is_byline(node, record):
            continue
        around = [node, *(above for above in node.ancestors(2) if above.size <= MAX_LENGTH)]
        score = (2.0 if is_plain else 0.5) + has_clock(text) + 0.5 * is_whole + 0.5 * is_leaf
        score += 2 * any(near.roles & class_roles.DATE for near in around)
        score += node.tag == "time" or "date" in node.element.get("itemprop", "")
        if not _is_other_time(node, around, record):
            found.append((score, text, node))
    if found:
        best, text, node = max(found, key=lambda each: each[0])
        # Whatever the language calls it, the day of joining is before the day of posting.
        for score, other, rival in found:
            is_rival = score >= best - 1 and rival.start < record.body[0].start and has_clock(other)
            if is_rival and rival is not node and _is_later(other, text):
                text, node = other, rival
        record.date, record.date_node = text, node


def _is_later(one: str, other: str) -> bool:
    first, second = read_date(one, ANY_CALENDAR), read_date(other, ANY_CALENDAR)
    if not first or not second or first.relative or second.relative:
        return False
    return first.iso[:7] > second.iso[:7]


def _is_byline(node: Node, record: Record) -> bool:
    """Whether a date inside the body is the template's and not something that the writer typed."""
    if any(
        near.roles & class_roles.FURNITURE or near.tag in ("small", "cite")
        for near in (node, *node.ancestors(3))
        if record.in_body(near) and near is not record.body[0]
    ):
        return True
    if record.has_named_body:
        is_line = node is not record.body[0] and node.size < 45 and has_clock(node.text)
        return is_line or (node.tag == "a" and "#" in node.element.get("href", ""))
    return any(has_clock(text) or len(text.strip()) < 30 for text in _dated_texts(node))


def _is_other_time(node: Node, around: list[Node], record: Record) -> bool:
    name = f"{node.name} {node.element.get('itemprop')}".lower()
    if "publish" in name or "creat" in name:
        return False  # though it may be the time of the last change as well
    if any(near.roles & class_roles.OTHER_TIME for near in around if near is not record.root):
        return True
    if found := _OTHER_TIME.search(label := node.label.lower()):
        return not looks_like_date(label[: found.start()])
    # The words just before it: "Joined: <b>", "<dt>Joined</dt><dd>".
    words = next(filter(None, (near.words_before for near in around[:2])), "")
    if len(words) >= 40 or not _OTHER_TIME.search(words.lower()):
        return False
    return not _NO_LABEL.fullmatch(words) and not looks_like_date(words)
