"""Posts on a site that we know nothing about."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles
from ugcmill.crawler.extract.limits import check_posts
from ugcmill.crawler.extract.posts import scoring
from ugcmill.crawler.extract.posts.author import read_bylines
from ugcmill.crawler.extract.posts.body import find_bodies
from ugcmill.crawler.extract.posts.candidates import closed_run, family, numbered_families, repeated
from ugcmill.crawler.extract.posts.page_type import POST_TYPES, PageType, item_type
from ugcmill.crawler.extract.posts.ratings import find_rating
from ugcmill.crawler.extract.posts.record import Parts, Record, make_record, share

SAMPLE = 5  # records that are read to judge a set
SURE = 4.0  # a score that no other reading of the same elements need be compared with
SECOND_KIND = 1.5
OPENER_BONUS = 4.0
MAX_SETS = 60
MAX_SINGLES = 30


class _Search:
    """The posts accepted so far, and the parts of the page that they take."""

    def __init__(self, outline: DomIndex, setting: PageType) -> None:
        self.outline, self.setting = outline, setting
        self.families = numbered_families(outline)
        self.records: list[Record] = []
        self.roots: set[Node] = set()
        self.taken: set[Node] = set()  # all that is in a post
        self.around: set[Node] = set()  # all that has a post's body in it

    @property
    def bar(self) -> float:
        """The score to beat. A page with one kind of post seldom has a second."""
        return SECOND_KIND if self.records else 0.0

    def read(self, group: Sequence[Parts], limit: int | None = None) -> list[Record]:
        if not limit:
            check_posts(group)
        # Posts that are nested in these are no part of them, whether or not the set has them.
        families = {family(parts[0]) for parts in group[:SAMPLE]}
        others = self.roots.union(*group, *(self.families.get(name, ()) for name in families))
        stride = math.ceil(len(group) / limit) if limit else 1
        records = [make_record(self.outline, parts, others) for parts in group[::stride]]
        find_bodies(records)
        records = [
            record
            for record in records
            if record.body and (record.root not in self.around or _is_own(record))
        ]
        read_bylines(records)
        if limit or any(map(find_rating, records[:SAMPLE] + records[SAMPLE:][-SAMPLE:])):
            for record in records:
                record.rating = find_rating(record)
        return records

    def score(self, group: Sequence[Parts]) -> float:
        if not scoring.may_be_posts(self.outline, group, self.setting):
            return -math.inf
        records = self.read(group, SAMPLE)
        return scoring.score(records, self.setting) if records else -math.inf

    def free(self, group: Sequence[Parts]) -> list[Parts]:
        """Those that are no part of a post, though they may have remarks in them or be some."""
        return [
            parts
            for parts in group
            if all(map(self.is_open, parts))
            and (parts[0] not in self.taken or self._may_be_remark(parts))
        ]

    def is_open(self, node: Node) -> bool:
        """Whether a node holds no post, or has a body of its own besides them."""
        if node not in self.around:
            return True
        if node in self.taken or not self.setting.is_forum:
            return False
        rest = self.outline.subtree(node, self.roots)
        return any(
            n.roles & class_roles.POST_BODY and n.size and n not in self.around for n in rest
        )

    def _may_be_remark(self, parts: Parts) -> bool:
        root = parts[0]
        is_named = (
            root.roles & (class_roles.COMMENT | class_roles.REPLY)
            and not root.roles & class_roles.FURNITURE
        )
        return bool(is_named) and not any(part.roles & class_roles.BYLINE for part in parts)

    def accept(self, records: list[Record]) -> None:
        records = [r for r in records if r.root not in self.taken or (r.author and r.date)]
        kind = kind_of(records, self.setting)
        for record in records:
            record.kind = Kind.COMMENT if record.root in self.taken else kind
            if item_type(record.root) in POST_TYPES:
                record.found_by = "microdata"
            self.records.append(record)
            self.roots.update(record.parts)
            self.taken.update(record.nodes)
            for node in filter(None, (record.author_node, record.date_node)):
                for holder in (node, *node.ancestors(8)):
                    holder.roles |= class_roles.BYLINE
            place: Node | None = record.body[0]
            while place and place not in self.around:
                self.around.add(place)
                place = place.parent


def detect(outline: DomIndex, setting: PageType) -> list[Record]:
    search = _Search(outline, setting)
    doubtful = []
    for group in sorted(repeated(outline, search.families.values()), key=_extent, reverse=True)[
        :MAX_SETS
    ]:
        if len(group := search.free(group)) > 1:
            score = search.score(group)
            if score >= SURE:
                search.accept(_without_misfits(search.read(group), setting))
            elif score > 0:
                doubtful.append((score, group))
    for score, group in sorted(doubtful, key=lambda pair: -pair[0] - 2 * math.log(len(pair[1]))):
        free = search.free(group)
        if free and (score if free == group else search.score(free)) > search.bar:
            search.accept(_without_misfits(search.read(free), setting))
    had_posts = bool(search.records)
    _add_singles(search)
    if not had_posts and any(record.kind is Kind.POST for record in search.records):
        _add_singles(search)  # what was found may be the only reply to an opening post
    return search.records


def _is_own(record: Record) -> bool:
    """Whether the element around other posts is itself one, and not just the page."""
    return bool(
        record.body[0].roles & class_roles.POST_BODY
        and record.root.roles & (class_roles.ANY_POST | class_roles.TYPED | class_roles.FORUM)
    )


def _extent(group: Sequence[Parts]) -> float:
    """Whole posts come before their parts, and a list of posts before its sections."""
    nodes = sum(parts[-1].end - parts[0].start for parts in group)
    return len(group) * math.sqrt(nodes / len(group))


def _without_misfits(records: list[Record], setting: PageType) -> list[Record]:
    """Leave out what only shares the posts' wrapper: the article, an advertisement, the form."""
    signed = share([record.author or record.date for record in records]) > 0.6
    return [
        record
        for record in records
        if (record.author or record.date or not signed)
        and not record.root.roles & class_roles.PING
        and (record.date or not scoring.is_form(record))
        and (setting.is_forum or not setting.heading or not record.holds(setting.heading))
    ]


