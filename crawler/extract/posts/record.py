"""The part of a page that may be one post."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ugcmill.core.records import Kind
from ugcmill.crawler.extract import names
from ugcmill.crawler.extract.outline import Node, Outline

Parts = tuple[Node, ...]  # one element, or siblings where nothing wraps a post: <dt> and <dd>


@dataclass(slots=True, eq=False)
class Record:
    parts: Parts
    nodes: list[Node]  # in page order, without the posts nested in this one
    body: Parts = ()
    frame: list[Node] = field(default_factory=list)  # where the author, date and links may be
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

    @property
    def root(self) -> Node:
        return self.parts[0]

    def holds(self, node: Node) -> bool:
        return self.parts[0].start <= node.start < self.parts[-1].end

    def in_body(self, node: Node) -> bool:
        return bool(self.body) and self.body[0].start <= node.start < self.body[-1].end

    def set_body(self, body: Parts) -> None:
        """The frame is all but the body, and the first and last lines of the body itself."""
        self.body = body
        self.frame = []
        resume = 0
        for node in self.nodes:
            if node.start < resume:
                continue
            if node.roles & names.SIGNATURE and not (body and node.holds(body[0])):
                resume = node.end
            elif node.roles & names.QUOTE and self.in_body(node) and node is not body[0]:
                resume = node.end
            else:
                self.frame.append(node)


def make_record(outline: Outline, parts: Parts, others: Collection[Node]) -> Record:
    return Record(parts, [node for part in parts for node in outline.subtree(part, others)])


def share(flags: Sequence[object]) -> float:
    return sum(map(bool, flags)) / len(flags) if flags else 0.0
