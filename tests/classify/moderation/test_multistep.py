import numpy as np
import pytest

from tests.classify.moderation.posts import conversation, side_labels
from ugcmill.classify.papers.insult_svm import TermSvm
from ugcmill.classify.papers.multistep import FirstSteps, Multistep, Stacker


def test_the_stacker_worked_by_hand():
    stacker = Stacker(
        lows=np.array([0, 1, 0.2, 0]),
        spans=np.array([1, 4, 0.4, 1]),
        usual=np.array([0.5, 2, 0.3, 0.5]),
        weights=np.array([-1, -2, 4, 2]),
        bias=-1,
    )
    signals = np.array([[0.25, 3, 0.5, 1], [1, np.nan, 0.9, 0]])
    # Scaled: 0.25, 0.5, 0.75, 1; and 1, 0.25 (the usual), 1 (cut off), 0.
    assert stacker.log_odds(signals) == pytest.approx([-0.25 - 1 + 3 + 2 - 1, -1 - 0.5 + 4 - 1])


def test_the_stacker_learns_that_malice_needs_an_insult_and_its_object():
    signals = np.array([[np.nan, 2, i, o] for i in (0.1, 0.9) for o in (0.2, 0.6)] * 10)
    truth = (signals[:, 2] > 0.5) & (signals[:, 3] > 0.5)
    stacker = Stacker.learn(signals, truth, np.ones(40))
    assert stacker.lows.tolist() == [0, 2, 0.1, 0.2]
    assert stacker.spans == pytest.approx([1, 1, 0.8, 0.4])
    assert ((stacker.log_odds(signals) > 0) == truth).all()


def test_the_stacker_learns_from_rows_that_its_parts_did_not_see(monkeypatch):
    learn, signals, seen, scored = TermSvm.learn, FirstSteps.signals, {}, []

    def noting_learn(self, examples, weights):
        scorer = learn(self, examples, weights)
        seen[scorer] = set(examples.texts)
        return scorer

    def noting_signals(self, posts):
        assert not (seen[self.insult] | seen[self.insult_object]) & {post.text for post in posts}
        scored.extend(post.text for post in posts)
        return signals(self, posts)

    monkeypatch.setattr(TermSvm, "learn", noting_learn)
    monkeypatch.setattr(FirstSteps, "signals", noting_signals)
    posts, malicious = conversation()
    Multistep().fit(posts, malicious, side_labels=side_labels(posts))
    assert sorted(scored) == sorted(post.text for post in posts)


def test_an_insult_to_a_third_party_is_not_malicious():
    posts, malicious = conversation()
    model = Multistep().fit(posts, malicious, side_labels=side_labels(posts))
    texts = ["you are an idiot", "the mayor is an idiot", "you are a gardener"]
    assert model.predict(texts).tolist() == [True, False, False]
