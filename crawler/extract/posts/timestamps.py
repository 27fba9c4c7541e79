"""When a post was made, as the page writes it."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dates import (
    ANY_CALENDAR,
    MAX_LENGTH,
    has_clock,
    is_absolute,
    looks_like_date,
    read_date,
)
from ugcmill.crawler.extract.dom_index import Node, joint_roles, without_digits
from ugcmill.crawler.extract.posts.record import Record, share
from ugcmill.crawler.extract.posts.slots import (
    Filling,
    Slot,
    fill,
    group_by_slot,
    is_in_remark,
    sameness,
)
from ugcmill.crawler.extract.posts.weights import Signs
from ugcmill.crawler.extract.text import squeeze

SAMPLE = 4  # dates of a slot that are read
_OTHER_TIME = re.compile(
    r"\b(?:join|(?:en)?regist|since|seit\b|dabei|beitritt|angemeldet|anmeld|inscri|iscri|sinds|"
    r"edit(?!or)|modifi|updated|bearbeitet|geändert|zuletzt|dernière|"
    r"last (?:seen|activ|visit|online|login)|date of (?:experience|stay|visit)|purchased|"
    r"dołączył|rejestr|liitty|ingreso|kayıt|регистрац|изменен|редакт)|注册|註冊|编辑|編輯|登録|가입"
)
_NO_LABEL = re.compile(r"\W*(?:edit|join|regist\w+ (?:user|member|benutzer))\W*", re.I)
_ATTRIBUTE = re.compile(r"content|aria-label|.*(?:date|time|stamp|title|tooltip|created).*")
# What passes for a date only where a class says that it is one: "5m", "yesterday".
_ODD_DATE = re.compile(r"(?=.*\d:?\d\d).{4,40}|\d\d? ?\w{1,7}|\w{3,11}|[Jj]ust now")
_CLOCK_ALONE = re.compile(r"\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]\.?m\.?|uhr|h))?", re.I)


def find_dates(records: Sequence[Record]) -> None:
    """Fill in the dates that are missing."""
    if all(record.date for record in records):
        return
    for record, found in fill("date", records, date_slots, date_in).items():
        if not record.date:
            record.date, record.date_node = found
    # Some sites give only the time of an edit, where other posts have the time of posting.
    places = {node.place for r in records if (node := r.date_node) and node.roles & roles.DATE}
    for record in records if places else ():
        for node in () if record.date else record.frame:
            if node.roles & roles.STAMP and node.tag == "time" and node.place in places:
                record.date, record.date_node = date_in(node), node
                break


def date_slots(records: Sequence[Record]) -> list[Slot]:
    """List the parts of a template that hold a date, each with its signs."""
    written = []
    for nodes in group_by_slot(records, _candidates):
        if texts := list(filter(None, map(date_in, islice(nodes.values(), SAMPLE)))):
            written.append((nodes, texts))
    most = max((len(nodes) for nodes, _ in written), default=0)
    if len(written) == 1:
        return [Slot(nodes, _signs(nodes, texts), {}) for nodes, texts in written]
    days = [_days(texts) if 2 * len(nodes) > most else [] for nodes, texts in written]
    latest = max((max(each)[:7] for each in days if each), default="")
    return [
        Slot(nodes, _signs(nodes, texts), _merits(texts, each, latest, len(nodes) / most))
        for (nodes, texts), each in zip(written, days, strict=True)
    ]


def date_in(node: Node) -> str | None:
    """Return the date that an element gives, if it can pass for one."""
    text = written_date(node)
    if not text or text.startswith("1970"):
        return None
    is_odd = node.size == node.own and _ODD_DATE.fullmatch(text)
    return text if is_absolute(text) or looks_like_date(text) or is_odd else None


def written_date(node: Node) -> str | None:
    """Return the most exact form in which an element gives a date."""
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
    if node.size > node.own or len(node.element):  # the other words may hold a date as well
        label = next((squeeze(t) for t in _dated_texts(node) if _is_whole(t)), label)
    # The day and the time of day may each be an element of its own.
    if node.parent and not has_clock(label) and node.parent.size < node.size + 16:
        wider = node.parent.label
        return wider if has_clock(wider) or (wider and not is_absolute(label)) else label
    if node.parent and _CLOCK_ALONE.fullmatch(label) and _dated_texts(node.parent):
        return node.parent.label or label
    return label or None


def _is_whole(text: str) -> bool:
    return is_absolute(text.strip()) and has_clock(text)


@lru_cache(maxsize=1024)
def _may_hold_date(attribute: str) -> bool:
    is_other = _OTHER_TIME.search(attribute.replace("-", " "))
    return not is_other and bool(_ATTRIBUTE.fullmatch(attribute))


def _dated_texts(node: Node) -> list[str]:
    texts = [node.element.text, *(child.tail for child in node.element)]
    return [text for text in texts if text and looks_like_date(text.strip())]


def _candidates(record: Record) -> Iterator[tuple[Hashable, Node]]:
    for node in record.surroundings():
        if node.roles & (roles.STAMP | roles.DATE):
            in_body = record.in_body(node)
            if not in_body or _is_byline(node, record):
                yield (node.place, in_body, _has_other_label(node)), node


def _is_byline(node: Node, record: Record) -> bool:
    """Whether a date inside the body is the template's and not something that the writer typed."""
    if any(
        near.roles & roles.FURNITURE or near.tag in ("small", "cite")
        for near in (node, *node.ancestors(3))
        if record.in_body(near) and near is not record.body[0]
    ):
        return True
    if record.has_named_body:
        if node.tag == "a" and "#" in node.element.get("href", ""):
            return True
        return any(has_clock(text) and len(text.strip()) < 45 for text in _dated_texts(node))
    return any(has_clock(text) or len(text.strip()) < 30 for text in _dated_texts(node))


