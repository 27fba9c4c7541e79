"""The script that fits the detector's weights, on the tests' own pages."""

import importlib.util
import sys
from pathlib import Path

import pytest

from ugcmill.crawler.extract.posts.weights import WEIGHTS


@pytest.fixture
def script(shared, monkeypatch):
    path = Path(__file__).parents[3] / "scripts/fit_extraction.py"
    spec = importlib.util.spec_from_file_location("fit_extraction", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    return module


def test_every_weight_has_a_sign_and_is_fitted_in_its_direction(script):
    examples = [each for page in script.own_pages() for each in script.page_examples(*page)]
    assert set(" ".join(script.POSTS_PRIORS.values()).split()) <= WEIGHTS["posts"].keys()
    for choice, table in WEIGHTS.items():
        options = (option for each in examples if each.choice == choice for option in each.options)
        assert set().union(*options) == table.keys()
        assert set(script.DECISIVE.get(choice, "").split()) <= table.keys()
        fitted = script.fit(choice, examples)
        assert all(fitted[sign] * table[sign] > 0 for sign in table if sign != "bias")
