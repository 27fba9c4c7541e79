"""Reads each origin's permission once, and holds every request to it."""

import asyncio
import time
from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.httpobj import urlparse_cached

from ugcmill.core.outcomes import Outcome, Verdict
from ugcmill.core.records import Page
from ugcmill.core.urls import host_of
from ugcmill.crawler.politeness import Postponed, Refused
from ugcmill.crawler.politeness.pace import pace_of
from ugcmill.crawler.politeness.permission import Permission, read_reservations, read_robots
from ugcmill.crawler.responses import page_of, verdict_of

FRESH_SECONDS = 24 * 3600
MAX_ORIGINS = 20_000


class RobotsGuard:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.known: dict[str, tuple[float, asyncio.Task[Permission]]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("asks_permission"):
            return
        parts = urlparse_cached(request)
        permission = await asyncio.shield(self._of(f"{parts.scheme}://{parts.netloc}"))
        if verdict := permission.refusal(request.url):
            raise Refused(verdict.outcome, verdict.detail)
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
        host.crawl_delay = max(host.crawl_delay, permission.crawl_delay)
        tdmrep = f"{origin}/.well-known/tdmrep.json"
        if self.crawler.settings.getbool("OBEY_TDM_RESERVATION") and not permission.refusal(tdmrep):
            rules = await self._fetch(tdmrep)
            if isinstance(rules, Page):
                return replace(permission, reservations=read_reservations(rules))
        return permission

    async def _fetch(self, url: str) -> Page | Verdict:
        assert self.crawler.engine
        meta = {"asks_permission": True, "redirect_ttl": 5}
        try:
            request = Request(url, NO_CALLBACK, meta=meta, dont_filter=True)
            return page_of(await self.crawler.engine.download_async(request))
        except Postponed:
            raise
        except Exception as error:
            verdict = verdict_of(error)
            # A refusal of where robots.txt redirects to is no verdict on the page.
            if verdict.outcome in (Outcome.RATE_LIMITED, Outcome.NETWORK_ERROR):
                return verdict
            return Verdict(Outcome.ROBOTS, f"robots.txt could not be read: {verdict.detail}")
