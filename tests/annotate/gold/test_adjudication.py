import openpyxl
import pytest

from tests.gold_support import (  # noqa: F401
    EDITORIAL,
    UGC,
    corpus_fixture,
    make_set,
    post,
    rate_all,
    read_csv,
    write_table,
)
from tests.moderation_support import run_fixture  # noqa: F401
from ugcmill import UgcmillError, open_corpus


@pytest.fixture
def gold(corpus):
    """Three ties, and an item that both raters agree on."""
    ann, bob = make_set(corpus, 4, ["Ann", "Bob"], votes=2)
    rate_all(corpus, ann, UGC)
    rate_all(corpus, bob, lambda card: UGC if card.text == post(3) else EDITORIAL)
    return open_corpus(corpus.folder).gold


def test_by_command(gold, run):
    listed = run("gold", "adjudicate", "s")
    assert f"p0\n  {post(0)}\n  - Ann: ugc\n  - Bob: editorial" in listed.stdout
    assert "Still disputed: 2" in run("gold", "adjudicate", "s", "p0", "Editorial").stderr
    run("gold", "adjudicate", "s", "p1", "ugc=ugc")
    run("gold", "adjudicate", "s", "p3", "--leave-out")
    assert gold.labels("s") == {"p0": "editorial", "p1": "ugc", "p2": None, "p3": None}
    run("gold", "adjudicate", "s", "p3", "--reopen")
    assert gold.labels("s")["p3"] == "ugc"
    assert "write one of" in run("gold", "adjudicate", "s", "p2", "spam", status=2).stderr
    assert "no question" in run("gold", "adjudicate", "s", "p2", "x=ugc", status=1).stderr
    run("gold", "adjudicate", "s", "p2", status=2)


def test_by_spreadsheet(gold, run):
    run("gold", "adjudicate", "s", "--output", "ties.xlsx")
    book = openpyxl.load_workbook("ties.xlsx")
    header, *rows = book["Items"].rows
    assert [cell.value for cell in header] == ["item", "text", "votes", "ugc"]
    for row in rows:
        row[3].value = {post(0): "editorial", post(1): "Leave out"}.get(row[1].value)
    book.save("ties.xlsx")
    assert "New decisions: 2" in run("gold", "adjudicate", "s", "--from", "ties.xlsx").stderr
    assert gold.import_decisions("s", "ties.xlsx") == 0
    states = {row["id"]: row["state"] for row in read_csv(gold.export("s"))}
    assert states == {"p0": "adjudicated", "p1": "dropped", "p2": "disputed", "p3": "resolved"}


def test_a_bad_row_refuses_the_sheet(gold, tmp_path):
    rows = [{"id": "p0", "label": "ugc"}, {"id": "p1", "label": "ucg"}]
    with pytest.raises(UgcmillError, match=r"row 3.*Nothing was imported"):
        gold.import_decisions("s", write_table(tmp_path / "ties.csv", rows))
    assert gold.labels("s")["p0"] is None


def test_one_rater_so_far_disputes_nothing_and_splits_can_be_found(corpus):
    (ann,) = make_set(corpus, 2, ["Ann"], max_votes=3)
    gold = open_corpus(corpus.folder).gold
    rate_all(corpus, ann, UGC)
    assert [case.state for case in gold.cases("s")] == ["open", "open"]
    gold.invite("s", "Bob", "Cem")
    _, bob, cem = gold.study("s").raters
    rate_all(corpus, bob, UGC)
    rate_all(corpus, cem, lambda card: UGC if card.text == post(0) else EDITORIAL)
    assert [(case.item.id, case.state) for case in gold.cases("s", "split")] == [("p1", "resolved")]
