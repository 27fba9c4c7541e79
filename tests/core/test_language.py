import pytest

from ugcmill.core.text.language import block_language, page_language


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("I think that this is the best phone you can get, but the battery is not good.", "en"),
        ("Ich habe das Gerät seit einem Jahr und bin mit dem Akku nicht zufrieden.", "de"),
        ("Je l'ai depuis un an, mais la batterie ne tient pas une journée avec la 4G.", "fr"),
        ("Ik heb deze telefoon nu een jaar, maar de batterij was in het begin al slecht.", "nl"),
        (
            "Ayer vi The Good, the Bad and the Ugly, y me pareció una película demasiado larga.",
            "es",
        ),
    ],
)
def test_a_text_is_in_its_own_language_whatever_the_page_says(text, code):
    assert page_language(text, "en") == block_language(text, "en") == code


def test_a_few_english_words_do_not_make_a_chinese_page_english():
    text = "我昨天看了 this and that 这部电影，觉得故事非常有意思，演员的表演也很好，推荐大家去看。"
    assert page_language(text, "en") == "zh"


def test_a_short_text_inherits():
    assert page_language("lol ok", "de") == block_language("lol ok", "de") == "de"
