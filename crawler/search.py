"""From a query to hits: paging, widening, and falling back from one source to the next."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from urllib.parse import urlencode

from scrapy import Request
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formatting import printable
from ugcmill.core.outcomes import MEANINGS, Outcome
from ugcmill.core.records import Page
from ugcmill.core.settings import Settings
from ugcmill.core.urls import fetchable
from ugcmill.crawler.middlewares.addresses import place_of
from ugcmill.crawler.middlewares.errors import Postponed
from ugcmill.crawler.middlewares.rate_limit import wait_asked
from ugcmill.crawler.responses import page_of, verdict_of
from ugcmill.crawler.sources.base import SHAPE_ERRORS, RateLimitError, Results, SearchError, Source
from ugcmill.crawler.sources.registry import chains_of

Download = Callable[[Request], Awaitable[Response]]

MAX_RESULT_PAGES = 10
MAX_DETAIL = 300  # characters
SHORT_WAIT = 10  # seconds; a rate limit that lifts this soon is waited out, once
# What a search's response says of mining and training holds for the posts in it.
_OPT_OUT_HEADERS = ("tdm-reservation", "x-robots-tag", "content-usage", "content-signal")
DISCUSSION_WORDS = {
    "en": ("forum", "review", "experience"),
    "de": ("Forum", "Bewertung", "Erfahrungen"),
    "fr": ("forum", "avis", "expérience"),
    "es": ("foro", "opiniones", "experiencia"),
    "it": ("forum", "recensioni", "esperienza"),
    "pt": ("fórum", "avaliação", "experiência"),
    "nl": ("forum", "review", "ervaringen"),
    "sv": ("forum", "omdöme", "erfarenheter"),
    "da": ("forum", "anmeldelse", "erfaringer"),
    "no": ("forum", "anmeldelse", "erfaringer"),
    "fi": ("keskustelu", "arvostelu", "kokemuksia"),
    "pl": ("forum", "opinie", "doświadczenia"),
    "cs": ("diskuze", "recenze", "zkušenosti"),
    "tr": ("forum", "yorumlar", "deneyim"),
    "ru": ("форум", "отзывы", "опыт"),
    "ja": ("掲示板", "口コミ", "体験談"),
    "ko": ("커뮤니티", "리뷰", "후기"),
    "zh": ("论坛", "评价", "体验"),
}


class SearchOutcome(StrEnum):
    HITS = "hits"
    NO_HITS = "no_hits"
    RATE_LIMITED = "rate_limited"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Answer:
    """What one source gave for one query. There may be hits from before it failed."""

    query: str
    name: str  # of the source
    label: str  # the same with its host
    outcome: SearchOutcome
    urls: tuple[str, ...] = ()
    detail: str | None = None

    @property
    def searched(self) -> bool:
        return bool(self.urls) or self.outcome is SearchOutcome.NO_HITS


def widened(query: str, lang: str | None) -> list[str]:
    """Give the query, and the query with each word that finds discussions."""
    words = DISCUSSION_WORDS.get(lang or "en", ("forum",))
    present = query.casefold().split()
    return [query, *(f"{query} {word}" for word in words if word.casefold() not in present)]


class _Client:
    """Sends one source's requests through Scrapy's downloader, and so through every guard."""

    def __init__(self, source: Source, download: Download) -> None:
        self._source, self._download = source, download
        self.opt_outs: dict[str, str] = {}

    async def get(
        self, url: str, params: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Any:
        return await self._send(f"{url}?{urlencode(params)}" if params else url, headers or {})

    async def post(
        self, url: str, body: Mapping[str, Any], headers: Mapping[str, str] | None = None
    ) -> Any:
        sent = {"Content-Type": "application/json", **(headers or {})}
        return await self._send(url, sent, json.dumps(body))

    async def _send(self, url: str, headers: Mapping[str, str], body: str = "") -> Any:
        try:
            return await self._send_once(url, headers, body)
        except RateLimitError as limit:
            if limit.wait is None or not 0 <= limit.wait <= SHORT_WAIT:
                raise
            await asyncio.sleep(limit.wait)
            return await self._send_once(url, headers, body)

    async def _send_once(self, url: str, headers: Mapping[str, str], body: str) -> Any:
        # A redirect would take the key along, and a retry would cost a credit.
        meta = {"dont_redirect": True, "dont_retry": True, "web_search": self._source.is_web_search}
        request = Request(
            url,
            NO_CALLBACK,
            method="POST" if body else "GET",
            headers={"Accept": "application/json", **headers},
            body=body,
            meta=meta,
        )
        try:
            page = page_of(await self._download(request))
        except (Postponed, UgcmillError):
            raise
        except Exception as error:
            raise _search_error(error) from None
        if page.status != 200:
            raise self._source.search_error(page, wait_asked(page.headers))
        self.opt_outs |= {n: page.headers[n] for n in _OPT_OUT_HEADERS if n in page.headers}
        return json.loads(page.body)


def _search_error(error: Exception) -> SearchError:
    verdict = verdict_of(error)
    if verdict.outcome is Outcome.RATE_LIMITED:
        return RateLimitError(str(verdict.detail), None)
    return SearchError(f"{MEANINGS[verdict.outcome]}: {verdict.detail}", lasting=True)


def chosen_chains(settings: Settings) -> list[list[Source]]:
    """Give the sources that a corpus searches, and check each one's address and key."""
    return chains_of(settings.search) if settings.queries or settings.search else []


