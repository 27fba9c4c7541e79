import re
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import get_scorer

import ugcmill as package
from tests.gold_support import write_table
from tests.moderation_support import forum_fixture, models_fixture, run_fixture  # noqa: F401
from tests.servers.forum import page, post, posts
from ugcmill import UgcmillError, estimator, extract, load_model, open_corpus

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
TEXTS = ["You are a stupid idiot.", "Thanks, that fixed my kettle."]


def numbers(blocks):
    return [int(block.source_id) for block in blocks]


def test_the_manual_runs(ugcmill, tmp_path, monkeypatch):
    ugcmill("demo")
    monkeypatch.chdir(tmp_path)
    manual, names = MANUAL.read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert all(f"`{name}`" in manual for name in package.__all__)
    assert names["reviews"].count() and names["written"].blocks and names["report"].total.posts
    assert names["frame"].valence.between(-2, 2).all() and len(names["frame"])
    assert [(block.author, block.label) for block in names["blocks"]] == [
        ("Ann", "ugc"),
        ("Bo", "ugc"),
    ]


def test_importing_the_package_loads_no_library():
    script = "import sys, ugcmill; print({'sqlalchemy', 'numpy', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"search": "lid"}, {1, 2}),
        ({"lang": "fr", "site": ["forum.example"]}, {8}),
        ({"date": (date(2026, 2, 3), None), "rating": None}, {5, 6, 7}),
        ({"date": 2025}, {8}),
        ({"rating": (4, 5)}, {7}),
        ({"valence": "negative", "flag": "any"}, {2, 4}),
        ({"author": "Eve", "since": 1}, {5, 6}),
        ({"since": date(2100, 1, 1)}, set()),
    ],
)
def test_filters_take_python_values(forum, filters, expected):
    corpus = open_corpus(forum)
    blocks = corpus.blocks(**filters)
    assert set(numbers(blocks)) == set(numbers(corpus.search(**filters))) == expected
    assert blocks.count() == len(blocks.to_pandas()) == len(expected)


def test_a_search_is_sorted_limited_and_masked(forum):
    found = open_corpus(str(forum)).search("lid OR write", sort="newest", limit=2)
    assert (numbers(found), numbers(found), found.count()) == ([3, 2], [3, 2], 2)
    assert "cem" not in (repr(list(found)) + found.to_pandas().to_csv()).lower()
    assert next(iter(open_corpus(forum, identify=True).search("write"))).author == "Cem"


def test_a_frame_is_typed_even_when_empty(forum):
    corpus = open_corpus(forum)
    frame = corpus.blocks().to_pandas().set_index("source_id", drop=False)
    assert (frame.day["7"].month, frame["flags"]["4"], frame.insult_score["4"]) == (
        3,
        ("insult", "spam"),
        0.9,
    )
    assert frame.cause.isna()["1"] and frame.edited_at.isna().all()
    assert corpus.blocks(upheld=True).to_pandas().dtypes.equals(frame.dtypes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda corpus: corpus.blocks(language="en"), "no filter language"),
        (lambda corpus: corpus.blocks(site=[]), "site is empty"),
        (lambda corpus: corpus.search("(lid"), "never closed"),
        (lambda corpus: open_corpus(corpus.folder / "other"), "no corpus"),
        (lambda _: extract("https://a.example/t/1"), "not its URL"),
        (lambda _: extract(Path("page.html")), "Read the file"),
        (lambda _: estimator("dfp"), "dfpr"),
        (lambda _: load_model("spam").predict("One text"), "a list"),
        (lambda _: load_model("spam").scores(["a", np.nan]), "Text 1 is nan"),
    ],
)
def test_a_wrong_call_says_so_at_once(forum, call, message):
    with pytest.raises(UgcmillError, match=message):
        call(open_corpus(forum))


def test_without_pandas_only_a_frame_fails(forum, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    blocks = open_corpus(forum).blocks()
    assert len(list(blocks)) == 8
    with pytest.raises(UgcmillError, match="pip install pandas"):
        blocks.to_pandas()


def test_text_and_bytes_give_the_same_blocks():
    shown = [post(1, "I think the café's Wi-Fi is why my phone is slow."), *posts(2, 3)]
    html = page(shown, head='<meta charset="windows-1252">')
    url = "https://a.example/t/1"
    blocks = extract(html, url)
    assert blocks == extract(html.encode("cp1252"), url)
    assert [(block.text, block.label) for block in blocks] == [(p["text"], "ugc") for p in shown]
    assert extract(html)[0].id != extract(html.replace("My new", "My old"))[0].id
    with pytest.warns(UserWarning, match="not a web page"):
        assert extract(b"%PDF-1.7") == []


@pytest.mark.parametrize("name", ["insult", "valence"])
def test_a_shipped_model_scores_as_the_command_does(tmp_path, run, name):
    texts = [*TEXTS, "Cette bouilloire est vraiment la pire chose que j'ai jamais achetée."]
    table = write_table(tmp_path / "texts.csv", [{"text": text} for text in texts])
    *said, foreign = run("predict", name, table).rows
    model = clone(load_model(name))
    assert foreign["score"] is None
    assert model.scores(texts) == pytest.approx(
        [*(row["score"] for row in said), np.nan], abs=1e-6, nan_ok=True
    )
    labels = [row["label"] for row in said]
    assert (
        list(model.predict(TEXTS))
        == list(model.classes_[model.predict_proba(TEXTS).argmax(1)])
        == labels
    )
    assert get_scorer("roc_auc")(model, TEXTS, labels) == 1