def _add_singles(search: _Search) -> None:
    """A post with no twin: the only one on its page, or one that opens a thread."""
    setting = search.setting
    replies = [record for record in search.records if record.kind is Kind.POST]
    first = min(replies, key=lambda record: record.root.start, default=None)
    if first and not setting.is_article:
        setting = replace(setting, is_forum=True)
    scored = []
    for parts in islice(_single_parts(search, first), MAX_SINGLES):
        root = parts[0]
        if root.roles & class_roles.PING or not scoring.may_be_posts(
            search.outline, [parts], setting
        ):
            continue
        for record in search.read([parts], 1):
            if not (record.author or record.date) or not search.taken.isdisjoint(record.nodes):
                continue
            score = scoring.score([record], setting)
            if first and root.start < first.root.start:
                score += OPENER_BONUS if _opens(record, first, setting) else -OPENER_BONUS
            if score > search.bar:
                scored.append((score, record))
    scored.sort(key=lambda pair: (-pair[0], pair[1].root.size))
    least = 0 if setting.is_forum else SECOND_KIND
    for score, record in scored:
        if search.taken.isdisjoint(record.nodes) and (score > least or not search.records):
            search.accept([record])


def _single_parts(search: _Search, first_reply: Record | None) -> Iterator[Parts]:
    """The elements above or before each date and author that no post has claimed."""
    seen: set[Node] = set()
    for mark in search.outline.marked:
        if not mark.roles & (class_roles.STAMP | class_roles.AUTHOR) or mark in search.taken:
            continue
        may_close = mark.roles & class_roles.STAMP and search.setting.announces(mark)
        if may_close and not search.records and (run := closed_run(search.outline, mark)):
            yield run
        any_name = mark.start < first_reply.root.start if first_reply else search.setting.is_forum
        if mark.parent in seen or not mark.size:
            continue
        for node in mark.ancestors(8):
            if node in seen or node.tag in ("body", "html") or not search.is_open(node):
                break
            seen.add(node)
            grows = node.size > mark.size and node.size > node.linked
            is_named = node.roles & scoring.SPOKEN or item_type(node) in POST_TYPES
            if grows and (any_name or is_named or search.setting.announces(node)):
                yield (node,)


def _opens(record: Record, first_reply: Record, setting: PageType) -> bool:
    """Whether this is an opening post, rather than the thread's header or the forum's rules."""
    body = record.body[0]
    if setting.heading and setting.heading.start >= body.start:
        return False
    if body.roles & class_roles.POST_BODY or (
        body.name and body.shape == first_reply.body[0].shape
    ):
        return True
    if record.author == first_reply.author and record.root.size < 300:
        return False  # "Started by …"
    prose = sum(n.own for n in record.inside if n.tag != "a" and not n.roles & class_roles.STAMP)
    return prose >= (60 if record.author and record.date else 200)


def kind_of(records: Sequence[Record], setting: PageType) -> Kind:
    roles = joint_roles(
        node
        for record in records[:SAMPLE]
        for node in (record.body[0], *record.body[0].ancestors(8))
        if record.holds(node) or node is record.root.parent
    )
    is_rated = share([record.rating for record in records]) >= 0.5
    if is_rated or (roles & class_roles.REVIEW and not setting.is_forum):
        return Kind.REVIEW
    if setting.is_forum or (
        roles & (class_roles.POST | class_roles.REPLY) and not roles & class_roles.COMMENT
    ):
        return Kind.POST
    return Kind.COMMENT
