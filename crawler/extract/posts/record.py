"""The part of a page that may be one post."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeVar

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles, pruned

Parts = tuple[Node, ...]  # one element, or siblings where nothing wraps a post: <dt> and <dd>
T = TypeVar("T")
WIDE = "\u2e80"  # from here on, as in Chinese, a character says about as much as two letters
SHORT_BYLINE = 80  # characters
EDGE = 20  # nodes at each end of a body, among which its byline may be
_START = attrgetter("start")


@dataclass(slots=True, eq=False)
class Record:
    parts: Parts
    nodes: list[Node]  # in page order, without the posts nested in this one
    body: Parts = ()
    inside: list[Node] = field(default_factory=list)  # the nodes of the body
    frame: list[Node] = field(default_factory=list)  # the others, less signature and reply form
    is_stray: bool = False  # its body is not where the others of its set have theirs
    author: str | None = None
    author_node: Node | None = None
    date: str | None = None  # as written
    date_node: Node | None = None
    rating: float | None = None
    kind: Kind = Kind.COMMENT
    found_by: str = "repeats"
    staff: bool = False
    source_id: str | None = None
    href: str | None = None  # of the permalink
    _with_edges: list[Node] = field(default_factory=list)

    @property
    def root(self) -> Node:
        return self.parts[0]

    def holds(self, node: Node) -> bool:
        """Tell whether a node is within the post."""
        return self.parts[0].start <= node.start < self.parts[-1].end

    def in_body(self, node: Node) -> bool:
        """Tell whether a node is within the post's body."""
        return self.body[0].start <= node.start < self.body[-1].end

    def set_body(self, body: Parts) -> None:
        """Set the body, and so divide the nodes into those inside it and its frame."""
        self.body, self._with_edges = body, []
        first = self.nodes.index(body[0])
        end = body[-1].end
        last = bisect_left(self.nodes, end, first, key=_START)
        self.inside = self.nodes[first:last]
        self.frame = outside = self.nodes[:first] + self.nodes[last:]
        present = joint_roles(outside)
        if not present & (class_roles.SIGNATURE | class_roles.FORM):
            return
        signed: set[Node] = set()  # some sites call the byline a signature
        if present & class_roles.SIGNATURE:
            marks = [node for node in outside if node.roles & class_roles.AUTHOR and node.size]
            dates = [node for node in self.nodes if node.roles & class_roles.STAMP]
            marks += dates if len(dates) == 1 and dates[0].size < SHORT_BYLINE else ()
            signed = {above for node in marks for above in (node, *node.ancestors(6))}
        self.frame = pruned(
            outside,
            lambda node: (
                (
                    node.roles & class_roles.FORM
                    or (node.roles & class_roles.SIGNATURE and node not in signed)
                )
                and not node.holds(body[0])
            ),
        )

    @property
    def is_loose(self) -> bool:
        """Whether the text shares its element with the byline, as in <li><cite/><p/></li>."""
        return self.date_node is None or self.in_body(self.date_node)

    @property
    def has_named_body(self) -> bool:
        return bool(self.body[0].roles & class_roles.POST_BODY) and self.body != self.parts

    def surroundings(self) -> list[Node]:
        """List where the byline and its links may be: the frame, and the ends of a loose body."""
        if not self.is_loose and self.author_node and not self.in_body(self.author_node):
            return self.frame
        if not self._with_edges:
            foreign = class_roles.SIGNATURE | class_roles.FORM | class_roles.QUOTE
            body = self.body[0]
            own = pruned(self.inside, lambda node: node.roles & foreign and node is not body)
            nodes = self.frame + own[:EDGE] + own[EDGE:][-EDGE:]
            self._with_edges = sorted(nodes, key=_START)
        return self._with_edges


def make_record(index: DomIndex, parts: Parts, others: Collection[Node]) -> Record:
    """Make the record of some elements, less the other posts that are nested in them."""
    return Record(parts, [node for part in parts for node in index.subtree(part, others)])


def spread(items: Sequence[T], limit: int) -> Sequence[T]:
    """Pick at most `limit` items from the first to the last, odd and even ones alike."""
    if len(items) <= limit:
        return items
    step = len(items) / limit
    return [
        items[int(at * step) // 2 * 2 + at % 2 if step >= 2 else int(at * step)]
        for at in range(limit)
    ]


def share(flags: Sequence[object]) -> float:
    """Give the share of the flags that are true."""
    return sum(map(bool, flags)) / len(flags) if flags else 0.0
