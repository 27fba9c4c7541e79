"""Votes out and back in: sheets, tables and Label Studio."""

import json
from unittest.mock import Mock
from xml.etree import ElementTree

import openpyxl
import pytest

from tests.gold_support import (  # noqa: F401
    EDITORIAL,
    UGC,
    corpus_fixture,
    make_set,
    rate_all,
    read_csv,
    write_table,
)
from ugcmill.annotate.gold.export import export, set_labels, write_sheet
from ugcmill.annotate.gold.import_votes import import_votes
from ugcmill.annotate.gold.load import read_study
from ugcmill.annotate.gold.queue import open_queue
from ugcmill.annotate.gold.raters import change_standing, invite
from ugcmill.annotate.gold.vote_tables import read_votes
from ugcmill.core.errors import UgcmillError
from ugcmill.core.gold import Method, Part, Standing
from ugcmill.storage.gold import sets

pytestmark = pytest.mark.usefixtures("database")

AWKWARD = ["=SUM(A1:A9)", "Grüße; “quoted”\nand a second line", "bell\x07 jo@example.org"]


def answers(corpus):
    study = read_study(corpus, "s")
    return sorted((study.names[vote.rater], *vote.answers.values()) for vote in study.votes)


def sheet_rows(corpus, path, rater="Ann"):
    write_sheet(corpus, "s", rater, path, None)
    return read_csv(path.read_text("utf-8"))


def test_a_workbook_goes_out_and_comes_back(corpus, tmp_path):
    make_set(
        corpus, [{"id": f"00{n}", "text": t} for n, t in enumerate(AWKWARD)], codebook="valence"
    )
    path = tmp_path / "ann.xlsx"
    assert write_sheet(corpus, "s", "Ann", path, None) == 3
    book = openpyxl.load_workbook(path)
    rows = list(book["Items"].iter_rows(min_row=2))
    assert {row[2].value for row in rows} == {*AWKWARD[:2], "bell␇ [email]"}
    assert {row[2].data_type for row in rows} == {"s"}
    rows[0][3].value, rows[1][3].value = -2, "Positive"
    book.save(path)
    done = import_votes(corpus, "s", [path])
    assert (done.added, done.blank) == (2, 1)
    assert answers(corpus) == [("Ann", "-2"), ("Ann", "1")]
    with pytest.raises(UgcmillError, match="exists"):
        write_sheet(corpus, "s", "Ann", path, None)


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8-sig", ",")]
)
def test_a_csv_comes_back_as_excel_saves_it(corpus, tmp_path, encoding, delimiter):
    make_set(corpus, [{"text": text} for text in AWKWARD[:2]])
    rows = sheet_rows(corpus, tmp_path / "out.csv")
    assert "'=SUM(A1:A9)" in {row["text"] for row in rows}
    filled = [row | {"ugc": "UGC "} for row in reversed(rows)]
    path = write_table(tmp_path / "in.csv", filled, encoding=encoding, delimiter=delimiter)
    assert import_votes(corpus, "s", [path]).added == 2
    again = import_votes(corpus, "s", [path])
    assert (again.added, again.changed, again.unchanged) == (0, 0, 2)
    write_table(path, [filled[0] | {"ugc": "editorial"}])
    assert import_votes(corpus, "s", [path]).changed == 1
    assert answers(corpus) == [("Ann", "editorial"), ("Ann", "ugc")]


def test_a_sheet_holds_its_items_and_a_failed_one_holds_none(corpus, tmp_path):
    (bob,) = make_set(corpus, 3, ["Bob"], votes=1)
    with pytest.raises(UgcmillError, match="no folder"):
        write_sheet(corpus, "s", "Cem", tmp_path / "nowhere/c.csv", None)
    assert write_sheet(corpus, "s", "Ann", tmp_path / "a.csv", 2) == 2
    assert len(open_queue(corpus, bob).cards) == 1


def test_a_sheet_tests_its_rater(corpus, tmp_path):
    make_set(corpus, 20, gold=True)
    keys = read_study(corpus, "s").keys
    rows = sheet_rows(corpus, tmp_path / "out.csv")
    wrong = [row | (EDITORIAL if keys.get(row["item"]) == UGC else UGC) for row in rows]
    path = write_table(tmp_path / "in.csv", wrong)
    assert import_votes(corpus, "s", [path]).barred == ["Ann"]
    change_standing(corpus, "s", "Ann", Standing.REINSTATED)
    assert import_votes(corpus, "s", [path]).barred == []


