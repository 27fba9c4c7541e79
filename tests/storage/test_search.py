import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.moderation_support import import_rows
from ugcmill.core.errors import UsageError
from ugcmill.core.query import Query
from ugcmill.core.text.expressions import (
    AllOf,
    AnyOf,
    Near,
    Phrase,
    parse_expression,
    wanted_phrases,
)
from ugcmill.core.text.highlights import excerpt, highlight
from ugcmill.core.text.index_terms import fts5_text, index_terms, term_tokens
from ugcmill.storage.posts.search import search_blocks
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")

A, B, C = map(Phrase, "abc")
SUBSETS = ["a", "b", "c", "a b", "a c", "b c", "a b c"]
TEXTS = [
    *SUBSETS,
    "I don't like e-mail",
    "Learning C++ now",
    "Die Größe der Tür",
    "这个电池很好",
    "awful🤬 for 500₽",
    "แบตดีมาก",
    "ไปดูเขา",
    "दिल से",
    "दाल और दिल्ली",
    "배터리가 빨리 닳아요",
    "회사 과장",
    "Η ΜΠΑΤΑΡΙΑ είναι καλή",
    "Ёлка, мой друг",
    "мои друзья",
    "battery drains fast, so the life is short",
    "Battery life",
]


@pytest.fixture(scope="module")
def find(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search") / "corpus"
    import_rows(folder, [{"text": text} for text in TEXTS])
    with open_store(folder) as corpus, corpus.database.read() as connection:
        yield lambda expression: [
            block.text
            for block in search_blocks(connection, Query(search=expression), "best", None)
        ]


@pytest.mark.parametrize(
    ("source", "tree"),
    [
        ("a b OR c", AnyOf((AllOf((A, B)), C))),
        ("a AND (b OR c)", AllOf((A, AnyOf((B, C))))),
        ("a NOT b -c", AllOf((A,), (B, C))),
        ("a NEAR/3 b", Near((A, B), 3)),
        ("„a b“*", Phrase("a b", prefix=True)),
        ("a or b", AllOf((A, Phrase("or"), B))),
    ],
)
def test_parsing(source, tree):
    assert parse_expression(source) == tree


@pytest.mark.parametrize(
    ("source", "spot"),
    [
        ("a (b", "a ▸(b"),
        ("a) b", "a▸) b"),
        ('a "b c', 'a ▸"b c'),
        ("a OR", "a OR▸"),
        ("a AND AND b", "a AND ▸AND b"),
        ("NOT a", "▸NOT a"),
        ("a b*c", "a ▸b*c"),
        ("", "▸"),
    ],
)
def test_a_mistake_is_pointed_at(source, spot):
    with pytest.raises(UsageError) as error:
        parse_expression(source)
    assert str(error.value).endswith(spot)


@pytest.mark.parametrize(
    ("expression", "marked"),
    [
        ("don't", ["don't"]),
        ("e-mail", ["e-mail"]),
        ("c++", ["C++"]),
        ("grösse tur", ["Größe", "Tür"]),
        ("电池", ["电池"]),
        ("ดี", ["ดี"]),
        ("ดู", ["ดู"]),
        ("दिल", ["दिल"]),
        ("दाल", ["दाल"]),
        ("배터리", ["배터리가"]),
        ('"배터리 빨리"', ["배터리가 빨리"]),
        ("μπαταρία καλη", ["ΜΠΑΤΑΡΙΑ", "καλή"]),
        ("елка", ["Ёлка"]),
        ("мой", ["мой"]),
        ("awful 500", ["awful", "500"]),
        ('"battery life"', ["Battery life"]),
        ("drain* NOT slow", ["drains"]),
        ("battery NEAR/2 fast", ["battery", "fast"]),
    ],
)
def test_what_is_found_is_highlighted(find, expression, marked):
    (text,) = find(expression)
    pieces = highlight(text, wanted_phrases(parse_expression(expression)))
    assert [piece.text for piece in pieces if piece.marked] == marked


@pytest.mark.parametrize("expression", ["ขา", "ดา", "दल", "사과"])
def test_a_word_is_not_found_in_others_with_the_same_consonants_or_syllables(find, expression):
    assert find(expression) == []


@given(st.text("aB7 é'+#_-\0ดีि배ё。", max_size=30))
def test_both_databases_and_the_highlighter_get_the_same_terms(text):
    as_fts5_cuts = re.findall(r"[a-z0-9\x80-\uffff]+", fts5_text(text).lower())
    assert as_fts5_cuts == index_terms(text) == [token.word for token in term_tokens(text)]


def test_a_disguised_word_is_highlighted_as_it_is_written():
    pieces = highlight("What a f*cking a$$, a s h i t", map(Phrase, ["f*cking", "a$$", "s h i t"]))
    assert [piece.text for piece in pieces if piece.marked] == ["f*cking", "a$$", "s h i t"]


def test_the_best_match_comes_first(find):
    assert find("battery life") == [TEXTS[-1], TEXTS[-2]]


def _joined(parts):
    (left, lefts), operator, (right, rights) = parts
    fits = {"AND": lefts & rights, "OR": lefts | rights, "NOT": lefts - rights}[operator]
    return f"({left} {operator} {right})", fits


@given(
    st.recursive(
        st.sampled_from([(word, {text for text in SUBSETS if word in text}) for word in "abc"]),
        lambda part: st.tuples(part, st.sampled_from(["AND", "OR", "NOT"]), part).map(_joined),
        max_leaves=8,
    )
)
def test_operators_mean_what_they_mean_for_sets(find, case):
    expression, fitting = case
    assert set(find(expression)) == fitting


_SIGNS = ["a", "b", "OR", "AND", "NOT", "NEAR", "NEAR/2", " ", *"()\"*-^:+\0'{„“", "电", "ß"]


@given(st.lists(st.sampled_from(_SIGNS) | st.text(max_size=3), max_size=12).map("".join))
def test_any_input_is_searched_or_refused_with_a_message(find, source):
    with suppress(UsageError):
        assert set(find(source)) <= set(TEXTS)


@given(st.text(), st.lists(st.text(max_size=4), max_size=3))
def test_highlighting_loses_no_character(text, words):
    assert "".join(piece.text for piece in highlight(text, map(Phrase, words))) == text


def test_an_excerpt_shows_a_late_match():
    pieces = excerpt("filler " * 100 + "needle\nhere " + "filler " * 100, [Phrase("needle")], 60)
    assert [piece.text for piece in pieces][1:] == ["needle", " here" + " filler" * 4 + " …"]
    assert pieces[0].text.startswith("… filler")
