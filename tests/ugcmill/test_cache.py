"""A corpus that is held open counts again only after a change, and after every one."""

import pytest

from tests.moderation_support import import_rows
from ugcmill import open_corpus

ROWS = [{"id": n, "text": f"The kettle leaks, and that is awful, {n}."} for n in range(8)]


@pytest.fixture
def corpus(database, tmp_path):
    import_rows(tmp_path / "corpus", ROWS[:6])
    (opened := open_corpus(tmp_path / "corpus")).configure(embeddings=False)
    opened.add_theme("leaks", "leaks")
    opened.report()
    return opened


def test_each_change_shows_at_once(corpus):
    with corpus.held_open() as held:
        assert held.report().total.negative == held.status().coverage.total.ugc == 6
        import_rows(corpus.folder, ROWS)  # over other connections
        assert held.report().total.negative == held.status().coverage.total.ugc == 8
        held.correct(next(iter(corpus.blocks())).id, sentiment="positive")  # over its own
        assert held.report().total.negative == 7
        quoted = held.report().complaints[0].quotes[0].id
        corpus.exclude_quotes(quoted)  # in a file only
        assert quoted not in [quote.id for quote in held.report().complaints[0].quotes]


def test_a_result_is_kept_only_for_the_same_call(corpus):
    with corpus.held_open() as held:
        # On PostgreSQL, a commit to any database of the server has it count again.
        assert any(held.report() is held.report() for _ in range(5))
        assert held.report(search="3").total.posts == 1
        assert held.identified().report().identified
        assert not held.report().identified
