"""The search services. From web search we keep only the URLs; text comes from the pages."""

import os
import re
from html import unescape
from typing import Any

import httpx

from ugcmill.core.errors import UsageError
from ugcmill.core.text.topic import Topic
from ugcmill.core.urls import clean_url
from ugcmill.crawler.extract.interfaces.hackernews import ALGOLIA, tree_url
from ugcmill.crawler.search.service import (
    RateLimitError,
    Results,
    SearchError,
    Service,
    error_json,
    result_urls,
)


class Tavily(Service):
    name = "tavily"
    default_url = "https://api.tavily.com"
    key_variable = "TAVILY_API_KEY"

    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        keyless = {"X-Tavily-Access-Mode": "keyless"}
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else keyless
        body = {"query": query, "max_results": 20, "search_depth": "basic"}
        body |= {"language": lang} if lang else {}
        return client.post(f"{self.base_url}/search", json=body, headers=headers)

    def read(self, reply: Any, query: str) -> Results:
        return Results(result_urls(reply["results"]))

    def complaint(self, response: httpx.Response) -> SearchError:
        match error_json(response):
            case {"error": {"code": _, "message": message} as cap}:  # whatever the status
                wait = cap.get("retry_after_seconds")
                cause = f"{str(message)[:200]} (a free key in {self.key_variable} lifts this)"
                return RateLimitError(cause, wait if isinstance(wait, int | float) else None)
        return super().complaint(response)


class Keenable(Service):
    name = "keenable"
    default_url = "https://api.keenable.ai"
    key_variable = "KEENABLE_API_KEY"

    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        headers = {"X-Keenable-Title": "ugcmill"} | ({"X-API-Key": self.key} if self.key else {})
        url = f"{self.base_url}/v1/search{'' if self.key else '/public'}"
        return client.post(url, json={"query": query, "mode": "pro"}, headers=headers)

    def read(self, reply: Any, query: str) -> Results:
        return Results(result_urls(reply["results"]))


class HackerNews(Service):
    name = "hackernews"
    default_url = ALGOLIA
    finds_discussions = True

    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        fields = {"query": query, "tags": "(story,comment)", "typoTolerance": "false"}
        paging = {"page": str(page - 1), "hitsPerPage": "50"}
        return client.get(f"{self.base_url}/api/v1/search", params=fields | paging)

    def read(self, reply: Any, query: str) -> Results:
        # Algolia also matches authors' names, and the last word as a prefix.
        topic = Topic([query])
        stories = [
            hit.get("story_id") or hit["objectID"]
            for hit in reply["hits"]
            if hit.get("num_comments") != 0 or hit.get("story_text")
            if topic.matches(
                unescape(
                    " ".join(hit.get(f) or "" for f in ("title", "story_text", "comment_text"))
                )
            )
        ]
        urls = tuple(tree_url(story, self.base_url) for story in stories)
        return Results(urls, more=reply.get("page", 0) + 1 < reply.get("nbPages", 0))


class SearXNG(Service):
    name = "searxng"
    key_variable = "SEARXNG_LOGIN"  # user:password, for an instance behind basic authentication

    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        # To SearXNG, a word that starts with one of these is a command.
        words = re.sub(r"(?<!\S)[!:<]+", "", query)
        fields = {"q": words, "format": "json", "pageno": str(page)}
        fields |= {"language": lang} if lang else {}
        user, _, password = self.key.partition(":")
        auth = (user, password) if self.key else None
        return client.get(
            f"{self.base_url.removesuffix('/search')}/search", params=fields, auth=auth
        )

    def read(self, reply: Any, query: str) -> Results:
        urls = result_urls(reply["results"])
        silent = ", ".join(f"{name} ({why})" for name, why in reply.get("unresponsive_engines", ()))
        if silent and not urls:
            raise SearchError(f"its engines did not answer: {silent}")
        return Results(urls, more=bool(urls), note=f"no answer from {silent}" if silent else None)

    def complaint(self, response: httpx.Response) -> SearchError:
        if response.status_code == 403:
            return SearchError("HTTP 403: add json to search.formats in settings.yml", lasting=True)
        return super().complaint(response)


class Serper(Service):
    name = "serper"
    default_url = "https://google.serper.dev"
    key_variable = "SERPER_API_KEY"
    needs_key = True

    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        body = {"q": query, "page": page} | ({"hl": lang} if lang else {})
        return client.post(f"{self.base_url}/search", json=body, headers={"X-API-KEY": self.key})

    def read(self, reply: Any, query: str) -> Results:
        urls = result_urls(reply["organic"], "link")
        return Results(urls, more=bool(urls))


SERVICES: dict[str, type[Service]] = {
    service.name: service for service in (Tavily, Keenable, HackerNews, SearXNG, Serper)
}


def service_of(choice: str) -> Service:
    """From NAME or NAME=BASE_URL."""
    name, _, base_url = map(str.strip, choice.partition("="))
    name = re.sub(r"[\s_-]", "", name.lower())
    if not (kind := SERVICES.get("hackernews" if name == "hn" else name)):
        raise UsageError(f'"{name}" is not a search service. Choose from {", ".join(SERVICES)}.')
    base_url = (
        base_url or os.environ.get(f"UGCMILL_{kind.name.upper()}_URL") or kind.default_url or ""
    )
    if "@" in base_url:
        raise UsageError(
            f"Take the login out of the {name} URL, and put it in {kind.key_variable}."
        )
    if not clean_url(base_url):
        raise UsageError(f"{name} needs its address, as in: --search {name}=http://localhost:8888")
    service = kind(base_url)
    if kind.needs_key and not service.key:
        raise UsageError(f"{name} needs a key in the environment variable {kind.key_variable}.")
    if not (service.key.isascii() and service.key.isprintable()):
        raise UsageError(f"{kind.key_variable} holds characters that no key has. Set it again.")
    return service
