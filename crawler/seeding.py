"""Starting a run with its searches, listed URLs and revisits, and ending it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ugcmill.core.formatting import pluralise
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.runs import Run, RunKind
from ugcmill.crawler.search import Answer, Download, Searcher, SearchOutcome
from ugcmill.storage.crawl import frontier, revisits, runs
from ugcmill.storage.crawl.runs import Search
from ugcmill.storage.database import read_metadata, write_metadata
from ugcmill.storage.posts.forget import scrub_if_due
from ugcmill.storage.posts.gone import mark_dead_threads, mark_gone
from ugcmill.storage.posts.threads import credit_known_hits
from ugcmill.storage.store import Store


@dataclass(frozen=True, slots=True)
class Start:
    """A run that has begun, and the searches that it is to make once Scrapy runs."""

    run: Run
    queries: Sequence[str] = ()
    attended: bool = True  # a person asked for these searches
    say: Callable[[str], None] = lambda _: None
    # The queries that no source could answer, with the causes.
    unsearched: dict[str, str] = field(default_factory=dict)
    after_id: int = 0  # URLs up to this one stay in the queue unless they were visited before


def start_run(
    corpus: Store,
    queries: Sequence[str],
    listed: Iterable[str],
    kind: RunKind,
    attended: bool,
    say: Callable[[str], None],
) -> Start:
    """Begin a run, or continue the one that was interrupted."""
    if kind is RunKind.RETRY:
        with corpus.database.write() as connection:
            revisits.queue_failures(connection)
            return Start(
                runs.begin_run(connection, kind), after_id=frontier.last_url_id(connection)
            )
    return Start(_begin(corpus, kind, listed, say), queries, attended, say)


async def queue_hits(corpus: Store, start: Start, searcher: Searcher, download: Download) -> None:
    """Search for each of a run's queries, and queue what is found."""
    for query in start.queries:
        found = searcher.answers(download, query, start.attended)
        answers = [_record_answer(corpus, start, answer) async for answer in found]
        if answers and not any(answer.searched for answer in answers):
            start.unsearched[query] = "; ".join(f"{a.label}: {a.detail}" for a in answers)
    with corpus.database.write() as connection:
        credit_known_hits(connection)


def end_run(corpus: Store, run: Run) -> None:
    """Mark the posts that are gone, and finish the run."""
    with corpus.database.write() as connection:
        if run.kind is RunKind.REFRESH and corpus.settings.follow is not Follow.NONE:
            mark_gone(connection, run)
        mark_dead_threads(connection, run)
        runs.finish_run(connection, run)
    scrub_if_due(corpus.database)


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
            runs.resume_run(connection, last)
            return last
        if kind is RunKind.REFRESH or wider:
            revisits.queue_everything(connection)
        elif last:
            revisits.queue_revisits(connection, corpus.topic)
        return runs.begin_run(connection, kind)


def _record_answer(corpus: Store, start: Start, answer: Answer) -> Answer:
    run, say, query, name, hits = start.run, start.say, answer.query, answer.name, len(answer.urls)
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
