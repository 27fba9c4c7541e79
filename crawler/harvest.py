"""A harvest from its order to a crawl that is ready to run. The spider and the command share it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from ugcmill.classify.labelling import load_labeller
from ugcmill.core.errors import UsageError
from ugcmill.core.pool import cores
from ugcmill.core.settings import Settings, explain, read_settings, save_settings
from ugcmill.core.topic import Topic
from ugcmill.crawler.crawl import Crawl, Tally
from ugcmill.crawler.rendering import check_browser_extra
from ugcmill.crawler.search import chains_of
from ugcmill.crawler.seeding import Start, start_run
from ugcmill.crawler.url_lists import read_urls
from ugcmill.crawler.workers import Workers
from ugcmill.storage.corpus import DATABASE_NAME, open_corpus
from ugcmill.storage.topics import keep_in_step

REMEMBERED = ("queries", "search", "lang", "follow")


@dataclass(frozen=True, slots=True)
class Order:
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


def _ordered(saved: Settings, order: Order) -> Settings:
    given = {
        "queries": (*saved.queries, *order.queries),
        "search": order.search or None,
        **{name: getattr(order, name) for name in ("lang", "follow", "max_pages", "delay")},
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


@contextmanager
def prepared(
    order: Order, say: Callable[[str], None], report: Callable[[Tally], None]
) -> Iterator[tuple[Start, Crawl]]:
    """Everything is checked before anything is saved or sent."""
    saved = read_settings(order.corpus)
    settings = _ordered(saved, order)
    listed = [url for source in order.urls for url in read_urls(source)]
    if not (settings.queries or listed or (order.corpus / DATABASE_NAME).exists()):
        raise UsageError('Nothing to harvest. Give a query, as in: ugcmill harvest "battery life"')
    asked = {" ".join(query.casefold().split()) for query in order.queries}
    rerun = not (order.queries or order.urls)
    queries = [query for query in settings.queries if rerun or query.casefold() in asked]
    if settings.queries or order.search:
        chains_of(settings.search)
    model = settings.model_source(order.corpus)
    load_labeller(model)
    if settings.renders:
        check_browser_extra()

    with (
        open_corpus(order.corpus, create=True, durable=False) as corpus,
        corpus.alone(),
        closing(Workers(order.workers or cores(), model)) as workers,
    ):
        before, after = (
            s.model_dump(mode="json", include=set(REMEMBERED)) for s in (saved, settings)
        )
        save_settings(order.corpus, {k: v for k, v in after.items() if v != before[k]})
        corpus = replace(corpus, settings=settings, topic=Topic(settings.queries))
        keep_in_step(corpus.database, corpus.topic)
        start = start_run(corpus, queries, listed, order.refresh, say)
        yield start, Crawl(corpus, start.run, workers, report)
