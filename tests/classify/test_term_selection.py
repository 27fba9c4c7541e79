import numpy as np
import pytest
from scipy.sparse import csr_array

from ugcmill.classify.features import term_selection
from ugcmill.classify.features.term_selection import TermCounts, TermSelector

# Four UGC documents, then two editorial ones. The terms: i, the, lol, said, never.
PRESENCE = csr_array(
    np.array(
        [
            [1, 1, 1, 0, 0],
            [1, 1, 1, 0, 0],
            [1, 1, 0, 0, 0],
            [0, 1, 0, 1, 0],
            [1, 1, 0, 1, 0],
            [0, 1, 0, 1, 0],
        ]
    )
)
UGC = np.array([True, True, True, True, False, False])
COUNTS = TermCounts.of(PRESENCE, UGC)


def test_document_frequency():
    assert term_selection.document_frequency(COUNTS) == pytest.approx([4 / 6, 1, 2 / 6, 3 / 6, 0])


def test_probability_ratio():
    # i: (3/4) / (1/2). said: (1/4) / (2/2).
    assert term_selection.probability_ratio(COUNTS).tolist() == [1.5, 1, np.inf, 0.25, 1]
    assert term_selection.normalised_ratio(COUNTS) == pytest.approx([1 / 3, 0, 1, 0.75, 0])


def test_chi_square():
    # said: 6 * (1*0 - 2*3)^2 / (4 * 2 * 3 * 3).
    assert term_selection.chi_square(COUNTS) == pytest.approx([0.375, 0, 1.5, 3, 0])


def test_information_gain():
    # The classes hold H(1/3) = 0.9183 bits. lol leaves 4/6 * 1 of them; said leaves 3/6 * 0.9183.
    gains = [0.0441, 0, 0.2516, 0.4591, 0]
    assert term_selection.information_gain(COUNTS) == pytest.approx(gains, abs=1e-4)


@pytest.mark.parametrize(
    ("selector", "kept"),
    [
        (TermSelector(min_df=0.5), [0, 1, 3]),
        (TermSelector(min_df=0.5, min_pr=0.35), [3]),
        (TermSelector(min_pr=1 / 3), [0, 2, 3]),
        (TermSelector(ranking="chi2", top=2), [2, 3]),
        (TermSelector(ranking="information_gain", top=1), [3]),
    ],
)
def test_selector(selector, kept):
    assert selector.fit(PRESENCE, UGC).get_support(indices=True).tolist() == kept
    assert selector.transform(PRESENCE).shape == (6, len(kept))
