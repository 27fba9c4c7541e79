import tracemalloc
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ugcmill.annotate.gold.sampling import Candidate, draw, middle_lengths
from ugcmill.core.text.digests import text_digest


def pool(**sizes):
    return [
        Candidate(f"{name}{n}", f"{name}{n}", name) for name in sizes for n in range(sizes[name])
    ]


def strata(sample):
    return Counter(id_[0] for id_ in sample.ids)


def test_the_seed_decides():
    assert draw(pool(a=100), 10, 1) == draw(pool(a=100), 10, 1) != draw(pool(a=100), 10, 2)


def test_strata_are_proportional_or_equal():
    assert strata(draw(pool(a=800, b=150, c=50), 100, 0)) == {"a": 80, "b": 15, "c": 5}
    assert strata(draw(pool(a=800, b=150, c=10), 100, 0, equal=True)) == {"a": 45, "b": 45, "c": 10}


def test_a_tiny_stratum_gets_its_fair_chance():
    hits = sum("b" in strata(draw(pool(a=98, b=2), 10, seed)) for seed in range(300))
    assert 40 <= hits <= 80  # a fifth of the time


def test_the_least_certain_come_first():
    candidates = [Candidate(str(n), str(n), certainty=abs(n - 50)) for n in range(100)]
    assert sorted(draw(candidates, 3, 0).ids) == ["49", "50", "51"]


@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from("abc"))), st.integers(1, 9), st.randoms()
)
def test_a_sample_is_full_has_no_copies_and_ignores_the_order(texts, size, random):
    candidates = [Candidate(str(n), str(text), part) for n, (text, part) in enumerate(texts)]
    sample = draw(candidates, size, 0)
    drawn = {texts[int(id_)][0] for id_ in sample.ids}
    assert len(sample.ids) == len(drawn) == min(size, len({text for text, _ in texts}))
    assert draw(random.sample(candidates, len(candidates)), size, 0) == sample


def test_memory_does_not_grow_with_the_pool():
    tracemalloc.start()
    sample = draw((Candidate(str(n), str(n)) for n in range(20_000)), 20, 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sample.pool == 20_000
    assert peak < 300_000


def test_copies_differ_only_in_case_and_spacing():
    assert text_digest("Great  kettle\n") == text_digest("great kettle") != text_digest("kettle")


def test_middle_lengths():
    assert middle_lengths(range(1, 9)) == range(3, 7)
    assert list(middle_lengths([5])) == [5]
    assert not middle_lengths([])
