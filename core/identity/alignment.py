"""Which posts of a page are matched with stored ones so far, and which pairs to try next.

Throughout, `i` is the index of a found post and `j` that of a stored one.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

from ugcmill.core.identity.ids import (
    letters,
)
from ugcmill.core.identity.times import exact_minute
from ugcmill.core.records import Block
from ugcmill.core.text.similarity import word_pairs

MIN_SIMILARITY = 0.6
TEMPLATE_USES = 3  # a pair of words in so many posts says nothing about which is which
NEARBY = 20  # posts that may have been deleted between two neighbours
MAX_RIVALS = 20  # stored posts that one post is compared with, for each kind of sign


@dataclass(frozen=True, slots=True)
class StoredPost:
    """A stored post that the page may show."""

    id: str
    source_id: str | None
    author: str | None
    date: str | None
    relative_date: bool
    own_text: str
    position: int
    fingerprint: int = 0  # of the post as it was shown, perhaps without its writer's name
    page: int | None = None  # any number for the URL that showed it last
    slot: int = 0  # its place on that page
    same_page: bool = False  # which is the page in hand
    seen_elsewhere: bool = False  # another page has shown it in this run
    missed: bool = False  # that page has since been read without it
    may_have_moved: bool = False  # as when its page is yet to be read
    provisional: bool = False  # it is new in this run, so its position is only among such posts
    gone: bool = False

    @property
    def may_be_pinned(self) -> bool:
        """Tell whether it may be shown on this page as well as on its own."""
        return not (self.same_page or self.missed)


class Place(IntEnum):
    """Where a stored post lies among those that the neighbours on the page were matched with."""

    ENCLOSED = 0  # just where both neighbours say
    ADJACENT = 1  # just where one says
    NEAR = 2
    UNKNOWN = 3
    ELSEWHERE = 4


Pair = tuple[int, int]  # indexes of a found post and a stored one


class Alignment:
    """The matches between the posts on a page and the stored ones, as they are being made."""

    def __init__(self, found: Sequence[Block], stored: Sequence[StoredPost], ordered: bool) -> None:
        self.found, self.stored, self._ordered = found, stored, ordered
        self.found_letters = [letters(post.own_text) for post in found]
        self.stored_letters = [letters(post.own_text) for post in stored]
        self.matched: dict[int, int] = {}
        self._taken: set[int] = set()
        self._neighbours: tuple[list[int], list[int]] = [], []  # matched indexes, by `provisional`
        self._extent: dict[bool, tuple[int, int]] = {}  # their lowest and highest position
        self._direction = 1

    def add(self, i: int, j: int) -> bool:
        """Match two posts, unless one has a match already. Tell whether they were matched."""
        if i in self.matched or j in self._taken:
            return False
        self.matched[i] = j
        self._taken.add(j)
        position, provisional = self.stored[j].position, self.stored[j].provisional
        # A pinned post says nothing of where the others lie.
        if not (i == 0 and position == 1 and self.stored[j].may_be_pinned):
            insort(self._neighbours[provisional], i)
            lowest, highest = self._extent.get(provisional, (position, position))
            self._extent[provisional] = min(lowest, position), max(highest, position)
        return True

    def place(self, i: int, other: StoredPost) -> tuple[Place, int]:
        """Give a stored post's place, and how far it is from where the neighbours put it."""
        sides = self.sides(i, other.provisional)
        if not (sides and self._ordered):
            return Place.UNKNOWN, 0
        # For each side: how many steps away the two are in storage, and on the page.
        steps = [(self._direction * (other.position - self._position(k)), i - k) for k in sides]
        errors = [abs(stored - shown) for stored, shown in steps]
        in_order = all(stored * shown > 0 for stored, shown in steps)
        lowest, highest = self._extent[other.provisional]
        if not any(errors):
            place = Place.ENCLOSED if len(sides) == 2 else Place.ADJACENT
        elif not min(errors):
            place = Place.ADJACENT
        elif in_order and min(errors) <= NEARBY:
            place = Place.NEAR
        else:  # within the page's own stretch, votes may have changed the order
            inside = lowest < other.position < highest
            place = Place.UNKNOWN if in_order or inside else Place.ELSEWHERE
        return place, min(errors)

    def sides(self, i: int, provisional: bool) -> list[int]:
        """List the nearest matched posts before and after one."""
        neighbours = self._neighbours[provisional]
        at = bisect_left(neighbours, i)
        return neighbours[max(at - 1, 0) : at + 1]

    def _position(self, i: int) -> int:
        return self.stored[self.matched[i]].position

    def find_direction(self) -> None:
        """Note whether the page shows the posts matched so far in their order, or reversed."""
        positions = list(map(self._position, self._neighbours[False]))
        falling = sum(b < a for a, b in pairwise(positions))
        self._direction = -1 if 2 * falling >= len(positions) > 1 else 1

    @cached_property
    def _pairs(self) -> tuple[list[set[str]], list[set[str]], set[str]]:
        """The word pairs of each found and each stored post, and those of a template."""
        found, stored = ([word_pairs(p.own_text) for p in s] for s in (self.found, self.stored))
        counts = (Counter(pair for pairs in side for pair in pairs) for side in (found, stored))
        return found, stored, {p for c in counts for p, uses in c.items() if uses >= TEMPLATE_USES}

    def is_similar(self, i: int, j: int) -> bool:
        """Tell whether one text may be an edit of the other."""
        found, stored, template = self._pairs
        ours, theirs = found[i], stored[j]
        shared, shorter = ours & theirs, min(ours, theirs, key=len)
        dice = 2 * len(shared) / (len(ours) + len(theirs))
        # An edit often only adds: "EDIT: solved it, here is how".
        kept = 0.75 * len(shared) / len(shorter) if len(shared) >= 4 else 0
        telling = min(len(ours - template), len(theirs - template))
        return max(dice, kept) >= MIN_SIMILARITY and 2 * len(shared - template) >= telling > 0

    def by_id(self) -> Iterator[Pair]:
        """Pair unmatched posts that have the same id on their site."""
        return self._sharing(lambda i: self.found[i].source_id, lambda j: self.stored[j].source_id)

    def by_text(self) -> Iterator[Pair]:
        """Pair unmatched posts that have the same text."""
        # With the name too, since a hundred people may have written "+1".
        yield from self._sharing(
            lambda i: (self.found[i].author, self.found_letters[i]),
            lambda j: (self.stored[j].author, self.stored_letters[j]),
        )
        pairs = self._sharing(self.found_letters.__getitem__, self.stored_letters.__getitem__)
        yield from ((i, j) for i, j in pairs if self.found[i].author != self.stored[j].author)

    def by_minute(self) -> Iterator[Pair]:
        """Pair unmatched posts that were written in the same minute."""

        def minute(post: Block | StoredPost) -> str | None:
            return exact_minute(post.date, post.relative_date)

        return self._sharing(lambda i: minute(self.found[i]), lambda j: minute(self.stored[j]))

    def by_place(self) -> Iterator[Pair]:
        """Pair a post that follows a matched one with the post that follows it in storage."""

        def expected(i: int) -> int | None:
            return self._position(i - 1) + self._direction if i - 1 in self.matched else None

        return self._sharing(expected, lambda j: self.stored[j].position)

    def by_wording(self) -> Iterator[Pair]:
        """Pair each unmatched post with the few that share most of its word pairs."""
        found, stored = self._unmatched()
        if not (stored := [j for j in stored if not self.stored[j].seen_elsewhere]):
            return
        found_pairs, stored_pairs, template = self._pairs
        holders = defaultdict(list)
        for j in stored:
            for pair in stored_pairs[j] - template:
                holders[pair].append(j)
        for i in found:
            shared = Counter(j for pair in found_pairs[i] for j in holders.get(pair, ()))
            yield from ((i, j) for j in sorted(shared, key=lambda j: (-shared[j], j))[:5])

    def _unmatched(self) -> tuple[list[int], list[int]]:
        found = [i for i in range(len(self.found)) if i not in self.matched]
        return found, [j for j in range(len(self.stored)) if found and j not in self._taken]

    def _sharing(
        self, of_found: Callable[[int], Hashable], of_stored: Callable[[int], Hashable]
    ) -> Iterator[Pair]:
        found, stored = self._unmatched()
        holders = defaultdict(list)
        for j in sorted(
            stored, key=lambda j: (not self.stored[j].same_page, self.stored[j].position)
        ):
            holders[of_stored(j)].append(j)
        earlier: Counter[Hashable] = Counter()
        for i in found:
            if (value := of_found(i)) is not None and (rivals := holders.get(value)):
                start = max(min(earlier[value] - MAX_RIVALS // 2, len(rivals) - MAX_RIVALS), 0)
                earlier[value] += 1
                yield from ((i, j) for j in rivals[start : start + MAX_RIVALS])
