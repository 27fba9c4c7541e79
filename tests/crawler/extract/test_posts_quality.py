"""Floors on the labelled pages, by the benchmark's own method."""

import pytest

from benchmarks import extraction
from ugcmill.crawler.extract.posts import platforms

CEILINGS = ("false alarms", "editorial leak")


def figures(name):
    return extraction.figures(name, list(extraction.run(name)))


@pytest.mark.parametrize("name", ["webforum", "wcxb_forum", "wcxb_no_ugc"])
def test_posts_keep_their_quality(shared, name):
    for figure, value in figures(name).items():
        limit = extraction.TARGETS[name][figure]
        assert value <= limit if figure in CEILINGS else value >= limit, figure


def test_the_general_detector_needs_no_platform_rule(shared, monkeypatch):
    monkeypatch.setattr(platforms, "platforms", list)
    found = figures("webforum")
    assert found["post F1"] >= 0.95
    assert found["author"] >= 0.92


def test_main_text_is_as_good_as_trafilaturas_default(shared):
    found = figures("article_bodies")
    assert found["main text F1"] >= found["main text F1, trafilatura"] - 0.02
    assert found["editorial leak"] <= 0.005
