import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.votes import accuracies
from ugcmill.annotate.gold.consensus import Ballot, dawid_skene, verdicts


def on_one_task(labels):
    return [Ballot("t", str(worker), label) for worker, label in enumerate(labels)]


@pytest.mark.parametrize(
    ("votes", "label"),
    [("aab", "a"), ("aaabb", "a"), ("aabb", None), ("abc", None), ("aabc", None), ("a", "a")],
)
def test_majority_needs_a_consensus_of_six_tenths(votes, label):
    assert verdicts(on_one_task(votes), "majority", 0.6)["t"].label == label


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_a_tie_is_never_broken_by_chance(method):
    assert verdicts(on_one_task("aabb"), method, 0)["t"] == (None, pytest.approx(0.5))


def test_missing_votes_weaken_the_consensus():
    assert verdicts(on_one_task("aa"), "majority", 0.6, quorum=3)["t"].label == "a"
    assert verdicts(on_one_task("a"), "majority", 0.6, quorum=3)["t"].label is None


def test_dawid_skene_learns_whom_to_trust():
    chance = random.Random(0)
    truth = {str(task): chance.choice("abc") for task in range(300)}
    skills = (0.95, 0.9, 0.1, 0.1, 0.1)
    votes = [
        Ballot(task, str(worker), label if chance.random() < skill else chance.choice("abc"))
        for task, label in truth.items()
        for worker, skill in enumerate(skills)
    ]

    def accuracy(method):
        return fmean(v.label == truth[task] for task, v in verdicts(votes, method, 0).items())

    assert accuracy("majority") < 0.85 < 0.9 < accuracy("dawid-skene")


@given(st.dictionaries(st.tuples(*[st.sampled_from("0123")] * 2), st.sampled_from("abc")))
def test_beliefs_are_probabilities_whatever_the_order_of_votes(cast):
    votes = [Ballot(task, worker, label) for (task, worker), label in cast.items()]
    beliefs, backwards = dawid_skene(votes), dawid_skene(votes[::-1])
    assert beliefs.keys() == {vote.task for vote in votes}
    for task, belief in beliefs.items():
        assert sum(belief.values()) == pytest.approx(1)
        assert belief == pytest.approx(backwards[task], abs=1e-6)


def test_dawid_skene_beats_majority_on_real_votes(shared):
    results = accuracies(shared / "data/moderation/votes").values()
    assert len(results) == 10
    assert fmean(weighed for _, weighed in results) >= 0.85
    assert all(weighed >= plain - 0.01 for plain, weighed in results)
