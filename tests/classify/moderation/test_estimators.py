import unicodedata

import numpy as np
import pytest

from tests.classify.moderation.posts import conversation
from ugcmill.classify.estimator import Examples, SideLabels
from ugcmill.classify.features.lexicon import word_lists
from ugcmill.classify.features.preprocess import read
from ugcmill.classify.methods.categories import PerCategory
from ugcmill.classify.methods.lexicon_svm import CueClassifier, PositiveUnlabelled
from ugcmill.classify.papers.bag_of_words import Bag
from ugcmill.classify.papers.insult_svm import TermSvm
from ugcmill.classify.papers.rts import ReasoningThroughSearch
from ugcmill.classify.papers.terms import TERMS
from ugcmill.core.annotations import Post

LISTS = word_lists("profanity")


def test_the_papers_terms():
    assert TERMS["stem-bigrams"]("You lying fools", LISTS) == ["you lie", "lie fool"]
    assert TERMS["bigrams-stems"]("Lying fools", LISTS) == ["lying fools", "lie", "fool"]
    assert TERMS["stems"]("die dummen Kinder", LISTS) == ["die", "dumm", "kind"]


@pytest.mark.parametrize(("presence", "row"), [(True, [1, 1]), (False, [2, 1])])
def test_presence_and_frequency(presence, row):
    bag = Bag.of(["no way"], "unigrams", presence=presence)
    assert bag.matrix(["No, no way out"]).toarray().tolist() == [row]


def test_a_higher_cost_factor_flags_more():
    # One "maybe" in three is positive, so it is flagged once a miss costs over two false alarms.
    texts, truth = ["maybe", "maybe", "maybe", "fine"] * 40, np.array([True, *[False] * 3] * 40)
    examples = Examples(texts, truth, np.arange(160) // 4)
    sweep = TermSvm().sweep(examples, examples.inner_folds())
    assert len(sweep) == 100
    assert [sweep[factor].true_positive for factor in (0, 1, 4, 9.9)] == [0, 0, 40, 40]
    assert TermSvm().fit(texts, truth, groups=examples.groups).predict(["maybe"]).all()


def test_each_category_has_its_own_model():
    def posts(category, rude, harmless):
        return [Post(text, categories=(category,)) for text in (rude, harmless)]

    pairs = [*posts("sport", "donkey", "snake"), *posts("politics", "snake", "donkey")]
    model = PerCategory(TermSvm(cost_factor=1)).fit(pairs * 20, [1, 0] * 40, groups=np.arange(80))
    assert model.predict(pairs).tolist() == [1, 0, 1, 0]


def test_search_takes_the_stars_of_what_it_finds_and_favours_the_nearest_domain():
    cases = [("cold beer", 5, "pub"), ("flat beer", 1, "pub"), ("flat screen", 5, "tv")]
    cases += [("dim screen", 1, "tv"), ("cold room", 2, "inn"), ("warm room", 4, "inn")]
    texts = [Post(text, categories=(domain,)) for text, _, domain in cases]
    known = [SideLabels(stars=stars) for _, stars, _ in cases]
    model = ReasoningThroughSearch().fit(
        texts, [stars > 3 for _, stars, _ in cases], side_labels=known
    )
    valences = 4 * model.predict_proba(["dim", "unheard of", "cold beer", "cold room"])[:, 1] - 2
    # Both "cold" reviews match alike, and that of the nearest domain counts twice.
    assert valences == pytest.approx([-2, 0, (2 * 2 - 1) / 3, (2 - 2 * 1) / 3], abs=0.001)


def test_cues_carry_over_to_words_that_training_never_met():
    model = CueClassifier().fit(*conversation())
    assert model.predict(["you are an imbecile", "you are a teacher"]).tolist() == [True, False]
    shares = model.scorer_.explain("You are an Imbecile")
    assert max(shares, key=shares.get) == "Imbecile"


def test_pu_flags_the_positives_hidden_among_the_unlabelled():
    texts, malicious = conversation()
    removed = [bad and row % 2 == 0 for row, bad in enumerate(malicious)]
    flagged = PositiveUnlabelled("removal").fit(texts, removed).predict(texts)
    assert flagged[malicious].all()
    assert flagged[np.logical_not(malicious)].mean() < 0.2


@pytest.mark.parametrize("cut", [*TERMS.values(), lambda text, lists: read(text, lists).sentences])
def test_accents_that_are_stored_apart_split_no_word(cut):
    text = "Schöne Grüße, du blöder Trottel"
    assert cut(unicodedata.normalize("NFD", text), LISTS) == cut(text, LISTS)


def test_pu_leaves_out_a_start_that_is_no_better_than_chance():
    texts, malicious = conversation()
    start, removed = CueClassifier().fit(texts, malicious).scorer_, np.logical_not(malicious)
    models = [
        PositiveUnlabelled("removal", start=each).fit(texts, removed) for each in (start, None)
    ]
    assert np.array_equal(*(model.decision_function(texts) for model in models))
