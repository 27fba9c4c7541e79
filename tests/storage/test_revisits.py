"""What reruns ask for, when sites fail and recover."""

from datetime import timedelta

import pytest

from tests.servers.forum import page, posts
from tests.storage_support import URL, Mill
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.runs import RunKind
from ugcmill.core.text.topic import Topic
from ugcmill.crawler.offline.reprocess import reprocess
from ugcmill.storage import schema
from ugcmill.storage.crawl import frontier, revisits
from ugcmill.storage.posts.gone import mark_dead_threads
from ugcmill.storage.stats.coverage import measure

pytestmark = pytest.mark.usefixtures("database")
SECOND = f"{URL}?page=2"
YEAR = timedelta(days=365)


def rerun(mill, answers):
    """Gives the URLs that were asked for."""
    mill.ask(revisits.queue_revisits, Topic(()))
    asked = mill.queued()
    mill.run({url: answers[url] for url in asked}, LinkRole.PAGE)
    return asked


@pytest.mark.parametrize(("status", "times"), [(403, 1), (404, 2), (502, 7)])
def test_a_thread_is_found_again_after_its_last_page_failed(tmp_path, status, times):
    mill, first = Mill(tmp_path), page(posts(1, 5))
    mill.run({URL: first, SECOND: page(posts(6, 7))}, LinkRole.PAGE)
    for _ in range(times):
        rerun(mill, {URL: status if status == 502 else first, SECOND: status})
    rerun(mill, {URL: first, SECOND: page(posts(6, 10))})
    assert len(mill.blocks()) == 10


def test_a_deleted_thread_is_given_up(tmp_path):
    mill = Mill(tmp_path)
    mill.run({URL: page(posts(1, 5))}, LinkRole.HIT)
    assert [len(rerun(mill, {URL: 404})) for _ in range(6)] == [1, 1, 1, 1, 1, 0]


def test_reprocessing_in_the_middle_of_a_refresh_marks_nothing_as_gone(tmp_path):
    mill, pages = Mill(tmp_path), {URL: page(posts(1, 5)), SECOND: page(posts(6, 9))}
    mill.run(pages)
    mill.ask(revisits.queue_everything)
    refresh = mill.run({URL: pages[URL]}, kind=RunKind.REFRESH)
    reprocess(tmp_path, workers=1)
    mill.run({SECOND: pages[SECOND]}, run=refresh)
    assert [block.gone_at for block in mill.blocks()] == 9 * [None]


def test_with_the_budget_spent_seeds_and_revisits_are_left(tmp_path):
    mill = Mill(tmp_path)
    mill.run({URL: page(posts(1, 3))}, LinkRole.SITE)
    mill.ask(revisits.queue_everything)
    new = [Link(URL, LinkRole.PAGE), Link(f"{URL}1", LinkRole.PAGE), Link(f"{URL}2", LinkRole.HIT)]
    mill.ask(frontier.enqueue, new, Topic(()))
    scope = frontier.Scope(Follow.SITE.roles, new_links=False)
    left = mill.ask(frontier.best_of, "a.example", scope, 5)
    assert [entry.url for _, entry in left] == [f"{URL}2", URL]


def test_a_first_page_that_never_worked_marks_no_post_of_another_as_gone(tmp_path):
    mill = Mill(tmp_path)
    mill.run({SECOND: page(posts(6, 9), f'<a href="{URL}">1</a>')}, LinkRole.HIT)
    for answers, gone in (({URL: 404}, 0), ({URL: 404, SECOND: 404}, 4)):
        for _ in range(2):
            mill.ask(mark_dead_threads, mill.run(answers, LinkRole.PAGE, RunKind.RETRY))
        assert sum(bool(block.gone_at) for block in mill.blocks()) == gone


def test_the_sites_of_an_outcome_leave_out_a_run_whose_clock_was_ahead(tmp_path):
    mill = Mill(tmp_path)
    ahead = mill.run({"http://old.example/": 404})
    mill.ask(lambda db: db.execute(schema.runs.update().values(started_at=ahead.started_at + YEAR)))
    since = mill.run({"http://new.example/": 404}).started_at
    assert mill.ask(measure, since).outcomes == {"http_status": 1}
    assert mill.ask(measure, since).outcome_sites == {"http_status": {"new.example": 1}}
