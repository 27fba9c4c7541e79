"""Which post answers which."""

import re
from collections.abc import Sequence

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import Record

_IN_REPLY_TO = re.compile(
    r"in (?:reply|response) to|replying to|^parent$|antwort auf|en réponse à|en respuesta a|"
    r"in risposta a",
    re.I,
)
_TARGET = re.compile(r"(?:#\D*|[?&](?:id|p|pid|post)=|/(?:comment|post)s?/)(\d+)/?$")
_PARENT_ATTRIBUTE = re.compile(r"data-(?:comment-)?parent(?:-comment)?(?:-?id)?|data-reply-to")
_DEPTH_ATTRIBUTES = frozenset(["indent", "data-depth", "data-level", "depth"])
_DEPTH_CLASS = re.compile(r"(?:depth|level|indent)[-_]?(\d{1,3})\b")
_MARGIN = re.compile(r"(?:margin|padding)-left: ?(\d{1,4})")


def find_parents(records: Sequence[Record]) -> dict[Record, Record]:
    """Find parents by nesting, or else by indentation. The records are in page order."""
    parents: dict[Record, Record] = {}
    enclosing: list[tuple[Record, int]] = []
    for at, record in enumerate(records):
        while enclosing and enclosing[-1][1] <= record.root.start:
            enclosing.pop()
        if enclosing:
            parents[record] = enclosing[-1][0]
        following = records[at + 1] if at + 1 < len(records) else None
        end = _reach(record, following)
        enclosing.append((record, min(end, enclosing[-1][1]) if enclosing else end))
    is_wrapped = len(parents) == len(records) - 1 > 1 and set(parents.values()) == {records[0]}
    if (
        is_wrapped
        and records[0].kind is Kind.POST
        and (records[1].kind is Kind.POST or records[0].in_body(records[1].root))
    ):
        return {}  # a flat thread inside its opening post
    return parents or _by_indentation(records)


def _reach(record: Record, following: Record | None) -> int:
    """Where a post's replies end. They are in it, or in a list of replies just after it."""
    end = record.parts[-1].end
    if not following or following.root.start < end:
        return end
    between = [n for n in following.root.ancestors(6) if n.start >= end]
    if not between:
        return end
    shared = between[-1].parent
    wrappers = [n for n in record.root.ancestors(6) if shared and n.start > shared.start]
    is_deeper = len(between) > len(wrappers)
    is_list = between[-1].tag in ("ol", "ul") or any(n.roles & class_roles.REPLY for n in between)
    is_item = shared is not None and (
        shared.tag == "li" or shared.shape in [n.shape for n in between]
    )
    same_template = (
        following.root.shape == record.root.shape or record.root.roles & class_roles.COMMENT
    )
    if shared and is_deeper and is_item:
        return shared.end
    return between[-1].end if is_deeper and is_list and same_template else end


def _by_indentation(records: Sequence[Record]) -> dict[Record, Record]:
    parents = {}
    above: list[tuple[int, Record]] = []
    for record in records:
        if (depth := _depth(record.nodes[:6])) is None:
            depth = above[0][0] if above else 0
        while above and above[-1][0] >= depth:
            above.pop()
        if above:
            parents[record] = above[-1][1]
        above.append((depth, record))
    return parents


def _depth(nodes: list[Node]) -> int | None:
    for node in nodes:
        for attribute, value in node.element.items():
            if attribute in _DEPTH_ATTRIBUTES and re.fullmatch(r"[0-9]{1,4}", value):
                return int(value)
    root = nodes[0]
    found = _DEPTH_CLASS.search(root.name) if root.roles & class_roles.COMMENT else None
    found = found or _MARGIN.search(root.element.get("style", ""))
    return int(found[1]) if found else None


def stated_parent(record: Record) -> str | None:
    """Read the id of the post that this one says it answers."""
    for attribute, value in record.root.element.items():
        if _PARENT_ATTRIBUTE.fullmatch(attribute) and value.isdigit() and value != "0":
            return value
    for node in record.frame:
        href = node.element.get("href", "") if node.tag == "a" else ""
        if href.rstrip("/")[-1:].isdigit() and (found := _TARGET.search(href[-60:])):
            words = (node.text, node.words_before[-30:], node.element.get("title", ""))
            is_pointer = any(map(_IN_REPLY_TO.search, words)) or "in-reply-to" in node.name
            if is_pointer and found[1] != record.source_id:
                return found[1]
    return None
