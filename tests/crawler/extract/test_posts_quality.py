"""Floors on the labelled pages, by the benchmark's own method."""

import pytest

from benchmarks import extraction
from ugcmill.crawler.extract.posts import platforms

FLOORS = {
    "wild": {"post F1": 0.97, "post F1 by page": 0.95, "author": 0.97, "date": 0.96},
    "webforum": {"post F1": 0.98, "author": 0.99, "date": 0.95, "permalink": 0.98},
    "wcxb_forum": {"post F1": 0.86, "macro token F1": 0.92},
}


def figures(name):
    return extraction.figures(name, list(extraction.run(name)))


@pytest.mark.parametrize("name", FLOORS)
def test_posts_keep_their_quality(shared, name):
    found = figures(name)
    for figure, floor in FLOORS[name].items():
        assert found[figure] >= floor, figure


def test_pages_without_ugc_give_no_posts(shared):
    assert figures("wcxb_no_ugc")["false alarms"] <= 0.02


def test_the_general_detector_needs_no_platform_rule(shared, monkeypatch):
    monkeypatch.setattr(platforms, "platforms", list)
    found = figures("webforum")
    assert found["post F1"] >= 0.95
    assert found["author"] >= 0.92


def test_main_text_is_as_good_as_trafilaturas_default(shared):
    found = figures("article_bodies")
    assert found["main text F1"] >= found["main text F1, trafilatura"] - 0.02
    assert found["editorial leak"] <= 0.005
