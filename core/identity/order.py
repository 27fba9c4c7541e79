"""The order of a thread's posts: when a run has read only some pages, and as nested replies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from ugcmill.core.records import Block


class Placed(NamedTuple):
    number: int
    slot: tuple[int, int]  # the page that showed it last, and where on it
    position: int  # in the order so far
    fresh: bool  # the latest run saw it
    new: bool  # and no earlier one did


def reading_order(posts: Iterable[Placed]) -> list[int]:
    """Order posts as the latest run saw them, and keep the others between their neighbours.

    The slots of the others are out of date, since each new or deleted post moves the rest.
    """
    fresh, stale = list[Placed](), list[Placed]()
    for post in posts:
        (fresh if post.fresh else stale).append(post)
    fresh.sort(key=lambda post: (post.slot, post.number), reverse=True)
    stale.sort(key=lambda post: (post.position, post.number))
    ordered: list[int] = []  # from the end
    earlier = [post.position for post in reversed(fresh) if not post.new]
    on_top = _on_top(fresh[::-1])
    for post in fresh:
        if not post.new:
            earlier.pop()
        while stale and _follows(stale[-1], post, earlier[-1] if earlier else None, on_top):
            ordered.append(stale.pop().number)
        ordered.append(post.number)
    return [post.number for post in stale] + ordered[::-1]


def _on_top(fresh: Sequence[Placed]) -> set[int]:
    """The new posts that begin the first page, perhaps under a pinned one, and push the rest."""
    if fresh and fresh[0].slot[1] == 0:  # an imported opening post, put before all places
        return {fresh[0].number}
    if not fresh or fresh[0].slot not in ((0, 1), (1, 1)):
        return set()
    return {post.number for post in takewhile(lambda p: p.new, fresh[not fresh[0].new :])}


def _follows(stale: Placed, fresh: Placed, earlier: int | None, on_top: set[int]) -> bool:
    if not fresh.new:
        return stale.position > fresh.position
    is_later = earlier is None or stale.position > earlier
    # Places on a numbered page shift. Those in an API's answer or a table do not.
    is_beyond = stale.slot[0] > fresh.slot[0] if fresh.slot[0] else stale.slot >= fresh.slot
    return is_later and (fresh.number in on_top or is_beyond)


def sort_direction(posts: Sequence[Block]) -> int:
    """Tell from a page's dates whether the oldest post comes first (1), or the newest (-1)."""
    dates = [post.date for post in posts[1:] if post.date and not post.parent_id]  # 0 may be pinned
    steps = {1 if a < b else -1 for a, b in pairwise(dates) if a[: len(b)] != b[: len(a)]}
    return steps.pop() if len(steps) == 1 else 0


class ReplyPlace(NamedTuple):
    id: str
    depth: int  # 0 unless it answers a post of its thread


def nested(parents: Mapping[str, str | None]) -> Iterator[ReplyPlace]:
    """Give each id once, followed by its replies, and otherwise in the order given."""
    replies = defaultdict(list)
    for id_, parent in parents.items():
        replies[parent if parent in parents else None].append(id_)
    seen = set()
    for root in (*replies[None], *parents):  # no root leads to posts that answer each other
        waiting = [ReplyPlace(root, 0)]
        while waiting:
            if (place := waiting.pop()).id not in seen:
                seen.add(place.id)
                yield place
                waiting += (ReplyPlace(id_, place.depth + 1) for id_ in reversed(replies[place.id]))
