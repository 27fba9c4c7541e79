"""What the chosen sources add to a crawl's requests: their keys, and hits that they hold."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from ugcmill.crawler.search import Searcher


class SourceRequests:
    """Adds a source's headers to its requests, or answers with a hit that a search held."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Response | None:
        if "entry" not in request.cb_kwargs:  # such as robots.txt, or a rendered page's script
            return None
        searcher: Searcher = self.crawler.spider.searcher  # type: ignore[union-attr]
        if page := searcher.pages.pop(request.url, None):
            return Response(page.url, body=page.body, headers=page.headers, request=request)
        # A redirect copies the headers, and may lead anywhere.
        for name in request.meta.pop("source_headers", ()):
            request.headers.pop(name, None)
        for source in searcher.sources:
            if request.url.startswith(f"{source.base_url}/"):
                headers = source.headers(request.url)
                request.headers.update(headers)
                request.meta.setdefault("source_headers", []).extend(headers)
        return None
