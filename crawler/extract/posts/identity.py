"""The site's own id for a post, and the link to it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ugcmill.crawler.extract.outline import Node
from ugcmill.crawler.extract.posts.record import EDGE, Record

_ID_ATTRIBUTE = re.compile(
    r"data-(?:(?:comment|review|answer|question|reply|message|post)[-_]?id|pk|pid|cid|id)"
)
_ELEMENT_ID = re.compile(
    r"(?:[\w-]*?(?:comment|post|msg|message|review|answer|reply|entry|kommentar|beitrag|cmt)"
    r"[a-z_-]*?|[cpmr]|[cp]id)?[-_]?(?P<id>\d+|(?<![a-z])[0-9a-f]{24,32})(?:[-_][a-z]+)?",
    re.I,
)
_VALUE = re.compile(r"[\w-]*\d[\w-]*")
_NOT_A_PERMALINK = re.compile(
    r"reply|quote|report|edit|delete|share|login|like|vote|flag|react|posting\.php|print|"
    r"^javascript|^mailto|twitter\.|facebook\.|profile|member|/users?/|bookmark",
    re.I,
)
_LINKED_ID = re.compile(
    r"(?:[?&;](?:p|pid|post|postid|commentid|msg)=|/(?:comments?|posts?|reviews?)/|/post-)(\d+)\b(?![/-]\w)",
    re.I,
)
MAX_POSITION = 100_000


def identify(records: Sequence[Record], is_wordpress: bool) -> None:
    """Fills in ids and permalinks. The records are in page order."""
    candidates = {record: list(dict.fromkeys(_ids(record))) for record in records}
    uses = Counter(value for found in candidates.values() for value in {v for v, _ in found})
    unsure = []
    for record, found in candidates.items():
        if not record.source_id:
            found = [(value, sure) for value, sure in found if uses[value] == 1]
            value, sure = max(found, key=lambda pair: pair[1], default=(None, True))
            record.source_id = value
            if value and not sure and not is_wordpress:
                unsure.append(record)
        record.href = record.href or _permalink(record)
    if _are_positions([record.source_id or "" for record in unsure]):
        for record in unsure:
            record.source_id = None


def _holders(record: Record) -> Iterator[Node]:
    """The elements whose id may stand for the post, the likeliest first."""
    yield from record.parts
    yield from (n for n in record.root.ancestors(2) if n.size == record.root.size or n.tag == "li")
    yield from (node for node in record.body[0].ancestors(12)[::-1] if record.holds(node))
    yield record.body[0]
    yield from (node for node in record.nodes[:EDGE] if node.tag == "a" and not node.size)


def _anchors(record: Record) -> list[str]:
    elements = [node.element for node in _holders(record)]
    before = record.root.element.getprevious()
    if before is not None and before.tag == "a" and not before.text:
        elements.append(before)
    return [name for e in elements if (name := e.get("id") or (e.tag == "a" and e.get("name")))]


def _hrefs(record: Record) -> list[str]:
    return [
        href
        for node in record.surroundings()
        if node.tag == "a"
        and (href := node.element.get("href"))
        and (not record.in_body(node) or (record.date_node and node.holds(record.date_node)))
    ]


def _ids(record: Record) -> Iterator[tuple[str, bool]]:
    """Each value that may be the id, and whether the page uses it as more than an anchor."""
    hrefs = _hrefs(record)
    addresses = " ".join(href.partition("#")[0] for href in hrefs)
    keys = set(
        re.findall(r"(?<=[=/-])\d+\b", re.sub(r"(?:page|count|start|u|f|t)[=/-]\d+", "", addresses))
    )
    for anchor in _anchors(record):
        if found := _ELEMENT_ID.fullmatch(anchor[:80]):
            value = found["id"]
            if value.isdigit():
                yield (
                    value,
                    len(value) > 5 or (value in keys and (len(value) > 2 or _names(hrefs, value))),
                )
            elif any(value in href for href in hrefs):
                yield value, True
    for node in _holders(record):
        for attribute, value in node.element.items():
            if _ID_ATTRIBUTE.fullmatch(attribute) and _VALUE.fullmatch(value):
                if attribute != "data-id" or value.isdigit():
                    yield value, attribute != "data-id"
    for href in hrefs:
        if not _NOT_A_PERMALINK.search(_without_slug(href)) and (found := _LINKED_ID.search(href)):
            if href.endswith(f"#{found[1]}") or record.date_node and _links(record.date_node, href):
                yield found[1], True


def _names(hrefs: list[str], value: str) -> bool:
    return any(value in _LINKED_ID.findall(href) for href in hrefs)


def _links(node: Node, href: str) -> bool:
    return any(near.element.get("href") == href for near in (node, *node.ancestors(2)))


def _without_slug(href: str) -> str:
    """A thread's title in its address may have any word in it."""
    return re.sub(r"(?<![^\W_])[^\W_]+(?:-[^\W_]+){2,}", "", href[:500])


def _are_positions(values: list[str]) -> bool:
    """Whether the numbers could as well count the posts of the thread."""
    numbers = sorted(int(value) for value in values if len(value) < 19)
    if not numbers or numbers[-1] > MAX_POSITION:
        return False
    if len(numbers) == 1:
        return numbers[0] < 1000
    steps = [b - a for a, b in pairwise(numbers)]
    return steps.count(1) >= 0.6 * len(steps) and (numbers[0] < 1000 or len(numbers) > 4)


def _permalink(record: Record) -> str | None:
    anchors = _anchors(record)
    hrefs = [
        h for h in _hrefs(record) if not _NOT_A_PERMALINK.search(_without_slug(h.partition("#")[0]))
    ]
    for href in hrefs:
        if href.partition("#")[2] in anchors:
            return href
    if record.source_id:
        own = re.compile(rf"(?<!\d){re.escape(record.source_id)}(?!\d)")
        for href in hrefs:
            if own.search(href) and (len(record.source_id) > 3 or _names([href], record.source_id)):
                return href
    for href in hrefs:
        if re.search(r"#.*\d", href) and record.date_node and _links(record.date_node, href):
            return href
    anchor = next((name for name in anchors if _ELEMENT_ID.fullmatch(name[:80])), None)
    return f"#{anchor}" if anchor else None
