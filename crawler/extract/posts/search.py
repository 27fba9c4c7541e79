"""The state of the search for a page's posts: how candidates are read, judged and accepted."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles
from ugcmill.crawler.extract.limits import check_posts
from ugcmill.crawler.extract.posts import scoring
from ugcmill.crawler.extract.posts.author import read_bylines
from ugcmill.crawler.extract.posts.body import copy_bodies, find_bodies
from ugcmill.crawler.extract.posts.candidates import (
    family,
    missed_twins,
    numbered_families,
)
from ugcmill.crawler.extract.posts.page_type import POST_TYPES, PageType, item_type
from ugcmill.crawler.extract.posts.ratings import find_rating
from ugcmill.crawler.extract.posts.record import Parts, Record, make_record, share, spread
from ugcmill.crawler.extract.posts.slots import is_named_as_remark
from ugcmill.crawler.extract.posts.weights import Signs, weigh

SAMPLE = 5  # records that are read to judge a set
_NO_REMARK = roles.QUOTE | roles.SIGNATURE | roles.OTHER_TIME


class Reading(NamedTuple):
    """A set of candidates, as judged."""

    group: Sequence[Parts]
    known: int  # how many posts had been found by then
    score: float = -math.inf
    sample: Sequence[Record] = ()  # the records that were read for it


class Search:
    """The posts accepted so far, and the parts of the page that they take."""

    def __init__(self, index: DomIndex, page_type: PageType) -> None:
        self.index, self.page_type = index, page_type
        self.families = numbered_families(index)
        self.records: list[Record] = []
        self.roots: set[Node] = set()
        self.taken: dict[Node, Record] = {}  # all that is in a post
        self.templates: set[tuple[str, str, str] | None] = set()
        self.around: set[Node] = set()  # all that has a post's body in it

    def read(
        self, group: Sequence[Parts], limit: int | None = None, models: Sequence[Record] = ()
    ) -> list[Record]:
        """Find the body, byline and rating of each of a set, or of a sample of them."""
        if not limit:
            check_posts(group)
        # Posts that are nested in these are no part of them, whether or not the set has them.
        families = {family(parts[0]) for parts in group[:SAMPLE]}
        others = self.roots.union(*group, *(self.families.get(name, ()) for name in families))
        chosen = spread(group, limit) if limit else group
        records = [make_record(self.index, parts, others) for parts in chosen]
        find_bodies(copy_bodies(models, records) if models else records)
        records = [record for record in records if record.body]
        read_bylines(records)
        if any(map(find_rating, records[:SAMPLE] + records[SAMPLE:][-SAMPLE:])):
            for record in records:
                record.rating = find_rating(record)
        return records

    def judge(self, group: Sequence[Parts]) -> Reading:
        """Score a set by a sample of it."""
        rejected = Reading(group, len(self.records))
        if not group or not scoring.may_be_posts(self.index, group, self.page_type):
            return rejected
        sample = list(filter(self.stands_alone, self.read(group, SAMPLE)))
        if 2 * len(sample) < min(len(group), SAMPLE - 1):
            return rejected
        count = len(group) if len(group) > SAMPLE else len(sample)
        if count == 1 and sample[0].root in self.around:  # the page, or an opening post
            return rejected
        if share([self._has_hosts_author(record) for record in sample]) > 0.6 and count > 1:
            return rejected  # a second byline in each post, or its author's profile card
        signs = scoring.set_signs(sample, count, self.page_type, self.company(sample[0]))
        return rejected._replace(score=weigh("posts", signs), sample=sample)

    def _has_hosts_author(self, record: Record) -> bool:
        """Whether a record has the author of the post that it is in, or of the first in it."""
        nodes = self.index.nodes[record.root.start : record.root.start + scoring.MAX_GLANCE]
        is_near = record.root in self.taken or record.root in self.around
        host = next(filter(None, map(self.taken.get, nodes if is_near else ())), None)
        return host is not None and host.author == record.author

    def company(self, record: Record) -> Signs:
        """Observe how a record stands to the posts so far. A page seldom has a second kind."""
        is_apart = record.root not in self.taken and record.root not in self.around
        return {
            "second_kind": bool(self.records),
            "same_kind": is_apart and _template(record) in self.templates,
            "in_post": record.root in self.taken,
            "around_posts": record.root in self.around,
        }

    def stands_alone(self, record: Record) -> bool:
        """Tell whether a record that is in or around other posts has a byline of its own."""
        if record.root in self.taken or record.root in self.around:
            return bool(record.author and record.date)
        return True

    def free(self, group: Sequence[Parts]) -> list[Parts]:
        """Keep those that are no part of a post, though they may hold remarks or be some."""
        if not self.records:
            return list(group)
        group = [parts for parts in group if self.roots.isdisjoint(parts)]
        inner = {parts for parts in group if parts[0] in self.taken and self.may_be_remark(parts)}
        # A post's byline is no remark, unless a few remarks were taken for bylines.
        signed = {parts for parts in inner if joint_roles(parts) & roles.BYLINE}
        if 2 * len(signed) > len(inner):
            inner -= signed
        return [p for p in group if (p in inner if p[0] in self.taken else self._is_open(p))]

    def _is_open(self, parts: Parts) -> bool:
        """Whether elements hold no post, or have a date and some text before the first."""
        if self.around.isdisjoint(parts):
            return True
        heading = self.page_type.heading
        if heading and not self.page_type.is_forum and parts[0].holds(heading):
            return False
        nodes = self.index.nodes[parts[0].start : parts[0].start + scoring.MAX_GLANCE]
        lead = list(takewhile(lambda n: n not in self.roots and n.start < parts[-1].end, nodes))
        return bool(joint_roles(lead) & roles.STAMP) and sum(node.own > 0 for node in lead) > 2

    def may_be_remark(self, parts: Parts) -> bool:
        """Tell whether elements inside a post may be a short reply to it."""
        root, post = parts[0], self.taken[parts[0]]
        if joint_roles(parts) & _NO_REMARK or parts[-1].end <= post.body[0].start:
            return False
        if is_named_as_remark(root):
            return True
        # Unnamed, it has to come after the words that it answers.
        is_after = root.start >= post.body[-1].end and post.kind is not Kind.REVIEW
        return is_after and bool(joint_roles(self.index.subtree(root)) & roles.STAMP)

    def take(self, group: Sequence[Parts], sample: Sequence[Record]) -> None:
        """Accept a set, with the posts of its template that it lacks."""
        records = list(sample) if len(group) <= SAMPLE else self.read(group)
        if len(records) < len(group):  # the others were only parts of these, or empty
            group = [record.parts for record in records]
            records = self.read(group) if _are_wrappers(records) else records
        if missed := self.free(missed_twins(self.index, records, self.taken)):
            twins = self._read_twins(missed, records)
            self.roots.update(twin.root for twin in twins)
            if not self.roots.isdisjoint(node for record in records for node in record.nodes):
                records = self.read(group)
            records = sorted(records + twins, key=lambda record: record.root.start)
        self.accept(_without_misfits(list(filter(self.stands_alone, records)), self.page_type))

    def _read_twins(self, missed: list[Parts], models: list[Record]) -> list[Record]:
        """Those without the models' kind of body need a new byline, and a score of their own."""
        shapes = {model.body[0].shape for model in models if model.body[0].name}
        bylines = {(model.author, model.date) for model in models}
        twins = self.read(missed, models=models)
        alike = [twin for twin in twins if twin.body[0].shape in shapes]
        others = [
            twin
            for twin in twins
            if twin.body[0].shape not in shapes and (twin.author, twin.date) not in bylines
        ]
        signs = others and scoring.set_signs(
            spread(others, SAMPLE), len(others), self.page_type, {}
        )
        return alike + others if signs and weigh("posts", signs) > 0 else alike

    def accept(self, records: list[Record]) -> None:
        """Note records as posts, and what they take up of the page."""
        kind = kind_of(records, self.page_type)
        self.templates.update(filter(None, map(_template, records)))
        robbed: dict[Record, None] = {}
        for record in records:
            host = self.taken.get(record.root)
            record.kind = Kind.COMMENT if host else kind
            if host and (record.holds(host.body[0]) or record.root.roles & roles.BYLINE):
                robbed[host] = None
            if item_type(record.root) in POST_TYPES:
                record.found_by = "microdata"
            self.records.append(record)
            self.roots.update(record.parts)
            self.taken.update(dict.fromkeys(record.nodes, record))
            for node in filter(None, (record.author_node, record.date_node)):
                for holder in (node, *node.ancestors(8)):
                    holder.roles |= roles.BYLINE
            place: Node | None = record.body[0]
            while place and place not in self.around:
                self.around.add(place)
                place = place.parent
        if robbed:  # what was taken for their text or byline is a remark's
            self.records = [record for record in self.records if record not in robbed]
            kind = next(iter(robbed)).kind
            for record in self.read([record.parts for record in robbed]):
                record.kind = kind
                self.records.append(record)
                self.taken.update(dict.fromkeys(record.nodes, record))


