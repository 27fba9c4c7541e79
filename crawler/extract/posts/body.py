"""Which element of a post holds what its author wrote.

Posts of one template keep their text in the same place. So we walk down all of them together,
towards the most prose, and stop where the markup turns from layout to running text.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import Parts, Record, share

_RUNNING_TAGS = frozenset(
    [
        "p", "a", "b", "i", "u", "s", "em", "strong", "span", "font", "code", "pre", "ul", "ol",
        "blockquote", "small", "big", "sup", "sub", "center", "figure", "h1", "h2", "h3", "h4",
        "h5", "h6", "img", "br",
    ]
)  # fmt: skip
_TABLE_TAGS = frozenset(["tr", "td", "tbody"])
_NEVER_PROSE = class_roles.SIGNATURE | class_roles.HIDDEN | class_roles.FORM
_UNLIKELY_PROSE = class_roles.FURNITURE | _NEVER_PROSE
LONG_LINE = 200  # characters; no byline or toolbar has so much text in one place
MAX_DESCENT = 30

Step = tuple[str, int]  # a child's shape, and how many of that shape come before it


class _Prose:
    """How much of each node's text reads like a person's own words."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.own: dict[Node, float] = {}
        self.total: defaultdict[Node | None, float] = defaultdict(float)
        self.children: defaultdict[Node | None, list[Node]] = defaultdict(list)
        self.named: set[Node | None] = set()  # holds an element that is named as a post's body
        uses = Counter(
            text for record in records for text in {n.text for n in record.nodes if n.own}
        )
        for record in records:
            for node in reversed(record.nodes):
                # An empty body still marks the place, as in a post that is only a picture.
                if node.size or node.roles & class_roles.POST_BODY or node in self.named:
                    parent = None if node in record.parts else node.parent
                    self._weigh(node, parent, node.own > 0 and uses[node.text] > 1)

    def _weigh(self, node: Node, parent: Node | None, repeated: bool) -> None:
        own: float = node.own
        if own:
            own *= 0.1 if repeated or (node.roles & class_roles.STAMP and own < 80) else 1
            if node.own < 25 and (node.text[0].isdigit() or node.text[-1].isdigit()):
                own *= 0.2  # a count: "Posts: 12"
        total = own + self.total[node]
        if node.roles & class_roles.POST_BODY or node in self.named:
            self.named.add(parent)
            if node.roles & class_roles.POST_BODY and node not in self.named:
                total = 2 * total + 20
            if node.roles & class_roles.SIGNATURE and node not in self.named:
                total *= 0.01
        elif node.roles & _NEVER_PROSE:
            total *= 0.01
        elif node.roles & class_roles.FURNITURE:
            total *= 0.1 if total < LONG_LINE else 0.5
        elif node.tag == "a":
            total *= 0.1
        self.own[node] = own
        self.total[node] = total
        self.total[parent] += total
        self.children[parent].append(node)

    def steps(self, place: Parts) -> dict[Step, Node]:
        inner = place if len(place) > 1 else self.children[place[0]][::-1]
        counts: defaultdict[str, int] = defaultdict(int)
        steps = {}
        for node in inner:
            shape = node.shape
            steps[shape, counts[shape]] = node
            counts[shape] += 1
        return steps


def find_bodies(records: Sequence[Record]) -> None:
    prose = _Prose(records)
    places = {record: record.parts for record in records}
    strays = _descend(prose, places)
    shapes = {place[0].shape for place in places.values() if len(place) == 1 and place[0].name}
    for record in strays:
        twin = next((node for node in record.nodes if node.shape in shapes), None)
        alone = {record: record.parts}
        if not twin:
            _descend(prose, alone)
        place = (twin,) if twin else alone[record]
        is_stub = not twin and place[0].roles & class_roles.FURNITURE and place[0].size < LONG_LINE
        if not is_stub:
            record.set_body(place)
    for record, place in places.items():
        record.set_body(place)


def _descend(prose: _Prose, places: dict[Record, Parts]) -> list[Record]:
    """Move each place down to the body. Takes out and returns the records that lack the path."""
    strays = []
    for _ in range(MAX_DESCENT):
        options = {record: prose.steps(place) for record, place in places.items()}
        step = _next_step(prose, places, options)
        if not step:
            break
        for record, steps in options.items():
            if node := steps.get(step):
                places[record] = (node,)
            else:
                strays.append(record)
                del places[record]
    return strays


def _next_step(
    prose: _Prose, places: dict[Record, Parts], options: dict[Record, dict[Step, Node]]
) -> Step | None:
    votes: defaultdict[Step, float] = defaultdict(float)
    running = 0.0
    for record, steps in options.items():
        place = places[record]
        own = prose.own.get(place[0], 0) if len(place) == 1 else 0
        whole = own + sum(prose.total[node] for node in steps.values()) or 1
        say = whole**0.3  # a long post counts for more than a short one, but cannot decide alone
        running += say * own / whole
        for step, node in steps.items():
            votes[step] += say * prose.total[node] / whole
    whole = running + sum(votes.values())
    if not votes or not whole:
        return None
    best = max(votes, key=votes.__getitem__)
    chosen = [steps[best] for steps in options.values() if best in steps]
    lead, node = votes[best] / whole, chosen[0]
    everywhere = len(chosen) / len(options)
    named = share([n.roles & class_roles.BODY or n in prose.named for n in chosen]) > 0.5
    twins = sum(votes[step] for step in votes if step[0] == best[0] and step != best) / whole
    running += sum(v for step, v in votes.items() if step != best and _is_running(step[0]))
    running /= whole
    if everywhere < 0.5 or (twins > 0.2 and node.tag not in _TABLE_TAGS) or running > 0.3:
        return None
    in_named = (
        share([p[0].roles & class_roles.POST_BODY for p in places.values() if len(p) == 1]) > 0.5
    )
    if node.tag in _RUNNING_TAGS or node.roles & class_roles.QUOTE:
        is_wrapper = node.end - node.start > 1 and node.tag in ("span", "font", "ul") and lead > 0.9
        is_fixed = bool(node.name) and len(options) > 1 and everywhere > 0.9 and lead > 0.7
        if node.roles & class_roles.QUOTE and not named:
            return None
        return best if named or (not in_named and (is_wrapper or is_fixed)) else None
    if in_named and not named and (lead < 0.7 or everywhere < 0.9 or running > 0.1):
        return None
    return best


def _is_running(shape: str) -> bool:
    tag, _, name = shape.partition(".")
    return tag in _RUNNING_TAGS and (not name or tag in ("blockquote", "pre"))
