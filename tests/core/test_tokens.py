import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.core.text.tokens import (
    STEMMERS,
    fold,
    sentence_spans,
    sentences,
    stem,
    stop_words,
    tokens,
    words,
)

MIXED = st.text("aB7 é'’+#.!?\n_-ßİёйΆς电がดีเาकि्한\u0301\u00ad", max_size=40)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "cafe\u0301"),
        ("STRASSE", "Straße"),
        ("ΜΠΑΤΑΡΙΕΣ", "μπαταρίες"),
        ("Ёлка", "елка"),
        ("İYİ KIZ", "iyi kız"),
        ("ｉＰｈｏｎｅ１５", "iphone15"),
        ("ｶﾞｽ", "ガス"),
        ("كَتَبَ", "كتب"),
        ("Akku\u00adlaufzeit", "akkulaufzeit"),
    ],
)
def test_case_accents_and_width_do_not_count(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("one", "other"), [("мой", "мои"), ("ดี", "ดู"), ("दिल", "दाल"), ("ガス", "カス")]
)
def test_marks_that_make_another_word_count(one, other):
    assert words(one) != words(other)


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("Don’t e-mail the café C++ 电池", "don't e mail the cafe c++ 电 池"),
        ("'Acme™' snake_case 1+1 #tag", "acme snake case 1 1 tag"),
        ("बैटरी ख़राब है।", "बैटरी ख़राब है"),
        ("แบตดีมาก", "แบ ต ดี มา ก"),
        ("배터리가 iPhone15を", "배터리가 iphone15 を"),
    ],
)
def test_words(text, cut):
    assert words(text) == fold(cut).split()


@given(MIXED)
def test_tokens_are_the_words_with_their_places(text):
    found = list(tokens(text))
    assert all(fold(text[start:end]) == word for word, start, end in found)
    if "\u0301" not in text and "\u00ad" not in text:  # which `words` drops before it cuts
        assert [token.word for token in found] == words(text)


@pytest.mark.parametrize(
    "cut",
    [
        "It broke. |and then it leaked!! |Why?",
        "Dr. Lee paid 3.50 at example.com, e.g. for tea. |So did I. |Fine.",
        "Well... it broke.|Then it leaked\n\n|Cheap",
        'He said "no." |Am 3. Mai kam z. B. nichts.',
        "电池很差。|屏幕很好！",
    ],
)
def test_sentences(cut):
    assert sentences(cut.replace("|", "")) == [part.strip() for part in cut.split("|")]


@given(MIXED)
def test_sentences_hold_the_whole_text(text):
    assert "".join("".join(text[a:b] for a, b in sentence_spans(text)).split()) == "".join(
        text.split()
    )


def test_stems_and_stop_words():
    assert stem("batteries", "en") == stem("battery", "en") != stem("batteries", None)
    assert all(stem("test", lang) for lang in STEMMERS)
    assert {"fur", "nicht"} <= stop_words("de") and not stop_words("xx")
