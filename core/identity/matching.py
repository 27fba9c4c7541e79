"""Matching the posts on a page with those that are stored of its thread.

No single sign is trusted. Ids may count places, names are replaced, shown times shift, texts are
edited and short ones recur. So posts that agree in several signs are matched first. They show which
signs have changed on this page, and between which stored posts the others must lie.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ugcmill.core.identity.alignment import Alignment, Pair, Place, StoredPost
from ugcmill.core.identity.ids import (
    fingerprint,
    is_deleted_account,
    is_distinctive,
    is_placeholder,
    places_of,
    plain_name,
)
from ugcmill.core.identity.times import TimeMatch, compare_times
from ugcmill.core.records import Block, Kind


class Signs(NamedTuple):
    """What a found post and a stored one agree in. None: the sign is missing or not trusted."""

    same_id: bool | None
    same_author: bool | None
    same_text: bool
    time: TimeMatch
    place: Place
    distance: int  # from the position that the neighbours suggest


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
        self.found, self.stored = found, stored
        self.alignment = Alignment(found, stored, ordered)
        self.names: set[tuple[str | None, str | None]] = set()  # as shown and as stored
        self.ids_last = (
            not places_of([p.source_id for p in found]) if lasting_ids is None else lasting_ids
        )
        self.changed: set[str] = set()
        self.changed = self._changed_signs() - ({"id"} if lasting_ids else set())

    def run(self) -> dict[int, int]:
        """Apply the rules in turn, and give the index of each found post's stored one."""
        alignment = self.alignment
        self._match(self._is_named_by_id, alignment.by_id)
        self._match(self._is_unmistakable, alignment.by_text)
        alignment.find_direction()
        self._match(self._is_in_repeated_stretch, alignment.by_text)
        self._match(self._is_same_text_in_place, alignment.by_text)
        self._match(self._is_edited, alignment.by_wording)
        self._match(self._is_same_text_in_place, alignment.by_text)  # now with more neighbours
        self._match(self._is_rewritten, alignment.by_id, alignment.by_minute, alignment.by_place)
        return alignment.matched

    # The rules, from the surest to the least sure.

    def _is_named_by_id(self, i: int, j: int, signs: Signs) -> bool:
        if not (self.ids_last and signs.same_id):
            return False
        return (
            signs.same_text or not self._contradicts(i, j, signs) or self.alignment.is_similar(i, j)
        )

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
        nearest = self.alignment.sides(i, False) + self.alignment.sides(i, True)
        sides = (k for k in nearest if k > 0)  # 0 may be pinned
        beside = ((k, self.stored[self.alignment.matched[k]]) for k in sides)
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
        return (at_home or moved) and self.alignment.is_similar(i, j)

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
        """Whether two posts with one id and different texts seem to be different posts."""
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
        pages, shown = defaultdict(set), {*self.alignment.found_letters}
        for post, text in zip(self.stored, self.alignment.stored_letters, strict=True):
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
            self.alignment.found_letters[i] == self.alignment.stored_letters[j],
            time,
            *self.alignment.place(i, other),
        )

    def _changed_signs(self) -> set[str]:
        """What the page now shows differently, going by the long texts that it has kept."""
        uses, shown_ids = (
            Counter(self.alignment.stored_letters),
            {post.source_id for post in self.found},
        )
        uses.update(self.alignment.found_letters)
        counts: Counter[str] = Counter()
        for i, j in self.alignment.by_text():
            post, other = self.found[i], self.stored[j]
            if uses[self.alignment.found_letters[i]] > 2 or not is_distinctive(post.own_text):
                continue
            signs = self._signs(i, j)
            counts["kept"] += 1
            counts["author"] += signs.same_author is False
            counts["time"] += signs.time is TimeMatch.DIFFERENT
            if signs.same_id is False and signs.same_author is not False:
                in_time = signs.time is not TimeMatch.DIFFERENT
                sure = other.same_page or other.source_id in shown_ids or not self.ids_last
                counts["id"] += in_time * (1 + sure)
        for i, j in self.alignment.by_id():
            signs = self._signs(i, j)
            if not signs.same_text and self._contradicts(i, j, signs):
                counts["id"] += 1 + (not self.ids_last)
        changed = {s for s in ("author", "time") if counts[s] >= max(2, counts["kept"] / 2 + 1)}
        return changed | ({"id"} if counts["id"] >= 2 else set())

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
            if self.alignment.add(i, j):
                self.names.add((self.found[i].author, self.stored[j].author))