def test_an_import_names_every_bad_row_and_takes_nothing(corpus, tmp_path):
    make_set(corpus, 3)
    good = write_table(tmp_path / "good.csv", [{"task": "p0", "worker": "Ann", "label": "ugc"}])
    bad = tmp_path / "bad.csv"
    bad.write_text("task,worker,label\np1,Bob,ugx\np9,Bob,ugc\np2,,ugc\np0,ann,editorial\n")
    with pytest.raises(UgcmillError) as error:
        import_votes(corpus, "s", [good, bad])
    for problem in ('2: "ugx" is no', '3: "s" has no item "p9"', "4: no rater", "5: Ann answered"):
        assert f"bad.csv, row {problem}" in str(error.value)
    study = read_study(corpus, "s")
    assert (study.votes, study.raters) == ([], [])


def annotation(user, **chosen):
    result = [
        {"from_name": name, "to_name": "text", "type": "choices", "value": {"choices": [label]}}
        for name, label in chosen.items()
    ]
    return {"completed_by": user, "was_cancelled": not chosen, "lead_time": 4.2, "result": result}


def test_label_studio_both_ways(corpus, tmp_path):
    make_set(corpus, [{"text": "You fool", "parent_text": "I agree"}], codebook="insults")
    (task,) = json.loads(export(corpus, "s", Part.LABEL_STUDIO))
    config = ElementTree.fromstring(export(corpus, "s", Part.LABEL_STUDIO_CONFIG))
    assert {tag.get("value")[1:] for tag in config.iter("Text")} == task["data"].keys() - {"item"}
    assert config.find("View[@whenTagName='insult']/Choices").get("name") == "object"
    task["annotations"] = [
        annotation(7, insult="yes", object="participant", profanity="no"),
        annotation(
            {"id": 8, "email": "b@example.org"}, insult="no", object="participant", profanity="no"
        ),
        annotation(9),
    ]
    path = tmp_path / "export.json"
    path.write_text(json.dumps([task]))
    assert [import_votes(corpus, "s", [path]).added for _ in range(2)] == [2, 0]
    assert answers(corpus) == [
        ("b@example.org", "no", "no"),
        ("label-studio-7", "yes", "participant", "no"),
    ]
    with pytest.raises(UgcmillError, match="several raters"):
        import_votes(corpus, "s", [path], "Ann")


def test_a_project_begun_in_label_studio_is_matched_by_text(corpus, tmp_path):
    make_set(corpus, [{"text": "Nice kettle"}])
    task = {"id": 4, "data": {"text": "Nice kettle"}, "annotations": [annotation(1, kind="UGC")]}
    path = tmp_path / "export.json"
    path.write_text(json.dumps([task, task | {"id": 5, "annotations": [{"result": 3}]}]))
    with pytest.raises(UgcmillError, match="task 5: result is not as Label Studio writes it"):
        import_votes(corpus, "s", [path])
    path.write_text(json.dumps([task]))
    import_votes(corpus, "s", [path], "Ann")
    assert answers(corpus) == [("Ann", "ugc")]


def test_label_studio_task_numbers_are_not_taken_for_our_ids(corpus, tmp_path):
    make_set(corpus, [{"id": 1, "text": "Other"}, {"id": 2, "text": "Nice kettle"}], votes=1)
    row = {"annotator": 3, "id": 1, "text": "Nice kettle", "ugc": "ugc"}
    import_votes(corpus, "s", [write_table(tmp_path / "export.csv", [row])])
    assert set_labels(corpus, "s", None, None, None) == {"1": None, "2": "ugc"}


@pytest.fixture
def rated(corpus):
    rows = [{"id": "a", "text": "=bad, says jo@example.org"}, {"id": "b", "text": "Fine"}]
    raters = make_set(corpus, rows, ["Ann", "Bob", "Cem", "Dee"], codebook="valence", gold=True)
    keys = read_study(corpus, "s").keys
    for rater, valence in zip(raters, ("2", "-2", "-2", "-2"), strict=True):
        rate_all(corpus, rater, lambda card: keys.get(card.code, {"valence": valence}))  # noqa: B023
    change_standing(corpus, "s", "Ann", Standing.BARRED)
    return corpus


