"""Running Scrapy's engine from our own commands."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from scrapy import Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from ugcmill.crawler import settings as our_settings
from ugcmill.crawler.crawl import Crawl
from ugcmill.crawler.middlewares.addresses import place_of
from ugcmill.crawler.middlewares.rate_limit import Pace
from ugcmill.crawler.search import Download, Searcher
from ugcmill.crawler.settings import scrapy_settings
from ugcmill.crawler.spiders.harvest import HarvestSpider


def _settings() -> Settings:
    settings = Settings()
    settings.setmodule(our_settings, priority="project")
    # Whatever happens to a URL is its outcome, so Scrapy's log would only repeat it.
    settings.setdict({"LOG_ENABLED": False, "LOG_LEVEL": logging.CRITICAL}, priority="cmdline")
    # Feeds, statistics and the like serve `scrapy crawl`, and take half a second to import.
    settings["EXTENSIONS_BASE"].clear()
    settings["SPIDER_MIDDLEWARES_BASE"].clear()  # they judge the links that a spider yields
    settings["DOWNLOADER_STATS"] = False
    return settings


def run_crawl(crawl: Crawl) -> bool:
    """Run a crawl, and say whether it ran to its end. Twisted allows one in a process."""
    process = AsyncCrawlerProcess(_settings())
    crawler = process.create_crawler(HarvestSpider)
    task = process.crawl(crawler, crawl=crawl)
    process.start()
    if task.done() and not task.cancelled():
        task.result()
    spider = crawler.spider
    if not isinstance(spider, HarvestSpider):
        return False
    if spider.error:
        raise spider.error
    return spider.completed


class _SearchSpider(Spider):
    name = "search"

    def __init__(self, searcher: Searcher, work: Callable[[Download], Awaitable[None]]) -> None:
        super().__init__()
        self.searcher, self._work = searcher, work
        self.pace = Pace(searcher.settings.delay, lambda host, until: None)
        self.error: Exception | None = None

    def is_named(self, url: str) -> bool:
        return place_of(url) in self.searcher.places

    async def start(self) -> AsyncIterator[Any]:
        assert self.crawler.engine
        try:
            await self._work(self.crawler.engine.download_async)
        except Exception as error:
            self.error = error
        for request in self.start_urls:  # none; Scrapy wants a generator
            yield request


def run_searches(searcher: Searcher, work: Callable[[Download], Awaitable[None]]) -> None:
    """Give searches the guarded downloader without a crawl. This too works once in a process."""
    settings = _settings()
    settings.setdict(scrapy_settings(searcher.settings), priority="spider")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(_SearchSpider)
    task = process.crawl(crawler, searcher=searcher, work=work)
    process.start(install_signal_handlers=False)
    if not task.done() or task.cancelled():
        raise KeyboardInterrupt
    task.result()
    if isinstance(crawler.spider, _SearchSpider) and crawler.spider.error:
        raise crawler.spider.error
