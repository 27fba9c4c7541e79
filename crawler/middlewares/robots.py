"""Reads each origin's permission once, and holds every request to it."""

import asyncio
import time
from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.httpobj import urlparse_cached

from ugcmill.core.errors import UgcmillError
from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import CUT_SHORT, Page
from ugcmill.core.urls import host_of
from ugcmill.crawler.middlewares.errors import Postponed, Refused
from ugcmill.crawler.middlewares.rate_limit import LONGEST_WAIT, pace_of
from ugcmill.crawler.middlewares.robots_rules import Permission, read_reservations, read_robots
from ugcmill.crawler.responses import page_of, verdict_of

FRESH_SECONDS = 24 * 3600
MAX_ORIGINS = 20_000


class RobotsGuard:
    """Refuses what robots.txt forbids, and attaches the site's `Permission` to the request."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.known: dict[str, tuple[float, asyncio.Task[Permission]]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("asks_permission") or request.meta.get("web_search"):
            return
        parts = urlparse_cached(request)
        permission = await asyncio.shield(self._of(f"{parts.scheme}://{parts.netloc}"))
        if verdict := permission.refusal(request.url):
            dead = verdict.outcome is Outcome.NETWORK_ERROR and verdict.requested
            raise Refused(verdict.outcome, verdict.detail, counts=dead)
        request.meta["permission"] = permission

    def _of(self, origin: str) -> asyncio.Task[Permission]:
        known = self.known.pop(origin, None)
        if not known or time.monotonic() - known[0] > FRESH_SECONDS:
            known = time.monotonic(), asyncio.create_task(self._read(origin))
        self.known[origin] = known  # at the end, so that the longest unused is first
        if len(self.known) > MAX_ORIGINS:
            del self.known[next(iter(self.known))]
        return known[1]

    async def _read(self, origin: str) -> Permission:
        robots = await self._fetch(f"{origin}/robots.txt")
        if isinstance(robots, Verdict):
            return Permission(closed=robots)
        permission = read_robots(robots)
        host = pace_of(self.crawler).hosts[host_of(origin)]
        # Where the delay leaves one request for this run, a page must get it.
        if permission.crawl_delay <= LONGEST_WAIT:
            host.crawl_delay = max(host.crawl_delay, permission.crawl_delay)
        if self.crawler.settings.getbool("OBEY_TDM_RESERVATION"):
            permission = await self._with_reservations(permission, origin)
        host.crawl_delay = max(host.crawl_delay, permission.crawl_delay)
        return permission

    async def _with_reservations(self, permission: Permission, origin: str) -> Permission:
        url = f"{origin}/.well-known/tdmrep.json"
        if permission.refusal(url):
            return permission
        rules = await self._fetch(url)
        if isinstance(rules, Page):
            if rules.status in (429, 503):
                rules = Verdict(Outcome.RATE_LIMITED, f"tdmrep.json answered {rules.status}")
            elif rules.status >= 500:
                rules = Verdict(Outcome.HTTP_STATUS, f"{rules.status} for tdmrep.json")
            elif rules.status < 300 and CUT_SHORT in rules.headers:
                rules = Verdict(Outcome.NETWORK_ERROR, "tdmrep.json was cut short")
            else:
                return replace(permission, reservations=read_reservations(rules))
        # After a passing failure we do not know what is reserved, so the site waits.
        return permission if rules.outcome is Outcome.ROBOTS else replace(permission, closed=rules)

    async def _fetch(self, url: str) -> Page | Verdict:
        assert self.crawler.engine
        meta = {"asks_permission": True, "redirect_ttl": 5}
        try:
            request = Request(url, NO_CALLBACK, meta=meta, dont_filter=True)
            return page_of(await self.crawler.engine.download_async(request))
        except (Postponed, UgcmillError):
            raise
        except Exception as error:
            verdict = verdict_of(error)
            # A refusal of where robots.txt redirects to is no verdict on the page.
            if verdict.outcome in (Outcome.RATE_LIMITED, Outcome.NETWORK_ERROR):
                return verdict
            return Verdict(Outcome.ROBOTS, f"robots.txt could not be read: {verdict.detail}")
