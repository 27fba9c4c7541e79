"""Sets of elements that one template produced, as candidates for posts.

A date, an author's name or a rating recurs once a post. So we take the marks that look alike and
climb from all of them in step: just before their paths meet, each stands on one whole post.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice, pairwise

from ugcmill.crawler.extract import class_roles
from ugcmill.crawler.extract.dom_index import DomIndex, Node, joint_roles, without_digits
from ugcmill.crawler.extract.posts.page_type import is_announcement
from ugcmill.crawler.extract.posts.record import Parts, Record

MARKS = (
    class_roles.STAMP
    | class_roles.AUTHOR
    | class_roles.RATING
    | class_roles.POST_BODY
    | class_roles.COMMENT
    | class_roles.REVIEW
)
MAX_CLIMB = 14
MAX_MARKS_A_POST = 3
MAX_PARTS = 40


def family(node: Node) -> str:
    """Give what <li id="comment-7"> has in common with its kin, or nothing for other elements."""
    name = node.element.get("id", "") if node.roles & class_roles.ANY_POST else ""
    return f"{node.tag}#{without_digits(name)}" if name[-1:].isdigit() else ""


def numbered_families(index: DomIndex) -> dict[str, list[Node]]:
    """Group the elements whose ids differ only by a number."""
    families: defaultdict[str, list[Node]] = defaultdict(list)
    for node in index.marked:
        if node.roles & class_roles.ANY_POST and (name := family(node)):
            families[name].append(node)
    return families


def repeated(index: DomIndex, families: Iterable[list[Node]]) -> Iterator[list[Parts]]:
    """Give the sets of elements, or of runs of siblings, that may each be a post."""
    alike: defaultdict[str, list[Node]] = defaultdict(list)
    for node in index.marked:
        if node.roles & MARKS:
            alike[_trail(node)].append(node)
    seen: set[tuple[Node, ...]] = set()
    for marks in (*families, *alike.values()):
        for level in _summits(marks, seen):
            yield [(node,) for node in level]
            if runs := _runs(index, level):
                yield runs


def closed_run(index: DomIndex, mark: Node) -> Parts:
    """Find the siblings from a heading such as "1 comment" to the byline of the only post."""
    run = [mark]
    for element in islice(mark.element.itersiblings(preceding=True), MAX_PARTS):
        node = index.by_element.get(element)
        if not node or node.shape == mark.shape:
            break
        if is_announcement(node):
            return tuple(reversed(run)) if len(run) > 1 else ()
        run.append(node)
    return ()


def missed_twins(index: DomIndex, records: Sequence[Record], taken: Container[Node]) -> list[Parts]:
    """Find more posts with the byline of these, in other wrappers: often a level of replies."""
    whole = [record for record in records if len(record.parts) == 1 and record.author_node]
    if 2 * len(whole) <= len(records):
        return []
    model = next((record for record in whole if record.date_node), whole[0])
    missed: list[Node] = []
    for anchor in filter(None, (model.date_node, model.author_node)):
        if anchor.name or (anchor.parent and anchor.parent.name):
            missed += _twins_by(anchor, model, index, records, missed)
    return [(root,) for root in sorted(missed, key=lambda n: n.start) if root not in taken]


def _twins_by(
    anchor: Node, model: Record, index: DomIndex, records: Sequence[Record], others: list[Node]
) -> list[Node]:
    """The elements around each unclaimed mark that is like the model's date or name."""
    author = model.author_node or anchor
    later = index.nodes[records[0].root.start :]
    marks = [node for node in later if node.tag == anchor.tag and node.place == anchor.place]
    # A post's own byline is its first. Any later one in the same markup is a reply's.
    known = set(marks)
    claimed = {next(filter(known.__contains__, record.nodes), None) for record in records}
    height = sum(map(model.holds, anchor.ancestors(MAX_CLIMB)))
    roots, missed = {part for record in records for part in record.parts} | set(others), []
    covered = {node for other in others for node in index.subtree(other, roots)}
    for before, mark, after in zip(marks, marks[1:], [*marks[2:], None], strict=False):
        if mark in claimed or mark in covered:
            continue
        root = mark
        for above in mark.ancestors(height):
            if above in roots or above.holds(before) or (after and _is_in_twin(after, root)):
                break
            root = above
        if root is mark:
            continue
        nodes = index.subtree(root, roots)
        is_signed = any(n.tag == author.tag and n.shape == author.shape for n in nodes)
        is_quoted = joint_roles(root.ancestors(4)) & class_roles.QUOTE
        if is_signed and not is_quoted and claimed.isdisjoint(nodes) and _has_more(nodes, model):
            missed.append(root)
    return missed


def _is_in_twin(mark: Node, root: Node) -> bool:
    """Whether a mark is in a later sibling of an element's kind, so that their parent is a list."""
    return any(
        node.parent is root.parent and node is not root and node.shape == root.shape
        for node in mark.ancestors(MAX_CLIMB)
    )


def _has_more(nodes: list[Node], model: Record) -> bool:
    """Whether there is text besides what is in the frame of a post."""
    shapes = {node.shape for node in model.frame if node.own and node.name}
    words = [node for node in nodes if node.own]
    if model.body[0].name and any(node.shape == model.body[0].shape for node in nodes):
        return True
    return bool(model.date) and len(words) > 2 and any(n.shape not in shapes for n in words)