def _template(record: Record) -> tuple[str, str, str] | None:
    """The markup of a record's body, name and date, if it is distinctive."""
    body, author, date = record.body[0], record.author_node, record.date_node
    return (body.shape, author.place, date.place) if body.name and author and date else None


def _are_wrappers(records: list[Record]) -> bool:
    """Whether anything was left out of the records, as a post nested in them would be."""
    return any(map(_wraps, records))


def _wraps(record: Record) -> bool:
    return len(record.nodes) < record.parts[-1].end - record.root.start


def _without_misfits(records: list[Record], page_type: PageType) -> list[Record]:
    """Leave out what only shares the posts' wrapper: the article, an advertisement, the form."""
    signed = share([r.author or r.date for r in records if not r.is_stray]) > 0.6
    dated = share([record.date for record in records if not record.is_stray]) > 0.8
    bylines = {(r.author, r.date) for r in records if r.author and r.date and not r.is_stray}
    usual = [record for record in records if record.date]
    shapes = {(r.root.shape, r.body[0].shape) for r in usual}
    if len(usual) > max(2, 0.6 * len(records)):
        records = [r for r in records if r.date or _shares_markup(r, shapes)]
    return [
        record
        for record in records
        if (record.author or record.date or not signed)
        and not (record.is_stray and (record.author, record.date) in bylines and _wraps(record))
        and (record.date or not (dated and record.is_stray))
        and not record.root.roles & roles.PING
        and (record.date or not scoring.is_form(record))
        and not (
            page_type.heading
            and record.holds(page_type.heading)
            and (record.is_stray or not page_type.is_forum)
        )
    ]


def _shares_markup(record: Record, shapes: set[tuple[str, str]]) -> bool:
    return any(record.root.shape == root or record.body[0].shape == body for root, body in shapes)


def kind_of(records: Sequence[Record], page_type: PageType) -> Kind:
    """Tell whether some records are reviews, comments or a forum's posts."""
    named = joint_roles(
        node
        for record in records[:SAMPLE]
        for node in (record.body[0], *record.body[0].ancestors(8))
        if record.holds(node) or node is record.root.parent
    )
    is_rated = share([record.rating for record in records]) >= 0.5
    if is_rated or (named & roles.REVIEW and not page_type.is_forum):
        return Kind.REVIEW
    if page_type.is_forum or (named & (roles.POST | roles.REPLY) and not named & roles.COMMENT):
        return Kind.POST
    return Kind.COMMENT
