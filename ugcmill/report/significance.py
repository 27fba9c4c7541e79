"""Whether two groups of posts differ by more than chance."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from ugcmill.annotate.themes.novelty import log_ways

MIN_RATIO = 1.2  # of two shares; less is no news, however sure
MIN_STARS = 0.15  # and likewise between two mean ratings

Subset = NDArray[np.bool_]  # for each post, whether it belongs


class Shares(NamedTuple):
    hits: int
    posts: int
    other_hits: int
    other_posts: int
    chance: float  # of so large a difference where there is none; 1 if it is too small to matter

    @property
    def is_higher(self) -> bool:
        return self.hits * self.other_posts > self.other_hits * self.posts


def compare_shares(hit: Subset, these: Subset, others: Subset, voices: NDArray[Any]) -> Shares:
    """Test by Fisher's exact test whether `hit` is as common in one group as in the other.

    Posts with the same number in `voices` answer each other, so they count for less than as many
    separate ones (the design effect of Rao and Scott). One angry thread is thus no trend.
    """
    counts = [int(np.count_nonzero(mask)) for mask in (hit & these, these, hit & others, others)]
    hits, posts, other_hits, other_posts = counts
    low, high = sorted((hits / (posts or 1), other_hits / (other_posts or 1)))
    if not (posts and other_posts) or high <= MIN_RATIO * low:
        return Shares(hits, posts, other_hits, other_posts, 1)
    groups = [_Voices.of(hit, side, voices) for side in (these, others)]
    alike = _correlation(_Voices(*map(np.add, *groups)))
    ours, theirs = (_design_effect(group, alike) for group in groups)
    table = hits / ours, posts / ours, other_hits / theirs, other_posts / theirs
    return Shares(hits, posts, other_hits, other_posts, _fisher(*map(round, table)))


class _Voices(NamedTuple):
    """A group of posts, counted by voice."""

    hits: NDArray[Any]
    sizes: NDArray[Any]

    @classmethod
    def of(cls, hit: Subset, group: Subset, voices: NDArray[Any]) -> "_Voices":
        count = int(voices.max()) + 1
        return cls(*(np.bincount(voices[some], minlength=count) for some in (hit & group, group)))

    @property
    def share(self) -> float:
        return float(self.hits.sum() / self.sizes.sum())

    @property
    def squares(self) -> float:
        """The sum of squares of the voices' hits, each less those that its size would give."""
        return float(((self.hits - self.share * self.sizes) ** 2).sum())


def _correlation(group: _Voices) -> float:
    """Give the intraclass correlation: how far two posts of one voice go together, 0 to 1."""
    sizes, variance = group.sizes, group.share * (1 - group.share)
    scale = sizes @ (sizes - 1) * variance
    return float(np.clip((group.squares - sizes.sum() * variance) / scale, 0, 1)) if scale else 0.0


def _design_effect(group: _Voices, correlation: float) -> float:
    """Give the number of a group's posts that count as one independent post.

    `correlation` is that of both groups, since a voice that fills one does not stand out in it.
    """
    share, sizes, posts = group.share, group.sizes, group.sizes.sum()
    count, expected = np.count_nonzero(sizes), 1 + (sizes @ sizes / posts - 1) * correlation
    if share in (0, 1) or count in (1, posts):
        return float(expected)
    spread = group.squares * count / (count - 1)
    return float(max(expected, spread / (posts * share * (1 - share))))


def _fisher(hits: int, posts: int, other_hits: int, other_posts: int) -> float:
    """Give the p-value of Fisher's exact test, as twice the smaller tail."""
    total = hits + other_hits
    ours = np.arange(max(0, total - other_posts), min(total, posts) + 1)
    chances = np.exp(
        log_ways(posts, ours)
        + log_ways(other_posts, total - ours)
        - log_ways(posts + other_posts, total)
    )
    return min(1.0, 2 * float(min(chances[ours <= hits].sum(), chances[ours >= hits].sum())))


def compare_means(ours: NDArray[Any], theirs: NDArray[Any]) -> float:
    """Give the chance of so large a difference between two mean ratings, by Welch's test."""
    gap = abs(ours.mean() - theirs.mean())
    # Ten posts that all give one star do not show that the next one would.
    errors = [max(side.var(ddof=1), 0.25) / len(side) for side in (ours, theirs)]
    freedom = sum(errors) ** 2 / (
        errors[0] ** 2 / (len(ours) - 1) + errors[1] ** 2 / (len(theirs) - 1)
    )
    return 2 * float(stdtr(freedom, -gap / math.sqrt(sum(errors)))) if gap >= MIN_STARS else 1.0