class Searcher:
    """The searches of one run. The sources of a chain stand in for each other."""

    def __init__(
        self,
        chains: Sequence[Sequence[Source]],
        settings: Settings,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.chains, self.settings, self._say = chains, settings, say
        self.sources = [source for chain in chains for source in chain]
        self.places = {place_of(url) for source in self.sources for url in source.servers}
        self.pages: dict[str, Page] = {}  # hits that need no request, until they are read
        self._lasting_errors: dict[Source, SearchError] = {}

    async def answers(
        self, download: Download, query: str, attended: bool = True
    ) -> AsyncIterator[Answer]:
        """Put a query to each chain. Some sources are searched only when a person asks."""
        for chain in self.chains:
            for source in chain:
                if not (attended or source.searches_unattended):
                    self._say(f'{source.name} is searched for "{query}" only when you name it')
                    continue
                yield (answer := await self._answer(source, _Client(source, download), query))
                if answer.outcome is SearchOutcome.HITS:
                    break

    async def _answer(self, source: Source, client: _Client, query: str) -> Answer:
        hits: dict[str, None] = {}
        most = self.settings.max_hits

        def answer(outcome: SearchOutcome, detail: str | None) -> Answer:
            shown = detail and _without_secrets(source, detail)
            return Answer(query, source.name, str(source), outcome, tuple(hits)[:most], shown)

        def failure(error: SearchError) -> Answer:
            limited = isinstance(error, RateLimitError)
            outcome = SearchOutcome.RATE_LIMITED if limited else SearchOutcome.FAILED
            return answer(outcome, str(error))

        if earlier := self._lasting_errors.get(source):
            return failure(earlier)
        self._say(f'Sending "{query}" to {source}')
        note = None
        wordings = widened(query, self.settings.lang) if source.is_web_search else [query]
        # First pages of all wordings come before second pages: they hold the best hits.
        pending: deque[tuple[str, str | None, int, set[str]]]
        pending = deque((wording, None, 1, set()) for wording in wordings)
        while pending and len(hits) < most:
            wording, cursor, number, seen = pending.popleft()
            try:
                results = await self._results(source, client, wording, cursor)
            except SearchError as error:
                if error.lasting:
                    self._lasting_errors[source] = error
                if error.lasting or not hits:
                    return failure(error)
                note = str(error)
                continue
            urls = list(filter(None, map(fetchable, results.urls)))
            hits |= dict.fromkeys(urls)
            note = results.note or note
            repeats = bool(urls) and seen.issuperset(urls)
            if results.cursor and not repeats and number < MAX_RESULT_PAGES:
                pending.append((wording, results.cursor, number + 1, seen.union(urls)))
        return answer(SearchOutcome.HITS if hits else SearchOutcome.NO_HITS, note)

    async def _results(
        self, source: Source, client: _Client, wording: str, cursor: str | None
    ) -> Results:
        try:
            results = await source.search(client, wording, self.settings.lang, cursor)
        except SHAPE_ERRORS:
            raise SearchError("the response is not a list of results") from None
        headers = {"content-type": "application/json", **client.opt_outs}
        for url, data in results.bodies.items():
            if hit := fetchable(url):
                self.pages[hit] = Page(hit, json.dumps(data).encode(), headers)
        return results


def _without_secrets(source: Source, detail: str) -> str:
    """Make a service's words fit to print and store. Cutting comes last, or half a key stays."""
    for secret in filter(None, source.secrets):
        detail = detail.replace(secret, "[key]")
    return printable(" ".join(detail.split())[:MAX_DETAIL])
