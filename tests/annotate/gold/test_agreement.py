from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.metrics.agreement import AnnotationTask
from statsmodels.stats.inter_rater import fleiss_kappa

from benchmarks.votes import ballots_in
from ugcmill.annotate.gold.agreement import agreement, first_votes
from ugcmill.annotate.gold.consensus import Ballot

VOTE_SETS = (
    *("adult_content", "civil_spans", "convabuse", "dog", "duck", "face", "md_agreement"),
    *("music_genre", "polarity", "product", "snow_rte", "snow_temp", "weather"),
)


def ballots(*rows):
    """One string for each rater and one character for each task. A dot is a missing vote."""
    return [
        Ballot(str(task), "ABCD"[rater], label)
        for rater, row in enumerate(rows)
        for task, label in enumerate(row)
        if label != "."
    ]


def test_a_case_worked_out_on_paper():
    # Agreeing pairs: 3 of 3, 1 of 3, 1 of 1; the last task has one vote. The share of y is 5/9.
    figures = agreement(ballots("yyny", "yyn.", "yn.."), "yn")
    assert figures.items == 3
    assert figures.percent == pytest.approx(7 / 9)
    assert figures.randolph_kappa == pytest.approx(5 / 9)
    assert figures.fleiss_kappa == pytest.approx((7 / 9 - 41 / 81) / (1 - 41 / 81))
    assert figures.alpha == pytest.approx(1 - 2 / (2 * 5 * 3 / 7))
    assert [(p.raters, p.items, p.agreement) for p in figures.pairs] == [
        (("A", "B"), 3, 1.0),
        (("A", "C"), 2, 0.5),
        (("B", "C"), 2, 0.5),
    ]


def test_the_example_that_krippendorff_published():
    votes = ballots("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    figures = agreement(votes, "12345", ordered=True)
    assert (round(figures.alpha, 3), round(figures.ordinal_alpha, 3)) == (0.743, 0.815)


def test_randolph_counts_labels_that_nobody_chose():
    assert agreement(ballots("ab", "aa"), "abcd").randolph_kappa == pytest.approx(1 / 3)


def test_figures_are_undefined_rather_than_made_up():
    same = agreement(ballots("a" * 12, "a" * 12), "ab")
    assert (same.percent, same.fleiss_kappa, same.alpha, same.alpha_interval) == (
        1,
        None,
        None,
        None,
    )
    assert agreement(ballots("ab"), "ab").percent is None


def test_the_interval_holds_alpha_and_narrows_with_more_items():
    few, many = (agreement(ballots("aabbab" * n, "aabbaa" * n), "ab") for n in (3, 60))
    assert few.alpha_interval[0] < many.alpha_interval[0] < many.alpha < many.alpha_interval[1]


def test_first_votes_leave_out_the_later_ones():
    assert first_votes(ballots("aa", "a.", "bb"), 2) == ballots("aa", "a.", ".b")


@given(st.lists(st.text("abc.", min_size=5, max_size=5), min_size=2, max_size=4), st.randoms())
def test_the_order_of_votes_changes_nothing(rows, random):
    votes = ballots(*rows)
    assert agreement(random.sample(votes, len(votes)), "abc") == agreement(votes, "abc")


@pytest.mark.parametrize("name", VOTE_SETS)
def test_figures_match_independent_implementations(shared, name):
    votes = ballots_in(shared / "data/moderation/votes" / f"{name}.csv.xz")
    kept = set(sorted({vote.task for vote in votes})[:400])  # nltk is slow on more
    votes = [vote for vote in votes if vote.task in kept]
    labels = sorted({vote.label for vote in votes})
    figures = agreement(votes, labels)
    nltk_task = AnnotationTask([(worker, task, label) for task, worker, label in votes])
    assert figures.alpha == pytest.approx(nltk_task.alpha())

    by_task = defaultdict(list)
    for task, _, label in votes:
        by_task[task].append(label)
    rated = {task: cast for task, cast in by_task.items() if len(cast) > 1}
    pairs = [np.mean([a == b for a, b in combinations(cast, 2)]) for cast in rated.values()]
    assert figures.percent == pytest.approx(np.mean(pairs))

    # statsmodels needs as many votes on every task, so it is asked about each count in turn.
    tables = defaultdict(dict)
    for task, cast in rated.items():
        tables[len(cast)][task] = [Counter(cast)[label] for label in labels]
    parts = [(np.array(list(table.values())), table) for table in tables.values()]
    randolph = [fleiss_kappa(counts, "randolph") for counts, _ in parts]
    assert figures.randolph_kappa == pytest.approx(
        np.average(randolph, weights=[len(counts) for counts, _ in parts])
    )
    counts, tasks = max(parts, key=lambda part: len(part[0]))
    balanced = agreement([vote for vote in votes if vote.task in tasks], labels)
    assert balanced.fleiss_kappa == pytest.approx(fleiss_kappa(counts))
