from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.servers.changing_forum import Forum, written
from tests.servers.mill import Harvester
from ugcmill.storage.store import open_store


@pytest.mark.parametrize("ids", ["page-local", "none"])
def test_a_late_page_of_a_long_thread_takes_no_more_work_than_an_early_one(tmp_path, ids):
    """Counts SQLite's steps, which the load on the machine does not change."""
    steps, at = [0], {}

    def count():
        steps[0] += 1

    def web(url):
        at[url] = steps[0]
        return forum(url)

    thread = [replace(p, text="Thanks!") if p.number % 5 == 3 else p for p in written(1, 600)]
    forum = Forum(thread, ids=ids, dates="daily", next_only=True)
    with open_store(tmp_path, create=True, durable=False) as store:
        engine = store.database._engine
        sa.event.listen(engine, "checkout", lambda db, *_: db.set_progress_handler(count, 10))
        for refresh in (False, True):
            Harvester(store, web).harvest(forum.url(), refresh=refresh)
            early, late = (at[forum.url(n + 16)] - at[forum.url(n)] for n in (12, 100))
            assert 0 < late < 1.2 * early
            forum.shift = timedelta(days=1)  # so that no key stays
