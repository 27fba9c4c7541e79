"""Finding, keeping and editing themes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.moderation_support import run_fixture  # noqa: F401
from tests.review_support import BAD, GOOD, corpus_of, saying, usual
from ugcmill.annotate.themes.clauses import Clauses, Text
from ugcmill.annotate.themes.discovery import find_themes
from ugcmill.annotate.themes.edits import Edits
from ugcmill.annotate.themes.labelling import ThemeLabeller
from ugcmill.annotate.themes.vocabulary import Vocabulary
from ugcmill.classify.features.clauses import clause_spans
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.storage.annotations import annotations
from ugcmill.storage.corrections import corrections
from ugcmill.storage.themes import read_theme_model, theme_names


@pytest.fixture
def folder(tmp_path, database):
    return tmp_path / "corpus"


def counts(corpus):
    return {theme.name: theme.posts for theme in corpus.themes() if not theme.hidden}


def test_a_post_has_several_themes_each_with_its_clause_in_the_masked_text(folder):
    text = "Write to somebody.else@example.org. The handle is wonderful, but the lid is terrible."
    corpus = corpus_of(folder, [*usual(), {"id": 999, "text": text, "lang": "en"}])
    corpus.annotate("themes")
    (block,) = corpus.blocks(complaint="lid", praise="Handle")
    assert {each.theme: block.own_text[each.start : each.end] for each in block.themes} == {
        "Handle": "The handle is wonderful,",
        "Lid": "but the lid is terrible.",
    }
    assert block.own_text.startswith("Write to [email]")


def test_praise_in_general_the_product_a_signature_and_one_writer_are_no_themes(folder):
    rows = (
        usual()
        + saying("Acme", GOOD, 15, 400)
        + saying("kettle", BAD, 15, 500, " Avoid this kettle.")
    )
    rows += saying("spout", BAD, 8, 600, author="Only Me") + saying("thing", GOOD, 15, 700)
    for row in rows[:60:3]:
        row["text"] += "\nSent from my Pear phone using Forumtalk"
    corpus = corpus_of(folder, [row | {"title": "Acme"} for row in rows], queries=["acme"])
    assert set(counts(corpus)) == {"Lid", "Handle", "Cord"}


def test_new_posts_join_the_old_themes_and_the_same_posts_give_the_same_themes(folder, tmp_path):
    corpus = corpus_of(folder, usual())
    assert corpus.themes() == corpus_of(tmp_path / "twin", usual()).themes()
    corpus_of(folder, saying("lids", BAD, 6, 400) + saying("cord", GOOD, 5, 500))
    (tally,) = corpus.annotate("themes").tallies
    assert (tally.unchanged, counts(corpus)) == (70, {"Lid": 36, "Cord": 25, "Handle": 20})


def test_a_corpus_that_doubles_gains_the_themes_that_it_lacked(folder):
    corpus = corpus_of(folder, saying("lid", BAD, 2))
    assert counts(corpus) == {}
    corpus_of(folder, usual())
    assert counts(corpus) == {"Lid": 30, "Cord": 20, "Handle": 20}


def test_forget_takes_words_and_names_out_of_the_stored_themes(folder):
    odd = saying("zorblat", BAD, 12, 400) + saying("quuxy lid", BAD, 5, 500)
    corpus = corpus_of(folder, usual() + [row | {"date": "2019-01-01"} for row in odd])
    assert counts(corpus)["Zorblat"] == 12
    handle = next(iter(corpus.blocks(theme="Handle"))).id
    corpus.correct(handle, themes={"Zorblat": "negative"})
    corpus.forget(older_than="2020-01-01")
    with corpus.store() as store, store.database.read() as connection:
        said = [connection.execute(table.select()).all() for table in (annotations, corrections)]
        kept = str([read_theme_model(connection), theme_names(connection), said]).lower()
    assert "zorblat" not in kept and "quux" not in kept
    assert counts(corpus) == {"Lid": 30, "Cord": 20, "Handle": 20}


def test_edits_last_through_reruns_and_can_be_undone(folder):
    corpus = corpus_of(
        folder, [*usual(), {"id": 999, "text": "I want my money back, or two refunds."}]
    )
    corpus.rename_theme("lid", "Cover")
    corpus.merge_themes("Cord", "handle", into="Parts")
    corpus.add_theme("Refunds", words=["refund"])
    corpus.add_theme("Money", examples=["They kept my money."])
    expected = {"Parts": 40, "Cover": 30, "Refunds": 1, "Money": 1}
    assert counts(corpus) == expected and corpus.blocks(complaint="cover").count() == 30
    corpus.refit_themes()
    assert counts(corpus) == expected
    corpus.hide_theme("Cover")
    assert not any("Cover" in (t.theme for t in block.themes) for block in corpus.blocks())
    corpus.hide_theme("Cover", hidden=False)
    corpus.rename_theme("Money", "refunds")
    corpus.reset_theme("Parts")
    assert counts(corpus) == {"Cover": 30, "Cord": 20, "Handle": 20, "refunds": 1}


def test_the_file_can_be_edited_by_hand_and_keeps_its_comments(folder):
    corpus, path = corpus_of(folder, usual()), folder / "themes.toml"
    corpus.themes()
    swapped = '# mine\r\n[[themes]]\r\nname = "Cord"\r\nfound = "lid"\r\n[[themes]]\r\nname = "Lid"\r\nfound = ["Cord"]\r\n'
    path.write_text(swapped, "utf-8-sig", newline="")
    assert corpus.blocks(theme="Cord").count() == 30
    corpus.hide_theme("Handle")
    assert counts(corpus) == {"Cord": 30, "Lid": 20} and "# mine" in path.read_text()
    path.write_text('[[themes]]\nname = "Lid"\nhide = true\n')
    with pytest.raises(UgcmillError, match=r"themes.toml, themes, entry 1, hide: no such key"):
        corpus.report()


def test_words_are_saved_without_the_spaces_around_them(folder):
    corpus_of(folder, usual()).add_theme("Weather", words=["rain", " cold", "rain "])
    assert 'words = ["rain", "cold"]' in (folder / "themes.toml").read_text()


def test_a_wrong_edit_changes_nothing(folder):
    corpus = corpus_of(folder, usual())
    with pytest.raises(UsageError, match="only Lid"):
        corpus.hide_theme("Lids")
    with pytest.raises(UgcmillError, match="no word"):
        corpus.rename_theme("Lid", "?")
    with pytest.raises(UsageError, match="--words"):
        corpus.add_theme("Empty")
    assert not (folder / "themes.toml").exists()


def test_the_commands(folder, run):
    corpus_of(folder, usual())
    assert "1 post" not in run("themes", "add", "Lids", "--words", "lid, cover").stderr
    run("themes", "hide", "Lid")
    assert run("themes").stdout.splitlines()[1].split() == [
        "Lids",
        "30",
        "30",
        "0",
        "lid,",
        "cover",
    ]
    assert run("themes", "list", "--json").rows[-1]["hidden"]


def test_the_encoder_joins_synonyms_and_languages_and_keeps_earlier_names(tmp_path, encoder):
    corpus = corpus_of(tmp_path / "corpus", usual() + saying("delivery", BAD, 20, 400))
    assert counts(corpus)["Delivery"] == 20
    others = [("en", "The shipping was awful."), ("de", "Die Lieferung war furchtbar.")]
    rows = [{"id": 900 + n, "text": text, "lang": lang} for n, (lang, text) in enumerate(others)]
    corpus_of(corpus.folder, rows, embeddings=True)
    assert counts(corpus)["Delivery"] == 22 and len(counts(corpus)) == 4


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(["the", "lid", "Lid", "ß", ".", "\n", "l'écran", "电池", "😀", "\0", "Wi-Fi", "@a"])), max_size=25),
    st.sampled_from(["en", "de", "fr", "zh", None]),
)  # fmt: skip
def test_any_texts_give_themes_with_distinct_names_and_spans_within_them(posts, lang):
    texts = [
        Text(text, lang, clause_spans(text), thread=str(n))
        for n, text in enumerate(map(" ".join, posts))
    ]
    clauses = Clauses.of(texts)
    model = find_themes(clauses, Vocabulary(clauses))
    names = [theme.name for theme in model.themes if theme.name]
    assert len(set(names)) == len(names)
    for text, found in zip(texts, ThemeLabeller(model, Edits(), list).label(texts), strict=True):
        assert all(mention.span in text.spans for each in found.values() for mention in each)
