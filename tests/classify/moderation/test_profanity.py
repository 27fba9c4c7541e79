import pytest

from ugcmill.classify.features.lexicon import word_lists
from ugcmill.classify.features.profanity import find_profanity

LISTS = word_lists("profanity")


@pytest.mark.parametrize(
    ("spelt", "word"),
    [
        ("sh1t", "shit"),
        ("f*ck", "fuck"),
        ("f***", "fuck"),
        ("p***y", "pussy"),
        ("s h i t", "shit"),
        ("F.U.C.K", "fuck"),
        ("@ss", "ass"),
        ("a$$hole", "asshole"),
        ("b!tch", "bitch"),
        ("shiiiiit", "shit"),
        ("biatch", "biatch"),
        ("assbite", "assbite"),
        ("fvck", "fuck"),
        ("ｆｕｃｋ", "fuck"),
        ("fuсk", "fuck"),  # with a Cyrillic letter
        ("fu\u200bck", "fuck"),
        ("#$%@!", "damn"),
    ],
)
def test_it_sees_through_disguises(spelt, word):
    text = f"Well, {spelt}. That hurt."
    assert [(text[s.start : s.end], s.word) for s in find_profanity(text, LISTS)] == [(spelt, word)]


@pytest.mark.parametrize(
    "text",
    [
        "Scunthorpe, Penistone and Sussex",
        "The assassin's classic cocktail, with shiitake",
        "Dick Van Dyke read Moby Dick and Dickens",
        "A Galaxy A55 costs $455",
        "**This is a** bold start, as* noted",
        "the pen is his, as she said: this hit it",
        "http://example.com/a/s/s?cock=1",
        "Das Buch ist zu dick für den Marsch",
        "a b c d e _ _ _ - - - !!!! ****",
        "",
    ],
)
def test_it_leaves_harmless_text_alone(text):
    assert find_profanity(text, LISTS) == []


def test_a_list_keeps_to_its_language():
    texts = ("So eine Sch31ße", "Fotze", "I think Kacke is a village", "Der Mantel ist dick")
    assert [len(find_profanity(text, LISTS)) for text in texts] == [1, 1, 0, 0]
