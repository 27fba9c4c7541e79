import pytest

from ugcmill.annotate.gold.assignment import Assignment, GoldScore, mix_in_gold, votes_wanted
from ugcmill.core.gold import Item, VotingRules

ITEMS = [Item(str(n), "text", str(n)) for n in range(100)]
GOLD = [Item(f"g{n}", "text", f"g{n}", key={"q": "a"}) for n in range(30)]


@pytest.mark.parametrize(
    ("votes", "wanted"),
    [("", 3), ("ab", 1), ("aaa", 0), ("aab", 1), ("aaba", 0), ("aabb", 1), ("aabbc", 0)],
)
def test_more_votes_are_wanted_while_raters_disagree(votes, wanted):
    assert votes_wanted(ITEMS[0], [{"q": label} for label in votes], VotingRules()) == wanted


@pytest.mark.parametrize(
    ("right", "asked", "fails"), [(0, 2, False), (0, 3, True), (6, 9, True), (7, 10, False)]
)
def test_it_takes_three_misses_and_a_low_share_to_fail(right, asked, fails):
    assert GoldScore(right, asked).fails(0.7) == fails


def test_gold_comes_early_then_rarely_and_elsewhere_for_each_rater():
    def places(seed):
        mixed = mix_in_gold(ITEMS, GOLD, Assignment(0, 0), seed, last=True)
        assert [item for item in mixed if not item.key] == ITEMS
        return [place for place, item in enumerate(mixed) if item.key]

    assert places(1)[4] < 15
    assert 13 <= len(places(1)) <= 16
    assert places(1) != places(2)


def test_a_tiny_set_still_tests_its_raters():
    assert len(mix_in_gold(ITEMS[:2], GOLD, Assignment(0, 0), 1, last=True)) == 7
    assert mix_in_gold([], GOLD, Assignment(0, 0), 1, last=True) == []
