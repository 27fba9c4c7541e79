"""Posts on a site that we know nothing about."""

import math
from collections.abc import Collection, Iterator, Sequence

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.outline import Node, Outline
from ugcmill.crawler.extract.posts import evidence
from ugcmill.crawler.extract.posts.body import find_bodies
from ugcmill.crawler.extract.posts.byline import read_byline
from ugcmill.crawler.extract.posts.ratings import find_rating
from ugcmill.crawler.extract.posts.record import Parts, Record, make_record, share
from ugcmill.crawler.extract.posts.repeats import repeated
from ugcmill.crawler.extract.posts.setting import Setting, item_type

SAMPLE = 6  # records that are read to judge a set
MAX_SETS = 60
MAX_SINGLES = 30
_SPOKEN = names.COMMENT | names.REVIEW


class _Thread:
    """The posts accepted so far, and the parts of the page that they take."""

    def __init__(self, outline: Outline, setting: Setting) -> None:
        self.outline, self.setting = outline, setting
        self.records: list[Record] = []
        self.roots: set[Node] = set()
        self.taken: set[Node] = set()  # all that is in a post
        self.around: set[Node] = set()  # all that has a post's body in it

    def read(self, group: Sequence[Parts], limit: int | None = None) -> list[Record]:
        others = self.roots.union(*group)
        stride = math.ceil(len(group) / limit) if limit else 1
        records = [make_record(self.outline, parts, others) for parts in group[::stride]]
        find_bodies(records)
        records = [record for record in records if record.body]
        for record in records:
            read_byline(record)
            record.rating = find_rating(record)
        return records

    def score(self, group: Sequence[Parts]) -> float:
        records = self.read(group, SAMPLE)
        return evidence.score(records, self.setting) if records else -math.inf

    def is_free(self, parts: Parts) -> bool:
        if any(part in self.around for part in parts):
            return False
        # Inside a post there may be remarks on it, with markup of their own.
        root = parts[0]
        return root not in self.taken or bool(root.roles & (names.COMMENT | names.REPLY))

    def accept(self, records: list[Record]) -> None:
        records = [r for r in records if r.root not in self.taken or (r.author and r.date)]
        kind = kind_of(records, self.setting)
        for record in records:
            record.kind = Kind.COMMENT if record.root in self.taken else kind
        for record in records:
            if item_type(record.root) in evidence.POST_TYPES:
                record.found_by = "microdata"
            self.records.append(record)
            self.roots.update(record.parts)
            self.taken.update(record.nodes)
            node: Node | None = record.body[0]
            while node and node not in self.around:
                self.around.add(node)
                node = node.parent


def detect(outline: Outline, setting: Setting) -> list[Record]:
    thread = _Thread(outline, setting)
    groups = [group for group in repeated(outline) if _may_be_posts(group)]
    groups = sorted(groups, key=len, reverse=True)[:MAX_SETS]
    scored = [(score, group) for group in groups if (score := thread.score(group)) > 0]
    scored.sort(key=lambda pair: -pair[0] - 2 * math.log(len(pair[1])))
    for _, group in scored:
        free = [parts for parts in group if thread.is_free(parts)]
        if free and (len(free) == len(group) or thread.score(free) > 0):
            thread.accept(_without_misfits(thread.read(free), setting))
    _add_singles(thread)
    return thread.records


def _may_be_posts(group: Sequence[Parts]) -> bool:
    size = sum(part.size for parts in group for part in parts)
    linked = sum(part.linked for parts in group for part in parts)
    return size - linked >= 8 * len(group)


def _without_misfits(records: list[Record], setting: Setting) -> list[Record]:
    """Leave out what only shares the posts' wrapper: the article, an advertisement, the form."""
    signed = share([record.author or record.date for record in records]) > 0.6
    return [
        record
        for record in records
        if (record.author or record.date or not signed)
        and not record.root.roles & names.PING
        and (setting.is_forum or not setting.heading or not record.holds(setting.heading))
    ]


def _add_singles(thread: _Thread) -> None:
    """A post with no twin: the only one on its page, or one that opens a thread."""
    setting = thread.setting
    replies = [record for record in thread.records if record.kind is Kind.POST]
    first = min((record.root.start for record in replies), default=None)
    scored = []
    for root in list(dict.fromkeys(_single_roots(thread, first)))[:MAX_SINGLES]:
        for record in thread.read([(root,)]):
            score = evidence.score([record], setting)
            if first is not None and root.start < first and _is_by_heading(record, setting):
                score += 2.5
            if score > 0 and (record.author or record.date) and not root.roles & names.PING:
                scored.append((score, record))
    scored.sort(key=lambda pair: (-pair[0], pair[1].root.size))
    for _, record in scored:
        if record.root not in thread.around and record.root not in thread.taken:
            thread.accept([record])


def _single_roots(thread: _Thread, first_reply: int | None) -> Iterator[Node]:
    is_forum = thread.setting.is_forum or first_reply is not None
    seen: set[Node] = set()
    for mark in thread.outline.marked:
        if not mark.roles & (names.STAMP | names.AUTHOR) or mark in thread.taken:
            continue
        any_name = is_forum and (first_reply is None or mark.start < first_reply)
        for node in (mark, *mark.ancestors(8)):
            if node in seen or node in thread.around or node.tag in ("body", "html"):
                break
            seen.add(node)
            grows = node.size > mark.size and node.size - node.linked > 4
            if grows and (any_name or node.roles & _SPOKEN or item_type(node)[-7:] == "Comment"):
                yield node


def _is_by_heading(record: Record, setting: Setting) -> bool:
    return setting.heading is None or setting.heading.start < record.body[0].start


def kind_of(records: Collection[Record], setting: Setting) -> Kind:
    roles = 0
    for record in list(records)[:SAMPLE]:
        for node in (record.body[0], *record.body[0].ancestors(8)):
            if record.holds(node) or node is record.root.parent:
                roles |= node.roles
    is_rated = share([record.rating for record in records]) >= 0.5
    if is_rated or (roles & names.REVIEW and not setting.is_forum):
        return Kind.REVIEW
    if setting.is_forum or (roles & names.POST and not roles & names.COMMENT):
        return Kind.POST
    return Kind.COMMENT
