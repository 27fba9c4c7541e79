"""Storing made-up pages in a corpus, with no crawler."""

import sqlalchemy as sa

from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.query import Query
from ugcmill.core.records import Page
from ugcmill.core.runs import RunKind
from ugcmill.crawler.worker import read_and_pack
from ugcmill.storage import schema
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visit
from ugcmill.storage.posts.gone import mark_gone
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.store import open_store

URL = "http://a.example/topic/7"


class Mill:
    def __init__(self, folder):
        self.folder = folder

    def run(self, pages, role=LinkRole.LISTED, kind=RunKind.HARVEST, run=None):
        """A page is its HTML, or the status of an error."""
        with (
            open_store(self.folder, create=True) as corpus,
            corpus.exclusive(),
            corpus.database.write() as db,
        ):
            run = run or runs.begin_run(db, kind)
            for url, html in pages.items():
                frontier.enqueue(db, [Link(url, role)], corpus.topic)
                failed = not isinstance(html, str)
                response = Page(url, b"", {}, html or 500) if failed else Page(url, html.encode())
                read = read_and_pack(response, Rules(follow=Follow.THREADS), "ugc")
                store_visit(db, run, Visit(frontier.find_entry(db, url), *read), corpus.topic)
            if run.kind is RunKind.REFRESH:
                mark_gone(db, run)
            return run

    def ask(self, question, *args):
        with open_store(self.folder) as corpus, corpus.database.write() as db:
            return question(db, *args)

    def blocks(self, **selection):
        return self.ask(lambda db: list(select_blocks(db, Query(**selection))))

    def queued(self):
        return self.ask(
            lambda db: db.scalars(sa.select(schema.urls.c.url).filter_by(queued=True)).all()
        )
