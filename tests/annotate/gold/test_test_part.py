import pytest

from tests.gold_support import corpus_fixture, news, post, write_table  # noqa: F401
from ugcmill import UgcmillError, open_corpus
from ugcmill.annotate.gold.sampling import leaking


def threads(tmp_path, count):
    rows = [{"text": (post, news)[n % 2](n), "thread_id": f"t{n * n % count}"} for n in range(200)]
    return write_table(tmp_path / "posts.csv", rows)


@pytest.mark.parametrize("unsure", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_no_thread_is_on_both_sides_however_a_set_grows(corpus, tmp_path, seed, unsure):
    gold = open_corpus(corpus.folder).gold
    sampling = {"table": threads(tmp_path, 61), "seed": seed, "unsure": unsure}
    first = gold.new("s", size=60, test=0.3, **sampling).items
    assert 17 <= sum(item.test for item in first) <= 19
    assert not any(item.test for item in gold.grow("s", size=30, **sampling).items)
    assert any(item.test for item in gold.grow("s", size=40, test=0.3, **sampling).items)
    assert not leaking(gold.study("s").items)
    assert "for testing, in whole threads" in gold.methods("s")


def test_one_thread_cannot_be_split(corpus, tmp_path):
    with pytest.raises(UgcmillError, match="reserves whole threads"):
        open_corpus(corpus.folder).gold.new("s", table=threads(tmp_path, 1), test=0.3)
