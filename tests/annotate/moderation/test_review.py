import pytest

from tests.gold_support import gold_examples
from tests.moderation_support import (  # noqa: F401
    FORUM,
    SPAM,
    by_number,
    forum_fixture,
    import_rows,
    models_fixture,
)
from ugcmill.annotate.datasets.read import read_examples
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.sets import delete_set
from ugcmill.annotate.moderation.decisions import decide
from ugcmill.annotate.run import annotate
from ugcmill.classify.datasets.examples import Data
from ugcmill.core.errors import UgcmillError
from ugcmill.core.flag_rates import FlagRate
from ugcmill.corpus import Corpus
from ugcmill.storage.review import ReviewStatus
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def corpus(forum):
    with open_store(forum) as opened:
        yield opened


def rule(corpus, number, **decisions):
    decide(corpus, by_number(corpus.folder)[number].id, decisions)


def texts(corpus, status=ReviewStatus.OPEN, **selection):
    return [
        case.block.text
        for case in Corpus(corpus.folder, identify=True).review_queue(status, **selection).cases
    ]


def text(number):
    return FORUM[number - 1]["text"]


def test_the_queue_ranks_each_text_once_with_its_context(corpus):
    queue = Corpus(corpus.folder, identify=True).review_queue(
        ReviewStatus.OPEN,
    )
    worst, *others = queue.cases
    assert {(case.block.text, case.copies) for case in others} == {(text(2), 0), (SPAM, 1)}
    assert [flag.model for flag in worst.flags] == ["insult", "spam"]
    assert [piece.text for piece in worst.pieces if piece.marked] == ["Idiot", "Moron", "casino"]
    assert (worst.opening.text, worst.before.text, worst.after.text) == (text(1), text(3), SPAM)
    assert (worst.author.flagged, worst.author.posts, worst.thread.posts) == (2, 2, 5)
    assert queue.counts == {ReviewStatus.OPEN: 3, ReviewStatus.UPHELD: 0, ReviewStatus.DISMISSED: 0}
    assert texts(corpus, flag=("insult",), search="lid") == [text(2)]


def test_decisions_are_labels_that_training_takes_by_name(corpus):
    rule(corpus, 4, insult=True, spam=False)
    rule(corpus, 2, insult=False)
    labelled = read_examples(Data("review-insult", corpus.folder))
    assert {item.text: item.label for item in labelled.items} == {text(4): "yes", text(2): "no"}
    assert [example.label for example in gold_examples(corpus.folder, "review-spam")] == ["no"]
    assert texts(corpus) == [SPAM]
    assert texts(corpus, ReviewStatus.DISMISSED) == [text(2), text(4)]  # the latest first


def test_the_moderator_has_the_last_word_and_nothing_is_deleted(corpus, models):
    rule(corpus, 5, spam=False)  # holds for its copy too
    rule(corpus, 3, spam=True)  # which the model missed
    models["spam"].edition = 2
    annotate(corpus.folder)
    posts = by_number(corpus.folder)
    assert by_number(corpus.folder, flag=("spam",)).keys() == {3, 4}
    assert by_number(corpus.folder, upheld=True).keys() == {3}
    assert (posts[6].flags, posts[6].annotations["spam"].review) == ((), "dismissed")
    assert len(posts) == len(FORUM)


def test_near_misses_are_the_unflagged_by_score(corpus):
    cases = (
        Corpus(corpus.folder, identify=True)
        .review_queue(ReviewStatus.UNFLAGGED, flag=("spam",))
        .cases
    )
    scores = [flag.score for case in cases for flag in case.flags]
    assert {case.block.text for case in cases} == {text(1), text(2), text(3), text(7)}
    assert scores == sorted(scores, reverse=True)
    rule(corpus, 3, insult=False)
    assert set(texts(corpus, ReviewStatus.UNFLAGGED)) == {text(1), text(7)}


def test_undo_leaves_no_trace_and_so_does_deleting_the_set(corpus):
    rule(corpus, 2, insult=True)
    rule(corpus, 2, insult=None)
    assert read_study(corpus, "review-insult").items == []
    rule(corpus, 5, spam=False)
    delete_set(corpus, "review-spam", with_votes=True)
    assert len(texts(corpus)) == 3


def test_an_edit_brings_a_post_back(corpus):
    rule(corpus, 2, insult=False)
    import_rows(corpus.folder, [FORUM[1] | {"text": "You moron."}])
    with pytest.raises(UgcmillError, match="edited"):
        rule(corpus, 2, insult=True)
    annotate(corpus.folder)
    assert "You moron." in texts(corpus)
    rule(corpus, 2, insult=True)
    labels = {one.text: one.label for one in gold_examples(corpus.folder, "review-insult")}
    assert labels == {text(2): "no", "You moron.": "yes"}


def test_a_site_that_refuses_training_gives_no_examples(corpus):
    import_rows(corpus.folder, [FORUM[1] | {"train_ok": "false"}])
    rule(corpus, 2, insult=True)
    assert gold_examples(corpus.folder, "review-insult") == []


def test_shares_count_scored_posts_and_standing_flags(corpus):
    def shares(by, **selection):
        found = Corpus(corpus.folder, identify=True).flags(by, **selection)
        return [(share.name, share.flagged, share.posts) for share in found]

    assert shares("thread") == [("Kettle leaks", 3, 5), ("Lamp", 1, 2)]
    assert shares("author", flag=("spam",)) == [("Eve", 2, 2), ("Bob", 1, 2)]
    rule(corpus, 2, insult=False)
    assert shares("model") == [("spam", 3, 7), ("insult", 1, 7)]
    rule(corpus, 4, insult=True)
    assert shares("thread", upheld=True) == [("Kettle leaks", 1, 5)]
    assert all(share.key.startswith("user-") for share in Corpus(corpus.folder).flags("author"))


def test_many_flags_rank_above_a_single_one():
    many, single = FlagRate("a", "a", None, 10, 8, 0, 0), FlagRate("b", "b", None, 1, 1, 0, 0)
    assert (round(many.at_least, 2), round(single.at_least, 2)) == (0.49, 0.21)


def test_a_pseudonym_does_not_find_a_namesake_on_another_site(corpus):
    import_rows(corpus.folder, [{"author": "Bob", "text": "Hello"}], site="other.example")
    pseudonym = corpus.mask().author("Bob", "other.example")
    for name, total in ((pseudonym, 1), ("Bob", 3)):
        found = Corpus(corpus.folder).search(author=(name,))
        assert found.count() == total
