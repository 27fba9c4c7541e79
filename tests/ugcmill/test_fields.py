"""An imported table's other columns: kept, filtered by, masked and exported."""

import csv
import json

import pytest

from tests.moderation_support import import_rows
from ugcmill.core.errors import UsageError
from ugcmill.corpus import Corpus

ROWS = [
    {"id": 1, "text": "Cold soup", "Airline": "Blue Air", "country": "ES", "note": "ask bo@example.org"},
    {"id": 2, "text": "Warm bread", "Airline": "blue  air", "country": "DE", "note": ""},
    {"id": 3, "text": "Hard seats", "Airline": "Red, Inc.", "country": "DE", "note": ""},
    {"id": 4, "text": "Soft seats", "Airline": "", "country": "DE", "note": ""},
]  # fmt: skip


@pytest.fixture
def corpus(tmp_path, database):
    import_rows(folder := tmp_path / "corpus", ROWS)
    return Corpus(folder)


def texts(corpus, **filters):
    return sorted(block.text for block in corpus.blocks(**filters))


def test_values_of_one_field_are_alternatives_and_fields_narrow_each_other(corpus):
    assert texts(corpus, where="airline=BLUE AIR") == ["Cold soup", "Warm bread"]
    both = ["Airline=Red, Inc.", "airline=Blue Air", "country=de"]
    assert texts(corpus, where=both) == ["Hard seats", "Warm bread"]
    listed = {"airline": ["Red, Inc.", "Blue Air"], "country": "de"}
    assert texts(corpus, where=listed) == ["Hard seats", "Warm bread"]
    assert texts(corpus, where={"airline": ""}) == ["Soft seats"]
    with pytest.raises(UsageError, match="only airline"):
        corpus.blocks(where="airlin=Red")
    with pytest.raises(UsageError, match="country=Spain"):
        corpus.blocks(where="airline")


def test_a_later_table_changes_the_fields_that_it_has(corpus):
    import_rows(corpus.folder, [{"id": 3, "text": "Hard seats", "country": "FR"}])
    (block,) = corpus.blocks(where="country=FR")
    assert block.fields == {"airline": "Red, Inc.", "country": "FR"}


def test_exports_mask_fields_and_take_columns(corpus, tmp_path):
    corpus.export(table := tmp_path / "out.csv", columns="text, Note,airline", where="country=ES")
    rows = list(csv.reader(table.read_text("utf-8-sig").splitlines()))
    assert rows == [["text", "note", "airline"], ["Cold soup", "ask [email]", "Blue Air"]]
    corpus.export(
        lines := tmp_path / "out.jsonl", columns=["-url", "-permalink"], where="country=ES"
    )
    record = json.loads(lines.read_text())
    assert record["fields"]["note"] == "ask [email]" and record["themes"] == []
    assert not {"url", "permalink", "airline"} & set(record)
    with pytest.raises(UsageError, match="--columns txt"):
        corpus.export(table, columns="txt")


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_an_export_that_is_imported_has_the_same_fields(corpus, tmp_path, ending):
    corpus.identified().export(path := tmp_path / f"out.{ending}")
    (again := Corpus(tmp_path / "again")).import_table(path)
    assert {b.text: b.fields for b in again.blocks()} == {b.text: b.fields for b in corpus.blocks()}


@pytest.mark.parametrize("date", ["", "2026-02-01"])
def test_a_table_whose_ids_start_again_changes_no_earlier_post(tmp_path, date):
    first = {"id": 1, "author": "Ann", "text": "Cold soup", "country": "ES", "rating": 1}
    second = {"id": 1, "author": "Bo", "text": "Warm bread", "country": "DE", "rating": ""}
    for row in (first, second, second, first):
        import_rows(tmp_path / "corpus", [row | {"date": date}])
    assert [(b.text, b.rating, b.fields) for b in Corpus(tmp_path / "corpus").blocks()] == [
        ("Cold soup", 1, {"country": "ES"}),
        ("Warm bread", None, {"country": "DE"}),
    ]


def test_a_column_that_is_passed_over_is_not_stored(tmp_path):
    (table := tmp_path / "in.csv").write_text(
        "text,Reviewer,Note,country\nCold soup,Ann,secret,ES\n"
    )
    corpus = Corpus(tmp_path / "corpus")
    imported = corpus.import_table(table, columns={"author": "", "note": ""})
    assert [(block.author, block.fields) for block in corpus.blocks()] == [
        (None, {"country": "ES"})
    ]
    assert imported.notes == ["Kept for --where and report --by: country."]
    with pytest.raises(UsageError, match="no such column"):
        corpus.import_table(table, columns={"nots": ""})


def test_a_report_does_not_repeat_a_name_from_its_filter(tmp_path):
    import_rows(folder := tmp_path / "corpus", [{"text": "Cold soup", "Customer name": "zyx quux"}])
    report = Corpus(folder).report(where="Customer name=zyx quux")
    assert report.total.posts == 1 and "zyx" not in f"{report.filters} {report.query}"
