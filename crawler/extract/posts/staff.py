"""Replies that the page marks as the company's. A volunteer moderator is not the company."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node
from ugcmill.crawler.extract.posts.author import read_bylines
from ugcmill.crawler.extract.posts.body import find_bodies
from ugcmill.crawler.extract.posts.record import Record, make_record

_COMPANY = r"(?:owner|seller|store|shop|business|company|manufacturer|developer|management|vendor)"
RESPONSE = re.compile(
    rf"\W*(?:(?:response|reply|answer) from (?:the )?{_COMPANY}|(?:\w+ )?{_COMPANY}(?:'s)? "
    r"(?:response|reply|replied)|official (?:response|reply|answer)|offizielle antwort|"
    r"antwort (?:des|vom) (?:inhaber|händler|hersteller|verkäufer|shop|unternehmen)|"
    r"réponse d[ue] (?:propriétaire|vendeur|la marque)|respuesta del propietario)",
    re.I,
)
_REPLY_FROM = re.compile(
    r"\W*(?:(?:response|reply) from|antwort von|réponse de) (.{2,60}?):?$", re.I
)
_EMPLOYEE = re.compile(
    r"\W*(?:[\w.&-]+ ){0,2}(?:employee|community manager|customer (?:care|service|support)|"
    r"support team|official rep(?:resentative)?|kundenservice|kundendienst)\W*|"
    r"\W*(?:official|(?:store|shop|business) owner)\W*",
    re.I,
)
# Forums call their volunteers this too.
_STAFF = re.compile(r"\W*(?:[\w.&-]+ )?(?:staff|mitarbeiter(?:in)?)\W*", re.I)
_STAFF_CLASS = re.compile(r"(?<![a-z])(?:staff|official|employee)(?![a-z])")
_VOLUNTEER = re.compile(r"moderat|\bmod\b|staff member|volunteer|admin", re.I)
_NO_LONGER = re.compile(r"former|retired|\bex-|ehemalig", re.I)


def is_staff(record: Record) -> bool:
    """Tell whether the page marks a post as the company's."""
    if record.rating:
        return False  # "Current employee" and "Customer service" mean something else in a review
    labels = [n for n in record.frame if 0 < n.own <= 60 and n is not record.author_node]
    lead = [n for n in record.inside[:4] if 0 < n.own <= 60] if record.is_loose else []
    is_marked = _is_company_reply(record.root) or any(
        _STAFF_CLASS.search(node.name)
        for node in (record.root, *(label for label in labels if label.roles & class_roles.OWNER))
    )
    if not is_marked and not any(_is_badge(node.text) for node in labels + lead):
        return False
    badges = [
        node.text for node in labels if node.roles & class_roles.OWNER or not _is_subject(node)
    ]
    if any(map(_NO_LONGER.search, badges)):
        return False
    if any(RESPONSE.match(n.text) for n in labels + lead) or any(map(_EMPLOYEE.fullmatch, badges)):
        return True
    is_marked = is_marked or any(map(_STAFF.fullmatch, badges))
    return is_marked and not any(map(_VOLUNTEER.search, badges))


@lru_cache(maxsize=4096)
def _is_badge(label: str) -> bool:
    """Whether a label may mark staff. The same few labels are on every post of a page."""
    return bool(RESPONSE.match(label) or _EMPLOYEE.fullmatch(label) or _STAFF.fullmatch(label))


def _is_subject(node: Node) -> bool:
    """A review may well be headed "Great customer service"."""
    return any(
        near.roles & class_roles.TITLE and not near.roles & class_roles.AUTHOR
        for near in (node, *node.ancestors(1))
    )


def _is_company_reply(node: Node) -> bool:
    return bool(node.roles & class_roles.OWNER and node.roles & class_roles.REPLY)


def company_replies(index: DomIndex, review: Record, posts: Collection[Node]) -> Iterator[Record]:
    """Find the answers inside a review, which rarely have a review's markup."""
    resume = 0
    for node in review.nodes[1:]:
        if node.start < resume or node.holds(review.body[0]):
            continue
        root, heading = node, None
        if node.own and (RESPONSE.match(node.text) or _REPLY_FROM.match(node.text)):
            heading = node
            wider = (above for above in node.ancestors(4) if above.size > node.size + 35)
            root = node if node.size > 100 else next(wider, review.root)
        elif not _is_company_reply(node) or node.size < 20:
            continue
        if root.holds(review.body[0]) or root in posts or root.start < resume:
            continue
        resume = root.end
        reply = make_record(index, (root,), posts)
        heading = heading or next((n for n in reply.nodes if RESPONSE.match(n.text)), None)
        if heading and heading is not root and heading.size < 100:
            heading.roles |= class_roles.DETAILS
            signed = not RESPONSE.match(heading.text) and _REPLY_FROM.match(heading.text)
            reply.author, reply.author_node = signed[1] if signed else None, heading
        find_bodies([reply])
        if reply.body:
            read_bylines([reply])
            reply.kind, reply.staff, reply.found_by = Kind.COMMENT, True, review.found_by
            yield reply
