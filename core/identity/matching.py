"""Matching the posts on a page with those that are stored of its thread.

No single sign is trusted. Ids may count places, names are replaced, shown times shift, texts are
edited and short ones recur. So posts that agree in several signs are matched first. They show which
signs have changed on this page, and between which stored posts the others must lie.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ugcmill.core.identity.ids import (
    fingerprint,
    is_deleted_account,
    is_distinctive,
    is_placeholder,
    letters,
    places_of,
    plain_name,
)
from ugcmill.core.identity.times import TimeMatch, compare_times, exact_minute
from ugcmill.core.records import Block, Kind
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


class Signs(NamedTuple):
    """What a found post and a stored one agree in. None: the sign is missing or not trusted."""

    same_id: bool | None
    same_author: bool | None
    same_text: bool
    time: TimeMatch
    place: Place
    distance: int  # from the position that the neighbours suggest


Pair = tuple[int, int]  # indexes of a found post and a stored one
Rule = Callable[[int, int, Signs], bool]


def match_posts(
    found: Sequence[Block],
    stored: Sequence[StoredPost],
    *,
    lasting_ids: bool | None = None,
    ordered: bool = True,
) -> dict[int, StoredPost]:
    """Find the stored post for each found one that has one, by its index on the page.

    `lasting_ids` says whether ids stay with their posts, as those of an API do, or count places.
    By default the page shows which. Unless `ordered`, neighbours say nothing, as in a table.
    """
    if not found or not stored:
        return {}
    matched = _Matcher(found, stored, lasting_ids, ordered).run()
    return {index: stored[other] for index, other in matched.items()}


def _same_author(found: str | None, stored: str | None) -> bool | None:
    if found and plain_name(found) == plain_name(stored):
        return None if is_placeholder(found) else True
    return None if not stored or is_placeholder(found) else False


class _Matcher:
    def __init__(
        self,
        found: Sequence[Block],
        stored: Sequence[StoredPost],
        lasting_ids: bool | None,
        ordered: bool,
    ) -> None:
        self.found, self.stored, self.ordered = found, stored, ordered
        self.matched: dict[int, int] = {}
        self.taken: set[int] = set()
        self.neighbours: tuple[list[int], list[int]] = [], []  # matched indexes, by `provisional`
        self.extent: dict[bool, tuple[int, int]] = {}  # their lowest and highest position
        self.names: set[tuple[str | None, str | None]] = set()  # as shown and as stored
        self.direction = 1
        self.found_letters = [letters(post.own_text) for post in found]
        self.stored_letters = [letters(post.own_text) for post in stored]
        self.ids_last = (
            not places_of([p.source_id for p in found]) if lasting_ids is None else lasting_ids
        )
        self.changed: set[str] = set()
        self.changed = self._changed_signs() - ({"id"} if lasting_ids else set())

    def run(self) -> dict[int, int]:
        self._match(self._is_named_by_id, self._by_id)
        self._match(self._is_unmistakable, self._by_text)
        self._find_direction()
        self._match(self._is_in_repeated_stretch, self._by_text)
        self._match(self._is_same_text_in_place, self._by_text)
        self._match(self._is_edited, self._by_wording)
        self._match(self._is_same_text_in_place, self._by_text)  # now with more neighbours
        self._match(self._is_rewritten, self._by_id, self._by_minute, self._by_place)
        return self.matched

    # The rules, from the surest to the least sure.

    def _is_named_by_id(self, i: int, j: int, signs: Signs) -> bool:
        if not (self.ids_last and signs.same_id):
            return False
        return signs.same_text or not self._contradicts(i, j, signs) or self._is_similar(i, j)

    def _is_unmistakable(self, i: int, j: int, signs: Signs) -> bool:
        if signs.same_author is False or self._has_other_id(signs):
            return False
        if not is_distinctive(self.found[i].own_text):
            return bool(signs.same_author) and signs.time is TimeMatch.SAME_MINUTE
        if signs.time is TimeMatch.SHIFTED:
            return not self.stored[j].seen_elsewhere
        return signs.time is not TimeMatch.DIFFERENT

    def _is_in_repeated_stretch(self, i: int, j: int, signs: Signs) -> bool:
        """Whether another page has just shown it among the same neighbours."""
        other = self.stored[j]
        if not (other.seen_elsewhere and self._may_be_repeated(i, other, signs)):
            return False
        sides = (
            k for k in self._sides(i, False) + self._sides(i, True) if k > 0
        )  # 0 may be pinned
        beside = ((k, self.stored[self.matched[k]]) for k in sides)
        shifts = {(post.page, post.slot - k) for k, post in beside if post.seen_elsewhere}
        return (other.page, other.slot - i) in shifts

    def _is_same_text_in_place(self, i: int, j: int, signs: Signs) -> bool:
        post, other = self.found[i], self.stored[j]
        if self._has_other_id(signs):
            return False
        if other.seen_elsewhere:  # the page repeats it, or somebody said the same again
            return self._may_be_repeated(i, other, signs) and self._is_repeated(i, other, signs)
        near, distinctive = signs.place <= Place.NEAR, is_distinctive(post.own_text)
        at_home = near or (other.same_page and signs.place is Place.UNKNOWN)
        if signs.same_author is False:  # renamed
            sure = signs.time is TimeMatch.SAME_MINUTE or signs.place is Place.ENCLOSED
            return signs.time < TimeMatch.DIFFERENT and (sure or (distinctive and at_home))
        if is_placeholder(post.author) and not self._is_known_as(other, post):
            # Only its place says that it is not another "Thanks" by a guest.
            is_alone = is_deleted_account(post.author) and not self._has_long_posts
            is_placed = at_home and (distinctive or is_alone)
            if not (
                is_placed or signs.place <= Place.ADJACENT or signs.time is TimeMatch.SAME_MINUTE
            ):
                return False
        if signs.time is TimeMatch.DIFFERENT:
            vague = post.relative_date or other.relative_date
            return signs.place is Place.ENCLOSED or (at_home and (distinctive or vague))
        if signs.time is TimeMatch.SAME_MINUTE:
            return True
        is_review = post.kind is Kind.REVIEW and signs.same_author  # one each, in any order
        return bool(at_home or is_review or self._may_have_moved(j, signs))

    def _is_edited(self, i: int, j: int, signs: Signs) -> bool:
        other = self.stored[j]
        if signs.same_text or other.seen_elsewhere:
            return False
        # A better extractor may correct both the name and the text.
        is_reread = signs.time is TimeMatch.SAME_MINUTE and is_distinctive(other.own_text)
        if (signs.same_author is False and not is_reread) or self._has_other_id(signs):
            return False
        if signs.time is TimeMatch.DIFFERENT and signs.place is not Place.ENCLOSED:
            return False
        at_home = signs.place <= Place.NEAR or (other.same_page and signs.place is Place.UNKNOWN)
        moved = is_distinctive(other.own_text) and self._may_have_moved(j, signs)
        return (at_home or moved) and self._is_similar(i, j)

    def _is_rewritten(self, i: int, j: int, signs: Signs) -> bool:
        other = self.stored[j]
        if other.seen_elsewhere or other.gone or signs.same_id is False:
            return False
        enclosed, in_time = signs.place is Place.ENCLOSED, signs.time <= TimeMatch.POSSIBLE
        if not signs.same_author:
            unnamed = signs.same_author is None and signs.time is TimeMatch.SAME_MINUTE
            nameless = not (other.author or self.found[i].author) and in_time and signs.same_id
            return enclosed and bool(unnamed or nameless)
        if signs.time is TimeMatch.SAME_MINUTE:
            return signs.place <= Place.NEAR or other.same_page or other.may_have_moved
        # At an end, the place of a deleted post soon goes to a new one.
        amid = signs.time is not TimeMatch.DIFFERENT and not self._is_at_an_end(other)
        has_its_id = signs.same_id and other.same_page and signs.place is Place.ADJACENT
        is_placed = bool(enclosed or has_its_id) and not other.missed
        return is_placed and (amid or signs.time is TimeMatch.SAME_DAY)

    def _has_other_id(self, signs: Signs) -> bool:
        return self.ids_last and signs.same_id is False

    def _contradicts(self, i: int, j: int, signs: Signs) -> bool:
        """Whether, for all their one id, two posts with different texts seem to be two."""
        if signs.same_author is None:
            return signs.time is TimeMatch.DIFFERENT or self.stored[j].seen_elsewhere
        return not signs.same_author

    def _may_have_moved(self, j: int, signs: Signs) -> bool:
        if signs.place is Place.ELSEWHERE:
            return False
        is_twin = signs.same_text and signs.same_id is False
        dated = signs.time <= TimeMatch.SAME_DAY and not is_twin
        return self.stored[j].may_have_moved or dated

    def _is_known_as(self, other: StoredPost, post: Block) -> bool:
        """Whether a stored post's writer has been shown under this post's name."""
        if not other.author or plain_name(other.author) == plain_name(post.author):
            return True
        if other.fingerprint == fingerprint(post.author, post.own_text):
            return True
        return (post.author, other.author) in self.names

    def _is_at_an_end(self, other: StoredPost) -> bool:
        """Whether new posts may appear where it was: first, under a pinned post, or last."""
        return not 2 < other.position < self._last_position

    @cached_property
    def _last_position(self) -> int:
        return max((p.position for p in self.stored if not (p.gone or p.provisional)), default=0)

    @cached_property
    def _has_long_posts(self) -> bool:
        return any(is_distinctive(post.own_text) for post in self.found)

    def _may_be_repeated(self, i: int, other: StoredPost, signs: Signs) -> bool:
        """Whether nothing differs, as nothing should between two pages of one run."""
        post = self.found[i]
        ids_agree = len({post.source_id, other.source_id} - {None}) < 2
        return ids_agree and signs.time <= TimeMatch.POSSIBLE and self._is_known_as(other, post)

    def _is_repeated(self, i: int, other: StoredPost, signs: Signs) -> bool:
        """Whether a post that another page has just shown is here again, and is not its twin."""
        if i == 0 and other.slot == other.position == 1:  # pinned
            return True
        pushed = i == 0 and other.slot >= len(self.found) - 1
        pulled = i == len(self.found) - 1 and other.slot == 1
        if (pushed or pulled) and signs.place <= Place.ADJACENT:  # between the two requests
            return True
        return other.page in self._pages_like_this

    @cached_property
    def _pages_like_this(self) -> set[int | None]:
        """The pages that have no text which this one lacks, or all of its several texts."""
        pages, shown = defaultdict(set), {*self.found_letters}
        for post, text in zip(self.stored, self.stored_letters, strict=True):
            pages[post.page].add(text)
        several = len(self.found) > 1
        return {p for p, texts in pages.items() if texts <= shown or (several and shown <= texts)}

    # Signs

    def _signs(self, i: int, j: int) -> Signs:
        post, other = self.found[i], self.stored[j]
        has_ids = post.source_id and other.source_id and "id" not in self.changed
        author = _same_author(post.author, other.author)
        time = compare_times(post.date, post.relative_date, other.date, other.relative_date)
        if post.kind is Kind.TEXT or (time is TimeMatch.DIFFERENT and "time" in self.changed):
            time = TimeMatch.POSSIBLE
        return Signs(
            post.source_id == other.source_id if has_ids else None,
            None if author is False and "author" in self.changed else author,
            self.found_letters[i] == self.stored_letters[j],
            time,
            *self._place(i, other),
        )

    def _changed_signs(self) -> set[str]:
        """What the page now shows differently, going by the long texts that it has kept."""
        uses, shown_ids = Counter(self.stored_letters), {post.source_id for post in self.found}
        uses.update(self.found_letters)
        counts: Counter[str] = Counter()
        for i, j in self._by_text():
            post, other = self.found[i], self.stored[j]
            if uses[self.found_letters[i]] > 2 or not is_distinctive(post.own_text):
                continue
            signs = self._signs(i, j)
            counts["kept"] += 1
            counts["author"] += signs.same_author is False
            counts["time"] += signs.time is TimeMatch.DIFFERENT
            if signs.same_id is False and signs.same_author is not False:
                in_time = signs.time is not TimeMatch.DIFFERENT
                sure = other.same_page or other.source_id in shown_ids or not self.ids_last
                counts["id"] += in_time * (1 + sure)
        for i, j in self._by_id():
            signs = self._signs(i, j)
            if not signs.same_text and self._contradicts(i, j, signs):
                counts["id"] += 1 + (not self.ids_last)
        changed = {s for s in ("author", "time") if counts[s] >= max(2, counts["kept"] / 2 + 1)}
        return changed | ({"id"} if counts["id"] >= 2 else set())

    def _place(self, i: int, other: StoredPost) -> tuple[Place, int]:
        sides = self._sides(i, other.provisional)
        if not (sides and self.ordered):
            return Place.UNKNOWN, 0
        # For each side: how many steps away the two are in storage, and on the page.
        steps = [(self.direction * (other.position - self._position(k)), i - k) for k in sides]
        errors = [abs(stored - shown) for stored, shown in steps]
        in_order = all(stored * shown > 0 for stored, shown in steps)
        lowest, highest = self.extent[other.provisional]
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

    def _sides(self, i: int, provisional: bool) -> list[int]:
        """The nearest matched posts before and after one."""
        neighbours = self.neighbours[provisional]
        at = bisect_left(neighbours, i)
        return neighbours[max(at - 1, 0) : at + 1]

    def _position(self, i: int) -> int:
        return self.stored[self.matched[i]].position

    def _find_direction(self) -> None:
        positions = list(map(self._position, self.neighbours[False]))
        falling = sum(b < a for a, b in pairwise(positions))
        self.direction = -1 if 2 * falling >= len(positions) > 1 else 1

    @cached_property
    def _pairs(self) -> tuple[list[set[str]], list[set[str]], set[str]]:
        """The word pairs of each found and each stored post, and those of a template."""
        found, stored = ([word_pairs(p.own_text) for p in s] for s in (self.found, self.stored))
        counts = (Counter(pair for pairs in side for pair in pairs) for side in (found, stored))
        return found, stored, {p for c in counts for p, uses in c.items() if uses >= TEMPLATE_USES}

    def _is_similar(self, i: int, j: int) -> bool:
        found, stored, template = self._pairs
        ours, theirs = found[i], stored[j]
        shared, shorter = ours & theirs, min(ours, theirs, key=len)
        dice = 2 * len(shared) / (len(ours) + len(theirs))
        # An edit often only adds: "EDIT: solved it, here is how".
        kept = 0.75 * len(shared) / len(shorter) if len(shared) >= 4 else 0
        telling = min(len(ours - template), len(theirs - template))
        return max(dice, kept) >= MIN_SIMILARITY and 2 * len(shared - template) >= telling > 0

    # Pairs that are worth comparing

    def _left(self) -> tuple[list[int], list[int]]:
        found = [i for i in range(len(self.found)) if i not in self.matched]
        return found, [j for j in range(len(self.stored)) if found and j not in self.taken]

    def _sharing(
        self, of_found: Callable[[int], Hashable], of_stored: Callable[[int], Hashable]
    ) -> Iterator[Pair]:
        found, stored = self._left()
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

    def _by_id(self) -> Iterator[Pair]:
        return self._sharing(lambda i: self.found[i].source_id, lambda j: self.stored[j].source_id)

    def _by_text(self) -> Iterator[Pair]:
        # With the name too, since a hundred people may have written "+1".
        yield from self._sharing(
            lambda i: (self.found[i].author, self.found_letters[i]),
            lambda j: (self.stored[j].author, self.stored_letters[j]),
        )
        pairs = self._sharing(self.found_letters.__getitem__, self.stored_letters.__getitem__)
        yield from ((i, j) for i, j in pairs if self.found[i].author != self.stored[j].author)

    def _by_minute(self) -> Iterator[Pair]:
        def minute(post: Block | StoredPost) -> str | None:
            return exact_minute(post.date, post.relative_date)

        return self._sharing(lambda i: minute(self.found[i]), lambda j: minute(self.stored[j]))

    def _by_place(self) -> Iterator[Pair]:
        def expected(i: int) -> int | None:
            return self._position(i - 1) + self.direction if i - 1 in self.matched else None

        return self._sharing(expected, lambda j: self.stored[j].position)

    def _by_wording(self) -> Iterator[Pair]:
        found, stored = self._left()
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

    def _match(self, rule: Rule, *sources: Callable[[], Iterable[Pair]]) -> None:
        """Match the pairs that a rule accepts, the best agreeing first."""
        ranked = []
        for order, (i, j) in enumerate(pair for source in sources for pair in source()):
            if rule(i, j, signs := self._signs(i, j)):
                other = self.stored[j]
                doubts = (signs.same_author is not True, max(signs.time, TimeMatch.SAME_DAY))
                where = (other.seen_elsewhere, signs.place, other.gone, signs.distance)
                closest = (signs.time, not other.same_page, signs.same_id is not True)
                ranked.append((doubts, where, closest, order, i, j))
        for *_, i, j in sorted(ranked):
            if i not in self.matched and j not in self.taken:
                self.matched[i] = j
                self.taken.add(j)
                self.names.add((self.found[i].author, self.stored[j].author))
                position, provisional = self.stored[j].position, self.stored[j].provisional
                if i == 0 and position == 1 and self.stored[j].may_be_pinned:
                    continue  # it says nothing of where the others lie
                insort(self.neighbours[provisional], i)
                lowest, highest = self.extent.get(provisional, (position, position))
                self.extent[provisional] = min(lowest, position), max(highest, position)
