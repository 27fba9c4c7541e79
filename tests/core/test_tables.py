import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import threading
import zipfile
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz_support import refusal_allowed
from ugcmill.core.compression import zstd
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats import delimited, json_rows, tables
from ugcmill.core.formats import rows as table_rows
from ugcmill.core.formats.cells import truth
from ugcmill.core.formats.spreadsheets import csv_writer
from ugcmill.core.formats.tables import read_table

FIRST, SECOND = "Schöne Grüße, das Gerät läuft; für 5 €!", 'Er sagte "nein"\nund ging.'
PLAIN = f'text,label\n"{FIRST}",ugc\n"Er sagte ""nein""\nund ging.",editorial\n'
EXPECTED = [(FIRST, "ugc"), (SECOND, "editorial")]
RECORDS = [{"Text": text, "label": label} for text, label in EXPECTED]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, required=("text", "label")):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, required)

    return read


def pairs(table):
    return [(row["text"], row["label"]) for row in table.rows]


def separated(separator):
    return PLAIN.replace('",', f'"{separator}').replace("text,", f"text{separator}")


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED_AS = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "german excel": separated(";").encode("cp1252"),
    "unicode text": separated("\t").encode("utf-16"),
    "sep line": "sep=;\r\n" + separated(";"),
    "titled": "Labels, 2024,,\n\n" + PLAIN.replace("text,label", " Text ,LABEL,") + ",,\n\n",
    "joined": PLAIN.replace("ugc\n", "ugc\ntext,label\n"),
    "jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=2),
    "jsonl from markdown": "```jsonl\n// exported\n"
    + "\n".join(map(json.dumps, RECORDS))
    + "\n```",
    "saved response": json.dumps({"total": 2, "data": RECORDS}),
    "gzip": gzip.compress(PLAIN.encode("utf-16")),
    "zstd": zstd.compress(PLAIN.encode()),
    "bzip2": bz2.compress(PLAIN.encode()),
    "xz": lzma.compress(PLAIN.encode()),
    "xlsx": workbook(
        [["Read me"]], [["Labels"], [], [None, "Text", "Label"], *([None, *p] for p in EXPECTED)]
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    assert pairs(read(SAVED_AS[form])) == EXPECTED


def test_rows_carry_the_numbers_that_a_spreadsheet_shows(read):
    table = read('Title\n\ntext,label\n"two\nlines",a\n\nlast,b\n')
    assert [row.number for row in table.rows] == [4, 6]
    assert table.where(table.rows[1]).endswith("table.csv, row 6")


def test_columns_are_found_however_they_are_typed(read):
    table = read("Task;Worker;Parent Text\n1;ann\n", ["task", "WORKER"])
    assert table.columns == ("task", "worker", "parent_text")
    assert table.has("parent-text") and not table.has("label")
    assert [table.rows[0][name] for name in ("Worker", "parent_text", "label")] == ["ann", "", ""]


def test_one_column_keeps_its_commas(read):
    table = read('text\nWell, no; never\n"Yes, quoted"\ntext\n', ["text"])
    assert [row["text"] for row in table.rows] == ["Well, no; never", "Yes, quoted", "text"]


def test_tsv_without_quoting_keeps_its_quotation_marks(read):
    found = pairs(read('text\tlabel\n"Great" it is not\tugc\n"Unclosed\teditorial\n'))
    assert found == [('"Great" it is not', "ugc"), ('"Unclosed', "editorial")]


def test_typed_values_become_what_a_csv_would_hold(read):
    row = read(workbook([["text", "label", "a", "b"], [1.5, 1.0, date(2024, 2, 1), True]])).rows[0]
    assert list(row.cells.values()) == ["1.5", "1", "2024-02-01", "true"]
    assert pairs(read('{"text": "half \\ud83d", "label": NaN}')) == [("half ?", "")]


@pytest.mark.parametrize(
    ("value", "shown_as", "expected"),
    [
        (0.8, "0%", "80%"),
        (1, "0.00\\ %", "100.00%"),
        (80, '0"%"', "80"),
        (1.23456789012346e18, "0", "1.23456789012346E+18"),
        ("Fine _xD83D__xDE00__x0000_", "@", "Fine 😀"),
        (2**63, "yyyy-mm-dd", "#VALUE!"),
    ],
)
def test_a_workbooks_cell_is_read_as_it_is_shown(read, value, shown_as, expected):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.cell(2, 1, value).number_format = shown_as
    book.save(buffer := io.BytesIO())
    assert read(buffer.getvalue(), ["text"]).rows[0]["text"] == expected


def test_a_damaged_workbook_is_read_or_refused(read):
    whole, chance = workbook([["text", "label"], ["a", date(2024, 2, 1)]]), random.Random(0)
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if "theme" not in name}

    def scratched(content):
        at = chance.randrange(len(content))
        return content[:at] + chance.choice(b"\x01c9-").to_bytes() + content[at + 1 :]

    for name in [*parts] * 5:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for part, content in (parts | {name: scratched(parts[name])}).items():
                archive.writestr(part, content)
        for content in (buffer.getvalue(), whole[:-600] + scratched(whole[-600:])):
            with refusal_allowed():
                assert read(content).has("text")


