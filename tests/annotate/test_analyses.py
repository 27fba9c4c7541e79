import runpy
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.moderation_support import by_number, import_rows, run_fixture  # noqa: F401
from ugcmill.annotate.analyses import registry
from ugcmill.annotate.run import annotate
from ugcmill.core.annotations import Annotation
from ugcmill.export.writers import as_record
from ugcmill.storage.annotations import has_score, is_analysed, with_key
from ugcmill.storage.schema import blocks
from ugcmill.storage.store import open_store

pytestmark = pytest.mark.usefixtures("database")

EXAMPLE = Path(__file__).parents[2] / "docs/examples/analysis.py"
ROWS = [
    {"id": 1, "text": "It was £20 here, or $25.50 there."},
    {"id": 2, "text": "I paid $9."},
    {"id": 3, "text": "Too dear."},
]


@pytest.fixture
def priced(tmp_path, monkeypatch, capsys):
    import_rows(folder := tmp_path / "corpus", ROWS)
    monkeypatch.setattr(sys, "argv", [str(EXAMPLE), str(folder)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert capsys.readouterr().out == "2 new or changed posts name a price.\n"
    return folder


def selected(folder, condition):
    with open_store(folder) as corpus, corpus.database.read() as connection:
        return sorted(map(int, connection.scalars(sa.select(blocks.c.source_id).where(condition))))


def test_keys_and_spans_come_back_in_order(priced):
    posts = by_number(priced)
    assert posts[1].annotations["prices"].keyed == (
        Annotation("GBP", 20, span=(7, 10)),
        Annotation("USD", 25.5, span=(20, 26)),
    )
    assert posts[3].annotations["prices"].keyed == ()
    assert as_record(posts[2])["annotations"]["prices"]["keys"] == {"USD": 9}


def has_key(*key):
    return blocks.c.number.in_(with_key(*key))


def test_a_score_is_bounded_on_the_row_of_its_key(priced):
    assert selected(priced, has_key("prices", ["USD"])) == [1, 2]
    assert selected(priced, has_key("prices", ["USD"], (0, 21))) == [2]
    assert selected(priced, has_score("prices", 0, 99)) == []
    assert selected(priced, is_analysed("prices")) == [1, 2, 3]


def test_a_filter_on_a_key_reads_its_index(priced, database):
    with open_store(priced) as corpus, corpus.database.read() as connection:
        query = sa.select(blocks.c.id).where(has_key("prices", ["GBP"]))
        sql = query.compile(connection, compile_kwargs={"literal_binds": True})
        if database == "postgresql":  # which would rather read so few rows whole
            connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
        explain = "EXPLAIN QUERY PLAN" if database == "sqlite" else "EXPLAIN"
        assert "annotations_keyed" in str(connection.exec_driver_sql(f"{explain} {sql}").all())


def test_an_edit_takes_the_spans_away_until_the_next_run(priced):
    import_rows(priced, [{"id": 1, "text": "Now only €5."}])
    assert "prices" not in by_number(priced)[1].annotations
    (tally,) = annotate(priced, [runpy.run_path(str(EXAMPLE))["Prices"]()]).tallies
    assert (tally.judged, tally.unchanged) == (1, 2)
    assert by_number(priced)[1].annotations["prices"].keyed == (Annotation("EUR", 5, span=(9, 11)),)


def test_another_package_registers_an_analysis(tmp_path, monkeypatch, run):
    point = EntryPoint("prices", "analysis:load", registry.ENTRY_POINTS)
    monkeypatch.syspath_prepend(EXAMPLE.parent)
    monkeypatch.setattr(registry, "entry_points", lambda group: [point])
    monkeypatch.setattr(registry, "DEFAULT_MODELS", ())
    import_rows(tmp_path / "corpus", ROWS[:1])
    run("annotate", "prices")
    import_rows(tmp_path / "corpus", ROWS)
    (done,) = run("annotate", "--json").rows  # once applied, it is among the usual ones
    assert [(m["model"], m["judged"], m["unchanged"]) for m in done["models"]] == [("prices", 1, 1)]