def test_exports_are_private_by_default(rated):
    labels = {row["id"]: row for row in read_csv(export(rated, "s", Part.LABELS))}
    assert [labels["a"][name] for name in ("text", "label", "state", "votes")] == [
        *("'=bad, says [email]", "-2", "resolved", "3")
    ]
    assert len(labels) == 2  # no gold question
    assert "Bob" not in export(rated, "s", Part.VOTES)
    assert "Bob" in export(rated, "s", Part.VOTES, identify=True)
    assert "jo@example.org" in export(rated, "s", Part.LABELS, identify=True)


def test_exported_votes_give_the_same_labels_and_import_as_nothing_new(rated, tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text(export(rated, "s", Part.VOTES), "utf-8")
    assert len(read_votes(path).ballots) == 6
    assert read_votes(path).labels(Method.MAJORITY) == set_labels(rated, "s", None, None, None)
    done = import_votes(rated, "s", [path])
    assert (done.added, done.changed, done.new_raters) == (0, 0, [])


def test_the_methods_paragraph_has_the_figures(rated):
    paragraph = export(rated, "s", Part.METHODS)
    for fact in (
        "We drew 2 texts at random (seed 0)",
        "3 raters cast 6 votes",
        "the votes of 1 barred rater",
        "it was 100.0%, with Randolph's kappa 1.000",
        "threshold of 0.6, resolved 2 of 2 items",
    ):
        assert fact in paragraph


def test_rows_that_come_back_empty_return_to_the_pool(corpus, tmp_path):
    (bob,) = make_set(corpus, 3, ["Bob"], votes=1)
    done, *blank = sheet_rows(corpus, tmp_path / "out.csv")
    import_votes(corpus, "s", [write_table(tmp_path / "in.csv", [done | UGC, *blank])])
    assert [card.code for card in open_queue(corpus, bob).cards] == [row["item"] for row in blank]


def test_a_note_added_to_an_imported_answer_is_kept(corpus, tmp_path):
    make_set(corpus, 1)
    for note, changed in (("", 0), ("Unsure", 1), ("Unsure", 0), ("", 0)):
        row = {"task": "p0", "worker": "Ann", "label": "ugc", "note": note}
        assert (
            import_votes(corpus, "s", [write_table(tmp_path / "v.csv", [row])]).changed == changed
        )
    assert [vote.note for vote in read_study(corpus, "s").votes] == ["Unsure"]


def test_a_crowd_is_imported_without_reading_the_set_for_each_worker(corpus, tmp_path, monkeypatch):
    make_set(corpus, 1, gold=True)
    keys = read_study(corpus, "s").keys
    rows = [
        {"task": code, "worker": f"w{worker}"} | (EDITORIAL if key == UGC else UGC)
        for worker in range(20)
        for code, key in (*keys.items(), ("p0", UGC))
    ]
    monkeypatch.setattr(sets, "raters_of", reads := Mock(wraps=sets.raters_of))
    assert len(import_votes(corpus, "s", [write_table(tmp_path / "v.csv", rows)]).barred) == 20
    assert reads.call_count < 5
    invite(corpus, "s", ["Ann"])
    ann = read_study(corpus, "s").raters[-1]
    assert len([card for card in open_queue(corpus, ann).cards if card.code not in keys]) == 1


def test_a_barred_raters_exported_votes_do_not_count_in_another_set(rated, tmp_path):
    path = tmp_path / "votes.csv"
    path.write_text(export(rated, "s", Part.VOTES), "utf-8")
    rows = [{"id": "a", "text": "Bad"}, {"id": "b", "text": "Fine"}]
    make_set(rated, rows, codebook="valence", name="again")
    assert import_votes(rated, "again", [path]).added == 6
    assert {vote.answers["valence"] for vote in read_study(rated, "again").votes} == {"-2"}


def test_odd_json_from_label_studio_gives_no_traceback(corpus, tmp_path):
    make_set(corpus, 1)
    made = annotation(1, ugc="ugc")
    made["result"].append({"from_name": "note", "value": {"text": ["Cut \ud83d"]}})
    path = tmp_path / "export.json"
    path.write_text(json.dumps([{"data": {"item": "p0"}, "annotations": [made]}]))
    assert import_votes(corpus, "s", [path]).added == 1
    path.write_text(json.dumps([{"data": "[" * 100_000, "annotations": []}]))
    with pytest.raises(UgcmillError, match="task 1: it is nested too deeply"):
        import_votes(corpus, "s", [path])
