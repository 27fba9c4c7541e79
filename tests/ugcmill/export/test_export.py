"""Each export is opened as its users would, by the usual library with default settings."""

import gzip
import hashlib
import json
import sys
import tempfile
import tracemalloc
from dataclasses import replace
from datetime import UTC, date, datetime
from importlib.util import find_spec
from pkgutil import resolve_name
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.conftest import need
from tests.moderation_support import (  # noqa: F401
    forum_fixture,
    import_rows,
    models_fixture,
    run_fixture,
    stored,
)
from tests.servers.forum import page, post, posts
from tests.servers.web import Reply
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats import parquet, xlsx
from ugcmill.core.stored_block import StoredBlock, ThemeSpan
from ugcmill.corpus import Corpus
from ugcmill.crawler.sources.url_lists import read_urls
from ugcmill.export import formats
from ugcmill.export.columns import columns, rows

HOSTILE = [
    '=HYPERLINK("http://evil.example")',
    "+1;@SUM(A1)",
    "#N/A is what it shows",
    "<script>alert(1)</script> &amp; ]]> [/b]",
    "red \x1b[31m \x9b2J bell\x07",
    "before\0after \uffff",
    'two\r\nlines,\t"quoted"\u2028and a separator',
    "שלום \u202egnp.exe 👩‍🔧 café",
    "a _x0041_ b _x005F_x000D_",
    "007",
]
IN_A_CELL = str.maketrans("\0\x07\x1b\x9b\uffff", "␀␇␛\ufffd\ufffd")
FORMATS = ["jsonl", "csv", "xlsx", "parquet"]


def needing(format_name):
    need(format_name != "parquet" or find_spec("pyarrow"), "the parquet extra")
    return format_name


def written(path, blocks, models=()):
    table = columns(models)
    kinds = {name: column.kind for name, column in table.items()}
    export = SimpleNamespace(
        blocks=blocks,
        columns=(),
        all_columns=lambda: table,
        table=lambda: (kinds, rows(blocks, table)),
    )
    with path.open("wb") as stream:
        return resolve_name(formats.FORMATS[needing(path.suffix[1:])].writer)(export, stream)


def frame(path):
    if path.suffix == ".jsonl":
        return pd.read_json(path, lines=True)
    readers = {".csv": pd.read_csv, ".xlsx": pd.read_excel, ".parquet": pd.read_parquet}
    return readers[path.suffix](path)


@pytest.mark.parametrize("ending", FORMATS)
def test_hostile_text_comes_back_as_text(forum, tmp_path, ending):
    blocks = [replace(stored(forum)[0], text=text, author=text) for text in HOSTILE]
    written(path := tmp_path / f"out.{ending}", blocks)
    expected = (
        [text.translate(IN_A_CELL) for text in HOSTILE] if ending in ("csv", "xlsx") else HOSTILE
    )
    if ending == "csv":
        expected = [f"'{text}" if text[0] in "=+" else text for text in expected]
    assert list(frame(path).text) == list(frame(path).author) == expected
    if ending == "xlsx":
        cells = [cell for row in openpyxl.load_workbook(path).active for cell in row]
        assert {cell.data_type for cell in cells} == set("snbd")


def test_all_formats_agree(forum, tmp_path):
    frames = {}
    for ending in map(needing, FORMATS):
        path = tmp_path / f"out.{ending}"
        assert Corpus(forum).export(path).blocks == 8
        frames[ending] = frame(path)
    first = frames.pop("jsonl")
    same = [
        "id",
        "author",
        "text",
        "own_text",
        "title",
        "position",
        "on_topic",
        "rating",
        "valence",
    ]
    for other in frames.values():
        pd.testing.assert_frame_equal(other[same], first[same], check_dtype=False)
        assert set(other) == set(frames["csv"])
        assert list(other.insult_score.fillna(-1)) == pytest.approx(
            [
                -1 if (score := said["insult"]["score"]) is None else score
                for said in first.annotations
            ]
        )
        assert list(pd.to_datetime(other.first_seen, utc=True)) == list(
            pd.to_datetime(first.first_seen)
        )


def test_parquet_is_typed_even_when_empty(forum, tmp_path):
    Corpus(forum).export(full := tmp_path / f"full.{needing('parquet')}")
    Corpus(forum).export(empty := tmp_path / "empty.parquet", upheld=True)
    from pyarrow.parquet import read_table

    table = read_table(full)
    assert (read_table(empty).schema, read_table(empty).num_rows) == (table.schema, 0)
    row = next(row for row in table.to_pylist() if row["source_id"] == "4")
    assert (row["day"], row["flags"], row["insult_score"]) == (
        date(2026, 2, 2),
        ["insult", "spam"],
        0.9,
    )
    assert row["first_seen"] <= datetime.now(UTC)


