import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from ugcmill.classify.folds import grouped_folds, most_folds


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12)), min_size=4), st.integers(2, 5))
def test_folds_keep_groups_whole_and_hold_both_labels(rows, count):
    truth, groups = map(np.array, zip(*rows, strict=True))
    assume(count <= most_folds(truth, groups))
    splits = grouped_folds(truth, groups, count)
    assert sorted(row for _, left_out in splits for row in left_out) == list(range(len(rows)))
    for train, left_out in splits:
        assert not set(groups[train]) & set(groups[left_out])
        assert set(truth[left_out]) == {True, False}


def test_folds_are_stratified_and_follow_the_seed():
    truth, groups = np.arange(100) < 20, np.arange(100)
    first, again, other = (grouped_folds(truth, groups, 5, seed) for seed in (0, 0, 1))
    assert {(len(rows), truth[rows].sum()) for _, rows in first} == {(20, 4)}
    assert first[0][1].tolist() == again[0][1].tolist() != other[0][1].tolist()