def _trail(node: Node) -> str:
    """The tags from a node up to the nearest one that has a name."""
    trail = node.shape
    if not node.name:
        for ancestor in node.ancestors(4):
            trail += ancestor.shape
            if ancestor.name:
                break
    return trail


def _summits(marks: list[Node], seen: set[tuple[Node, ...]]) -> Iterator[list[Node]]:
    """The levels above the marks from which the next step up merges or mixes the elements."""
    fewest = max(2, len(marks) / MAX_MARKS_A_POST)
    pending = [(marks, 0)] if len(marks) > 1 else []
    while pending:
        level, height = pending.pop()
        if (key := tuple(level)) in seen:
            continue
        seen.add(key)
        by_tag: defaultdict[str, list[Node]] = defaultdict(list)
        for parent in dict.fromkeys(node.parent for node in level):
            if parent and parent.tag not in ("body", "html"):
                by_tag[parent.tag].append(parent)
        if all(n.tag == "li" and n.parent and n.parent.size == n.size for n in level):
            by_tag.clear()  # a chain of single replies, each in a list of its own
        whole = next((above for above in by_tag.values() if len(above) == len(level)), None)
        if not whole or _shapes(whole) > _shapes(level):
            yield _without_wrapper(sorted(level, key=lambda node: node.start))
        if height < MAX_CLIMB:
            pending += [(above, height + 1) for above in by_tag.values() if len(above) >= fewest]


def _without_wrapper(level: list[Node]) -> list[Node]:
    """A mark in the page's header can climb to an element around all the others."""
    first, *rest = level
    is_post = (
        first.roles & (class_roles.ANY_POST | class_roles.TYPED) or first.shape == rest[0].shape
    )
    # What holds the others' twin as well is their list, whatever its name.
    before = rest[0].element.getprevious() if rest[0].parent is first else None
    is_list = before is not None and (before.get("class") or None) == rest[0].name
    return rest if first.holds(rest[-1]) and (is_list or not is_post) else level


def _shapes(level: list[Node]) -> int:
    return len({node.shape for node in level})


def _runs(index: DomIndex, level: Sequence[Node]) -> list[Parts]:
    """Where nothing wraps a post, share the siblings between the marked elements among them."""
    families: dict[Node, list[Node]] = defaultdict(list)
    for node in level:
        families[node.parent or node].append(node)
    families = {parent: _announced(index, heads) for parent, heads in families.items()}
    gaps = {
        a: list(islice(index.siblings_from(a.end, b.start), MAX_PARTS))
        for heads in families.values()
        for a, b in pairwise(heads)
    }
    # Marks that mostly have a parent to themselves, or no text between them, are wrapped.
    filled = sum(any(node.size for node in gap) for gap in gaps.values())
    marks = sum(map(len, families.values()))
    if not gaps or filled < 0.8 * len(gaps) or len(gaps) < 0.25 * marks:
        return []
    between = {node.shape for gap in gaps.values() for node in gap}
    runs = [
        run
        for parent, heads in families.items()
        for run in _family_runs(index, parent, heads, [gaps[h] for h in heads[:-1]], between)
    ]
    return sorted(runs, key=lambda run: run[0].start)


def _announced(index: DomIndex, heads: list[Node]) -> list[Node]:
    """An article and its trackbacks may be signed like the comments, but above their heading."""
    between = index.siblings_from(heads[0].end, heads[-1].start)
    headings = list(islice(filter(is_announcement, between), 2))
    if len(headings) != 1 or len(heads) < 3:  # else it may be a part of each post
        return heads
    return [head for head in heads if head.start > headings[0].start]


def _family_runs(
    index: DomIndex, parent: Node, heads: list[Node], gaps: list[list[Node]], between: set[str]
) -> Iterator[Parts]:
    """What comes before the first mark and after the last shows where in a post the mark is."""
    before = list(index.siblings_from(parent.start + 1, heads[0].start))[::-1]
    before = _while_in(between, before[: max(map(len, gaps), default=MAX_PARTS)])[::-1]
    after = list(islice(index.siblings_from(heads[-1].end, parent.end), MAX_PARTS))
    after = _while_in(between, after)
    leading = {node.shape for node in before} - {node.shape for node in after}
    # Text after the last mark is only a notice if all posts start alike, straight after a mark.
    opening = {node.shape for gap in (before, *gaps) for node in gap[:1]}
    starts_alike = len(opening) == 1 and opening <= leading and any(node.size for node in before)
    ends_post = bool(leading) and (starts_alike or not any(node.size for node in after))
    lead = before if leading else []
    for head, gap in zip(heads, [*gaps, after], strict=True):
        cut = 0 if ends_post else len(gap) - len(_while_in(leading, gap[::-1]))
        yield (*lead, head, *gap[:cut])
        lead = gap[cut:]


def _while_in(shapes: set[str], nodes: list[Node]) -> list[Node]:
    end = next((at for at, node in enumerate(nodes) if node.shape not in shapes), len(nodes))
    return nodes[:end]
