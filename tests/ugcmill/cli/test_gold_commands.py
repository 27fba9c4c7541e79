import json
from types import SimpleNamespace

import pytest

from tests.gold_support import post, read_csv, write_table
from ugcmill.cli import main

VOTES = """task,worker,label
007,a,-1
007,b,-1.0
007,c,2
tie,a,-1
tie,b,2
tie,b,-1
=1+1,a,2
unrated,a,
unrated,b,NA
"""


@pytest.fixture
def gold(tmp_path, monkeypatch, capsys):
    """Runs `ugcmill gold ...` in this process, which saves a start-up for each of many calls."""
    monkeypatch.chdir(tmp_path)

    def run(*args, status=0):
        monkeypatch.setattr("sys.argv", ["ugcmill", "gold", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            main()
        stdout, stderr = capsys.readouterr()
        assert ended.value.code == status, stderr
        return SimpleNamespace(stdout=stdout, stderr=stderr)

    return run


def test_a_table_of_votes_needs_no_corpus(gold, tmp_path):
    (tmp_path / "votes.csv").write_text(VOTES)
    done = gold("resolve", "votes.csv")
    assert done.stdout == "task,label\n007,-1\ntie,\n'=1+1,2\nunrated,\n"
    assert 'Read "-1.0" as "-1"' in done.stderr
    assert "second vote on a task: 1, the first in row 7" in done.stderr
    assert "NA label: 2, the first in row 9" in done.stderr
    weighed = read_csv(gold("resolve", "votes.csv", "--method", "dawid-skene").stdout)
    assert weighed[0] == {"task": "007", "label": "-1"}
    figures = json.loads(gold("status", "votes.csv", "--json").stdout)
    assert figures["percent"] == pytest.approx(1 / 6)
    assert not (tmp_path / "corpus").exists()


def test_from_a_table_to_labels_without_a_browser(gold, tmp_path):
    write_table(tmp_path / "texts.csv", [{"text": post(n)} for n in range(12)])
    codebook = gold("codebook", "ugc").stdout.replace("Who wrote", "Wer schrieb’s:")
    (tmp_path / "my.toml").write_text(codebook, "utf-8-sig")
    options = ("--from", "texts.csv", "--codebook", "my.toml", "--no-gold", "--votes", 2)
    gold("new", "pilot", *options, "-n", 10)
    assert "/rate/1/?token=" in gold("invite", "Ann").stdout
    gold("sheet", "pilot", "Bob", "-o", "bob.csv")
    rows = read_csv((tmp_path / "bob.csv").read_text("utf-8"))
    filled = [row | {"ugc": "ugc", "rater": name} for row in rows for name in ("Ann", "Bob")]
    gold("import", "pilot", write_table(tmp_path / "bob.csv", filled))
    report = gold("status").stdout
    assert "10 items: 10 resolved" in report
    assert "Wer schrieb’s:" in report
    assert json.loads(gold("status", "pilot", "--json").stdout)["votes"] == 20
    gold("export", "pilot", "--folder", "out")
    labels = read_csv((tmp_path / "out/labels.csv").read_text("utf-8"))
    assert [row["label"] for row in labels] == ["ugc"] * 10


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("new s --equal", 2, "--equal needs strata"),
        ("new s --codebook nope", 1, "There is no codebook nope"),
        ("new s --votes 5 --max-votes 3", 2, "--max-votes must be at least"),
        ("invite s Ann --url http://localhost:99999", 2, "give an address with no path"),
        ("invite s Ann --url http://[1]", 2, "give an address with no path"),
        ("new s", 1, "There is no corpus"),
        ("resolve missing.csv", 1, "There is no file missing.csv"),
    ],
)
def test_a_mistake_gets_one_line(gold, arguments, status, message):
    (line,) = gold(*arguments.split(), status=status).stderr.splitlines()
    assert message in line


def test_a_sheet_size_beyond_the_databases_integers_is_refused(gold):
    assert "--size" in gold("sheet", "s", "Ann", "--size", str(10**20), status=2).stderr


def test_an_address_loses_its_default_port_as_in_a_browser(gold, tmp_path):
    gold("new", "s", "--from", write_table(tmp_path / "t.csv", [{"text": post(0)}]))
    link = gold("invite", "s", "Ann", "--url", "https://Rate.example.org:443/").stdout
    assert link.startswith("https://rate.example.org/rate/")
