import csv
import io
import json

import pytest

from tests.gold_support import write_table
from tests.moderation_support import (  # noqa: F401
    FORUM,
    forum_fixture,
    import_rows,
    models_fixture,
    run_fixture,
)

HOSTILE = [
    '=HYPERLINK("http://evil.example")',
    "+1;@SUM(A1)",
    "red \x1b[31m \x9b2J [/b] <script>alert(1)</script>",
    'two\nlines, "quoted"\u2028and a separator',
    "שלום \u202egnp.exe 👩‍🔧",
]


def numbers(result):
    return [int(row["source_id"]) for row in result.rows]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--search lid", {1, 2}),
        ("--site https://forum.example/t --lang FR,de", {8}),
        ("--date 2026-02..2026-03 --kind post", {3, 4, 5, 6}),
        ("--date 2026-03-31", {7}),
        ("--date ..2025", {8}),
        ("--rating 4..", {7}),
        ("--valence negative", {1, 2, 4}),
        ("--valence -2..-1 --flag any", {2, 4}),
        ("--flag spam --author Eve", {5, 6}),
        ("--upheld", set()),
        ("--since 2100-01-01", set()),
        ("--on-topic --since 1", set(range(1, 9))),
    ],
)
def test_one_set_of_filters_serves_three_commands(forum, run, options, expected):
    assert set(numbers(run("export", *options.split()))) == expected
    assert set(numbers(run("search", "--json", *options.split()))) == expected
    assert run("annotate", "--json", *options.split()).rows[0]["posts"] == len(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("search (lid", "▸(lid"),
        ("search lid --search lid", "Drop --search"),
        ("search --sort size", "choose from best"),
        ("export --flag insults", "has only insult"),
        ("export --site other.example", "has only forum.example"),
        ("export --date 03/04/2026", "such as 2026"),
        ("export --date 2026-13", "such as 2026"),
        ("export --date 2027..2026", "earlier first"),
        ("export --rating 7", "from 1 to 5"),
        ("export --valence nan", "negative, neutral"),
        ("annotate spam --drop --lang en", "no filters"),
        ("annotate spams --drop", "has only spam"),
        ("annotate --kind rant", "post, comment"),
        ("annotate --lang german", "two-letter"),
        ("import posts.csv --column author", "FIELD=NAME"),
        ("import posts.csv --column auther=x", "Use: author"),
    ],
)
def test_a_wrong_call_gets_one_line(forum, run, call, message):
    result = run(*call.split(), status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_from_a_table_to_its_flags(tmp_path, models, run):
    rows = [{"Poster": row["author"], "body": row["text"], "ip": ""} for row in FORUM]
    table = write_table(tmp_path / "dump.csv", rows)
    naming = ("--text-column", "body", "--column", "author=poster", "--lang", "en-GB")
    said = run("import", table, *naming).stderr
    assert "Imported 8 new posts" in said
    assert "author (from poster)" in said
    assert "Kept for --where and report --by: ip." in said
    assert run("import", table, *naming, "--json").rows[0]["known"] == 8
    assert "ugcmill annotate" in run("search", "--flag", "any", status=1).stderr
    assert run("annotate", "insult").stdout.split("\n")[2].split() == ["insult", "8", "3", "0"]
    assert "Nothing is new" in run("annotate", "insult").stdout
    assert "100.0%" in run("flags", "--by", "author").stdout
    worst = run("flags", "--by", "author", "--json", "--identify").rows[0]
    assert (worst["name"], worst["flagged"], worst["share"]) == ("Bob", 2, 1)


def test_a_model_can_be_taken_out_again(forum, run):
    run("annotate", "spam", "--drop")
    assert numbers(run("export", "--flag", "any")) == [2, 4]
    assert [row["name"] for row in run("flags", "--json").rows] == ["insult"]


def test_search_orders_counts_and_limits(forum, run):
    assert numbers(run("search", "--flag", "any", "--json"))[0] == 4
    assert numbers(run("search", "--sort", "oldest", "--limit", 2, "--json")) == [8, 1]
    assert run("search", "kettle*", "OR", '"lamp"', "--count").stdout == "4\n"
    result = run("search", "idiot", "--sort", "flags", "--limit", 1)
    assert "flagged: insult, spam · cause: flaming" in result.stdout
    assert "The first 1 of 3 matches" in result.stderr


@pytest.mark.parametrize("call", ["search write", "search write --json", "export --format csv"])
def test_names_and_addresses_need_identify(forum, run, call):
    masked, plain = run(*call.split()).stdout, run(*call.split(), "--identify").stdout
    assert "cem" not in masked.lower()
    assert "[email]" in masked
    assert "Cem" in plain
    assert "cem@mail.example" in plain


def test_a_pseudonym_finds_its_author(forum, run):
    pseudonym = run("search", "shut", "--json").rows[0]["author"]
    assert numbers(run("export", "--author", pseudonym)) == [2, 4]


def test_a_spreadsheet_has_a_column_for_each_model(forum, run):
    run("export", "--output", "out.csv")
    with (forum.parent / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = {row["source_id"]: row for row in csv.DictReader(stream)}
    names = ("flags", "cause", "valence", "insult_score", "insult_version")
    assert [rows["4"][name] for name in names] == [
        "insult; spam",
        "flaming",
        "-1.5",
        "0.9",
        "insult@1",
    ]
    assert rows["8"]["insult_score"] == ""


def test_hostile_text_stays_text(tmp_path, run):
    rows = [{"thread": "t", "author": text, "title": text, "text": text} for text in HOSTILE]
    import_rows(tmp_path / "corpus", rows)
    lines = run("export", "--identify").stdout
    assert [json.loads(line)["text"] for line in lines.splitlines()] == HOSTILE
    sheet = run("export", "--identify", "--format", "csv").stdout
    assert sheet.startswith("\ufeff")
    cells = list(csv.DictReader(io.StringIO(sheet[1:], newline="")))
    signs = str.maketrans("\x1b\x9b", "␛\ufffd")
    assert [row["text"].removeprefix("'") for row in cells] == [t.translate(signs) for t in HOSTILE]
    assert not any(cell.startswith(("=", "+", "@")) for row in cells for cell in row.values())
    shown = run("search", "--identify").stdout
    assert "<script>" in shown
    assert not set(lines + shown) & set("\x1b\x9b\u202e")
