"""Which element of a post holds what its author wrote.

Posts of one template keep their text in the same place. So we walk down some of them together,
towards the most prose, and stop where the markup turns from layout to running text. The other
posts follow the same path. Fitted weights over all places did worse than this on unseen sites.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import WIDE, Parts, Record, share, spread

SAMPLE = 16  # posts that are compared
LONG_LINE = 200  # characters; no byline or toolbar has so much text in one place
MAX_DESCENT = 30
_RUNNING_TAGS = frozenset(
    [
        "p", "a", "b", "i", "u", "s", "em", "strong", "span", "font", "code", "pre", "ul", "ol",
        "blockquote", "small", "big", "sup", "sub", "center", "figure", "h1", "h2", "h3", "h4",
        "h5", "h6", "img", "br",
    ]
)  # fmt: skip
_TEXT_BLOCKS = frozenset(["p", "blockquote", "pre", "ul", "ol", "br", "figure", "h2", "h3", "h4"])
_TABLE_TAGS = frozenset(["tr", "td", "tbody"])
_NO_PROSE = roles.SIGNATURE | roles.HIDDEN | roles.FORM
_DATED_BODY = roles.STAMP | roles.POST_BODY

Step = tuple[str, int]  # a child's shape, and how many of that shape come before it
Path = tuple[Step, ...]


def find_bodies(records: Sequence[Record], may_regroup: bool = True) -> None:
    """Set the body of each record that has one."""
    if not records:
        return
    path = _descend(spread(records, SAMPLE))
    strays = _set_bodies(records, path)
    # Those that lack the path may be of a second template, or of one each.
    if may_regroup and 1 < len(strays) < len(records):
        find_bodies(strays, may_regroup=False)
    elif len(records) > 1:
        for record in strays:
            find_bodies([record])
    for record in strays:
        record.is_stray = True
        if record.body and _is_label(record.body[0]):
            record.body = ()


def _set_bodies(records: Sequence[Record], path: Path) -> list[Record]:
    """Set each body by a path, or else like the others'. Return the records that have neither."""
    for record in records:
        if body := _follow(record, path):
            record.set_body(body)
    return copy_bodies(records, [record for record in records if not record.body])


def copy_bodies(models: Sequence[Record], records: Sequence[Record]) -> list[Record]:
    """Give records a body that is named like those of the models. Return the ones that lack it."""
    bodies = (model.body for model in (models if records else ()) if model.body != model.parts)
    shapes = {body[0].shape for body in bodies if len(body) == 1 and body[0].name}
    for record in records:
        if twins := [node for node in record.nodes if node.shape in shapes]:
            record.set_body((max(twins, key=lambda node: node.size),))
    return [record for record in records if not record.body]


def _is_label(node: Node) -> bool:
    is_furniture = node.roles & (roles.FURNITURE | roles.STAMP) or 2 * node.linked > node.size
    return bool(is_furniture) and not node.roles & roles.POST_BODY and node.size < LONG_LINE


def _follow(record: Record, path: Path) -> Parts:
    if not path:
        return record.parts
    steps = iter(path)
    shape, skip = next(steps)
    parent = record.root.parent if len(record.parts) > 1 else record.root
    for node in record.nodes:
        if node.parent is parent and (node.size or node.roles) and node.shape == shape:
            if skip:
                skip -= 1
            elif step := next(steps, None):
                parent, (shape, skip) = node, step
            else:
                return _whole_text(record, node)
    return ()


def _whole_text(record: Record, node: Node) -> Parts:
    """Markup in a post can end the template's <p> early, so that the text goes on beside it."""
    parent = node.parent
    if node.tag != "p" or not parent or node.size == parent.size:
        return (node,)
    if not node.size and parent.own and record.holds(parent):
        return (parent,)
    siblings = [n for n in record.nodes if n.parent is parent]
    at = siblings.index(node)
    before = [] if node.name else list(takewhile(_is_plain, siblings[:at][::-1]))[::-1]
    run = (*before, node, *takewhile(_is_plain, siblings[at + 1 :]))
    return run if sum(n.size for n in run) > node.size else (node,)


def _is_plain(node: Node) -> bool:
    """Whether an element is a block of the kind that a writer's editor makes."""
    if not node.size:
        return True  # a picture or a video
    if node.tag not in _TEXT_BLOCKS or (node.roles & roles.STAMP and node.size < 60):
        return False
    return not node.name or (node.tag != "p" and not node.roles & ~roles.QUOTE)


