from types import SimpleNamespace

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from tests.classify import voices
from ugcmill.classify.estimator import Examples
from ugcmill.classify.evaluation import curve_point, held_out_predictions, model_predictions
from ugcmill.classify.folds import grouped_folds
from ugcmill.classify.papers.dfpr import PaperClassifier


def auc(estimator, examples):
    splits = grouped_folds(examples.truth, examples.groups, 3)
    return held_out_predictions(estimator, examples, splits).figures()["auc"]


def test_any_estimator_can_be_judged():
    for classifier in (MultinomialNB(), LinearSVC()):
        assert auc(make_pipeline(CountVectorizer(), classifier), voices.examples()) == 1


def test_terms_are_selected_inside_the_folds():
    """Selected on all rows, the words that fit random labels by chance would score near 1."""
    chance = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in chance.integers(2000, size=150)) for _ in range(120)]
    noise = Examples(texts, np.arange(120) % 2 == 0, np.arange(120))
    assert auc(PaperClassifier("linear", 0, 0, "chi2", top=60), noise) < 0.65


def test_a_point_of_the_learning_curve_trains_on_its_share():
    examples = voices.examples(90)
    splits = grouped_folds(examples.truth, np.arange(90), 3)
    point = curve_point(make_pipeline(CountVectorizer(), MultinomialNB()), examples, splits, 0.5)
    assert (point.rows, point.score.value) == (30, 1)


def test_very_sure_scores_keep_their_order():
    """As probabilities, these would all be 1."""
    scorer = SimpleNamespace(log_odds=lambda texts: np.array([50.0, 60, 70, 80]))
    examples = Examples(list("abcd"), np.array([False, False, True, True]), np.arange(4))
    assert model_predictions(scorer, examples).figures()["auc"] == 1
