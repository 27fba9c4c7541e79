"""The spider that works through a corpus's frontier."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, StopDownload
from scrapy.exceptions import UsageError as ScrapyUsageError
from scrapy.http import Headers, Response
from twisted.python.failure import Failure

from ugcmill.core.errors import UgcmillError
from ugcmill.core.links import LinkRole
from ugcmill.core.records import Block
from ugcmill.core.urls import host_of
from ugcmill.crawler.crawl import Crawl
from ugcmill.crawler.extract.limits import may_be_readable
from ugcmill.crawler.extract.links.feeds import MAX_LISTING_BYTES
from ugcmill.crawler.middlewares.errors import Postponed
from ugcmill.crawler.prepare import HarvestOptions, local_crawl, plan_of
from ugcmill.crawler.rendering import Browser, browser_settings
from ugcmill.crawler.responses import page_of, verdict_of
from ugcmill.crawler.seeding import end_run
from ugcmill.crawler.settings import scrapy_settings
from ugcmill.storage.crawl.frontier import Entry
from ugcmill.storage.posts.read import blocks_by_id

_ARGUMENTS = {
    "corpus",
    "query",
    "urls",
    "search",
    "lang",
    "follow",
    "max_pages",
    "delay",
    "workers",
}


class HarvestSpider(Spider):
    """scrapy crawl harvest -a query="battery life" [-a corpus=DIR] [-O new-blocks.jsonl]"""

    name = "harvest"

    def __init__(self, crawl: Crawl | None = None, **arguments: str) -> None:
        super().__init__()
        self._resources = ExitStack()
        self._as_items = crawl is None
        self.crawl = crawl or self._prepare(arguments)
        # For the middlewares.
        self.pace, self.searcher = self.crawl.pace, self.crawl.searcher
        self.is_named = self.crawl.is_named
        self.error: BaseException | None = None
        self.completed = False
        self._visit_ended = asyncio.Event()
        self._browser: Browser | None = None

    def _prepare(self, arguments: dict[str, Any]) -> Crawl:
        if unknown := arguments.keys() - _ARGUMENTS:
            raise ScrapyUsageError(
                f"Unknown argument {min(unknown)}. Use {', '.join(sorted(_ARGUMENTS))}."
            )
        lists = {"query": "queries", "urls": "urls", "search": "search"}
        given: dict[str, Any] = {
            lists.get(k, k): [v] if k in lists else v for k, v in arguments.items()
        }
        given |= {
            "corpus": Path(given.get("corpus", "corpus")),
            "workers": int(given.get("workers", 0)),
        }
        _, crawl = self._resources.enter_context(
            local_crawl(plan_of(HarvestOptions(**given)), self.logger.info, lambda _: None)
        )
        return crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        settings = spider.crawl.settings
        ours = scrapy_settings(settings)
        if settings.renders:
            ours |= browser_settings()
            crawler.signals.connect(spider._open_browser, signals.spider_opened)
        crawler.settings.setdict(ours, priority="spider")
        crawler.signals.connect(spider._skip_media, signals.headers_received)
        crawler.signals.connect(spider._stop_on_error, signals.spider_error)
        return spider

    async def start(self) -> AsyncIterator[Request]:
        try:
            await self._begin()
            while not self.error:
                self._visit_ended.clear()
                if entries := self.crawl.next_entries():
                    for entry in entries:
                        yield self._request(entry)
                elif self.crawl.scheduler.under_way:
                    await self._visit_ended.wait()
                else:
                    self.completed = True
                    return
            raise CloseSpider("error")
        finally:
            self.pace.ending = True

    async def _begin(self) -> None:
        assert self.crawler.engine
        try:
            await self.crawl.begin(self.crawler.engine.download_async)
        except Exception as error:  # Scrapy would log it and end the run as if all were well
            self.error = error
        for query, causes in self.crawl.start.unsearched.items():
            self.logger.error('"%s" could not be searched. %s', query, causes)

    def _request(self, entry: Entry) -> Request:
        may_be_sitemap = entry.role in (LinkRole.LISTED, LinkRole.ENTRY) and ".xml" in entry.url
        return Request(
            entry.url,
            self._read,
            errback=self._fail,
            headers=dict(entry.validators),
            cb_kwargs={"entry": entry},
            meta={"download_maxsize": MAX_LISTING_BYTES} if may_be_sitemap else {},
        )

    async def _read(self, response: Response, entry: Entry) -> list[dict[str, Any]]:
        page = page_of(response)
        try:
            if self._browser and self.crawl.settings.site(host_of(page.url)).render:
                page = await self._browser.render(page)
            return self._items(await self.crawl.read(entry, page, response.meta["permission"]))
        except Postponed:
            return []
        finally:
            self._visit_ended.set()

    def _fail(self, failure: Failure) -> None:
        try:
            if isinstance(failure.value, UgcmillError):  # about the database, not the URL
                self._stop_on_error(failure)
            elif not self.pace.ending:  # else it may be our own stopping that failed it
                entry = failure.request.cb_kwargs["entry"]  # type: ignore[attr-defined]
                self.crawl.fail(entry, verdict_of(failure.value or Exception()))
        finally:
            self._visit_ended.set()

    def _items(self, new: Iterable[Block]) -> list[dict[str, Any]]:
        """For Scrapy's feeds and pipelines: new blocks, as `ugcmill export` would give them."""
        if not self._as_items:
            return []
        mask = self.crawl.corpus.mask()
        with self.crawl.corpus.database.read() as connection:
            stored = blocks_by_id(connection, [block.id for block in new])
            return [asdict(block.masked(mask)) for block in stored]

    def _skip_media(self, headers: Headers, request: Request) -> None:
        content_type = (headers.get("Content-Type") or b"").decode("latin-1")
        if "entry" in request.cb_kwargs and not may_be_readable(content_type):
            raise StopDownload(fail=False)

    def _stop_on_error(self, failure: Failure) -> None:
        """A page's own faults are outcomes. What gets here, such as a full disk, ends the run."""
        self.error = self.error or failure.value or UgcmillError("The crawl failed.")
        self._visit_ended.set()

    def _open_browser(self) -> None:
        self._browser = Browser(self.crawler)

    async def closed(self, reason: str) -> None:
        if self._browser:
            await self._browser.close()
        if self.completed and self._as_items:
            end_run(self.crawl.corpus, self.crawl.run)
        self._resources.close()
