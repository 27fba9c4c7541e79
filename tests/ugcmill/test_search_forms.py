"""Search finds inflections, and says what an expression may have meant."""

import pytest

from tests.moderation_support import import_rows
from ugcmill.core.text.inflections import forms
from ugcmill.corpus import Corpus

TEXTS = {
    "en": ["My battery died", "Both batteries are fine", "The car stopped", "I do not care", "Any news?"],
    "de": ["Die Preise steigen", "Der Preis ist gut"],
}  # fmt: skip


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, database):
    rows = [{"text": text, "lang": lang, "author": ""} for lang in TEXTS for text in TEXTS[lang]]
    rows.append({"text": "Ask wilhelmina_b about it", "lang": "en", "author": "wilhelmina_b"})
    import_rows(folder := tmp_path_factory.mktemp("forms") / "corpus", rows)
    return Corpus(folder)


@pytest.mark.parametrize(
    ("expression", "count"),
    [("batteries", 2), ("battery", 2), ('"battery"', 1), ("stop cars", 1), ("car", 1), ("new", 0), ("Preis", 2), ("fine -battery", 0), ("preisen OR stops", 3)],
)  # fmt: skip
def test_a_word_finds_its_forms_in_each_post_s_language(corpus, expression, count):
    for sort in ("best", "newest"):
        assert len(list(corpus.search(expression, sort=sort, limit=9))) == count
    assert corpus.blocks(search=expression).count() == count


def test_a_shared_stem_is_no_inflection():
    assert "universities" in forms("university", "en") and "universe" not in forms(
        "university", "en"
    )


def test_hints(corpus):
    assert corpus.search("battery or car").hints() == [
        '"or" was searched as a word. For the operator, write OR.'
    ]
    assert corpus.search("battrey").hints() == ['No post has "battrey". Did you mean "battery"?']
    assert corpus.search('batteries OR "or" OR stop').hints() == []
    assert corpus.search("wilhelmine").hints() == ['No post has "wilhelmine".']
