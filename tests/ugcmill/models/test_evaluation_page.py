"""The page of an evaluation is for handing on."""

from pathlib import Path

import pytest

from tests.moderation_support import run_fixture  # noqa: F401
from tests.review_support import BAD, corpus_of, saying

CODEBOOK = 'title = "t"\n[[questions]]\nname = "odd"\nprompt = "?"\nchoices = ["yes", "no"]'


def test_the_mistakes_on_a_gold_set_name_no_writer(run):
    rows = saying("lid", BAD, 24, more=" As zorblat_42 wrote.", author="zorblat_42")
    gold = corpus_of(Path("corpus"), [row | {"thread_id": row["id"]} for row in rows]).gold
    for at, item in enumerate(gold.new("s", toml=CODEBOOK).items):
        gold.adjudicate("s", item.id, ("yes", "no")[at % 2])
    run("evaluate", "text", "s", "--folds", 2, "--repeats", 1, "--html", "e.html")
    page = Path("e.html").read_text("utf-8")
    assert " wrote." in page and "zorblat" not in page


@pytest.mark.parametrize("groups", [4, 5])
def test_intervals_are_announced_only_if_there_are_some(run, groups):
    rows = [f"Text {n} is here,{('yes', 'no')[n % 2]},g{n % groups}" for n in range(20)]
    Path("t.csv").write_text("\n".join(["text,label,group", *rows]))
    run("evaluate", "insult", "t.csv", "--folds", 2, "--repeats", 1, "--html", "e.html")
    page = Path("e.html").read_text("utf-8")
    assert ("Brackets hold" in page) == ("With intervals" in page) == (groups == 5)
    assert ("There are no intervals" in page) == (groups == 4)
