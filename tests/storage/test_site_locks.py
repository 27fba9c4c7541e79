"""Several workers write to one real PostgreSQL server at once."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import pytest
import sqlalchemy as sa

from tests.servers.forum import page, post, posts
from tests.servers.mill import as_worker
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.records import Page
from ugcmill.core.runs import RunKind
from ugcmill.core.settings import save_settings
from ugcmill.crawler.worker import read_and_pack
from ugcmill.storage import store as corpora
from ugcmill.storage.crawl import frontier, runs
from ugcmill.storage.crawl.visits import Visit, store_visits
from ugcmill.storage.posts.dedup import has_deferred_copies, mark_deferred_copies, settle_copies
from ugcmill.storage.schema import blocks, threads, urls
from ugcmill.storage.stats import totals
from ugcmill.storage.store import open_store
from ugcmill.upkeep.forget import forget

PATIENCE = 50  # seconds


class Job:
    """A run, whose pages can be handed to any writer."""

    def __init__(self, store):
        self.store = store
        with store.database.write() as connection:
            self.run = runs.begin_run(connection, RunKind.HARVEST)

    def visit(self, url, shown, lands_at=None):
        with self.store.database.write() as connection:
            frontier.enqueue(connection, [Link(url, LinkRole.LISTED)], self.store.topic)
            entry = frontier.find_entry(connection, url)
        response = Page(lands_at or url, page(shown).encode())
        return Visit(entry, *read_and_pack(response, Rules(follow=Follow.THREADS), "ugc"))

    def write(self, connection, *visits):
        store_visits(connection, self.run, visits, self.store.topic)

    def commit(self, writer, *visits):
        writer.database.write_sites(lambda connection: self.write(connection, *visits))


@pytest.fixture
def store(postgres, tmp_path):
    postgres.set_up(tmp_path)
    with open_store(tmp_path, create=True) as opened:
        yield opened


@pytest.fixture
def workers(store):
    with ExitStack() as stack:
        yield [stack.enter_context(as_worker(store)) for _ in range(4)]


def contents(store):
    columns = blocks.c["id", "thread_id", "author", "text", "position", "duplicate_of", "retired"]
    queries = (
        sa.select(*columns),
        sa.select(*threads.c["id", "url", "site", "stored_posts"]),
        sa.select(*urls.c["url", "outcome", "thread_id"]),
    )
    with store.database.read() as connection:
        return [set(map(tuple, connection.execute(query))) for query in queries]


def must_wait(postgres, job, workers, first, second):
    """Whether one worker cannot store a page while another is in the middle of storing one."""
    begun, may_end = threading.Event(), threading.Event()

    def slowly(connection):
        job.write(connection, first)
        begun.set()
        assert may_end.wait(PATIENCE)

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(workers[0].database.write_sites, slowly)
        assert begun.wait(PATIENCE)
        other = pool.submit(job.commit, workers[1], second)
        while not (other.done() or postgres.sql("SELECT 1 FROM pg_locks WHERE NOT granted")):
            time.sleep(0.01)
        waits = not other.done()
        may_end.set()
        slow.result(), other.result()
    return waits


def topic(site, number=1):
    return f"http://{site}.example/topic/{number}"


def test_only_writers_of_one_site_wait_for_each_other(postgres, store, workers):
    job = Job(store)
    waits = partial(must_wait, postgres, job, workers)
    assert not waits(job.visit(topic("a"), posts(1, 3)), job.visit(topic("b"), posts(4, 6)))
    assert waits(job.visit(topic("a", 2), posts(7, 9)), job.visit(topic("www.a", 3), posts(10, 12)))
    redirected = job.visit("http://short.example/x", posts(16, 18), lands_at=topic("a", 5))
    assert waits(job.visit(topic("a", 4), posts(13, 15)), redirected)


def test_a_thread_that_has_moved_is_still_locked_with_its_first_site(postgres, store, workers):
    job = Job(store)
    job.commit(workers[0], job.visit(topic("old"), posts(1, 3)))
    job = Job(store)
    job.commit(workers[0], job.visit(topic("old"), posts(1, 3), lands_at=topic("new")))
    neighbour, moved = job.visit(topic("old", 2), posts(5, 7)), job.visit(topic("new"), posts(1, 4))
    assert must_wait(postgres, job, workers, neighbour, moved)
    assert len(contents(store)[0]) == 7


def test_a_corpus_that_has_forgotten_is_shared_until_a_page_adds_to_that(postgres, store, request):
    job = Job(store)
    job.commit(store, job.visit(topic("a"), [post(1), post(2, author="Ann Zyx"), post(3)]))
    forget(store.folder, lambda loss: True, author="Ann Zyx")
    job = Job(store)
    waits = partial(must_wait, postgres, job, request.getfixturevalue("workers"))
    assert not waits(job.visit(topic("b"), posts(4, 6)), job.visit(topic("c"), posts(7, 9)))
    hers = job.visit(topic("e"), [post(13), post(14, author="Ann Zyx"), post(15)])
    assert waits(job.visit(topic("d"), posts(10, 12)), hers)
    authors = [row[2] for row in contents(store)[0]]
    assert len(authors) == 13 and "Ann Zyx" not in authors


def test_writers_that_deadlock_both_store_their_pages(store, workers):
    job, halfway = Job(store), threading.Barrier(2)
    ours = [job.visit(topic("a", 1), posts(1, 3)), job.visit(topic("b", 1), posts(4, 6))]
    theirs = [job.visit(topic("b", 2), posts(7, 9)), job.visit(topic("a", 2), posts(10, 12))]
    attempts = []

    def crosswise(visits, connection):
        attempts.append(visits)
        job.write(connection, visits[0])
        if len(attempts) <= 2:
            halfway.wait(PATIENCE)
        job.write(connection, visits[1])

    with ThreadPoolExecutor() as pool:
        work = (partial(crosswise, visits) for visits in (ours, theirs))
        list(pool.map(lambda worker, its: worker.database.write_sites(its), workers, work))
    assert (len(attempts), len(contents(store)[0])) == (3, 12)


def test_the_copies_that_a_killed_crawl_left_are_marked_when_a_writer_opens_the_corpus(
    postgres, store, tmp_path
):
    job = Job(store)
    with as_worker(store) as worker:
        job.commit(worker, job.visit(topic("b"), [post(9, post(1)["text"]), *posts(10, 11)]))
        job.commit(worker, job.visit(topic("a"), posts(1, 3)))
    postgres.sql("CREATE ROLE analyst LOGIN IN ROLE pg_read_all_data")
    (theirs := tmp_path / "analyst").mkdir()
    save_settings(theirs, {"database": store.database.name.replace("tester", "analyst")})
    with open_store(theirs) as reader:
        assert has_deferred_copies(reader.database)
    with open_store(store.folder) as again, again.database.read() as connection:
        copies = sa.select(blocks.c.url).where(blocks.c.duplicate_of.is_not(None))
        assert connection.scalars(copies).all() == [topic("b")]


def test_copies_that_come_newest_first_are_each_written_once(store, workers):
    job, text = Job(store), post(1)["text"]
    for number in range(30, 0, -1):
        shown = [post(10 * number, text), *posts(10 * number + 1, 10 * number + 2)]
        job.commit(workers[0], job.visit(topic("a", number), shown))
    written = sa.text("SELECT pg_stat_get_xact_tuples_updated(CAST('blocks' AS regclass))")
    with store.database.write() as connection:
        before = connection.scalar(written)
        mark_deferred_copies(connection)
        assert connection.scalar(written) - before == 29
        oldest = connection.scalar(sa.select(blocks.c.id).order_by(blocks.c.date).limit(1))
    assert [row[5] for row in contents(store)[0] if row[5]] == 29 * [oldest]


def test_a_worker_counts_what_it_can_and_waits_for_no_other(store, workers, monkeypatch):
    monkeypatch.setattr(totals, "BATCH", 1)
    job = Job(store)
    for number, site in enumerate("abc"):
        job.commit(workers[0], job.visit(topic(site), posts(10 * number + 1, 10 * number + 3)))
    visit = job.visit(topic("b", 2), posts(51, 53))

    def meanwhile(connection):
        job.write(connection, visit)
        pool.submit(totals.count_changed, workers[1].database).result(PATIENCE)

    with ThreadPoolExecutor() as pool:
        workers[0].database.write_sites(meanwhile)
    counted = {row[2] for row in contents(store)[1] if row[3]}
    assert counted == {"a.example", "c.example"}
    corpora.count_changed(store.database)
    assert [row[3] for row in contents(store)[1]] == 4 * [3]


def mirrored_web(chance):
    """Two runs' pages, on which a third of the posts are copies or near copies of a few texts."""
    stock = [f"{post(900 + n)['text']} {post(950 + n)['text']}" for n in range(6)]

    def some_post(number):
        copy = chance.choice(["", "Look: "]) + stock[number % 10]  # once in a thread
        return post(number, copy if chance.random() < 1 / 3 else None, author=f"ann{number}")

    addresses = [topic(f"site{n % 8}", n) for n in range(24)]
    first = {url: [some_post(10 * n + k) for k in range(1, 5)] for n, url in enumerate(addresses)}
    second = {}
    for n, url in enumerate(addresses):
        shown = [*first[url], some_post(10 * n + 5)]
        if chance.random() < 0.3:  # which may be the first of its copies
            shown[0] = shown[0] | {"text": post(500 + n)["text"]}
        second[url] = shown
    return first, second


@pytest.mark.parametrize("seed", range(3))
def test_several_writers_make_the_corpus_that_one_makes(seed, store, workers, tmp_path):
    web = mirrored_web(random.Random(seed))
    with open_store(tmp_path / "single", create=True) as single:
        for pages in web:
            with single.exclusive():
                job = Job(single)
                job.commit(single, *(job.visit(*shown) for shown in pages.items()))
        expected = contents(single)

    def work(worker, visits):
        for pair in zip(visits[::2], visits[1::2], strict=True):
            job.commit(worker, *pair)

    for pages in web:
        job = Job(store)
        visits = [job.visit(*shown) for shown in pages.items()]
        random.Random(seed).shuffle(visits)
        with ThreadPoolExecutor() as pool:
            running = [pool.submit(work, one, visits[n::4]) for n, one in enumerate(workers)]
            while not all(future.done() for future in running):
                settle_copies(store.database)
                time.sleep(0.05)
        assert [future.result() for future in running] == 4 * [None]
        settle_copies(store.database)
        corpora.count_changed(workers[0].database)
    assert contents(store) == expected
    assert sum(row[5] is not None for row in expected[0]) > 20
