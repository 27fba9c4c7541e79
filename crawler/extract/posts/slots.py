"""The same part of a template, across the posts that it produced.

One post says little about which of its words is a name. Several do, in any language: the name
changes from post to post, and the label beside it does not.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ugcmill.crawler.extract import class_roles as roles
from ugcmill.crawler.extract.dom_index import Node
from ugcmill.crawler.extract.posts.record import Record
from ugcmill.crawler.extract.posts.weights import Signs, weigh

SURE = 5.0  # log odds that end the search
Filling = dict[Record, Node]  # a slot's element in each post that has it


class Slot(NamedTuple):
    nodes: Filling
    signs: Signs
    merits: Signs  # signs that rank it among the others, but cannot rule it out


def group_by_slot(
    records: Sequence[Record], keyed: Callable[[Record], Iterable[tuple[Hashable, Node]]]
) -> list[Filling]:
    """Group the elements that have one key, and as many of that key before them in their post."""
    slots: dict[tuple[Hashable, int], Filling] = {}
    for record in records:
        counts: dict[Hashable, int] = {}
        for key, node in keyed(record):
            counts[key] = count = counts.get(key, 0) + 1
            slots.setdefault((key, count), {})[record] = node
    return list(slots.values())


def fill(
    choice: str,
    records: Sequence[Record],
    find_slots: Callable[[Sequence[Record]], Iterable[Slot]],
    read: Callable[[Node], str | None],
) -> dict[Record, tuple[str, Node]]:
    """Read each post's value from the best slot that it has, if that is more likely than not."""
    found: dict[Record, tuple[str, Node]] = {}
    likely, is_cut_short = [], False
    for slot in find_slots(records):
        if (score := weigh(choice, slot.signs)) > 0:
            likely.append((score + weigh(choice, slot.merits), slot.nodes))
            if is_cut_short := score > SURE and len(slot.nodes) == len(records) and not slot.merits:
                break
    for _, nodes in sorted(likely, key=lambda pair: -pair[0]):
        for record, node in nodes.items():
            if record not in found and (value := read(node)):
                found[record] = value, node
    # Those that are left may have a template of their own, as guests and replies do.
    rest = [record for record in records if record not in found]
    if rest and found and (is_cut_short or 2 * len(rest) <= len(records)):
        found |= fill(choice, rest, find_slots, read)
    return found


def is_named_as_remark(node: Node) -> bool:
    """Tell whether an element is named as a comment or reply, and not as a byline or button."""
    return bool(node.roles & (roles.COMMENT | roles.REPLY)) and not node.roles & roles.FURNITURE


def is_in_remark(node: Node, record: Record) -> bool:
    """Tell whether an element is in what is named as a reply, below the post's own text."""
    end = record.body[-1].end
    return node.start >= end and any(
        is_named_as_remark(above) for above in node.ancestors(8) if above.start >= end
    )


def sameness(values: Sequence[str]) -> float:
    """Measure how surely a slot always says the same: two posts may have one writer by chance."""
    return min(len(values) - 1, 3) / 3 if len(set(values)) == 1 else 0.0


def variety(values: Sequence[str]) -> float:
    """Measure how much the values differ, from 0 if none do to 1 if all do."""
    return (len(set(values)) - 1) / max(len(values) - 1, 1)
