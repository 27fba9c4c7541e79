"""The page of an evaluation is for handing on."""

from pathlib import Path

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
