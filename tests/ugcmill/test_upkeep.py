import json
import shlex
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from tests.gold_support import make_set
from tests.moderation_support import run_fixture  # noqa: F401
from tests.servers.forum import page, post, posts
from tests.servers.web import Reply
from tests.storage_support import Mill
from ugcmill.core.errors import UsageError
from ugcmill.core.records import now
from ugcmill.corpus import Corpus
from ugcmill.storage.crawl.pages import count_pages
from ugcmill.storage.store import open_store
from ugcmill.upkeep import post_harvest, schedule
from ugcmill.upkeep.forget import files_beside, forget

URL, OTHER = "http://a.example/topic/7", "http://b.example/topic/1"
SECRET = "I secretly keep a zyxwombat at home."


def pages(said=SECRET):
    old = datetime(2019, 5, 1, tzinfo=UTC)
    thread = page(
        [post(1), post(2, said, author="Ann Zyxname", date=old), post(3, "QUOTE Really?")]
    )
    return {
        URL: thread.replace("QUOTE", f"<blockquote>{SECRET}</blockquote>"),
        OTHER: page(posts(4, 6)),
    }


@pytest.mark.parametrize(
    ("target", "left"),
    [
        ({"author": "ann  zyxname"}, 5),
        ({"older_than": "5y"}, 5),
        ({"url": f"{URL}?page=2"}, 3),
        ({"site": "https://www.a.example/"}, 3),
    ],
)
def test_what_is_forgotten_is_in_no_byte_of_the_corpus_and_stays_out(tmp_path, target, left):
    mill = Mill(tmp_path)
    mill.run(pages())
    mill.run(pages(f"{SECRET} And a zyxotter."))

    def traces():
        return [path.name for path in tmp_path.iterdir() if b"zyx" in path.read_bytes().lower()]

    assert forget(tmp_path, lambda loss: False, **target) is None
    assert len(mill.blocks()) == 6 and traces()
    assert forget(tmp_path, lambda loss: True, **target).sites == {"a.example": 6 - left}
    for _ in ("at once", "after another harvest"):
        assert (len(mill.blocks()), mill.ask(count_pages), traces()) == (left, 1, [])
        assert mill.blocks(search="zyxwombat") == []
        mill.run(pages())


def test_an_author_is_forgotten_by_pseudonym_on_that_site_only_with_gold_items(ugcmill, tmp_path):
    mill = Mill(tmp_path / "corpus")
    mill.run(pages() | {OTHER: page([*posts(4, 5), post(6, author="Ann Zyxname")])})
    ugcmill("gold", "new", "all", "--size", 6)
    (pseudonym,) = (row["author"] for row in ugcmill.rows("export") if row["text"] == SECRET)
    assert "spelling" in ugcmill("forget", "--author", "Ann Zyxnmae", "--yes", status=1).stderr
    said = ugcmill("forget", "--author", pseudonym, "--yes").stderr
    assert "1 block, 1 raw page and 1 gold item" in said
    assert [block.site for block in mill.blocks() if block.author == "Ann Zyxname"] == ["b.example"]
    assert b"zyxwombat" not in (tmp_path / "corpus/corpus.sqlite").read_bytes()


@pytest.mark.parametrize("target", [{}, {"author": " ", "site": "a.example"}, {"older_than": "6m"}])
def test_a_vague_call_forgets_nothing(tmp_path, target):
    with pytest.raises(UsageError):
        forget(tmp_path, lambda loss: True, **target)


def test_a_schedule_keeps_local_time_across_a_clock_change():
    friday = datetime(2027, 3, 26, 12, tzinfo=UTC)
    times = [
        schedule.next_time(f"0 6 * * {day}", friday, ZoneInfo("Europe/Berlin")) for day in (6, 1)
    ]
    assert [(time.day, time.hour) for time in times] == [(27, 5), (29, 4)]
    with pytest.raises(UsageError, match="Mondays at 6:00"):
        schedule.next_time("weekly", friday, UTC)


def test_missed_times_make_one_run(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "_last_harvest", lambda _: now() - timedelta(days=800))

    def waiting(message):
        raise InterruptedError(message)

    rounds = schedule.due_times("0 6 1 1 *", tmp_path, waiting)
    assert next(rounds) < now()
    with pytest.raises(InterruptedError, match="Next run"):
        next(rounds)


