"""The owner's forms, without a browser."""

import io
import re

import openpyxl
import pytest

from tests.gold_support import corpus_fixture, make_set  # noqa: F401
from tests.moderation_support import FORUM, forum_fixture, import_rows, models_fixture, stored  # noqa: F401
from tests.ugcmill.web.client import owner
from ugcmill import jobs, open_corpus
from ugcmill.annotate.gold.load import read_study
from ugcmill.storage.store import open_store


def send(client, address, **fields):
    csrf = re.search(r'name="csrf" \w+="(\w+)"', client.get("/collect/").text)[1]
    return client.post(address, data=fields | {"csrf": csrf}, follow_redirects=True)


@pytest.fixture
def ended_jobs(monkeypatch):
    """Jobs are listed as done, and nothing is run."""

    def launch(job, commands, cwd):
        job.write("job", {"commands": commands, "started_at": jobs.now().isoformat()})
        (job.folder / "log").write_text(
            "Posts may be missing from 3 pages (ugcmill status --urls):\n"
            "5 URLs are still queued, with revisits. To go on: ugcmill harvest\n"
        )
        job.end(0)

    monkeypatch.setattr(jobs.Job, "launch", launch)


def test_an_address_chooses_its_service_even_without_a_tick(corpus, ended_jobs):
    send(owner(corpus), "/collect/", queries="a", **{"address-searxng": "http://search.example"})
    (job,) = jobs.all_jobs(corpus.folder)
    assert "--search=searxng=http://search.example" in job.command


def test_the_form_shows_and_keeps_the_services_however_they_were_chosen(corpus, ended_jobs):
    servers = ["mastodon=http://a.example", "mastodon=http://b.example"]
    open_corpus(corpus.folder).configure(search=["HN", *servers])
    page = owner(corpus).get("/collect/").text
    assert re.findall(r'name="service" value="(\w+)" checked', page) == ["hackernews", "mastodon"]
    assert "mastodon (http://a.example)" in page and "mastodon (http://b.example)" in page
    form = {"service": ["hackernews", "mastodon"], "address-mastodon": "http://b.example"}
    send(owner(corpus), "/collect/", queries="a", **form)
    (job,) = jobs.all_jobs(corpus.folder)
    searched = [word.removeprefix("--search=") for word in job.command if "--search" in word]
    assert searched == ["hackernews", *servers]


def test_an_overtaken_harvest_leads_to_the_report_and_names_no_command(corpus, ended_jobs):
    first, _ = (open_corpus(corpus.folder).start(verb) for verb in ("harvest", "import"))
    page = owner(corpus).get(f"/jobs/{first.id}").text
    assert "Read the report" in page and "still queued" in page
    assert "ugcmill status" not in page and "ugcmill harvest" not in page


def test_an_import_says_what_the_report_leaves_out(corpus, ended_jobs):
    (opened := open_corpus(corpus.folder)).configure(queries=["tractor"])
    job = opened.start("import")
    texts = ["My tractor stalls.", *(f"The seat {n} was broken." for n in range(3))]
    import_rows(corpus.folder, [{"text": text} for text in texts])
    page = owner(corpus).get(f"/jobs/{job.id}").text
    assert "leaves out 3 of this file" in page and "/report/?since=1&amp;off-topic=1" in page


def test_new_posts_get_flags_once_earlier_ones_have_them(forum, tmp_path, ended_jobs):
    import_rows(unread := tmp_path / "unread", FORUM)
    for folder, named in ((unread, ["valence", "themes"]), (forum, [])):
        with open_store(folder) as corpus:
            send(owner(corpus), "/jobs/", task="harvest")
        verb, _, _, *analyses = jobs.all_jobs(folder)[0].commands[1]
        assert (verb, analyses) == ("annotate", named)


def test_a_set_grows_by_the_selected_posts(corpus):
    rows = [{"text": f"The {thing} {n} broke."} for thing in ("seat", "lamp") for n in range(3)]
    import_rows(corpus.folder, rows)
    make_set(corpus, 2)
    client = owner(corpus)
    assert 'action="/gold/grow?search=seat"' in client.get("/gold/new?search=seat").text
    send(client, "/gold/grow?search=seat", set="s", more="2")
    texts = [item.text for item in read_study(corpus, "s").items]
    assert len(texts) == 4 and sum("The seat" in text for text in texts) == 2


def test_themes_are_found_anew(corpus, ended_jobs):
    send(owner(corpus), "/themes/", action="refit")
    assert jobs.all_jobs(corpus.folder)[0].command[:2] == ["themes", "refit"]


def test_a_sheet_goes_out_and_comes_back(corpus):
    make_set(corpus, 3)
    client = owner(corpus)
    with send(client, "/gold/s/sheet", rater="../Zoë") as sheet:
        book = openpyxl.load_workbook(io.BytesIO(sheet.data))
    column = [cell.value for cell in book["Items"][1]].index("ugc") + 1
    for label, words in (("odd", "back.xlsx"), ("ugc", "Votes: 1 added")):
        book["Items"].cell(2, column, label)
        book.save(filled := io.BytesIO())
        page = send(client, "/gold/s/votes", file=(io.BytesIO(filled.getvalue()), "back.xlsx"))
        assert words in page.text and "/back.xlsx" not in page.text
        assert page.status_code == (200 if label == "ugc" else 400)
    assert [vote.answers for vote in read_study(corpus, "s").votes] == [{"ugc": "ugc"}]


def test_gold_questions_are_added_from_a_table(corpus):
    make_set(corpus, 3)
    table = io.BytesIO(b"text,ugc,explanation\nI love mine,ugc,A buyer speaks\n")
    page = send(owner(corpus), "/gold/s/questions", file=(table, "known.csv"))
    assert "Added 1 gold question." in page.text and "The set has 1." in page.text


def test_a_writer_is_forgotten_only_once_it_is_confirmed(tmp_path):
    import_rows(folder := tmp_path / "corpus", FORUM)
    before = [block.author for block in stored(folder)]
    with open_store(folder) as corpus:
        client = owner(corpus)
        assert send(client, "/forget/", author=" ").status_code == 400
        assert "This removes" in send(client, "/forget/", author="Bob").text
        assert len(stored(folder)) == len(before)
        (folder / "monday.html").touch()
        done = send(client, "/forget/", author="Bob", confirmed="1").text
        assert "Removed" in done and "monday.html" in done
    assert "Bob" in before
    assert [block.author for block in stored(folder)] == [name for name in before if name != "Bob"]
