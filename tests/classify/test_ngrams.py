import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ugcmill.classify.features.ngrams import BATCH, present_terms, readable
from ugcmill.classify.model_file import load_model

SHIPPED = load_model("ugc").scorer
TEXTS = st.text(st.characters(), max_size=40)


def terms(text):
    return present_terms([readable(text)])[1].tolist()


def test_term_ids_stay_as_stored_models_know_them():
    """If this must change, raise modelfile.FORMAT and rebuild the shipped models."""
    ids = terms("Ich hab's 2x probiert – LOL! 很好 😀")
    assert hashlib.sha256(str(ids).encode()).hexdigest()[:12] == "d449c2078b56"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("it’s “fine”", 'it\'s "fine"'),
        ("a\u00a0 b\r\n", "a b"),
        ("é", "e\u0301"),
        ("in 1999", "in 2024"),
    ],
)
def test_how_a_text_was_saved_makes_no_difference(one, other):
    assert terms(one) == terms(other)


def test_case_and_order_do():
    assert len({tuple(terms(text)) for text in ("i am", "I am", "am i")}) == 3


@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_a_score_does_not_depend_on_the_batch(texts):
    assert SHIPPED.log_odds(texts).tolist() == [SHIPPED.log_odds([text])[0] for text in texts]


def test_more_texts_than_a_batch():
    assert len(set(SHIPPED.log_odds(["so good lol"] * (2 * BATCH + 1)))) == 1


@given(TEXTS)
def test_the_shares_of_the_words_add_up_to_the_score(text):
    shares, odds = SHIPPED.explain(text), SHIPPED.log_odds([text])[0]
    assert all(word in readable(text) for word in shares)
    if shares:  # the marks for the edges belong to no word, and weigh little
        assert np.sum(list(shares.values())) + SHIPPED.bias == pytest.approx(odds, abs=0.1)
