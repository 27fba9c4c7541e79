"""The site's own id for a post, and the link to it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.posts.record import EDGE, Record

_ID_ATTRIBUTE = re.compile(
    r"data-(?:(?:comment|review|answer|question|reply|message|post)[-_]?id|pk|pid|cid|id)"
)
_ELEMENT_ID = re.compile(
    r"(?:[\w-]*?(?:comment|post|msg|message|review|answer|reply|entry|kommentar|beitrag|cmt)"
    r"[a-z_-]*?|[cpmr]|[cp]id)?[-_]?(?P<id>\d+|(?<![a-z])[0-9a-f]{24,40})(?:[-_][a-z]+)?",
    re.I,
)
_VALUE = re.compile(r"[\w-]*\d[\w-]*")
_NOT_A_PERMALINK = re.compile(
    r"reply|quote|report|edit|delete|share|login|like|vote|flag|react|posting\.php|print|"
    r"^javascript|^mailto|twitter\.|facebook\.|profile|member|/users?/|bookmark"
)
_LINKED_ID = re.compile(
    r"(?:[?&;](?:p|pid|cid|post|post_?id|comment|comment_?id|msg)=|/(?:comments?|posts?|reviews?)/|/post-)(\d+)\b(?![/-]\w)",
    re.I,
)
_DIGIT = re.compile(r"\d")
MAX_HREF = 2000
MAX_POSITION = 100_000


def identify(records: Sequence[Record], is_wordpress: bool) -> None:
    """Fill in ids and permalinks. The records are in page order."""
    starts = [-1] + [record.body[0].start for record in records]
    clues = {record: _Clues(record, start) for record, start in zip(records, starts, strict=False)}
    ids = {record: _ids(record, clues[record]) for record in records if not record.source_id}
    uses = Counter(value for found in ids.values() for value in found)
    unsure = []
    for record, found in ids.items():
        if own := [value for value in found if uses[value] == 1]:
            record.source_id = max(own, key=found.__getitem__)
            if not found[record.source_id] and not is_wordpress:
                unsure.append(record)
    for record in records:
        record.href = record.href or _permalink(record, clues[record])
    if _are_positions([record.source_id or "" for record in unsure]):
        for record in unsure:
            record.source_id = None


def post_address(document: Document, href: str | None) -> str | None:
    """Give the absolute URL of a link to a post."""
    if href and href.startswith("#"):  # means this page, whatever <base> says
        return document.url.partition("#")[0] + href
    return document.link(href)


class _Clues:
    """The elements whose id may stand for a post, the likeliest first, and the post's links."""

    def __init__(self, record: Record, previous_start: int) -> None:
        root, body, date = record.root, record.body[0], record.date_node
        nodes = [
            *record.parts,
            *(
                node
                for node in root.ancestors(2)
                if node.start > previous_start and (node.size == root.size or node.tag == "li")
            ),
            *filter(record.holds, body.ancestors(12)[::-1]),
            body,
            *(node for node in record.nodes[:EDGE] if node.tag == "a" and not node.size),
        ]
        self.holders = [node.element for node in dict.fromkeys(nodes)]
        before = root.element.getprevious()
        if before is not None and before.tag == "a" and not before.text:
            self.holders.append(before)
        self.anchors = [
            name for e in self.holders if (name := e.get("id") or (e.tag == "a" and e.get("name")))
        ]
        self.date_href = None
        self.hrefs = []
        for node in record.surroundings():
            if node.tag == "a" and (href := node.element.get("href", "")[:MAX_HREF]):
                if date and node.holds(date):
                    self.date_href = href
                if _DIGIT.search(href) and ("#" in href or not record.in_body(node)):
                    self.hrefs.append(href)


def _ids(record: Record, clues: _Clues) -> dict[str, bool]:
    """Each value that may be the id, and whether the page uses it as more than an anchor."""
    ids: dict[str, bool] = {}
    for anchor in clues.anchors:
        if (found := _ELEMENT_ID.fullmatch(anchor[:80])) and (value := found["id"]) not in ids:
            if value.isdigit():
                ids[value] = len(value) > 5 or _names(clues.hrefs, value)
            elif any(value in href for href in clues.hrefs):
                ids[value] = True
    for element in clues.holders:
        for attribute, value in element.items():
            is_id = attribute.endswith(("id", "pk")) and _ID_ATTRIBUTE.fullmatch(attribute)
            if is_id and _VALUE.fullmatch(value) and (attribute != "data-id" or value.isdigit()):
                ids[value] = ids.get(value) or attribute != "data-id"
    found = _LINKED_ID.search(clues.date_href or "")
    if found and not ids and found.string.endswith(found[1]):
        ids[found[1]] = True
    return ids


def _names(hrefs: list[str], value: str) -> bool:
    return any(value in _LINKED_ID.findall(href) for href in hrefs if value in href)


def _without_slug(href: str) -> str:
    """A thread's title in its address may have any word in it."""
    return re.sub(r"(?<![^\W_])[^\W_]+(?:-[^\W_]+){2,}", "", href)


def _are_positions(values: list[str]) -> bool:
    """Whether the numbers could as well count the posts of the thread."""
    numbers = sorted(int(value) for value in values if len(value) < 19)
    if not numbers or numbers[-1] > MAX_POSITION:
        return False
    if len(numbers) == 1:
        return numbers[0] < 1000
    steps = [b - a for a, b in pairwise(numbers)]
    return steps.count(1) >= 0.6 * len(steps) and (numbers[0] < 1000 or len(numbers) > 4)


def _permalink(record: Record, clues: _Clues) -> str | None:
    own = record.source_id
    hrefs = chain(
        (href for href in clues.hrefs if href.partition("#")[2] in clues.anchors),
        (
            href
            for href in clues.hrefs
            if own and own in href and own in re.split(r"\D" if own.isdigit() else r"[^\w-]", href)
            if len(own) > 3 or _names([href], own)
        ),
        (href for href in clues.hrefs if href == clues.date_href and re.search(r"#.*\d", href)),
        (f"#{name}" for name in clues.anchors if _ELEMENT_ID.fullmatch(name[:80])),
    )
    return next(filter(_only_shows, hrefs), None)


def _only_shows(href: str) -> bool:
    address = href.partition("#")[0][:500].lower()
    return not (
        _NOT_A_PERMALINK.search(address) and _NOT_A_PERMALINK.search(_without_slug(address))
    )