def _has_other_label(node: Node) -> bool:
    """Whether the words in or before an element call it the time of joining or editing."""
    label = node.text[:MAX_LENGTH].lower()
    if _names_other_time(without_digits(label)) and (found := _OTHER_TIME.search(label)):
        return not looks_like_date(label[: found.start()])
    # "Joined: <b>", "<dt>Joined</dt><dd>"
    words = node.words_before
    if not words and node.parent and node.parent.size <= MAX_LENGTH:
        words = node.parent.words_before
    if len(words) >= 40 or not _names_other_time(words.lower()):
        return False
    return not _NO_LABEL.fullmatch(words) and not looks_like_date(words)


@lru_cache(maxsize=4096)
def _names_other_time(label: str) -> bool:
    return bool(_OTHER_TIME.search(label))


def _days(texts: list[str]) -> list[str]:
    dates = (read_date(text, ANY_CALENDAR) for text in texts)
    return [date.iso for date in dates if date and not date.relative]


def _merits(texts: list[str], days: list[str], latest: str, coverage: float) -> Signs:
    steps = {a < b for a, b in pairwise(days) if a != b}
    return {
        "missing": 1 - coverage,
        "clock": share(list(map(has_clock, texts))),
        "absolute": share(list(map(is_absolute, texts))),
        "same": sameness(texts),
        # Whatever the language calls it, joining comes before posting, and in no order.
        "unordered": len(steps) > 1,
        "earlier": bool(days) and max(days)[:7] < latest,
    }


def _signs(nodes: Filling, texts: list[str]) -> Signs:
    record, node = next(iter(nodes.items()))
    above = [n for n in node.ancestors(6) if n.start > record.root.start]
    around = [node, *(n for n in above[:2] if n.size <= MAX_LENGTH)]
    near = joint_roles(around)
    outer = joint_roles(n for n in above if not n.holds(record.body[0]))
    name = f"{node.name} {node.element.get('itemprop')}".lower()
    is_posting = "publish" in name or "creat" in name  # though of the last change as well
    link = next((n for n in around if n.tag == "a"), None)
    href = link.element.get("href", "") if link else ""
    is_plain = is_absolute(texts[0]) or looks_like_date(texts[0])
    return {
        "bias": 1,
        "plain": is_plain,
        "has_digit": any(map(str.isdigit, texts[0])),
        "leaf": node.size == node.own,
        "named": bool(near & roles.DATE),
        "time_tag": node.tag == "time" or "date" in node.element.get("itemprop", ""),
        "published": is_posting,
        "permalink": "#" in href,
        "other_class": bool(near & roles.OTHER_TIME) and not is_posting,
        "other_label": not is_posting and _has_other_label(node),
        "tooltip": node.tag == "a" and not any(map(str.isdigit, node.label)) and node.size > 0,
        "in_profile": bool(outer & (roles.AUTHOR | roles.RANK)),
        "in_quotation": bool((outer | node.roles) & roles.QUOTE),
        "in_title": bool(near & roles.TITLE),
        "in_remark": is_in_remark(node, record),
        "in_body": record.in_body(node),
        "after_body": node.start >= record.body[-1].end,
        "wordy": min(max(len(texts[0]) - 35, 0) / 50, 1),
    }
