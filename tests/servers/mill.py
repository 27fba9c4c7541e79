"""Harvests in this process: the real crawl, but with a function in place of Scrapy's downloads."""

import asyncio
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import sqlalchemy as sa

from ugcmill.core import records
from ugcmill.core.compression import packed
from ugcmill.core.records import Label, Page
from ugcmill.core.runs import RunKind
from ugcmill.crawler import seeding
from ugcmill.crawler.crawl import Crawl
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.middlewares.robots_rules import Permission
from ugcmill.crawler.offline import reprocess
from ugcmill.crawler.scheduler import Budget, Scheduler
from ugcmill.storage.crawl.frontier import Scope
from ugcmill.storage.database import write_metadata
from ugcmill.storage.postgres import Postgres
from ugcmill.storage.posts import forget
from ugcmill.storage.posts.dedup import settle_copies
from ugcmill.storage.schema import blocks, urls


class Clock:
    def __init__(self, monkeypatch):
        self.time = datetime(2026, 6, 1, 9, tzinfo=UTC)
        clock = self

        class Stopped(datetime):
            @classmethod
            def now(cls, tz=None):
                clock.time += timedelta(milliseconds=1)
                return clock.time

        monkeypatch.setattr(records, "datetime", Stopped)

    def advance(self, **span):
        self.time += timedelta(**span)


@contextmanager
def as_worker(store):
    database = Postgres(store.database.name, durable=False)
    with closing(database), database.worker_lock(()):
        yield replace(store, database=database)


def _read(page, rules, model=None):
    """Extracts with no model: posts are UGC, and main text is not."""
    found = extract(page, rules)
    labelled = (
        replace(b, label=Label.EDITORIAL if b.kind == "text" else Label.UGC) for b in found.blocks
    )
    return replace(found, blocks=tuple(labelled))


class _Inline:
    are_busy = False

    async def read(self, page, rules):
        found = _read(page, rules)
        return found, packed(page) if found.thread else None


class Harvester:
    """`web` takes a URL and gives its HTML, a status, a `Page`, or None for a 404.

    On PostgreSQL it crawls as a cluster's worker does, which locks only the sites that it writes.
    """

    def __init__(self, store, web, shuffle=lambda entries: None):
        self.store, self.web, self.shuffle = store, web, shuffle

    def harvest(self, *listed, refresh=False, retry=False, max_pages=None):
        """Gives the URLs that were asked for."""
        with self.store.exclusive():
            kind = RunKind.RETRY if retry else RunKind.REFRESH if refresh else RunKind.HARVEST
            start = seeding.start_run(self.store, (), listed, kind, True, lambda _: None)
            scope = Scope(self.store.settings.follow.roles, after_id=start.after_id)
            scheduler = Scheduler(scope, Budget.of(max_pages), delay=0)
            on_server = isinstance(self.store.database, Postgres)
            with as_worker(self.store) if on_server else nullcontext(self.store) as store:
                crawl = Crawl(store, start, _Inline(), lambda _: None, scheduler)
                asked = asyncio.run(self._crawl(crawl))
            settle_copies(self.store.database)
            seeding.end_run(self.store, start.run)
        return asked

    async def _crawl(self, crawl):
        asked = []
        await crawl.begin(download=None)
        while under_way := crawl.next_entries():
            self.shuffle(under_way)
            for entry in under_way:
                asked.append(entry.url)
                await crawl.read(entry, self._fetch(entry), Permission())
        return asked

    def _fetch(self, entry):
        page = self.web(entry.url) or 404
        if isinstance(page, int):
            return Page(entry.url, b"", {}, page)
        if isinstance(page, str):
            return Page(entry.url, page.encode())
        if page.headers.get("etag", "") == entry.validators.get("If-None-Match"):
            return replace(page, status=304, body=b"")
        return page

    def reprocess(self):
        """As before the first harvest after an upgrade."""
        with self.store.database.write() as connection:
            write_metadata(connection, "extractor", {})
        with patch.object(reprocess, "read_page", _read):
            reprocess.reprocess_if_outdated(self.store, 1, None, lambda _: None)

    def forget(self, **target):
        target = forget.Target(**target)
        with self.store.exclusive(), self.store.database.write() as connection:
            forget.erase(connection, target, forget.traces_of_target(connection, target))
        self.store.database.scrub()

    def rows(self, query):
        with self.store.database.read() as connection:
            return connection.execute(query).all()

    def posts(self):
        shown = sa.select(blocks).where(blocks.c.kind != "text", ~blocks.c.retired)
        return self.rows(shown.order_by(blocks.c.thread_id, blocks.c.position))

    def outcomes(self):
        return {row.url: (row.outcome, row.detail) for row in self.rows(sa.select(urls))}
