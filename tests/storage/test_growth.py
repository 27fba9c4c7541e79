"""A narrow selection costs little in a large corpus. Cost is counted in rows or steps, not time."""

import random
import tracemalloc
from contextlib import contextmanager
from dataclasses import replace

import pytest
import sqlalchemy as sa

from tests.moderation_support import import_rows
from ugcmill import open_corpus
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Annotation
from ugcmill.core.query import Query
from ugcmill.crawler.sources.tables import importing
from ugcmill.storage.database import is_postgres
from ugcmill.storage.gold.pool import pool_blocks
from ugcmill.storage.posts import search
from ugcmill.storage.posts.context import unanalysed_numbers
from ugcmill.storage.posts.filters import LOOKUPS, conditions
from ugcmill.storage.posts.positions import mark_unordered, renumber_marked
from ugcmill.storage.posts.read import select_blocks
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.posts.search import search_blocks
from ugcmill.storage.review import ReviewStatus, count_texts
from ugcmill.storage.schema import blocks, metadata, threads
from ugcmill.storage.stats.facets import count_up_to, sample
from ugcmill.storage.stats.report import left_out, post_columns, theme_columns
from ugcmill.storage.store import open_store
from ugcmill.storage.themes import never_analysed, outdated, save_theme_names

POSTS, FEW = 4000, 3
RARE = {
    "lang": "fi",
    "site": "rare.example",
    "kind": "review",
    "date": "2001",
    "theme": "zeppelin",
    "complaint": "zeppelin",
    "tag": "batch=rare",
    "flag": "rude",
    "where": "plan=trial",
}
COMMON = {
    "search": "kettle",
    "lang": "en",
    "site": "forum.example",
    "date": "2020..",
    "theme": "kettle",
    "tag": "batch=usual",
    "where": "plan=paid",
}


class Says(Analysis):
    def __init__(self, name, kind, say, version="1", threshold=None):
        self.info, self._say = AnalysisInfo(name, version, kind, threshold, "yes", "no"), say

    def run(self, posts):
        return [[self._say(post.text.split()[0])] for post in posts]


def valence(version="1"):
    return Says("valence", AnalysisKind.SCORE, lambda word: Annotation(score=-1), version)


