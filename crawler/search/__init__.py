"""From a query to hits: paging, widening, and falling back from one service to the next."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import httpx

from ugcmill.crawler.search.service import (
    RateLimitError,
    Results,
    SearchError,
    SearchOutcome,
    Service,
)
from ugcmill.crawler.search.services import service_of

# The services of one chain stand in for each other.
DEFAULT_CHAINS = (("tavily", "keenable"), ("hackernews",))
MAX_RESULT_PAGES = 10
SHORT_WAIT = 10  # seconds; a rate limit that lifts this soon is waited out, once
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


@dataclass(frozen=True, slots=True)
class Answer:
    """What one service gave for one query. There may be hits from before it failed."""

    service: Service
    outcome: SearchOutcome
    urls: tuple[str, ...] = ()
    detail: str | None = None

    @property
    def searched(self) -> bool:
        return bool(self.urls) or self.outcome is SearchOutcome.NO_HITS


def chains_of(choices: Sequence[str]) -> list[list[Service]]:
    """A query goes to every service that the user chose, and to no other."""
    chains = [(choice,) for choice in choices] or DEFAULT_CHAINS
    return [[service_of(choice) for choice in chain] for chain in chains]


def widened(query: str, lang: str | None) -> list[str]:
    """The query, and the query with each word that finds discussions."""
    words = DISCUSSION_WORDS.get(lang or "en", ("forum",))
    present = query.casefold().split()
    return [query, *(f"{query} {word}" for word in words if word.casefold() not in present)]


@dataclass
class Searcher:
    chains: Sequence[Sequence[Service]]
    client: httpx.Client
    lang: str | None
    max_hits: int
    say: Callable[[str], None]
    _benched: dict[Service, SearchError] = field(default_factory=dict)

    def answers(self, query: str) -> Iterator[Answer]:
        for chain in self.chains:
            for service in chain:
                yield (answer := self._answer(service, query))
                if answer.outcome is SearchOutcome.HITS:
                    break

    def _answer(self, service: Service, query: str) -> Answer:
        if benched := self._benched.get(service):
            return _failure(service, benched, ())
        self.say(f'Sending "{query}" to {service}')
        hits: dict[str, None] = {}
        note = None
        wordings = [query] if service.finds_discussions else widened(query, self.lang)
        # First pages of all wordings come before second pages: they hold the best hits.
        pending = deque((wording, 1, set[str]()) for wording in wordings)
        while pending and len(hits) < self.max_hits:
            wording, page, seen = pending.popleft()
            try:
                results = self._page(service, wording, page)
            except SearchError as error:
                if error.lasting:
                    self._benched[service] = error
                if error.lasting or not hits:
                    return _failure(service, error, tuple(hits))
                note = _cause(service, error)
                continue
            hits |= dict.fromkeys(results.urls)
            note = results.note or note
            repeats = bool(results.urls) and seen.issuperset(results.urls)
            if results.more and not repeats and page < MAX_RESULT_PAGES:
                pending.append((wording, page + 1, seen.union(results.urls)))
        outcome = SearchOutcome.HITS if hits else SearchOutcome.NO_HITS
        return Answer(service, outcome, tuple(hits)[: self.max_hits], note)

    def _page(self, service: Service, wording: str, page: int) -> Results:
        try:
            return service.search(self.client, wording, self.lang, page)
        except RateLimitError as limit:
            if limit.wait is None or not 0 <= limit.wait <= SHORT_WAIT:
                raise
            time.sleep(limit.wait)
            return service.search(self.client, wording, self.lang, page)


def _cause(service: Service, error: SearchError) -> str:
    """Services echo a wrong key, and causes are stored."""
    return str(error).replace(service.key, "[key]") if service.key else str(error)


def _failure(service: Service, error: SearchError, hits: tuple[str, ...]) -> Answer:
    limited = isinstance(error, RateLimitError)
    outcome = SearchOutcome.RATE_LIMITED if limited else SearchOutcome.FAILED
    return Answer(service, outcome, hits, _cause(service, error))