def test_a_strict_workbook_is_not_called_empty(read):
    usual = b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["text", "label"]]))) as whole,
        zipfile.ZipFile(buffer := io.BytesIO(), "w") as strict,
    ):
        for name in whole.namelist():
            strict.writestr(name, whole.read(name).replace(usual, b"purl.oclc.org/ooxml"))
    with pytest.raises(UgcmillError, match="not as Strict"):
        read(buffer.getvalue())


def test_our_own_csv_comes_back_without_its_guards_against_formulas(read):
    rows = [("- a list", "-2"), ("@ann =1+1", "+1"), ("'Tis so", "'")]
    write = csv_writer(text := io.StringIO())
    for row in [("text", "label"), *rows]:
        write(row)
    assert pairs(read(text.getvalue())) == rows


def test_nul_is_dropped_from_cells_and_names(read):
    assert pairs(read(f"text,label\n{FIRST.replace(',', '') * 5}\0,a\0\n"))[0][1] == "a"
    assert pairs(read('{"text\\u0000": "a\\u0000", "label": 1}')) == [("a", "1")]


def test_an_accent_after_a_long_stretch_of_ascii(read):
    table = read("text,label\n" + "plain words,a\n" * 100_000 + "café,b\n")
    assert table.rows[-1]["text"] == "café"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (
            "id;texts;label\n1;a;b\n",
            'no column "text". Its columns are: id, texts, label. Rename "texts"',
        ),
        ('{"text": "a"}', 'no column "label"'),
        ("text,label,Text\n", '2 columns named "text"'),
        ("text,label\nfine,a\nWell, no,b\n", "row 3: 3 cells under a header of 2"),
        ('text,label\nfine,a\n"open,b\nnext,c\n', "row 3: a quotation mark is not closed"),
        ('{"text": "a", "label": 1}\n{"text": \n', "row 2: this is not valid JSONL"),
        ('[{"text": "a",\n"label": 1,\n}]', "double quotes in line 3, at: }]"),
        (b"PK\x03\x04 cut short", "not an XLSX workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "Save it as CSV"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(UgcmillError, match=r"table\.csv") as caught:
        read(content)
    assert message in str(caught.value)


def set_limit(monkeypatch, name, value):
    monkeypatch.setattr(table_rows, name, value)
    monkeypatch.setattr(tables, name, value, raising=False)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELL", "MAX_CELLS"])
def test_limits(read, monkeypatch, limit):
    set_limit(monkeypatch, limit, 3)
    with pytest.raises(UgcmillError, match="the limit"):
        read(PLAIN)


CELLS = st.text('ab é,;|\t"\n', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(delimited.SEPARATORS))
def test_what_csv_writes_is_read_back(read, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("text", "label"), *rows])
    assert pairs(read(text.getvalue())) == rows


@given(st.sampled_from([b"", b"text,label\n", b'{"text"', b"PK\x03\x04"]), st.binary(max_size=60))
def test_any_bytes_give_a_table_or_a_message(read, opening, rest):
    try:
        assert read(opening + rest).has("text")
    except UgcmillError as error:
        assert "table.csv" in str(error)


@pytest.mark.parametrize(
    "content",
    [
        "text,label\n" + "a,b\n" * 20 + '"never closed',
        '{"text": "a", "label": 1}\n' * 20 + "never read",
        workbook([["text", "label"], ["a", "b", *[None] * 40, "far off"]]),
    ],
    ids=["csv", "jsonl", "xlsx"],
)
def test_too_many_cells_are_refused_before_the_rows_are_read(read, monkeypatch, content):
    set_limit(monkeypatch, "MAX_CELLS", 30)
    with pytest.raises(UgcmillError, match="over 30 cells"):
        read(content)


def test_separators_within_a_cell_are_no_cells(read, monkeypatch):
    set_limit(monkeypatch, "MAX_CELLS", 30)
    assert pairs(read(f'text,label\n"{"," * 50}",a\n')) == [("," * 50, "a")]


def test_json_objects_across_the_edges_of_chunks(read, monkeypatch):
    monkeypatch.setattr(json_rows, "CHUNK", 7)
    table = read(SAVED_AS["jsonl"])
    assert (pairs(table), [row.number for row in table.rows]) == (EXPECTED, [1, 3])


def test_a_row_that_lists_comments_is_still_a_row(read):
    assert pairs(read('{"text": "a", "label": 1, "comments": [{"text": "b", "label": 2}]}')) == [
        ("a", "1")
    ]


def test_a_last_row_may_lack_its_last_cell_but_not_be_cut(read):
    assert pairs(read("text,label\na,1\nb")) == [("a", "1"), ("b", "")]
    with pytest.raises(UgcmillError, match="cut short: it ends in the middle of row 3"):
        read("text,label,date\na,1,2\nhalf a sent")


def test_the_size_limit_holds_for_what_a_file_unpacks_to(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    with pytest.raises(UgcmillError, match="the limit"):
        read(gzip.compress(PLAIN.encode() * 100))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[PLAIN.encode()], daemon=True).start()
    assert pairs(read_table(pipe, ["text"])) == EXPECTED


def test_a_table_copied_from_markdown(read):
    assert pairs(read("```csv\ntext,label\na,b\n```\n")) == [("a", "b")]


@pytest.mark.parametrize("cell", ["1", "+1.0", "1,00", "1e+00", "1.000000e+00", "WAHR", " Yes."])
def test_yes_as_programs_write_it(cell):
    assert truth(cell) is True
