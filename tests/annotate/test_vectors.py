import pytest
import sqlalchemy as sa

from tests.moderation_support import import_rows
from ugcmill.annotate.analyses.base import Analysis
from ugcmill.classify.features.encoder import vectors
from ugcmill.core.annotations import AnalysisInfo, Annotation
from ugcmill.corpus import open_corpus
from ugcmill.storage.encodings import encodings

pytestmark = pytest.mark.usefixtures("database")

ROWS = [
    {"id": 1, "author": "ann", "text": "The lid came off after a week."},
    {"id": 2, "author": "bob", "text": "It boils quickly."},
    {"id": 3, "author": "cat", "text": "It boils quickly."},
]


class FirstDimension(Analysis):
    uses_encoder = True

    def __init__(self, name):
        self.info = AnalysisInfo(name, "1")

    def run(self, posts):
        return [[Annotation(score=float(row[0]))] for row in vectors([post.text for post in posts])]


@pytest.fixture
def encoded(encoder, monkeypatch):
    """The texts that reach the network."""
    texts, encode = [], encoder._encode
    monkeypatch.setattr(encoder, "_encode", lambda new: texts.extend(new) or encode(new))
    encoder._remembered.clear()
    return texts


def stored(corpus):
    with corpus.store() as store, store.database.read() as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(encodings))


def test_a_text_is_encoded_once_and_forgotten_with_its_post(tmp_path, encoder, encoded):
    import_rows(tmp_path, ROWS)
    corpus = open_corpus(tmp_path)
    corpus.annotate(FirstDimension("a"), FirstDimension("b"))
    encoder._remembered.clear()  # as in the next command
    corpus.annotate(FirstDimension("c"))
    assert sorted(encoded) == ["It boils quickly.", "The lid came off after a week."]
    assert stored(corpus) == 2

    corpus.forget(author="ann")
    assert stored(corpus) == 1


def test_an_edit_drops_the_old_result(tmp_path, encoded):
    import_rows(tmp_path, ROWS[:1])
    corpus = open_corpus(tmp_path)
    corpus.annotate(FirstDimension("a"))
    import_rows(tmp_path, [ROWS[0] | {"text": "The lid came off after a month."}])
    assert stored(corpus) == 0