def test_a_scheduled_run_exports_and_reports_what_it_could_get_and_fails_with_the_search(
    ugcmill, web, tmp_path
):
    Mill(tmp_path / "corpus").run({})
    (tmp_path / "corpus/corpus.toml").write_text(
        f'queries = ["phone"]\nsearch = ["searxng={web.url}"]\ndelay = 0\n'
        '[[exports]]\noutput = "out/new-{run}.jsonl"\nsince = "last-run"\n'
    )
    web.pages[f"{web.url}/search?*"] = {"results": [{"url": f"{web.url}/topic/1"}]}
    web.pages[f"{web.url}/topic/1"] = page(posts(1, 3))
    command = shlex.split(ugcmill("schedule", "0 6 * * 1", "--crontab").stdout)
    arguments = command[command.index("schedule") : command.index(">>")]
    ugcmill(*arguments)
    web.pages |= {f"{web.url}/search?*": Reply("", 403), f"{web.url}/topic/1": page(posts(1, 4))}
    assert "could not be searched" in ugcmill(*arguments, status=1).stderr
    first, second = (
        path.read_text().splitlines() for path in sorted(tmp_path.glob("corpus/out/*.jsonl"))
    )
    assert (len(first), len(second)) == (3, 1) and json.loads(second[0])["valence"] is not None
    calm, troubled = (path.read_text("utf-8") for path in sorted(tmp_path.glob("corpus/reports/*")))
    assert "could not be searched" in troubled and "had trouble" not in calm

    findings = json.loads(ugcmill("doctor", "--json", status=1).stdout)
    (failed,) = (finding for finding in findings if finding["state"] == "failed")
    assert "search.formats" in failed["detail"] and "q=coffee" in web.log[-1].url


def test_posts_count_as_new_until_a_round_has_written_its_files(tmp_path, monkeypatch):
    monkeypatch.setattr(
        post_harvest, "annotate", lambda *_, **__: SimpleNamespace(sources=["themes"])
    )
    (tmp_path / "corpus.toml").write_text('[[exports]]\noutput = "{run}.jsonl"\nsince = "last-run"')
    mill = Mill(tmp_path)

    def deliver():
        with post_harvest.post_harvest(tmp_path) as delivery:
            return [
                Corpus(tmp_path).export(path, **filters).blocks
                for path, filters in delivery.files(delivery.settings.exports)
            ]

    mill.run({URL: page(posts(1, 3))})
    with pytest.raises(OSError, match="full"), post_harvest.post_harvest(tmp_path):
        raise OSError("full")
    mill.run({URL: page(posts(1, 4))})
    assert deliver() == [4]
    mill.run({URL: page(posts(1, 6))})  # by hand, in the middle of the week
    mill.run({URL: page(posts(1, 7))})
    assert deliver() == [3]
    assert [path.suffix for path in files_beside(tmp_path)] == 2 * [".jsonl", ".txt"]


def test_a_page_that_we_failed_on_and_a_table_row_are_forgotten_too(tmp_path, monkeypatch):
    mill = Mill(tmp_path)
    mill.run(pages())
    with open_store(tmp_path) as corpus:
        make_set(corpus, [{"text": SECRET}, {"text": "Something else"}])
    monkeypatch.setattr("ugcmill.crawler.extract.page.extract", lambda *_: 1 / 0)
    unreadable = {f"{URL}?page=2": pages()[URL]}
    mill.run(unreadable)
    loss = forget(tmp_path, lambda loss: True, author="Ann Zyxname")
    mill.run(unreadable)
    assert (loss.raw_pages, loss.gold_items, mill.ask(count_pages)) == (2, 1, 1)
    assert b"zyxwombat" not in (tmp_path / "corpus.sqlite").read_bytes()


@pytest.mark.parametrize(
    ("table", "entry", "complaint"),
    [
        ("exports", 'output = "a.docx"', 'exports.output "a.docx": End the name in'),
        ("exports", 'output = "a.warc.gz"', "WARC cannot be scheduled"),
        ("exports", 'output = "a.parquet"', 'exports.output "a.parquet": Parquet needs'),
        ("exports", 'output = "."', "is a folder"),
        ("exports", 'output = "a.csv"\nsince = "monday"', 'exports.since "monday": give last-run'),
        ("reports", 'output = "a.pdf"', 'reports.output "a.pdf": a report is a web page'),
        (
            "reports",
            'output = "a.html"\nsince = "2026"',
            'reports.since "2026": there is no such run',
        ),
    ],
)
def test_a_file_that_could_not_be_written_is_refused_before_any_harvest(
    run, tmp_path, monkeypatch, table, entry, complaint
):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    Mill(tmp_path / "corpus").run({})
    (tmp_path / "corpus/corpus.toml").write_text(f"[[{table}]]\n{entry}\n")
    assert complaint in run("schedule", "--now", status=1).stderr
    assert complaint in run("schedule", "0 6 * * 1", "--crontab", status=1).stderr
    assert complaint in run("doctor", "--offline", status=1).stdout
