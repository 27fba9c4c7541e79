"""From a harvest's options to a crawl that is ready to run, for the spider and the command."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ugcmill.classify.labelling import labeller_source
from ugcmill.core.errors import UsageError
from ugcmill.core.parallel import cores
from ugcmill.core.runs import RunKind
from ugcmill.core.settings import Settings, explain, read_settings, save_settings
from ugcmill.core.text.topic import Topic
from ugcmill.crawler.crawl import Crawl
from ugcmill.crawler.offline.files import WARC_ENDINGS, files_in
from ugcmill.crawler.offline.reprocess import reprocess_if_outdated
from ugcmill.crawler.rendering import check_browser_extra
from ugcmill.crawler.scheduler import Budget, Scheduler, Tally
from ugcmill.crawler.search import chosen_chains
from ugcmill.crawler.seeding import Start, start_run
from ugcmill.crawler.sources.url_lists import read_urls
from ugcmill.crawler.worker import labeller_of
from ugcmill.crawler.worker_pool import WorkerPool
from ugcmill.storage.crawl.frontier import Scope
from ugcmill.storage.posts.rematch import rematch_queries
from ugcmill.storage.store import Store, location_of, may_exist, open_store

REMEMBERED = ("queries", "search", "lang", "follow")


@dataclass(frozen=True, slots=True)
class HarvestOptions:
    """What the user asks of one harvest. What is left out comes from corpus.toml."""

    corpus: Path
    queries: Sequence[str] = ()
    urls: Sequence[str] = ()  # files of URLs, or URLs
    search: Sequence[str] = ()
    lang: str | None = None
    follow: str | None = None
    max_pages: int | None = None
    delay: float | None = None
    workers: int | None = None
    refresh: bool = False
    retry: bool = False  # only the URLs that failed, and what they lead to
    warc: Sequence[Path] = ()  # files or folders to read instead of the web
    cluster: str | None = None  # the address of a Dask scheduler


def _with_options(saved: Settings, options: HarvestOptions) -> Settings:
    """Give the saved settings with those that the options change."""
    given = {
        "queries": (*saved.queries, *options.queries),
        "search": options.search or None,
        **{name: getattr(options, name) for name in ("lang", "follow", "max_pages", "delay")},
    }
    changes = {name: value for name, value in given.items() if value is not None}
    try:
        settings = Settings.model_validate(saved.model_dump() | changes)
    except ValidationError as error:
        name, problem = explain(error)
        raise UsageError(f"{'QUERY' if name == 'queries' else '--' + name}: {problem}") from None
    # "Battery life" is no new query beside "battery life"; the first spelling stays.
    spellings: dict[str, str] = {}
    for query in settings.queries:
        spellings.setdefault(query.casefold(), query)
    return settings.model_copy(update={"queries": tuple(spellings.values())})


@dataclass(frozen=True, slots=True)
class Plan:
    """Options that were checked before anything is saved or sent."""

    options: HarvestOptions
    settings: Settings
    changes: dict[str, Any]  # to corpus.toml
    queries: list[str]  # to search
    listed: list[str]
    archives: list[Path]
    model: str

    def start(self, corpus: Store, say: Callable[[str], None]) -> Start:
        """Begin the run. With no query or source named, it may be a scheduled one."""
        attended = bool(self.options.queries or self.options.search)
        kind = RunKind.REFRESH if self.options.refresh else RunKind.HARVEST
        kind = RunKind.RETRY if self.options.retry else kind
        return start_run(corpus, self.queries, self.listed, kind, attended, say)


def plan_of(options: HarvestOptions) -> Plan:
    """Check a harvest's options against the corpus, and read the files that they name."""
    saved = read_settings(options.corpus)
    settings = _with_options(saved, options)
    if options.warc and (options.urls or options.search or options.refresh):
        raise UsageError("--warc fetches nothing. Leave out --urls, --search and --refresh.")
    others = (options.queries, options.urls, options.search, options.refresh, options.warc)
    if options.retry and any(others):
        raise UsageError(
            "--retry fetches only what failed. "
            "Leave out queries, --urls, --search, --refresh and --warc."
        )
    if options.cluster and not (options.warc or settings.database):
        raise UsageError(
            "A cluster crawls into PostgreSQL. Set database in corpus.toml, or for a corpus that "
            "has posts run: ugcmill move postgresql://user@host/name"
        )
    listed = [url for source in options.urls for url in read_urls(source)]
    if not (
        settings.queries or listed or options.warc or may_exist(location_of(options.corpus, saved))
    ):
        raise UsageError('Nothing to harvest. Give a query, as in: ugcmill harvest "battery life"')
    asked = {" ".join(query.casefold().split()) for query in options.queries}
    rerun = not (options.queries or options.urls)
    queries = [query for query in settings.queries if rerun or query.casefold() in asked]
    chosen_chains(settings)
    model = labeller_source(settings, options.corpus)
    if settings.model != Settings().model:
        labeller_of(model)
    if settings.renders:
        check_browser_extra()
    before, after = (s.model_dump(mode="json", include=set(REMEMBERED)) for s in (saved, settings))
    changes = {name: value for name, value in after.items() if value != before[name]}
    return Plan(
        options, settings, changes, queries, listed, files_in(options.warc, WARC_ENDINGS), model
    )


@contextmanager
def open_for_harvest(plan: Plan, say: Callable[[str], None]) -> Iterator[Store]:
    """Open the corpus for this harvest alone, and save the settings that it changes."""
    folder = plan.options.corpus
    with open_store(folder, create=True, durable=False) as corpus, corpus.exclusive():
        save_settings(folder, plan.changes)
        corpus = replace(corpus, settings=plan.settings, topic=Topic(plan.settings.queries))
        rematch_queries(corpus.database, corpus.topic)
        reprocess_if_outdated(corpus, plan.options.workers, plan.options.cluster, say)
        yield corpus


@contextmanager
def local_crawl(
    plan: Plan, say: Callable[[str], None], report: Callable[[Tally], None]
) -> Iterator[tuple[Start, Crawl]]:
    """Set up a crawl on this machine, with its corpus and its workers."""
    options, settings = plan.options, plan.settings
    with (
        open_for_harvest(plan, say) as corpus,
        closing(WorkerPool(options.workers or cores(), plan.model)) as workers,
    ):
        start = plan.start(corpus, say)
        scope = Scope(settings.follow.roles, after_id=start.after_id)
        scheduler = Scheduler(scope, Budget.of(settings.max_pages), settings.delay)
        yield start, Crawl(corpus, start, workers, report, scheduler)
