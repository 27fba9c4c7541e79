import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.moderation_support import write_table
from ugcmill.classify.features.clauses import clause_spans
from ugcmill.classify.model_file import load_model
from ugcmill.classify.predict import predict
from ugcmill.core.annotations import Post
from ugcmill.core.sentiment import sentiment_of

MIXED = "The screen is lovely but the battery dies within an hour."


@pytest.fixture(scope="module", params=["valence", "valence-embeddings"])
def name(request):
    if request.param.endswith("embeddings"):
        request.getfixturevalue("encoder")
    return request.param


@pytest.fixture(scope="module")
def scorer(name):
    return load_model(name).scorer


def labels(scorer, *texts, lang=None):
    return [sentiment_of(score) for score in scorer.valences([Post(t, lang) for t in texts])]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Not bad at all", "positive"),
        ("Never any problems", "positive"),
        ("No odd smell, nothing to worry about", "positive"),
        ("🙂", "positive"),
        ("Which filter fits the 2021 model?", "neutral"),
        ("If it shows an error, check the cable and restart it.", "neutral"),
        ("Welcher Filter passt in das Modell von 2021?", "neutral"),
        ("It is not good.", "negative"),
        ("The handle broke after a week and support ignored me.", "negative"),
        ("Schon wieder kaputt, das ist wirklich eine Frechheit.", "negative"),
        ("😡", "negative"),
    ],
)
def test_three_labels_with_negation_idioms_and_emoji(scorer, text, label):
    assert labels(scorer, text) == [label]


def test_a_mixed_review_is_not_a_complaint(scorer):
    review = "The seats are comfortable and the staff were friendly. The food was bad and the wifi was slow."
    assert labels(scorer, review) == ["neutral"]


def test_clauses_get_their_own_scores(scorer):
    (screen, battery), none = scorer.span_valences([MIXED, "Hello"], [clause_spans(MIXED), []])
    assert screen >= 0.5 and battery <= -0.5 and not len(none)


def test_predict_scores_the_aspect_and_labels_as_search_does(name, tmp_path):
    aspects = ["screen", "Batteries", "keyboard"]
    rows = [{"text": MIXED, "aspect": each} for each in aspects] + [
        {"text": "Is it sold in blue?", "aspect": ""}
    ]
    done = predict(name, write_table(tmp_path / "rows.csv", rows), explain=True)
    assert [each.label for each in done.predictions] == ["positive", "negative", None, "neutral"]
    assert done.notes == ["1 of 4 rows do not name their aspect, and so have no score."]


def test_an_aspect_far_into_a_long_text_is_read(scorer):
    text = (
        "We drove north on Monday and stayed for a week. " * 200 + "The breakfast was disgusting."
    )
    assert scorer.valences([Post(text, aspect="breakfast")])[0] <= -0.5


@settings(max_examples=25)
@given(st.lists(st.text(max_size=40), max_size=4), st.text(max_size=2))
def test_any_text_scores_within_the_scale_whatever_its_batch(scorer, texts, aspect):
    posts = [Post(text, aspect=aspect) for text in texts]
    scores = scorer.valences(posts)
    assert np.all(np.abs(scores) <= 2)
    assert scores == pytest.approx([scorer.valences([post])[0] for post in posts])


def test_the_words_behind_a_score_are_shown_as_written():
    shares = load_model("valence").scorer.explain("The lid is TERRIBLE")
    assert min(shares, key=shares.get) == "TERRIBLE"


def test_the_encoder_carries_it_to_other_languages(encoder):
    scorer = load_model("valence-embeddings").scorer
    texts = [
        "El mango se rompió en una semana, qué desastre.",
        "¿Qué filtro lleva el modelo de 2021?",
        "とても使いやすくて気に入っています。",
    ]
    assert labels(scorer, *texts) == ["negative", "neutral", "positive"]
