import json
import re
import shlex
import tempfile
from importlib.util import find_spec

import lxml.html
import pytest

from tests.conftest import need
from tests.gold_support import corpus_fixture  # noqa: F401
from tests.moderation_support import (  # noqa: F401
    FORUM,
    by_number,
    forum_fixture,
    import_rows,
    models_fixture,
    run_fixture,
)
from tests.ugcmill.web.client import owner
from ugcmill.browse import facets
from ugcmill.browse import posts as browse
from ugcmill.core.records import now
from ugcmill.corpus import Corpus
from ugcmill.storage.schema import blocks
from ugcmill.storage.store import open_store
from ugcmill.web.browse import DOWNLOADS

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def client(forum):
    with open_store(forum) as corpus:
        yield owner(corpus)


def read(client, address, status=200):
    response = client.get(address)
    assert response.status_code == status
    return lxml.html.fromstring(response.text)


def texts(page, selector):
    return [" ".join(found.text_content().split()) for found in page.cssselect(selector)]


def link(page, words):
    return page.xpath("//a[contains(., $words)]/@href", words=words)[0].partition("#")[0]


def add(folder, *rows):
    import_rows(folder, [FORUM[0] | row for row in rows])
    return by_number(folder)


def alter(folder, post, **values):
    """For what a harvest may store and an import cannot."""
    with open_store(folder) as corpus, corpus.database.write() as connection:
        connection.execute(blocks.update().where(blocks.c.id == post.id).values(**values))


def test_an_empty_corpus_says_what_to_do(corpus):
    for address in ("/", "/coverage/"):
        page = owner(corpus).get(address, follow_redirects=True).text
        assert "Collect posts" in page or "Start collecting" in page


@pytest.mark.parametrize(
    "options",
    [
        {"search": "kettle* OR lid", "sort": "oldest"},
        {"flag": "insult", "valence": "negative"},
        {"date": "2026-02..", "kind": "post,review", "lang": "EN", "sort": "newest"},
        {"rating": "..2", "site": "https://forum.example/x", "since": "last-run"},
        {"author": "Bob", "sort": "flags"},
    ],
)
def test_a_page_finds_what_the_command_finds(client, run, options):
    rows = run("search", "--json", *(f"--{name}={value}" for name, value in options.items())).rows
    page = lxml.html.fromstring(client.get("/posts/", query_string=options).text)
    assert [a.get("href").partition("#")[2] for a in page.cssselect("h3 a")] == [
        row["id"] for row in rows
    ]
    assert rows


@pytest.mark.parametrize("start", ["/posts/", "/posts/?search=lamp OR idiot&date=2026"])
def test_each_choice_gives_as_many_posts_as_it_says(client, forum, start):
    add(forum, {"id": 9, "date": "2026", "rating": "3,5", "text": "A later lamp"})
    Corpus(forum).annotate("valence")
    page = read(client, start)
    assert {section.get("data-facet") for section in page.cssselect("[data-facet]")} == {
        *("site", "lang", "kind", "date", "rating", "valence", "flag", "since")
    }
    for choice in page.cssselect(".choice"):
        (total,) = texts(read(client, choice.get("href")), "#total")
        assert total.split()[0] == choice[-1].text, choice.get("href")


def test_the_command_too_stops_counting(forum, run, monkeypatch):
    monkeypatch.setattr("ugcmill.cli.search.COUNTED", 5)
    assert "The first 2 of more than 5." in run("search", "--limit", 2).stderr
    assert run("search", "--count").stdout == "8\n"


def test_a_chosen_value_leaves_the_others_on_offer(client):
    page = read(client, "/posts/?lang=fr")
    assert texts(page, "[data-facet=lang] a") == ["en 7", "fr 1"]
    both = read(client, page.cssselect("[data-facet=lang] a")[0].get("href"))
    assert texts(both, "#total") == ["8 posts"]


def test_a_pseudonym_leads_to_its_writers_posts(client):
    page = read(client, link(read(client, "/posts/?search=moron"), "user-"))
    assert texts(page, "article .prose") == [FORUM[3]["text"], FORUM[1]["text"]]


def test_on_topic_is_offered_once_there_is_a_query(forum):
    (forum / "corpus.toml").write_text('queries = ["leaks"]')
    with open_store(forum) as corpus:
        page = read(owner(corpus), "/posts/?on-topic=1")
    assert texts(page, "#total, [data-facet=on-topic] a") == ["On topic 5", "5 posts"]


