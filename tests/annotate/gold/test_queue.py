from datetime import timedelta

import pytest

from tests.gold_support import EDITORIAL, UGC, corpus_fixture, gold_examples, make_set, rate_all  # noqa: F401
from ugcmill.annotate.gold import queue as gold_queue
from ugcmill.annotate.gold.adjudication import adjudicate
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.queue import cast_vote, open_queue, undo_vote
from ugcmill.annotate.gold.raters import change_standing, revoke
from ugcmill.annotate.gold.sets import change_set
from ugcmill.annotate.gold.status import status
from ugcmill.annotate.gold.study import State
from ugcmill.core.errors import UgcmillError
from ugcmill.core.gold import Standing
from ugcmill.core.records import now

pytestmark = pytest.mark.usefixtures("database")


def outcome(corpus):
    (only,) = read_study(corpus, "s").outcomes
    return only.state, dict(only.labels)


def test_an_item_goes_to_three_raters(corpus):
    raters = make_set(corpus, 4, "abcd")
    assert [len(rate_all(corpus, rater, UGC)) for rater in raters] == [4, 4, 4, 0]


def test_a_disputed_item_goes_to_more_up_to_the_cap(corpus):
    raters = make_set(corpus, 1, "abcdef")
    answers = (UGC, UGC, EDITORIAL, EDITORIAL, EDITORIAL, UGC)
    seen = [len(rate_all(corpus, *pair)) for pair in zip(raters, answers, strict=True)]
    assert seen == [1, 1, 1, 1, 1, 0]
    assert outcome(corpus) == (State.RESOLVED, EDITORIAL)
    study = read_study(corpus, "s")
    assert status(study).questions[0].agreement.percent == pytest.approx(1 / 3)  # the first three
    assert status(study, all_votes=True).questions[0].agreement.percent == pytest.approx(0.4)


def test_an_abandoned_item_returns_and_a_late_vote_is_still_kept(corpus, monkeypatch):
    ann, bob = make_set(corpus, 1, "ab", votes=1)
    (card,) = open_queue(corpus, ann).cards
    assert open_queue(corpus, bob).cards == []
    monkeypatch.setattr(gold_queue, "now", lambda: now() + gold_queue.LEASE + timedelta(seconds=1))
    assert open_queue(corpus, bob).cards == [card]
    assert open_queue(corpus, ann).cards == []
    assert cast_vote(corpus, ann, card.code, UGC).done == 1


def test_revoking_frees_the_items_in_hand(corpus):
    ann, bob = make_set(corpus, 1, "ab", votes=1)
    cards = open_queue(corpus, ann).cards
    revoke(corpus, "s", "A")
    assert open_queue(corpus, bob).cards == cards


def test_votes_and_undos_can_be_sent_twice(corpus):
    (ann,) = make_set(corpus, 5, "a")
    first, second, _ = open_queue(corpus, ann).cards
    for card in (first, second, second):
        queue = cast_vote(corpus, ann, card.code, UGC, note="odd")
    assert (queue.done, queue.left, queue.can_undo) == (2, 3, second.code)
    queue = undo_vote(corpus, ann, second.code)
    assert (queue.cards[0].code, queue.cards[0].note) == (second.code, "odd")
    queue = undo_vote(corpus, ann, second.code)
    assert (queue.done, queue.cards[0].code, queue.can_undo) == (1, second.code, first.code)


def test_a_rater_cannot_vote_in_another_set_or_with_a_wrong_label(corpus):
    (ann,), (bob,) = make_set(corpus, 1, "a"), make_set(corpus, 1, "b", name="other")
    (card,) = open_queue(corpus, ann).cards
    with pytest.raises(UgcmillError, match="no longer in the set"):
        cast_vote(corpus, bob, card.code, UGC)
    with pytest.raises(UgcmillError, match="is no answer"):
        cast_vote(corpus, ann, card.code, {"ugc": "perhaps"})
    assert read_study(corpus, "s").votes == []


def test_missing_gold_questions_bars_and_the_owner_can_undo_that(corpus):
    ann, bob = make_set(corpus, 30, "ab", gold=True, votes=1)
    keys = read_study(corpus, "s").keys
    queue, misses = open_queue(corpus, ann), []
    while queue.cards:
        code = queue.cards[0].code
        queue = cast_vote(corpus, ann, code, EDITORIAL if keys.get(code) == UGC else UGC)
        if queue.miss:
            misses.append(queue.miss)
            assert queue.miss.right == keys[code]
            assert queue.can_undo is None
            undo_vote(corpus, ann, code)
            assert cast_vote(corpus, ann, code, keys[code]).miss == queue.miss  # it stands
    assert queue.barred
    assert len(misses) == 3
    assert all(miss.explanation for miss in misses)
    with pytest.raises(UgcmillError, match="have no label"):
        gold_examples(corpus.folder, "s")
    assert open_queue(corpus, bob).left >= 30

    change_standing(corpus, "s", "a", Standing.REINSTATED)
    assert len(gold_examples(corpus.folder, "s")) == queue.done - 3
    assert not open_queue(corpus, ann).barred
    # Her earlier misses are forgiven, and three new ones bar her again.
    seen = rate_all(corpus, ann, lambda card: EDITORIAL if keys.get(card.code) == UGC else UGC)
    assert sum(card.code in keys for card in seen) == 3
    assert open_queue(corpus, ann).barred


def test_a_tie_waits_for_the_owner(corpus):
    ann, bob, cem = make_set(corpus, 1, "abc")
    rate_all(corpus, ann, UGC)
    rate_all(corpus, bob, EDITORIAL)
    assert outcome(corpus) == (State.OPEN, {})
    (card,) = rate_all(corpus, cem, {})  # a skip, so nobody is left
    assert outcome(corpus) == (State.DISPUTED, {})
    for decision, expected in (
        (EDITORIAL, (State.ADJUDICATED, EDITORIAL)),
        ({}, (State.DROPPED, {})),
        (None, (State.DISPUTED, {})),
    ):
        adjudicate(corpus, "s", card.code, decision)
        assert outcome(corpus) == expected


def test_the_object_is_resolved_among_those_who_saw_an_insult(corpus):
    raters = make_set(corpus, 1, "abc", codebook="insults")
    insult = {"insult": "yes", "object": "participant", "profanity": "no"}
    for rater, answers in zip(
        raters, (insult, insult, {"insult": "no", "profanity": "no"}), strict=True
    ):
        rate_all(corpus, rater, answers)
    assert outcome(corpus) == (State.RESOLVED, insult)
    assert [e.label for e in gold_examples(corpus.folder, "s", "object")] == ["participant"]


def test_changed_rules_apply_to_the_votes_so_far(corpus):
    ann, bob = make_set(corpus, 1, "ab")
    rate_all(corpus, ann, UGC)
    change_set(corpus, "s", votes=1)
    assert outcome(corpus) == (State.RESOLVED, UGC)
    assert open_queue(corpus, bob).cards == []


@pytest.mark.parametrize(("codebook", "story"), [("ugc", None), ("insults", "By [email]")])
def test_cards_are_masked_and_have_context_only_if_asked(corpus, codebook, story):
    row = {"text": "Write to jo@example.org", "article": "By al@example.org", "label": "secret"}
    (ann,) = make_set(corpus, [row], "a", codebook=codebook)
    (card,) = open_queue(corpus, ann).cards
    assert (card.text, card.story) == ("Write to [email]", story)