def test_a_workbook_is_laid_out_for_people(forum, tmp_path):
    first, second, *_ = stored(forum)
    blocks = [
        replace(first, valence=-1.0, rating=1, themes=(ThemeSpan("Lid", -1.5, 0, 3), ThemeSpan("=Cord", 1, 4, 6))),
        replace(second, valence=1.0, rating=4, themes=(ThemeSpan("Lid", 1.5, 0, 3),)),
    ]  # fmt: skip
    written(path := tmp_path / "out.xlsx", blocks)
    posts, summary = openpyxl.load_workbook(path)
    assert [cell.value for cell in posts[2][:5]] == [
        first.text,
        "negative",
        "Lid; =Cord",
        "Lid",
        "=Cord",
    ]
    assert posts["A2"].alignment.wrap_text and posts["B2"].alignment.vertical == "top"
    assert (posts.freeze_panes, posts.auto_filter.ref[:3]) == ("A2", "A1:")
    counted = {row[0]: row[1:] for row in summary.values}
    assert counted["Lid"] == (2, 1, 1, 1, 2.5) and counted["negative"][:2] == (1, 0.5)


def test_a_workbook_loses_nothing_to_its_limits(forum, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_SHEET_ROWS", 4)
    blocks = stored(forum)
    texts = ["x" * 32_767, "😀" * 16_384, "=" * 70_000]
    blocks[:3] = (replace(block, text=text) for block, text in zip(blocks, texts, strict=False))
    notes = written(path := tmp_path / "out.xlsx", blocks)
    assert "3 sheets" in notes[0] and "(2)" in notes[-1]
    sheets = pd.read_excel(path, sheet_name=None)
    main, rest = (
        pd.concat(s for name, s in sheets.items() if name.startswith(start)) for start in "bl"
    )
    assert all(len(text.encode("utf-16-le")) <= 2 * 32_767 for text in [*main.text, *rest.text])
    whole = [
        row.text.removesuffix(xlsx.CONTINUES) + "".join(rest.text[rest.id == row.id])
        for row in main.itertuples()
    ]
    assert whole == [block.text for block in blocks]


@pytest.mark.parametrize("ending", FORMATS)
def test_memory_does_not_grow_with_the_blocks(forum, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(parquet, "GROUP", 10)
    path, block = tmp_path / f"out.{ending}", stored(forum)[0]
    written(path, [block])
    tracemalloc.start()
    written(path, (replace(block, text=f"{number} {'x' * 30_000}") for number in range(100)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 30_000 / 2


@pytest.mark.parametrize("ending", FORMATS)
def test_a_failure_keeps_the_earlier_export_and_leaves_nothing(
    forum, tmp_path, monkeypatch, ending
):
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    Corpus(forum).export(path := folder / f"posts.{needing(ending)}")
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert set(before) == {path.name, f"{path.name}.datasheet.txt"}

    def masked(block, _):
        if block.source_id == "4":
            raise KeyboardInterrupt
        return block

    monkeypatch.setattr(StoredBlock, "masked", masked)
    with pytest.raises(KeyboardInterrupt):
        Corpus(forum).export(path)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("--format warc", "Add --identify"),
        ("-o out.xls", "Choose with --format"),
        ("--format ids -o out.xlsx", "would not open"),
        ("-o out.xlsx.gz", "Leave out .gz"),
        ("--format csv -o corpus/corpus.sqlite-wal", "part of the corpus"),
    ],
)
def test_a_wrong_target_is_refused(forum, run, call, message):
    assert message in run("export", *call.split(), status=2).stderr
    assert not list(forum.parent.glob("*out*"))


def test_parquet_names_its_extra(forum, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(UgcmillError, match=r'pip install "\.\[parquet\]"'):
        Corpus(forum).export(tmp_path / "out.parquet")
    assert not list(tmp_path.glob("*out*"))


def test_a_gz_ending_compresses(forum, tmp_path):
    Corpus(forum).export(tmp_path / "out.csv.gz")
    assert len(pd.read_csv(tmp_path / "out.csv.gz")) == 8


def test_the_datasheet_says_what_the_file_is_and_names_nobody(forum, tmp_path):
    (forum / "corpus.toml").write_text(
        'queries = "kettle"\ncontact = "me@secret.example"\nsearch = "searxng=http://u:secret@s.example"'
    )
    chosen = {"search": "idiot OR bob OR cem@mail.example", "author": "Bob", "valence": (-2, 0)}
    done = Corpus(forum).export(path := tmp_path / "out.csv", **chosen)
    sheet = done.datasheet.read_text(encoding="utf-8")
    for fact in (
        hashlib.sha256(path.read_bytes()).hexdigest(),
        "Blocks: 2\n",
        "Written: 2026-01-06 to 2026-02-02",
        "idiot OR [name] OR [email]",
        "with valence -2 to 0; by [name]",
        'Queries: "kettle"',
        "insult@1 2",
        "can still be traced",
    ):
        assert fact in sheet
    by_pseudonym = {"author": frame(path).author[0]}
    sheet += Corpus(forum).export(path, **by_pseudonym).datasheet.read_text(encoding="utf-8")
    assert not any(
        word in sheet.lower() for word in ("bob", "cem", "secret", str(tmp_path).lower())
    )
    assert "Bob" in Corpus(forum, identify=True).export(path, **chosen).datasheet.read_text("utf-8")


@pytest.mark.parametrize("name", ["ids.jsonl", "ids.csv"])
def test_ids_leave_out_text_names_and_urls_that_name(tmp_path, name):
    urls = ["https://a.example/read.php?2,736", "https://a.example/users/ann_77/wall", ""]
    rows = [
        {"url": url, "author": "ann_77", "title": "Kettle", "text": f"Leak {n}"}
        for n, url in enumerate(urls)
    ]
    import_rows(folder := tmp_path / "corpus", rows)
    done = Corpus(folder).export(path := tmp_path / name, "ids")
    content = path.read_text(encoding="utf-8")
    assert not any(word in content for word in ("ann_77", "Kettle", "Leak", "user-"))
    assert hashlib.sha256(b"Leak 0").hexdigest() in content
    assert (read_urls(str(path)), "for 2 of" in done.notes[0]) == (urls[:1], True)
    Corpus(folder, identify=True).export(path, "ids")
    assert sorted(read_urls(str(path))) == urls[:2]


def test_ids_and_pages_bring_the_blocks_back(ugcmill, web, tmp_path, run):
    def serve(shown):
        body = page(shown).replace("<head>", '<head><meta charset="utf-8">').encode("cp1252")
        headers = {
            "Content-Type": "text/html; charset=windows-1252",
            "Content-Encoding": "gzip",
            "Set-Cookie": "session=secret",
        }
        web.pages[url] = Reply(gzip.compress(body), headers=headers)
        return body

    url, first = f"{web.url}/topic/1", post(1, "I think <b>the café</b> is why =my phone is slow.")
    body = serve([first, *posts(2, 4)])
    ugcmill("harvest", "--urls", url, "--delay", 0, "--workers", 1)
    run("export", "--format", "ids", "-o", "ids.jsonl")

    blocks = [(row["id"], row["author"], row["text"]) for row in run("export", "--identify").rows]
    for name in ("pages.warc", "pages.warc.gz"):
        run("export", "--identify", "-o", name)
        with (tmp_path / name).open("rb") as stream:
            records = ArchiveIterator(stream, check_digests="raise")
            (_, _), (headers, content) = (
                (r.http_headers, r.content_stream().read()) for r in records
            )
        assert (content, headers["content-length"]) == (body, str(len(body)))
        assert not headers["content-encoding"] and not headers["set-cookie"]
        assert [
            (row["id"], row["author"], row["text"]) for row in run("extract", name).rows
        ] == blocks
    assert blocks[0][2] == first["text"]

    serve([first, post(2, "I take it all back, as it works again."), post(4), post(5)])
    ugcmill("harvest", "--urls", "ids.jsonl", "--corpus", "again", "--delay", 0, "--workers", 1)
    checked = run("verify", "ids.jsonl", "--corpus", "again", "--json")
    assert [row["state"] for row in checked.rows] == ["same", "changed", "missing", "same"]
    assert "2 same, 1 changed, 1 missing" in checked.stderr


def test_a_block_whose_id_differs_is_found_by_its_hash(forum, tmp_path, run):
    row = run("export", "--format", "ids").rows[0]
    (tmp_path / "ids").write_text(json.dumps(row | {"id": "earlier"}))
    assert run("verify", "ids", "--json").rows == [
        {"id": "earlier", "state": "same", "local_id": row["id"]}
    ]


def test_an_archive_says_which_blocks_have_no_page(forum, run):
    assert "lacks 8 of" in run("export", "--identify", "-o", "pages.warc").stderr
