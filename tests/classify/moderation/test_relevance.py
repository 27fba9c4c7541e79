import math

import pytest

from ugcmill.classify.papers.relevance import Relevance

# Of four documents, senator is in two, tax in all, and every other word in one at most.
RELEVANCE = Relevance.of(["senator tax", "senators tax", "tax rain", "taxes"])
STORY = "The senator praised the senator's tax."


def test_the_score_worked_by_hand():
    # The story's tf-idf: senator 2 ln 2, praised ln 4, tax 0. So the first two are 1 / sqrt(2).
    comments = ["Senator, senator!", "Praise the senator", "The tax", "Cheap watches", ""]
    expected = [1 / math.sqrt(2), math.sqrt(2), 0, 0, 0]
    assert RELEVANCE.scores(comments, [STORY] * 5) == pytest.approx(expected)


def test_no_story_gives_no_score():
    assert math.isnan(RELEVANCE.scores(["senator"], [""])[0])
