import shutil
import time

import pytest

from tests.moderation_support import by_number, import_rows, write_table
from ugcmill.annotate import scoring
from ugcmill.annotate.analyses import sentiment
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.core.annotations import AnalysisInfo, Annotation
from ugcmill.corpus import open_corpus

ROWS = [
    {"id": 1, "text": "Which filter fits the 2021 model?"},
    {"id": 2, "text": "The handle broke after a week. Useless."},
]


class AllNegative(Analysis):
    def __init__(self, version):
        self.info = AnalysisInfo("valence", version)

    def run(self, posts):
        return [[Annotation(score=-1.0)] for _ in posts]


@pytest.fixture
def corpus(tmp_path):
    import_rows(tmp_path / "corpus", ROWS)
    return open_corpus(tmp_path / "corpus")


def versions(corpus):
    said = (post.annotations.get("valence") for post in by_number(corpus.folder).values())
    return [each and each.version.partition("@")[0] for each in said]


def test_the_scores_of_a_model_that_was_shipped_before_are_renewed(corpus):
    corpus.annotate(AllNegative(sentiment.FORMER_VERSIONS[0]))
    assert [post.source_id for post in corpus.search(valence="negative")] == ["2"]


def test_the_scores_of_the_users_own_model_stay(corpus):
    corpus.annotate(AllNegative("valence@0a0a0a0a"))
    assert corpus.search(valence="negative").count() == 2


def test_two_models_are_never_mixed(corpus, encoder):
    corpus.annotate("valence")
    corpus.configure(embeddings=True)
    corpus.annotate("valence", search="handle")
    assert versions(corpus) == [None, "valence-embeddings"]
    assert corpus.search(valence="neutral").count() == 1
    assert versions(corpus) == ["valence-embeddings"] * 2


def test_an_import_scores_a_few_posts_and_leaves_many(tmp_path, monkeypatch):
    corpus, table = (
        open_corpus(tmp_path / "a", create=True),
        write_table(tmp_path / "posts.csv", ROWS),
    )
    corpus.import_table(table)
    assert versions(corpus) == ["valence"] * 2
    shutil.rmtree(corpus.folder)
    monkeypatch.setitem(scoring.SCORED_AT_THE_END, False, 1)
    corpus.import_table(table)
    assert versions(corpus) == [None] * 2


def test_posts_are_scored_while_the_process_waits(corpus):
    with scoring.scoring_while_idle(corpus.folder) as begin:
        begin(), begin()
        for _ in range(120):
            if all(versions(corpus)):
                break
            time.sleep(1)
    assert versions(corpus) == ["valence"] * 2


def test_an_edited_post_is_scored_again(tmp_path):
    corpus, scores = open_corpus(tmp_path / "a", create=True), []
    for text in ("I love this kettle, it is wonderful.", "I hate this kettle, it is awful."):
        corpus.import_table(
            write_table(tmp_path / "posts.csv", [{"id": 1, "text": text}]), site="s"
        )
        scores += [post.valence for post in corpus.blocks()]
    assert scores[0] > 1 and scores[1] < -1
