"""How often a host is asked: our delay, its Crawl-delay, and its Retry-After."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Protocol, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from ugcmill.core.dates import assume_utc, start_of
from ugcmill.core.outcomes import Outcome
from ugcmill.core.records import now
from ugcmill.crawler.middlewares.errors import Postponed, Refused
from ugcmill.crawler.responses import page_of
from ugcmill.storage.crawl.frontier import LONGEST_PAUSE

LONGEST_WAIT = 120.0  # seconds; a host that wants more is left for a later run
UNSTATED_PAUSE = 10.0  # after a 429 without Retry-After; doubles each time
SPREAD = 0.004  # seconds between requests to any two hosts
SENDING_ROUNDS = 8  # of the event loop, in which a request has connected and left
MAX_FAILURES = 6  # in a row; then the host is left for a later run


def retry_after(header: str | None) -> float | None:
    """Read the seconds to wait, from whole seconds or an HTTP date."""
    value = (header or "").strip()
    if value.isdecimal():
        return min(float(value), LONGEST_PAUSE.total_seconds())
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    wait = min(assume_utc(moment) - now(), LONGEST_PAUSE)
    return max(wait.total_seconds(), 0)


def wait_asked(headers: Mapping[str, str]) -> float | None:
    """Read the seconds to wait from Retry-After, or from an API's headers on a used-up quota."""
    if (wait := retry_after(headers.get("retry-after"))) is not None:
        return wait
    prefix = "x-ratelimit" if "x-ratelimit-reset" in headers else "ratelimit"
    reset = headers.get(f"{prefix}-reset", "").strip()
    if not reset or headers.get(f"{prefix}-remaining", "0").strip() != "0":
        return None
    try:  # seconds from now, a Unix time, or a date
        moment = float(reset) if reset.isdecimal() else start_of(reset).timestamp()
    except ValueError:
        return None
    is_time = moment > LONGEST_PAUSE.total_seconds()
    return min(max(moment - now().timestamp() * is_time, 0), LONGEST_PAUSE.total_seconds())


@dataclass(slots=True)
class HostClock:
    """When one host may be asked next, and how it has answered lately."""

    crawl_delay: float = 0.0
    asked_at: float = float("-inf")
    paused_until: float = float("-inf")
    refusals: int = 0
    failures: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class SharedClocks(Protocol):
    """The hosts' clocks, as several machines share them."""

    def claim_turn(self, host: str, gap: float) -> float: ...

    def prolong_turn(self, host: str, gap: float) -> None: ...


@dataclass
class Pace:
    """The clock of every host in one crawl."""

    delay: float
    on_pause: Callable[[str, datetime], None]
    hosts: defaultdict[str, HostClock] = field(default_factory=lambda: defaultdict(HostClock))
    ending: bool = False
    shared: SharedClocks | None = None
    _last_departure: float = float("-inf")

    def resume_pause(self, host: str, until: datetime) -> None:
        """Keep to a pause that an earlier run was asked for."""
        self.hosts[host].paused_until = time.monotonic() + (until - now()).total_seconds()

    def pause(self, host: str, seconds: float) -> None:
        """Leave a host alone for so long, also in later runs."""
        until = now() + timedelta(seconds=seconds)
        if time.monotonic() + seconds > self.hosts[host].paused_until:
            self.resume_pause(host, until)
            self.on_pause(host, until)

    async def _spread(self) -> None:
        """Space out the requests of hosts that are due together, or they delay each other."""
        self._last_departure = max(time.monotonic(), self._last_departure + SPREAD)
        await asyncio.sleep(self._last_departure - time.monotonic())

    def _note_departure(self, name: str, gap: float, rounds: int) -> None:
        """Restart a host's gap until the request is surely out. A busy loop delays that."""
        self.hosts[name].asked_at = time.monotonic()
        if rounds:
            asyncio.get_running_loop().call_later(
                0.0005, self._note_departure, name, gap, rounds - 1
            )
        elif gap and self.shared:
            self.shared.prolong_turn(name, gap)

    async def wait_turn(self, name: str) -> None:
        """Wait until a host may be asked, or refuse if that is too long."""
        host = self.hosts[name]
        async with host.lock:
            once_a_run = host.crawl_delay > LONGEST_WAIT
            was_spread = False
            while True:
                gap = self.delay if once_a_run else max(self.delay, host.crawl_delay)
                due = max(host.asked_at + gap, host.paused_until)
                wait = due - time.monotonic()
                if self.ending:
                    raise Postponed
                if host.failures >= MAX_FAILURES:
                    raise Refused(Outcome.NETWORK_ERROR, "skipped, since the host kept failing")
                if wait > max(LONGEST_WAIT, self.delay):
                    raise Refused(Outcome.RATE_LIMITED, f"asked to wait {wait / 60:.0f} min")
                if wait <= 0 and gap and not was_spread:
                    was_spread = True
                    await self._spread()
                    continue
                if wait <= 0 and self.shared and (left := self.shared.claim_turn(name, gap)):
                    host.paused_until = time.monotonic() + left
                    continue
                if wait <= 0:
                    self._note_departure(name, gap, SENDING_ROUNDS if gap else 0)
                    if once_a_run:  # as a pause, which later runs know of
                        self.pause(name, min(host.crawl_delay, LONGEST_PAUSE.total_seconds()))
                    return
                await asyncio.sleep(min(wait, 0.5))  # a pause or the end may come meanwhile


class RateLimiter:
    """Holds each request until its host's turn, and obeys the host's answers about waiting."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def pace(self) -> Pace:
        return pace_of(self.crawler)

    async def process_request(self, request: Request) -> None:
        if not request.meta.get("web_search"):  # the search minds that service's limits itself
            await self.pace.wait_turn(_host(request))

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("web_search"):
            return response
        host = self.pace.hosts[_host(request)]
        host.failures = 0
        if response.status not in (429, 503):
            host.refusals = 0
            remaining = map(response.headers.get, ("X-RateLimit-Remaining", "RateLimit-Remaining"))
            if b"0" in remaining and (wait := wait_asked(page_of(response).headers)):
                self.pace.pause(_host(request), wait)
            return response
        wait = wait_asked(page_of(response).headers)
        if wait is None and response.status == 429:
            wait = UNSTATED_PAUSE * 2 ** min(host.refusals, 10)
        host.refusals += 1
        if wait is not None:
            # A host that says "in a moment" for ever must not hold the run open.
            keeps_refusing = host.refusals >= MAX_FAILURES
            self.pace.pause(_host(request), max(wait, 5 * LONGEST_WAIT) if keeps_refusing else wait)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if not isinstance(exception, IgnoreRequest | DownloadCancelledError):
            self.pace.hosts[_host(request)].failures += 1


def pace_of(crawler: Crawler) -> Pace:
    """Give the hosts' clocks of a crawler's spider."""
    pace: Pace = crawler.spider.pace  # type: ignore[union-attr]
    return pace


def _host(request: Request) -> str:
    return urlparse_cached(request).hostname or ""
