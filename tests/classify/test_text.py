import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score, precision_score
from sklearn.model_selection import cross_val_score

from tests.classify.topics import SUBJECTS, remarks
from ugcmill.classify.label_metrics import LabelPredictions
from ugcmill.classify.methods import text
from ugcmill.classify.methods.text import AnyLabelClassifier

SMALL = AnyLabelClassifier(embeddings=False)


def test_it_is_a_scikit_learn_classifier_for_many_labels():
    texts, labels = remarks(150)
    assert cross_val_score(SMALL, texts, labels, cv=3, scoring="f1_macro").min() > 0.9
    model = clone(SMALL).fit(texts, labels)
    assert model.predict_proba(["", *texts]).sum(axis=1) == pytest.approx(1)
    shares = model.scorer_.explain("The courier was here")
    assert max(shares, key=shares.get) == "courier"


def test_a_text_gets_any_number_of_labels():
    texts, labels = remarks(150, most=2)
    model = clone(SMALL).fit(texts, labels)
    got = model.predict(["the invoice and the courier", "as I said before", "the hinge"])
    assert [model.classes_[row == 1].tolist() for row in got] == [["billing", "delivery"], [], ["quality"]]  # fmt: skip
    matrix = np.array([[name in row for name in sorted(SUBJECTS)] for row in labels])
    assert (clone(SMALL).fit(texts, matrix).predict(texts) == matrix).mean() > 0.97


def test_probabilities_match_how_often_it_is_right():
    chance = np.random.default_rng(0)
    texts, labels = remarks(900)
    noisy = np.where(chance.random(900) < 0.4, chance.choice(list(SUBJECTS), 900), labels)
    model = clone(SMALL).fit(texts[:400], noisy[:400])
    right = np.mean(model.predict(texts[400:]) == noisy[400:])
    assert right < 0.8
    assert model.predict_proba(texts[400:]).max(axis=1).mean() == pytest.approx(right, abs=0.06)


@pytest.mark.parametrize("texts", [["a", "b"], ["same", "same"], ["", ""], ["é", "😀" * 9000]])
def test_the_least_data_gives_finite_scores(texts):
    assert np.isfinite(clone(SMALL).fit(texts, ["x", "y"]).predict_proba([*texts, "new"])).all()


@pytest.mark.parametrize("anchors", [1500, 20])
def test_the_encoder_carries_over_to_other_words_and_languages(encoder, monkeypatch, anchors):
    monkeypatch.setattr(text, "MAX_ANCHORS", anchors)
    model = AnyLabelClassifier().fit(*remarks(40))
    new = ["Die Rechnung ist zu hoch", "My package never came", "Je ne peux pas me connecter"]
    assert model.predict(new).tolist() == ["billing", "delivery", "account"]


@pytest.mark.parametrize("multiple", [False, True])
def test_the_figures_are_scikit_learns(multiple):
    chance = np.random.default_rng(1)
    truth, chosen = chance.random((2, 80, 4)) < 0.4 if multiple else np.eye(4, dtype=bool)[chance.integers(4, size=(2, 80))]  # fmt: skip
    weights = chance.integers(3, size=80).astype(float)
    figures = LabelPredictions(truth, 1.0 * chosen, 0.9 * chosen, multiple).figures(weights)
    for mean in ("macro", "micro"):
        assert figures[f"{mean}_f1"] == pytest.approx(f1_score(truth, chosen, average=mean, sample_weight=weights))  # fmt: skip
    assert figures["accuracy"] == pytest.approx(np.average((truth == chosen).all(axis=1), weights=weights))  # fmt: skip
    right = precision_score(truth, chosen, average="micro", sample_weight=weights)
    assert figures["calibration_error"] == pytest.approx(0.9 - right)
