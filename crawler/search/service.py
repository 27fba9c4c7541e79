"""What every search service has in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

import httpx

from ugcmill.core.urls import fetchable, host_of
from ugcmill.crawler.middlewares.rate_limit import retry_after


class SearchOutcome(StrEnum):
    HITS = "hits"
    NO_HITS = "no_hits"
    RATE_LIMITED = "rate_limited"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Results:
    urls: tuple[str, ...]
    more: bool = False  # there may be another page
    note: str | None = None


class SearchError(Exception):
    def __init__(self, cause: str, *, lasting: bool = False) -> None:
        super().__init__(cause)
        self.lasting = lasting  # asking again in this run would not help


class RateLimitError(SearchError):
    def __init__(self, cause: str, wait: float | None) -> None:
        super().__init__(f"{cause}; try again in {wait:.0f} s" if wait else cause, lasting=True)
        self.wait = wait


class Service(ABC):
    """A subclass says how to ask for one page of results, and how to read the reply."""

    name: ClassVar[str]
    default_url: ClassVar[str | None] = None
    key_variable: ClassVar[str | None] = None
    needs_key: ClassVar[bool] = False
    finds_discussions: ClassVar[bool] = False  # then queries need no widening

    def __init__(self, base_url: str) -> None:
        self.base_url = base_url.rstrip("/")
        self.key = os.environ.get(self.key_variable or "", "").strip()

    def __str__(self) -> str:
        return f"{self.name} ({host_of(self.base_url)})"

    @abstractmethod
    def ask(self, client: httpx.Client, query: str, lang: str | None, page: int) -> httpx.Response:
        """Pages count from 1."""

    @abstractmethod
    def read(self, reply: Any, query: str) -> Results:
        """From the JSON of a successful reply."""

    def complaint(self, response: httpx.Response) -> SearchError:
        status = response.status_code
        cause = f"HTTP {status}{_message(response)}"
        if status == 429:
            return RateLimitError(cause, retry_after(response.headers.get("retry-after")))
        if status in (401, 403) and self.key:
            cause += f" (check {self.key_variable})"
        return SearchError(cause, lasting=status in (401, 402, 403, 432, 433))

    def search(self, client: httpx.Client, query: str, lang: str | None, page: int) -> Results:
        try:
            response = self.ask(client, query, lang, page)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise SearchError(f"could not be reached: {cause}", lasting=True) from None
        if response.status_code != 200:
            raise self.complaint(response)
        try:
            return self.read(response.json(), query)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise SearchError("the reply is not a list of results") from None


def result_urls(results: Iterable[Any], field: str = "url") -> tuple[str, ...]:
    if not isinstance(results, list):
        raise TypeError
    return tuple(filter(None, (fetchable(str(result.get(field))) for result in results)))


def error_json(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return None


def _message(response: httpx.Response) -> str:
    message = error_json(response)
    while isinstance(message, dict):
        message = message.get("message") or message.get("error") or message.get("detail")
    if message is None and "text/plain" in response.headers.get("content-type", ""):
        message = response.text
    return f": {' '.join(str(message).split())[:200]}" if message else ""
