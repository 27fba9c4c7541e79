import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from tests.classify import voices
from ugcmill.classify.estimator import calibrate
from ugcmill.classify.evaluation import fitted, model_predictions
from ugcmill.classify.methods.ngram_svm import NgramClassifier
from ugcmill.classify.methods.stacking import WithEmbeddings
from ugcmill.classify.model import Card, Model, probability
from ugcmill.classify.model_file import load_model, save_model
from ugcmill.classify.papers.dfpr import PaperClassifier
from ugcmill.core.errors import UgcmillError
from ugcmill.models.methods import METHODS

TRAIN, TEST = voices.examples(), voices.examples(seed=1)


def accuracy(scorer):
    return model_predictions(scorer, TEST).figures()["accuracy"]


def reloaded(scorer, folder):
    save_model(Model(scorer, Card("m", "m", "ugc", "editorial", ["en"])), folder / "m.model")
    return load_model(folder / "m.model").scorer


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].role == "labelling"])
def test_every_method_learns_and_survives_its_file(method, tmp_path):
    scorer = fitted(METHODS[method].estimator, TRAIN).scorer_
    assert accuracy(scorer) == 1
    assert (reloaded(scorer, tmp_path).log_odds(TEST.texts) == scorer.log_odds(TEST.texts)).all()
    shares = scorer.explain("The ministry said i love my phone")
    assert shares["my"] > 0 > min(shares.values())


def test_in_a_pipeline_with_named_labels():
    labels = np.where(TRAIN.truth, "ugc", "editorial")
    search = GridSearchCV(
        make_pipeline(NgramClassifier()), {"ngramclassifier__cost": [0.1, 1]}, cv=2
    )
    search.fit(TRAIN.texts, labels)
    assert search.predict([voices.POST, voices.NEWS]).tolist() == ["ugc", "editorial"]
    assert search.predict_proba([voices.POST])[0].sum() == pytest.approx(1)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_stored_support_vectors_score_as_libsvm_does(kernel, monkeypatch):
    monkeypatch.setattr(PaperClassifier, "_search", lambda *_: (2.0, gamma, 1.0))
    gamma = 0.125 if kernel == "rbf" else None
    ours = fitted(PaperClassifier(kernel, min_df=0, min_pr=0), TRAIN)
    words = CountVectorizer(binary=True, token_pattern=r"\w+")
    theirs = fitted(make_pipeline(words, SVC(C=2, kernel=kernel, gamma=0.125)), TRAIN)
    assert ours.decision_function(TEST.texts) == pytest.approx(theirs.decision_function(TEST.texts))


def test_calibration_recovers_the_true_odds():
    chance = np.random.default_rng(0)
    margins = chance.normal(size=20_000)
    truth = chance.random(20_000) < probability(2 * margins - 1)
    (slope,), bias = calibrate([margins], truth, np.ones(20_000), [1.0])
    assert (slope, bias) == pytest.approx((2, -1), abs=0.06)


def test_a_few_labels_leave_what_the_shipped_model_knows():
    shipped = load_model("ugc").scorer
    scorer = fitted(NgramClassifier(start=shipped), TRAIN.subset(np.arange(12))).scorer_
    german = [
        "Hab das Teil seit gestern und bin echt mega enttäuscht, geht euch das auch so??",
        "Die Landesregierung teilte am Montag mit, das Gesetz trete im Januar in Kraft.",
    ]
    assert (scorer.log_odds(german) > 0).tolist() == [True, False]
    assert accuracy(scorer) == 1


def test_enough_labels_overrule_the_model_they_start_from():
    contrary = NgramClassifier(start=load_model("ugc").scorer).fit(TRAIN.texts, ~TRAIN.truth)
    assert accuracy(contrary.scorer_) == 0


def test_length_is_not_learnt_in_place_of_voice():
    """Nine in ten short texts are positive, and as many long ones negative. The words are noise."""
    chance = np.random.default_rng(0)
    short = np.arange(600) % 2 == 0
    texts = [" ".join(chance.choice(voices.NEWS.split(), 6 if s else 60)) for s in short]
    labels = short ^ (chance.random(600) < 0.1)

    def gap(even_lengths):
        model = NgramClassifier(even_lengths=even_lengths).fit(texts[:400], labels[:400])
        odds = model.decision_function(texts[400:])
        return odds[::2].mean() - odds[1::2].mean()

    assert gap(True) < gap(False) / 2


def test_one_text_of_each_label_is_enough_to_fit():
    model = NgramClassifier().fit([voices.POST, voices.NEWS], [1, 0])
    assert np.isfinite(model.decision_function(["", voices.POST])).all()


def test_one_class():
    with pytest.raises(UgcmillError, match="two labels"):
        NgramClassifier().fit(["a", "b"], ["ugc", "ugc"])


def test_no_word_passes_the_papers_thresholds():
    with pytest.raises(UgcmillError, match="No word is in"):
        PaperClassifier().fit(["same words", "words same"], [0, 1])


def test_embeddings_carry_a_model_to_other_languages(tmp_path, encoder):
    scorer = reloaded(fitted(WithEmbeddings(NgramClassifier()), TRAIN).scorer_, tmp_path)
    assert accuracy(scorer) == 1
    texts = [
        "Я купил такой же на прошлой неделе, и у меня он тоже не работает. Кто-нибудь знает, почему?",
        "Правительство сообщило в понедельник, что закон вступит в силу в следующем году.",
    ]
    post, news = scorer.log_odds(texts) - scorer.inner.log_odds(texts)
    assert post > news
    assert "(embedding)" in scorer.explain(voices.POST)
    shipped = load_model("ugc-embeddings").scorer
    assert (shipped.log_odds([voices.POST, voices.NEWS]) > 0).tolist() == [True, False]
