"""A person's word on a post outlasts reruns, and reaches filters, counts and exports."""

import pytest

from tests.moderation_support import import_rows
from ugcmill import open_corpus
from ugcmill.core.errors import UsageError

pytestmark = pytest.mark.usefixtures("database")

TEXTS = [
    "The lid of my kettle is awful. It broke in a week.",
    "I love this kettle, and the handle is wonderful.",
    "We went for a walk on Sunday.",
]


@pytest.fixture
def corpus(tmp_path):
    import_rows(tmp_path / "corpus", [{"id": n, "text": text} for n, text in enumerate(TEXTS)])
    corpus = open_corpus(tmp_path / "corpus")
    corpus.configure(queries=["kettle"])
    corpus.add_theme("Cover", "lid")
    corpus.add_theme("Grip", "handle")
    return corpus


def post(corpus, number):
    return next(block for block in corpus.blocks() if block.source_id == str(number))


def numbers(corpus, **filters):
    return sorted(int(block.source_id) for block in corpus.blocks(**filters))


def test_sentiment_and_topic_outlast_a_rerun_until_they_are_taken_back(corpus):
    lid, walk = post(corpus, 0), post(corpus, 2)
    assert 0 in numbers(corpus, valence="negative") and numbers(corpus, on_topic=True) == [0, 1]
    corpus.correct(lid.id, sentiment="positive", on_topic=False)
    corpus.correct(walk.id, on_topic=True)
    corpus.drop_annotations("valence")
    corpus.annotate("valence")
    corpus.configure(queries=["kettle", "toaster"])
    assert 0 in numbers(corpus, valence="positive") and post(corpus, 0).valence == 1.5
    assert numbers(corpus, on_topic=True) == numbers(corpus, query="kettle") == [1, 2]
    corpus.uncorrect(lid.id)
    assert (post(corpus, 0).valence, numbers(corpus, on_topic=True)) == (lid.valence, [0, 1, 2])
    assert corpus.status().coverage.total.on_topic == corpus.report().total.posts == 3


def test_a_corrected_theme_follows_renames_merges_and_hiding(corpus):
    corpus.correct(post(corpus, 0).id, themes={"cover": None})
    corpus.correct(post(corpus, 2).id, themes={"Cover": "negative"})
    assert numbers(corpus, complaint="Cover") == [2]
    corpus.rename_theme("Cover", "Top")
    corpus.merge_themes("Top", "Grip", into="Parts")
    assert (numbers(corpus, theme="Parts"), numbers(corpus, complaint="Parts")) == ([1, 2], [2])
    corpus.hide_theme("Parts")
    assert post(corpus, 2).themes == ()
    corpus.hide_theme("Parts", hidden=False)
    assert [(span.theme, span.end) for span in post(corpus, 2).themes] == [("Parts", len(TEXTS[2]))]
    with pytest.raises(UsageError, match="has only"):
        corpus.correct(post(corpus, 2).id, sentiment="angry")
