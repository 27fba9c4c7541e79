"""Tags that a person sets by hand, and counts of all tags."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Origin
from ugcmill.core.errors import NotFoundError, UsageError
from ugcmill.core.gold import NO_LABEL
from ugcmill.core.query import Query
from ugcmill.core.tags import YES, parse_tag
from ugcmill.storage.database import Connection
from ugcmill.storage.posts.context import numbers_of, selected_numbers
from ugcmill.storage.stats.tags import count_tag
from ugcmill.storage.store import Store
from ugcmill.storage.tags import known_tags, save_tags, source_values


@dataclass(slots=True)
class TagCount:
    name: str
    value: str
    posts: int = 0
    origins: dict[str, int] = field(default_factory=dict)  # the posts by where their tag is from


def _by_hand(name: str) -> AnalysisInfo:
    return AnalysisInfo(f"hand:{name}", "", AnalysisKind.TAG, tag=name, origin=Origin.HAND)


def set_tags(
    corpus: Store, typed: Sequence[str], ids: Sequence[str], selection: Query, *, remove: bool
) -> int:
    """Tag the blocks with these ids or else a selection, or take tags off. Gives how many.

    The values replace those that the posts had of that name. NAME=none says that they have none.
    """
    given = defaultdict(list)
    for name, value in map(parse_tag, typed):
        given[name].append(value)
    with corpus.database.write() as connection:
        numbers, changed = _chosen(connection, ids, selection), set[int]()
        for name, values in given.items():
            source, changes = _by_hand(name), dict[int, list[str] | None]()
            if remove:
                for number, had in source_values(connection, source.name, numbers).items():
                    left = [] if None in values else [v for v in had if v not in values]
                    if left != had or not had:
                        changes[number] = left or None
            else:
                kept = [value or YES for value in dict.fromkeys(values) if value != NO_LABEL]
                changes = dict.fromkeys(numbers, kept)
            if changes:
                save_tags(connection, source, changes)
            changed.update(changes)
    return len(changed)


def _chosen(connection: Connection, ids: Sequence[str], selection: Query) -> list[int]:
    if bool(ids) == bool(selection.active()):
        raise UsageError("Say which posts: either with --id, or with filters such as --search.")
    if not ids:
        return list(selected_numbers(connection, selection))
    numbers = numbers_of(connection, ids)
    if missing := [id_ for id_ in ids if id_ not in numbers]:
        raise NotFoundError(f"There is no post with the id {missing[0][:40]}.")
    return list(numbers.values())


def count_tags(corpus: Store, selection: Query) -> list[TagCount]:
    """Count a selection's posts by each value of each tag, the commonest of a tag first."""
    counts: dict[tuple[str, str], TagCount] = {}
    with corpus.database.read() as connection:
        for name in known_tags(connection):
            for value, origin, posts in count_tag(connection, name, selection):
                count = counts.setdefault((name, value), TagCount(name, value))
                count.posts, count.origins[origin] = count.posts + posts, posts
    return sorted(counts.values(), key=lambda count: (count.name, -count.posts, count.value))
