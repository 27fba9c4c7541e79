"""The share of a group's posts that are flagged, and the ranking of groups by it."""

import heapq
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Z = 1.96  # for 95%


@dataclass(frozen=True, slots=True)
class FlagRate:
    """The flags of one thread, author, site or model."""

    key: str
    name: str | None
    site: str | None
    posts: int  # that a model gave a score
    flagged: int  # of those, with a flag that stands
    upheld: int
    dismissed: int

    @property
    def share(self) -> float:
        return self.flagged / self.posts

    @property
    def at_least(self) -> float:
        """The low end of Wilson's interval, by which 8 of 10 is worse than 1 of 1."""
        share, posts = self.share, self.posts
        spread = Z * math.sqrt(share * (1 - share) / posts + Z**2 / (4 * posts**2))
        return max(0.0, (share + Z**2 / (2 * posts) - spread) / (1 + Z**2 / posts))


RANKINGS: dict[str, Callable[[FlagRate], float]] = {
    "share": lambda rate: rate.at_least,
    "flagged": lambda rate: rate.flagged,
    "upheld": lambda rate: rate.upheld,
}


def worst_rates(rates: Iterable[FlagRate], by: str, limit: int | None, sort: str) -> list[FlagRate]:
    """Order the groups by one of RANKINGS, less the threads and authors with no flag."""
    listed = (rate for rate in rates if rate.flagged or by in ("model", "site"))

    def rank(rate: FlagRate) -> tuple[float, float, str]:
        return -RANKINGS[sort](rate), -rate.at_least, rate.key

    return heapq.nsmallest(limit, listed, key=rank) if limit else sorted(listed, key=rank)