class _Prose:
    """How much of each node's text reads like a person's own words."""

    def __init__(self, records: Sequence[Record]) -> None:
        self.own: dict[Node, float] = {}
        self.total: dict[Node | None, float] = {}
        self.children: defaultdict[Node | None, list[Node]] = defaultdict(list)  # the last first
        self.named: set[Node | None] = set()  # holds an element that is named as a post's body
        uses = Counter(text for r in records for text in {n.text for n in r.nodes if n.own})
        # A few posts may share a short word. What is longer is a label, a signature or a quotation.
        self.common = {
            t for t, n in uses.items() if n > 1 and (len(t) > 12 or 3 * n >= len(records))
        }
        for record in records:
            self._add_up(record)

    def _add_up(self, record: Record) -> None:
        totals, named, top = self.total, self.named, record.root.parent
        replies = replies_in(record)
        for node in reversed(record.nodes):
            role = node.roles
            # An empty body still marks the place, as in a post that is only a picture.
            if not (node.size or role or node in named):
                continue
            parent = None if node.parent is top else node.parent
            total = totals.get(node, 0)
            if node.own:
                self.own[node] = own = self._own_words(node)
                total += own
            if node in replies:
                total *= 0.01
                named.discard(node)
            elif node in named:
                named.add(parent)
            elif role & roles.POST_BODY and (node.size or not role & roles.UNSEEN):
                named.add(parent)
                total = (2 * total + 20) * (0.01 if role & roles.SIGNATURE else 1)
            elif role & _NO_PROSE and not _is_editing_form(node):
                total *= 0.01
            elif role & roles.FURNITURE & ~roles.FORM:
                total *= 0.1 if total < LONG_LINE else 0.5
            elif node.tag == "a":
                total *= 0.1
            totals[node] = total
            totals[parent] = totals.get(parent, 0) + total
            self.children[parent].append(node)

    def _own_words(self, node: Node) -> float:
        text, size = node.text, node.own
        words: float = 2 * size if text[0] >= WIDE else size
        if text in self.common or (node.roles & roles.STAMP and size < 80):
            words *= 0.1
        if size < 25 and (text[0].isdigit() or text[-1].isdigit()):
            words *= 0.2  # a count: "Posts: 12"
        return words

    def steps(self, place: Parts) -> dict[Step, Node]:
        """Give each child of a place by the step that leads to it."""
        counts: dict[str, int] = {}
        steps = {}
        for node in place if len(place) > 1 else reversed(self.children[place[0]]):
            if node in self.total:
                shape = node.shape
                counts[shape] = count = counts.get(shape, -1) + 1
                steps[shape, count] = node
        return steps


def replies_in(record: Record) -> set[Node]:
    """Find what is named as a reply and has a date of its own, after the post's date and body."""
    replies: set[Node] = set()
    seen = start = 0
    for node in record.nodes:
        if node.roles & roles.STAMP and seen == _DATED_BODY:
            replies.update(n for n in node.ancestors(8) if n.start > start and _is_reply_box(n))
        elif node.roles & _DATED_BODY & ~seen:
            seen, start = seen | node.roles & _DATED_BODY, node.start
    return replies


def _is_reply_box(node: Node) -> bool:
    return bool(node.roles & (roles.COMMENT | roles.REPLY)) and not node.roles & roles.POST_BODY


def _is_editing_form(node: Node) -> bool:
    """Whether a form has no field to write in. Some sites put each post in one, for editing."""
    if node.tag != "form" or node.roles & _NO_PROSE != roles.FORM:
        return False
    return next(node.element.iter("textarea", "label"), None) is None


def _descend(records: Sequence[Record]) -> Path:
    """Find the path from the root of most of these posts to their body."""
    prose, places = _Prose(records), [record.parts for record in records]
    path: list[Step] = []
    while len(path) < MAX_DESCENT:
        options = [prose.steps(place) for place in places]
        if not (step := _next_step(prose, places, options)):
            break
        places = [(steps[step],) for steps in options if step in steps]
        path.append(step)
    return tuple(path)


def _next_step(prose: _Prose, places: list[Parts], options: list[dict[Step, Node]]) -> Step | None:
    votes: defaultdict[Step, float] = defaultdict(float)
    running = 0.0
    for place, steps in zip(places, options, strict=True):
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
    chosen = [steps[best] for steps in options if best in steps]
    lead, node = votes[best] / whole, chosen[0]
    everywhere = len(chosen) / len(options)
    named = share([n.roles & roles.BODY or n in prose.named for n in chosen]) > 0.5
    # A first class may be only a style. Then another one tells the body from its neighbours.
    alike = {
        step
        for steps in options
        for step, other in steps.items()
        if step[0] == best[0] and (other.roles & roles.BODY or not node.roles & roles.BODY)
    }
    twins = sum(votes[step] for step in votes if step in alike and step != best) / whole
    running += sum(v for step, v in votes.items() if step != best and _is_running(step[0]))
    running /= whole
    if everywhere < 0.5 or (twins > 0.2 and node.tag not in _TABLE_TAGS) or running > 0.3:
        return None
    in_named = share([p[0].roles & roles.POST_BODY for p in places if len(p) == 1]) > 0.5
    if node.tag in _RUNNING_TAGS or node.roles & roles.QUOTE:
        is_wrapper = node.end - node.start > 1 and node.tag in ("span", "font", "ul") and lead > 0.9
        is_fixed = bool(node.name) and len(options) > 1 and everywhere > 0.9 and lead > 0.7
        if node.roles & roles.QUOTE and not named:
            return None
        return best if named or (not in_named and (is_wrapper or is_fixed)) else None
    if in_named and not named and (lead < 0.7 or everywhere < 0.9 or running > 0.1):
        return None
    return best


def _is_running(shape: str) -> bool:
    tag, _, name = shape.partition(".")
    return tag in _RUNNING_TAGS and (not name or tag in ("blockquote", "pre"))