def rows(count, text, **same):
    return [{"id": n, "text": f"{text} {n}", "thread": n // 4, **same} for n in range(count)]


@pytest.fixture(scope="module")
def store(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large") / "corpus"
    usual = rows(POSTS, "kettle", plan="paid")
    import_rows(
        folder,
        [row | {"date": f"{2020 + row['id'] % 6}-01-{1 + row['id'] % 27:02}"} for row in usual],
    )
    rare = rows(FEW, "zeppelin kettle", plan="trial", kind="review", date="2001-02-03")
    import_rows(folder, rare, site=RARE["site"], lang="fi")
    corpus = open_corpus(folder)
    corpus.annotate(
        valence(),
        Says("themes", AnalysisKind.THEME, lambda word: Annotation(word, -1, span=(0, 1))),
        Says(
            "rude",
            AnalysisKind.FLAG,
            lambda word: Annotation(score=0.5, flagged=word == "zeppelin"),
            threshold=0.5,
        ),
    )
    corpus.tag("batch=usual", site=COMMON["site"])
    corpus.tag("batch=rare", site=RARE["site"])
    corpus.review(next(iter(corpus.blocks(lang="fi"))).id, {"rude": True})
    with open_store(folder) as opened:
        with opened.database.write() as connection:
            save_theme_names(connection, ["kettle", "zeppelin"])
            if is_postgres(connection):  # as autovacuum would, for the values added last
                connection.exec_driver_sql(f"ANALYZE block_words, {', '.join(metadata.tables)}")
        yield opened


_ROWS_READ = (
    "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables "
    "WHERE relname IN ('blocks', 'annotations', 'block_fields')"
)
_KNOWN_ROWS = "SELECT reltuples FROM pg_class WHERE oid = 'blocks'::regclass"


@contextmanager
def counting(store):
    """Gives a connection, and a function for its work so far."""
    with store.database.read() as connection:
        if is_postgres(connection):
            connection.exec_driver_sql("SET LOCAL random_page_cost = 1")  # as the tables are small
            yield connection, lambda: connection.exec_driver_sql(_ROWS_READ).scalar()
        else:
            steps, driver = [], connection.connection.driver_connection
            driver.set_progress_handler(lambda: steps.append(1), 10)
            yield connection, lambda: len(steps)
            driver.set_progress_handler(None, 0)


def share_of_a_scan(store, read):
    with counting(store) as (connection, work):
        start = work()
        assert count_up_to(connection, Query(), None) == POSTS + FEW
        scanned = work()
        read(connection)
        return (work() - scanned) / (scanned - start)


READERS = {
    "search": lambda connection, selection: search_blocks(connection, selection, "best", 1),
    "export": select_blocks,
    "gold sampling": pool_blocks,
    "the report's posts": lambda *given: next(post_columns(*given))[0],
    "the report's themes": lambda *given: next(theme_columns(*given))[0],
    "what it leaves out": lambda connection, selection: [left_out(connection, selection)],
    "browse": lambda connection, selection: sample(connection, selection, 100).traits,
}


@pytest.mark.parametrize("name", RARE)
@pytest.mark.parametrize("others", [{}, {"lang": "en,fi", "theme": ["kettle", "zeppelin"]}])
def test_a_rare_value_is_found_without_a_scan(store, name, others):
    selection = resolve(store, Query.parse(others | {name: RARE[name]}))
    for reader, read in READERS.items():
        found = []
        share = share_of_a_scan(store, lambda c: found.extend(read(c, selection)))  # noqa: B023
        assert len(found) in (1, FEW)
        assert share < 0.5, reader


@pytest.mark.parametrize("name", ["lang", "site", "theme", "tag", "where"])
def test_the_first_matches_of_a_common_value_are_found_without_a_scan(store, name):
    selection = resolve(store, Query.parse({name: COMMON[name]}))
    assert selection.rarest is None
    assert share_of_a_scan(store, lambda c: list(search_blocks(c, selection, "newest", 1))) < 0.5


@pytest.mark.parametrize("status", [ReviewStatus.OPEN, ReviewStatus.UPHELD, ReviewStatus.DISMISSED])
def test_the_review_queue_is_counted_without_a_scan(store, status):
    assert share_of_a_scan(store, lambda c: count_texts(c, Query(), status)) < 0.1


def test_no_scan_looks_for_unanalysed_posts_where_there_are_none(store):
    def look(connection):
        assert not unanalysed_numbers(connection, Query(), "valence", 10)
        assert not never_analysed(connection, Query(), 10)
        assert not outdated(connection, Query(), "1")

    assert share_of_a_scan(store, look) < 0.1


def test_the_way_of_reading_changes_no_result(store):
    chance = random.Random(0)
    for _ in range(25):
        values = [*RARE.items(), *COMMON.items(), ("where", "plan="), ("date", "..2021-01-09")]
        selection = resolve(store, Query.parse(dict(chance.sample(values, chance.randint(1, 3)))))
        order = chance.choice(["newest", "oldest"])
        date = blocks.c.date.desc() if order == "newest" else blocks.c.date
        tested = sa.select(blocks.c.id).join(threads).where(*conditions(selection, look_up=False))
        with store.database.read() as connection:
            expected = connection.scalars(tested.order_by(date, blocks.c.number)).all()
            for rarest in (None, *(selection.active().keys() & LOOKUPS.keys())):
                led = replace(selection, rarest=rarest)
                assert [b.id for b in search_blocks(connection, led, order, 5)] == expected[:5]
                assert count_up_to(connection, led, None) == len(expected)


@pytest.mark.parametrize("others", [{}, {"date": "2021"}, {"valence": "negative"}, {"lang": "fi"}])
def test_the_last_matches_of_a_common_word_are_ranked(store, monkeypatch, others):
    monkeypatch.setattr(search, "RANKED", 20)
    selection = resolve(store, Query.parse({"search": "kettle"} | others))
    every = sa.select(blocks.c.id).join(threads).where(*conditions(selection))
    with store.database.read() as connection:
        last = connection.scalars(every.order_by(blocks.c.number.desc()).limit(20)).all()
        assert {block.id for block in search_blocks(connection, selection, "best", 20)} == set(last)


def test_a_complete_analysis_misses_no_later_post_or_version(database, tmp_path):
    def waiting():
        with open_store(folder) as opened, opened.database.read() as connection:
            return len(unanalysed_numbers(connection, Query(), "valence", 10))

    import_rows(folder := tmp_path / "corpus", rows(2, "kettle"))
    (corpus := open_corpus(folder)).annotate(valence())
    assert waiting() == 0
    import_rows(folder, rows(3, "kettle"))
    assert waiting() == 1
    corpus.annotate(valence())
    assert waiting() == 0
    (newer := valence("2")).drops_older = True
    corpus.annotate(newer, search="1")
    assert waiting() == 2


def test_a_long_imported_thread_is_numbered_in_constant_memory(database, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "PART_BYTES", 100_000)
    posts = [row | {"thread": "long"} for row in rows(2000, "kettle")]
    import_rows(folder := tmp_path / "corpus", posts)
    with open_store(folder) as opened, opened.database.write() as connection:
        if is_postgres(connection):  # and the planner knows of its posts
            assert connection.scalar(sa.text(_KNOWN_ROWS)) > 1500
        thread = connection.scalar(sa.select(threads.c.id))
        connection.execute(blocks.update().values(position=0))
        mark_unordered(connection, thread)
        tracemalloc.start()
        renumber_marked(connection, [thread])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        places = connection.execute(sa.select(blocks.c.source_id, blocks.c.position)).all()
    assert all(position == int(id_) + 1 for id_, position in places)
    assert peak < 200 * len(posts)
