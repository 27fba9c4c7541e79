"""Web search engines. We keep only their URLs; the text comes from the pages."""

import re
from base64 import b64encode
from typing import Any

from ugcmill.core.records import Page
from ugcmill.crawler.sources.base import (
    Client,
    RateLimitError,
    Results,
    SearchError,
    Source,
    error_json,
)


def _urls(results: Any, field: str = "url") -> list[str]:
    if not isinstance(results, list):
        raise TypeError
    return [str(result.get(field)) for result in results]


class Tavily(Source):
    name = "tavily"
    default_url = "https://api.tavily.com"
    key_variable = "TAVILY_API_KEY"
    is_web_search = True

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        keyless = {"X-Tavily-Access-Mode": "keyless"}
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else keyless
        body = {"query": query, "max_results": 20, "search_depth": "basic"}
        body |= {"language": lang} if lang else {}
        data = await client.post(f"{self.base_url}/search", body, headers)
        return Results(_urls(data["results"]))

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        match error_json(page):
            case {"error": {"code": _, "message": message} as cap}:  # whatever the status
                seconds = cap.get("retry_after_seconds")
                cause = f"{message} (a free key in {self.key_variable} lifts this)"
                return RateLimitError(cause, seconds if isinstance(seconds, int | float) else None)
        return super().search_error(page, wait)


class Keenable(Source):
    name = "keenable"
    default_url = "https://api.keenable.ai"
    key_variable = "KEENABLE_API_KEY"
    is_web_search = True

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        headers = {"X-Keenable-Title": "ugcmill"} | ({"X-API-Key": self.key} if self.key else {})
        url = f"{self.base_url}/v1/search{'' if self.key else '/public'}"
        data = await client.post(url, {"query": query, "mode": "pro", "max_results": 50}, headers)
        return Results(_urls(data["results"]))


class SearXNG(Source):
    name = "searxng"
    key_variable = "SEARXNG_LOGIN"  # user:password, for an instance behind basic authentication
    is_web_search = True

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        number = int(cursor or 1)
        # To SearXNG, a word that starts with one of these is a command.
        words = re.sub(r"(?<!\S)[!:<]+", "", query)
        params = {"q": words, "format": "json", "pageno": number}
        params |= {"language": lang} if lang else {}
        # Its limiter refuses a request that lacks either.
        headers = {"Accept": "application/json, text/html;q=0.1", "Accept-Language": lang or "en"}
        if self.key:
            headers["Authorization"] = f"Basic {b64encode(self.key.encode()).decode()}"
        data = await client.get(f"{self.base_url.removesuffix('/search')}/search", params, headers)
        urls = _urls(data["results"])
        silent = ", ".join(f"{name} ({why})" for name, why in data.get("unresponsive_engines", ()))
        if silent and not urls:
            raise SearchError(f"its engines did not answer: {silent}")
        note = f"no answer from {silent}" if silent else None
        return Results(urls, str(number + 1) if urls else None, note)

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        if page.status == 403:
            return SearchError("HTTP 403: add json to search.formats in settings.yml", lasting=True)
        if page.status == 429:
            return RateLimitError(
                "HTTP 429: its limiter allows programs 4 searches an hour; set server.limiter to "
                "false in settings.yml, or add your address to pass_ip in limiter.toml",
                wait,
            )
        return super().search_error(page, wait)


class Serper(Source):
    name = "serper"
    default_url = "https://google.serper.dev"
    key_variable = "SERPER_API_KEY"
    needs_key = True
    is_web_search = True

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        number = int(cursor or 1)
        body = {"q": query, "page": number} | ({"hl": lang} if lang else {})
        data = await client.post(f"{self.base_url}/search", body, {"X-API-KEY": self.key})
        urls = _urls(data["organic"], "link")
        return Results(urls, str(number + 1) if urls else None)

    def search_error(self, page: Page, wait: float | None) -> SearchError:
        error = super().search_error(page, wait)
        if page.status == 400 and "credits" in str(error).lower():
            return SearchError(f"{error} (add credits to the account)", lasting=True)
        return error
