import pytest

from tests.moderation_support import import_rows, stored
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


def test_a_list_of_prices_has_the_language_that_its_page_declares():
    text = "12 products Sale price: $14.50 Original price: $25.00 Limited Time! " * 3
    assert page_language(text, "en") == "en"


def test_a_short_text_inherits():
    assert page_language("lol ok", "de") == block_language("lol ok", "de") == "de"


@pytest.mark.parametrize("thread", [None, "en"])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Remboursement refusé, service client odieux. Plus jamais.", "fr"),
        ("Eres un idiota de mierda", "es"),
        ("Molto comodo e leggerissimo.", "it"),
        ("最悪でした", "ja"),
        ("Спасибо", "ru"),
    ],
)
def test_a_short_texts_own_words_come_first(text, code, thread):
    assert block_language(text, thread, table_lang="en") == code


@pytest.mark.parametrize("text", ["👍", "+1", "https://a.example/the-best @bob", "ok"])
def test_a_text_that_says_nothing_has_its_threads_language_or_none(text):
    assert (block_language(text), block_language(text, "fr")) == (None, "fr")


def test_traditional_chinese_is_not_korean():
    text = "其實我只是想刷存在感，什麼都講什麼都不奇怪，成大是隨隨便便就給你上的嗎，那串也太兇了吧"
    assert page_language(text) == "zh"


def test_an_imported_row_does_not_take_its_tables_language(tmp_path):
    said = {
        "Great product": "en",
        "Too slow for me": "en",
        "Broke after a week": "en",
        "バッテリーの持ちが悪くて、一日も使えません。返品しました。": "ja",
        "👍": None,
    }
    import_rows(tmp_path / "corpus", [{"text": text} for text in said], lang=None)
    assert {block.text: block.lang for block in stored(tmp_path / "corpus")} == said
