"""Running a page's scripts in a browser, for the sites that the user chose.

The browser has no network of its own. Whatever a page asks for is fetched by Scrapy, so robots.txt,
the delay and the address rules hold for scripts and their calls as they do for pages.
"""

import asyncio
import shutil
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http.request import NO_CALLBACK

from ugcmill.core.errors import MissingExtraError, UgcmillError
from ugcmill.core.records import Page
from ugcmill.crawler.extract.document import decode
from ugcmill.crawler.extract.walls import refusal
from ugcmill.crawler.middlewares.errors import Postponed
from ugcmill.crawler.middlewares.rate_limit import pace_of
from ugcmill.crawler.responses import page_of

MAX_REQUESTS = 60  # for one page
MAX_SECONDS = 120
QUIET_SECONDS = 1.0
_NEEDED = ("document", "script", "xhr", "fetch")  # not images, styles or fonts
_PASSED_ON = ("accept", "content-type", "x-requested-with", "origin")
_NOT_PASSED_BACK = ("content-length", "content-encoding", "transfer-encoding")
_HTML = "text/html; charset=utf-8"
# Playwright routes neither WebSockets nor WebRTC, so the browser must reach nothing by itself.
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def browser_path() -> str | None:
    """Find an installed Chromium. None leaves it to Playwright, which can install its own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def check_browser_extra() -> None:
    """Say what to install if pages cannot be rendered."""
    if not find_spec("scrapy_playwright"):
        raise MissingExtraError("browser", "render = true in corpus.toml")


def browser_settings() -> dict[str, Any]:
    """Give the Scrapy settings for rendering."""
    return {
        "PLAYWRIGHT_LAUNCH_OPTIONS": {"executable_path": browser_path(), "args": _NO_NETWORK},
        "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT": 4,
        "PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT": MAX_SECONDS * 1000,
    }


class _Tab:
    """Answers what one page in the browser asks for."""

    def __init__(self, crawler: Crawler, page: Page) -> None:
        self.crawler, self.page = crawler, page
        self.asked = self.unanswered = 0

    async def prepare(self, tab: Any, _: Request) -> None:
        await tab.route("**", self.answer)

    async def answer(self, route: Any, wanted: Any) -> None:
        self.asked += 1
        self.unanswered += 1
        try:
            if self.asked == 1:
                await route.fulfill(body=decode(self.page), content_type=_HTML)
            elif wanted.resource_type not in _NEEDED or self.asked > MAX_REQUESTS:
                self.asked -= wanted.resource_type not in _NEEDED
                await route.abort()
            elif wanted.is_navigation_request() and not wanted.frame.parent_frame:
                await route.fulfill(status=204)  # the page stays the one that was asked for
            else:
                await route.fulfill(**await self._fetch(wanted))
        except Exception:  # refused or failed: the page does without it
            with suppress(Exception):
                await route.abort()
        finally:
            self.unanswered -= 1

    async def _fetch(self, wanted: Any) -> dict[str, Any]:
        assert self.crawler.engine
        headers = {name: value for name, value in wanted.headers.items() if name in _PASSED_ON}
        request = Request(wanted.url, NO_CALLBACK, wanted.method, headers, wanted.post_data_buffer)
        got = page_of(await self.crawler.engine.download_async(request))
        kept = {name: value for name, value in got.headers.items() if name not in _NOT_PASSED_BACK}
        return {"status": got.status, "headers": kept, "body": got.body}

    async def settle(self, tab: Any) -> None:
        """Scroll for what loads lazily, wait until nothing more is asked, and pull frames in."""
        for _ in range(int(MAX_SECONDS / QUIET_SECONDS)):
            asked = self.asked
            await tab.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
            await asyncio.sleep(QUIET_SECONDS)
            if self.asked == asked and not self.unanswered:
                break
        for frame in tab.main_frame.child_frames:  # comment widgets live in them
            with suppress(Exception):
                html = await frame.evaluate("document.body.innerHTML")
                element = await frame.frame_element()
                await element.evaluate("(frame, html) => { frame.outerHTML = html }", html)


class Browser:
    """scrapy-playwright's handler, called with pages that the downloader has already fetched."""

    def __init__(self, crawler: Crawler) -> None:
        from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

        self.crawler = crawler
        self._handler = ScrapyPlaywrightDownloadHandler(crawler)

    async def render(self, page: Page) -> Page:
        """Give the page after its scripts have run. A wall is left as it is: we never solve one."""
        if refusal(page) or "html" not in page.headers.get("content-type", ""):
            return page
        try:
            async with asyncio.timeout(3 * MAX_SECONDS):
                shown = await self._handler.download_request(self._request(page))
        except Exception as error:
            if "BrowserType.launch" in str(error):
                raise UgcmillError("No browser starts. Run: playwright install chromium") from error
            return page
        if pace_of(self.crawler).ending:
            raise Postponed
        # The HTML may stay the same while the comments change, so it cannot be asked "if changed".
        headers = {k: v for k, v in page.headers.items() if k not in ("etag", "last-modified")}
        return replace(page, body=shown.text.encode(), headers=headers | {"content-type": _HTML})

    def _request(self, page: Page) -> Request:
        from scrapy_playwright.page import PageMethod

        tab = _Tab(self.crawler, page)
        meta = {
            "playwright": True,
            "playwright_context_kwargs": {
                "service_workers": "block",
                "accept_downloads": False,
                "user_agent": self.crawler.settings["USER_AGENT"],
            },
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.settle)],
        }
        return Request(page.url, meta=meta)

    async def close(self) -> None:
        """Stop the browser."""
        await self._handler.close()
