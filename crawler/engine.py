"""Running Scrapy's engine from our own commands."""

import logging

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.settings import Settings

from ugcmill.crawler import settings as our_settings
from ugcmill.crawler.crawl import Crawl
from ugcmill.crawler.spiders.harvest import HarvestSpider


def run_crawl(crawl: Crawl) -> bool:
    """Whether it ran to its end. Twisted allows one crawl in a process."""
    settings = Settings()
    settings.setmodule(our_settings, priority="project")
    # Whatever happens to a URL is its outcome, so Scrapy's log would only repeat it.
    settings.setdict({"LOG_ENABLED": False, "LOG_LEVEL": logging.CRITICAL}, priority="cmdline")
    # Feeds, statistics and the like serve `scrapy crawl`, and take half a second to import.
    settings["EXTENSIONS_BASE"].clear()
    settings["SPIDER_MIDDLEWARES_BASE"].clear()  # they judge the links that a spider yields
    settings["DOWNLOADER_STATS"] = False
    process = AsyncCrawlerProcess(settings)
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