def test_a_large_selection_is_estimated_from_all_over_the_corpus(client, forum, monkeypatch):
    add(
        forum,
        *({"id": n, "text": f"No. {n}", "lang": "de" if n > 300 else "en"} for n in range(9, 401)),
    )
    monkeypatch.setattr(facets, "MOST", 200)
    monkeypatch.setattr(browse, "PAGES", 3)
    page = read(client, "/posts/?page=99")
    assert texts(page, "#total")[0] == "400 posts"
    monkeypatch.setattr(facets, "MOST_COUNTED", 300)
    assert texts(read(client, "/posts/"), "#total") == ["About 400 posts"]
    german = texts(page, "[data-facet=lang] a")[1]
    assert german.startswith("de ≈") and 80 <= int(german.split()[-1]) <= 120
    searched = texts(read(client, "/posts/?search=no"), "[data-facet=lang] a")
    assert searched[1] == german
    assert "The pages end here" in page.text_content()
    pages = [read(client, f"/posts/?page={n}") for n in (1, 2, 3)]
    assert (
        len({a.get("href").partition("#")[2] for one in pages for a in one.cssselect("h3 a")})
        == 3 * browse.PAGE
    )


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/posts/?search=lid (a OR", 400, "lid (a OR▸"),
        ("/posts/?date=soon", 400, "give a year"),
        ("/posts/?site=nowhere", 400, "has only forum.example"),
        ("/posts/?sort=odd", 400, "choose from best"),
        ("/posts/?search=a%00b", 400, "null character"),
        ("/posts/?search=nothing", 200, "No post matches"),
        ("/posts/?search=+&date=&page=-" + "9" * 30, 200, "8 posts"),
        ("/posts/nothing", 404, "no such post"),
        ("/posts/download/warc", 404, "xlsx, csv"),
        ("/posts/download/csv?search=(", 400, "▸"),
        ("/coverage/?since=1", 200, "run 1"),
        ("/coverage/?since=99", 400, "no such run"),
        ("/coverage/wall?page=" + "9" * 30, 200, "No such URLs"),
        ("/coverage/odd", 404, "no such outcome"),
    ],
)
def test_odd_addresses_are_answered_in_words(client, address, status, words):
    assert words in read(client, address, status).text_content()


def test_no_page_or_download_shows_a_name_or_an_address(client, forum):
    posts = add(forum, {"id": 3, "author": "Cem", "text": "> Bob wrote: hi\nAsk @Eve instead"})
    for address in ("/posts/", f"/posts/{posts[3].id}", "/posts/download/jsonl"):
        with client.get(address) as response:
            assert "Ask @user-" in response.text
            assert not re.search(r"\b(Cem|Bob|Eve|cem@mail)\b", response.text)
    thread = read(client, f"/posts/{posts[3].id}?search=ask OR hi")
    assert texts(thread, ".versions .text") == ["Write to [email]"]
    assert texts(thread, "mark") == ["Ask"]
    assert texts(thread, "blockquote")[0].endswith("wrote: hi")


def test_a_long_thread_opens_on_the_page_of_its_post(client, forum):
    filler = ({"id": n, "date": "2026-04-01", "text": f"No. {n}"} for n in range(10, 70))
    posts = add(forum, *filler, {"id": 70, "date": "2026-05-01", "parent_id": 2, "text": "Late"})
    first = read(client, f"/posts/{posts[70].id}")
    depths = [(one.get("id"), one.get("data-depth")) for one in first.cssselect("article")]
    assert depths[:4] == [
        (posts[n].id, depth) for n, depth in zip((1, 2, 70, 3), "0120", strict=True)
    ]
    second = read(client, f"/posts/{posts[69].id}")
    assert texts(second, "[aria-current] .prose") == ["No. 69"]
    assert len(depths) + len(second.cssselect("article")) == 66
    assert texts(read(client, link(second, "Previous")), ".prose") == texts(first, ".prose")


def test_copies_and_gone_posts_are_marked(client, forum):
    long = "The same thirteen or more words are said here twice, in two threads, to be copies."
    posts = add(forum, {"id": 9, "text": long}, {"id": 10, "thread_id": "l", "text": long})
    alter(forum, posts[9], gone_at=now())
    copy, original = sorted((posts[9], posts[10]), key=lambda post: not post.duplicate_of)
    assert link(read(client, f"/posts/{copy.id}"), "a copy") == f"/posts/{original.id}"
    assert texts(read(client, f"/posts/{posts[9].id}"), ".gone .prose") == [long]


def test_only_other_hosts_on_the_web_are_linked(client, forum):
    addresses = ("https://forum.example/1", "javascript:alert(1)", "http://localhost:9/")
    posts = by_number(forum)
    for number, address in enumerate(addresses, 1):
        alter(forum, posts[number], permalink=address)
    for address in ("/posts/", f"/posts/{posts[1].id}"):
        outward = read(client, address).xpath("//a[not(starts-with(@href, '/'))][@href]")
        found = [(a.get("href"), a.get("rel")) for a in outward if a.get("href")[0] != "#"]
        assert found == [(addresses[0], "noopener noreferrer")]


@pytest.mark.parametrize("format_name", DOWNLOADS)
def test_a_download_leaves_no_file(client, tmp_path, monkeypatch, format_name):
    need(format_name != "parquet" or find_spec("pyarrow"), "the parquet extra")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with client.get(f"/posts/download/{format_name}?flag=insult") as response:
        assert response.status_code == 200
        assert response.headers["Content-Disposition"].startswith("attachment")
        assert len(response.data) == response.content_length > 0
    assert client.get(f"/posts/download/{format_name}?date=x").status_code == 400
    assert not list(tmp_path.glob("ugcmill-*"))


def test_a_download_is_the_export_of_the_selection(client, run):
    page = read(client, "/posts/?search=idiot&lang=en&page=2")
    _, *command, _, _ = shlex.split(*texts(page, "[aria-label=Download] code"))  # less the output
    with client.get(link(page, "JSON Lines")) as response:
        rows = list(map(json.loads, response.text.splitlines()))
    assert len(rows) == 2
    assert rows == run(*command).rows
