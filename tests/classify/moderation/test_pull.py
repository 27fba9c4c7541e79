import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from ugcmill.classify.features.lexicon import word_lists
from ugcmill.classify.papers.pull import PositiveNaiveBayes, Pull, RocSvm, reliable_negatives
from ugcmill.classify.papers.terms import pull_terms

# The vocabulary is buy, shares, moon. N(v,p) is 2, 1, 1 and N(p) 4. N(v,u) is 1, 4, 0 and N(u) 5.
TEXTS = ["buy buy shares", "moon", "shares fell", "buy shares", "shares shares rose"]
REMOVED = [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("LOUD Words", ["loud", "words"]),
        ('<b class="big">bold</b> claim', ["bold", "claim"]),
        ("worth $1,200.50 or 20c", ["worth", "MONETARY", "MONETARY"]),
        ("up 5.5% in 2008", ["PERCENT", "NUMBER"]),
        ("see http://example.com/2008/05?id=7 www.example.org", ["see", "LINK", "LINK"]),
        ("sh*t sh!t sh1t, really!", ["sh_t", "sh_t", "sh_t", "really"]),
        ("you don't have the nerve", ["nerve"]),
        (f"ok cat {'x' * 20} {'y' * 21}", ["cat", "x" * 20]),
    ],
)
def test_the_nine_steps(text, terms):
    assert pull_terms(text, word_lists()) == terms


def test_the_decision_rule_worked_by_hand():
    pull = Pull().fit(TEXTS, REMOVED)
    # With two known words, |v| = 2, and each denominator grows by e * |v| = 1.
    both = (2.5 / 5) * (1.5 / 5) / ((1.5 / 6) * (0.5 / 6))
    shares = (1.5 / 4.5) / (4.5 / 5.5)
    odds = pull.decision_function(["buy the moon, buy tomorrow", "shares"])
    assert odds == pytest.approx([math.log(both), math.log(shares)])
    assert sum(pull.scorer_.explain("buy the moon").values()) == pytest.approx(math.log(both))


def test_a_text_with_no_known_word_is_not_flagged():
    assert Pull().fit(TEXTS, REMOVED).predict(["fell and rose", ""]).tolist() == [0, 0]


def test_a_long_text_does_not_underflow():
    words = [f"{a}{b}{c}x" for a in "bcdfghjklm" for b in "bcdfghjklm" for c in "bcdfghjklm"]
    pull = Pull().fit([" ".join(words), " ".join(words[:5] * 999)], [1, 0])
    assert 100 < pull.decision_function([" ".join(words[5:])])[0] < math.inf


def test_positive_naive_bayes_worked_by_hand():
    bayes = PositiveNaiveBayes(prior=0.2).fit(TEXTS, REMOVED)
    # P(v|p) is 3/7, 2/7, 2/7, and the positives are taken to hold 0.2 * 5 = 1 unlabelled word.
    negative = [1 + (1 - 3 / 7), 1 + (4 - 2 / 7), 1]
    expected = math.log(0.2 / 0.8 * (3 / 7) / (negative[0] / sum(negative)))
    assert bayes.decision_function(["buy"]) == pytest.approx([expected])


def test_rocchio_does_not_trust_an_unlabelled_row_that_looks_positive():
    vectors = csr_array([[1.0, 0], [1, 0], [0, 1], [0, 1]])
    positive = np.array([True, False, False, False])
    assert reliable_negatives(vectors, positive).tolist() == [False, False, True, True]


def test_roc_svm_finds_the_hidden_positives():
    texts = ["buy moon"] * 9 + ["buy shares moon"] + ["shares fell"] * 20 + ["buy moon"] * 3
    svm = RocSvm().fit(texts, [1] * 10 + [0] * 23)
    assert svm.predict(["buy moon", "shares"]).tolist() == [1, 0]
