"""Starting a run: search, take in listed URLs, and plan what to visit again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ugcmill.core.formatting import pluralise
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.settings import Settings
from ugcmill.crawler.settings import USER_AGENT
from ugcmill.storage.crawl import frontier, revisits, runs
from ugcmill.storage.crawl.runs import Run, RunKind, Search
from ugcmill.storage.database import read_metadata, write_metadata
from ugcmill.storage.posts.threads import credit_known_hits
from ugcmill.storage.store import Store

if TYPE_CHECKING:  # a harvest with no query need not load these
    import httpx

    from ugcmill.crawler.search import Answer

SEARCH_TIMEOUT = 30


@dataclass(frozen=True, slots=True)
class Start:
    run: Run
    unsearched: dict[str, str]  # the queries that no service could answer, with the causes


def user_agent(settings: Settings) -> str:
    return f"{USER_AGENT[:-1]}; {settings.contact})" if settings.contact else USER_AGENT


def search_urls(settings: Settings) -> list[str]:
    """Which also checks that each service is known."""
    if not (settings.queries or settings.search):
        return []
    from ugcmill.crawler.search import chains_of

    return [service.base_url for chain in chains_of(settings.search) for service in chain]


def search_client(settings: Settings) -> "httpx.Client":
    import httpx

    return httpx.Client(headers={"User-Agent": user_agent(settings)}, timeout=SEARCH_TIMEOUT)


def start_run(
    corpus: Store,
    queries: Sequence[str],
    listed: Iterable[str],
    refresh: bool,
    say: Callable[[str], None],
) -> Start:
    run = _begin(corpus, RunKind.REFRESH if refresh else RunKind.HARVEST, listed, say)
    settings = corpus.settings
    unsearched = {}
    if queries:
        from ugcmill.crawler.search import Searcher, chains_of

        with search_client(settings) as client:
            searcher = Searcher(
                chains_of(settings.search), client, settings.lang, settings.max_hits, say
            )
            for query in queries:
                answers = [_store(corpus, run, query, a, say) for a in searcher.answers(query)]
                if not any(answer.searched for answer in answers):
                    unsearched[query] = "; ".join(f"{a.service}: {a.detail}" for a in answers)
        with corpus.database.write() as connection:
            credit_known_hits(connection)
    return Start(run, unsearched)


def end_run(corpus: Store, run: Run) -> None:
    with corpus.database.write() as connection:
        if run.kind is RunKind.REFRESH and corpus.settings.follow is not Follow.NONE:
            revisits.mark_gone(connection, run)
        runs.finish_run(connection, run)


def _begin(corpus: Store, kind: RunKind, listed: Iterable[str], say: Callable[[str], None]) -> Run:
    follow = corpus.settings.follow
    with corpus.database.write() as connection:
        frontier.enqueue(connection, (Link(url, LinkRole.LISTED) for url in listed), corpus.topic)
        last = runs.last_crawl(connection)
        # Links were not collected under a narrower --follow, so its pages must be read again.
        wider = follow.roles > Follow(read_metadata(connection, "follow") or follow).roles
        write_metadata(connection, "follow", follow)
        if last and not last.finished_at and kind in (last.kind, RunKind.HARVEST) and not wider:
            say(f"Continuing run {last.id}, which was interrupted")
            return last
        if kind is RunKind.REFRESH or wider:
            revisits.queue_everything(connection)
        elif last:
            revisits.queue_revisits(connection, corpus.topic)
        return runs.begin_run(connection, kind)


def _store(
    corpus: Store, run: Run, query: str, answer: "Answer", say: Callable[[str], None]
) -> "Answer":
    from ugcmill.crawler.search.service import SearchOutcome

    name, hits = answer.service.name, len(answer.urls)
    with corpus.database.write() as connection:
        frontier.enqueue(connection, (Link(url, LinkRole.HIT) for url in answer.urls), corpus.topic)
        frontier.record_hits(connection, query, name, answer.urls)
        runs.record_search(
            connection, run, Search(query, name, answer.outcome, hits, answer.detail)
        )
    parts = [pluralise(hits, "hit")] if answer.searched else []
    if answer.outcome in (SearchOutcome.RATE_LIMITED, SearchOutcome.FAILED):
        parts.append(answer.outcome.replace("_", "-"))
    say(f"  {name}: {', then '.join(parts)}" + (f" ({answer.detail})" if answer.detail else ""))
    return answer
