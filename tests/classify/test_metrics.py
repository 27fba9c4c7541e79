import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

from ugcmill.classify.metrics import Confusion, Predictions, baselines, estimates


def predictions(truth, scores):
    scores = np.array(scores, dtype=float)
    return Predictions(np.array(truth, dtype=bool), (scores >= 0.5).astype(float), scores)


def test_every_figure_on_a_case_worked_by_hand():
    # Flagged are the first five: 3 true, 2 false. Of the other three, all are negative but one.
    found = predictions([1, 1, 0, 1, 0, 1, 0, 0, 0], [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1])
    assert found.confusion() == (3, 1, 2, 3)
    assert found.figures() == pytest.approx(
        {
            "accuracy": 6 / 9,
            "balanced_accuracy": (3 / 4 + 3 / 5) / 2,
            "precision_positive": 3 / 5,
            "recall_positive": 3 / 4,
            "f1_positive": 2 / 3,
            "precision_negative": 3 / 4,
            "recall_negative": 3 / 5,
            "f1_negative": 2 / 3,
            "g_mean": (3 / 4 * 3 / 5) ** 0.5,
            "auc": (5 + 5 + 4 + 3) / 20,  # the negatives below each positive
            "break_even": 3 / 4,  # of the top four
            "max_f1": 0.8,  # the top six: precision 4/6, recall 1
        }
    )


def test_tied_scores_share_their_ranks():
    figures = predictions([1, 1, 0, 0], [0.9, 0.6, 0.6, 0.1]).figures()
    assert (figures["auc"], figures["break_even"], figures["max_f1"]) == (0.875, 0.75, 0.8)


def test_the_papers_best_row_has_precision_and_recall_swapped():
    figures = Confusion(345, 22, 43, 90).figures()
    printed = [0.87, 0.94005, 0.88918, 0.67669, 0.80357, 0.9139, 0.7346]
    ours = "accuracy recall_positive precision_positive recall_negative precision_negative"
    names = [*ours.split(), "f1_positive", "f1_negative"]
    assert [figures[name] for name in names] == pytest.approx(printed, abs=1e-4)


def test_baselines_are_expectations():
    guesses = {k: v.figures() for k, v in baselines(np.array([True, True, True, False])).items()}
    assert [figures["accuracy"] for figures in guesses.values()] == [0.75, 0.5, 0.625]
    assert {(f["balanced_accuracy"], f["auc"]) for f in guesses.values()} == {(0.5, 0.5)}
    assert guesses["majority"]["precision_negative"] == 0


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 8), st.integers(1, 3)), min_size=2))
def test_weighted_figures_agree_with_scikit_learn(rows):
    truth, eighths, weights = map(np.array, zip(*rows, strict=True))
    assume(len(set(truth)) == 2)
    ours = predictions(truth, eighths / 8).figures(weights)
    assert [ours["auc"], ours["f1_positive"]] == pytest.approx(
        [
            metrics.roc_auc_score(truth, eighths, sample_weight=weights),
            metrics.f1_score(truth, eighths >= 4, sample_weight=weights),
        ]
    )


def test_an_interval_is_binomial_for_single_rows_and_wider_for_groups():
    truth = np.arange(400) % 2 == 0
    found = [predictions(truth, np.where(np.arange(400) < 320, truth, ~truth))]
    single = estimates(found, np.arange(400))["accuracy"]
    grouped = estimates(found, np.arange(400) // 20)["accuracy"]
    # 0.8 +- 1.96 * sqrt(0.8 * 0.2 / 400)
    assert (single.value, single.low, single.high) == pytest.approx((0.8, 0.761, 0.839), abs=0.007)
    assert grouped.high - grouped.low > 3 * (single.high - single.low)


def test_one_class_gives_its_recall_and_no_figure_that_needs_both():
    figures = estimates([predictions([1, 1], [0.9, 0.1])], np.arange(2))
    assert figures["recall_positive"].value == 0.5
    assert {figures[name].value for name in ("auc", "balanced_accuracy", "f1_negative")} == {None}
