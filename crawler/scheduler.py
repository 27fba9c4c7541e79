"""Which URL to fetch next: the best one of a host that is free, within the page budget."""

import heapq
import math
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

from ugcmill.core.links import SEEDS, Link, LinkRole
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import Block, Label
from ugcmill.core.urls import shape_of
from ugcmill.storage.crawl import frontier
from ugcmill.storage.crawl.frontier import Boost, Entry, Scope
from ugcmill.storage.database import Connection

MAX_UNDER_WAY = 128
DEFAULT_FOLLOWED_PAGES = 1000


@dataclass(slots=True)
class Tally:
    expected: int | None = None  # URLs in all, as far as is known
    visited: int = 0
    ugc: int = 0  # new blocks
    skipped: int = 0  # pages of an archive that the corpus has already

    def count(self, new: Iterable[Block]) -> None:
        """Count one more visit, and its new blocks."""
        self.visited += 1
        self.ugc += sum(block.label is Label.UGC for block in new)


@dataclass(slots=True)
class Budget:
    pages: int  # that are left
    counts_all: bool  # or else seeds and revisits are free

    @classmethod
    def of(cls, max_pages: int | None) -> Self:
        """Give the budget for `--max-pages`, or the default one."""
        return cls(max_pages or DEFAULT_FOLLOWED_PAGES, max_pages is not None)

    def cost(self, entry: Entry) -> int:
        """Give the pages that fetching a URL takes from the budget: 1 or 0."""
        return self.counts_all or not (entry.role in SEEDS or entry.visited)

    def most_shares(self, wanted: int) -> int:
        """Give how many workers can get a share that allows a page."""
        return min(wanted, self.pages) if self.pages or self.counts_all else wanted

    def share_out(self, shares: int) -> list[Self]:
        """Split what is left into even shares."""
        parts = [replace(self, pages=(self.pages + n) // shares) for n in range(shares)]
        self.pages -= sum(share.pages for share in parts)
        return parts


class Scheduler:
    def __init__(self, scope: Scope, budget: Budget, delay: float, until: float = math.inf) -> None:
        self.scope, self._budget, self._until = scope, budget, until
        # With a real delay one request at a time fills it, and keeps the order exact.
        self.per_host = 1 if delay >= 0.5 else 4
        self._busy: defaultdict[str, set[int]] = defaultdict(set)
        self.under_way = 0
        self._offers: dict[str, float] = {}  # no host has anything better than its offer
        self._heap: list[tuple[float, int, str]] = []
        self._turn = count()

    def offer(self, host: str, priority: float = math.inf) -> None:
        """Note that a host has a URL of up to this priority waiting."""
        if priority > self._offers.get(host, -math.inf):
            self._offers[host] = priority
            heapq.heappush(self._heap, (-priority, next(self._turn), host))

    def take(self, connection: Connection) -> Entry | None:
        """Take the best URL of a free host. Give None while all must wait for a visit to end."""
        while self._heap and self.under_way < MAX_UNDER_WAY:
            if (
                self._budget.pages <= 0 and self._budget.counts_all
            ) or time.monotonic() > self._until:
                return None
            negative, _, host = heapq.heappop(self._heap)
            if self._offers.get(host) != -negative:
                continue
            del self._offers[host]
            busy = self._busy.get(host, ())
            if len(busy) >= self.per_host:
                continue
            scope = replace(self.scope, new_links=self._budget.pages > 0)
            best = frontier.best_of(connection, host, scope, len(busy) + 2)
            free = [(priority, entry) for priority, entry in best if entry.id not in busy]
            if not free:
                continue
            priority, entry = free[0]
            if self._heap and priority < -self._heap[0][0] < math.inf:
                self.offer(host, priority)
                continue
            if len(free) > 1:
                self.offer(host, free[1][0])
            self._busy[host].add(entry.id)
            self.under_way += 1
            self._budget.pages -= self._budget.cost(entry)
            return entry
        return None

    def release(self, entry: Entry, requested: bool) -> None:
        """End a visit. One that made no request costs nothing."""
        self._busy[entry.host].discard(entry.id)
        if not self._busy[entry.host]:
            del self._busy[entry.host]
        self.under_way -= 1
        if not requested:
            self._budget.pages += self._budget.cost(entry)
        self.offer(entry.host)

    def expected(self, waiting: int) -> int:
        """Estimate how many of the waiting URLs this run will get to."""
        most = self._budget.pages + self.under_way
        return min(waiting, most) if self._budget.counts_all else waiting


class UrlPatternStats:
    """How much UGC each shape of URL has given, which steers `--follow site`."""

    def __init__(self, connection: Connection, scope: Scope) -> None:
        self._tallies = frontier.shape_yields(connection, scope)

    def _bonus(self, host: str, shape: str) -> int:
        gave, tried = self._tallies.get((host, shape), (0, 0))
        # An untried shape counts as even odds. Coarse steps keep updates rare.
        return 20 * round(9 * ((gave + 0.5) / (tried + 1) - 0.5))

    def learn(self, entry: Entry, outcome: Outcome, queued: Iterable[Link]) -> list[Boost]:
        """Count a visit, and say how to rank its shape and the links that it added."""
        added = defaultdict(list)
        for url in (link.url for link in queued if link.role is LinkRole.SITE):
            added[shape_of(url)].append(url)
        before = self._bonus(entry.host, entry.shape)
        gave, tried = self._tallies.get((entry.host, entry.shape), (0, 0))
        self._tallies[entry.host, entry.shape] = gave + (outcome is Outcome.STORED), tried + 1
        boosts = []
        if (bonus := self._bonus(entry.host, entry.shape)) != before:
            boosts.append(Boost(entry.host, entry.shape, bonus))
        for shape, urls in added.items():
            if bonus := self._bonus(entry.host, shape):
                boosts.append(Boost(entry.host, shape, bonus, urls))
        return boosts
