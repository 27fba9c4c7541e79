"""The commands of a harvest, as users call them."""

import json
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.servers.forum import add_thread, page, post, posts
from tests.servers.web import Reply
from ugcmill.storage.database import write_metadata
from ugcmill.storage.store import open_store

CHECKOUT = Path(__file__).parents[2]
SEARCH = ("--search", "searxng=http://search.example")
THREAD = "http://a.example/topic/1"


def hits(web, *urls):
    web.pages["http://search.example/search?*"] = {"results": [{"url": url} for url in urls]}


def test_the_demo_gives_every_kind_of_block_and_a_second_run_adds_nothing(ugcmill):
    said = ugcmill("demo").stderr
    assert (ugcmill.folder / "demo-corpus/report.html").as_uri() in said and "gold invite" in said
    assert "firmware update" in (ugcmill.folder / "demo-corpus/report.html").read_text("utf-8")
    rows = ugcmill.rows("export", "--corpus", "demo-corpus", "--all")
    labels = {
        (row["site"].partition(".")[0], row["kind"], row["lang"], row["label"]) for row in rows
    }
    assert labels == {
        ("bikeforum", "post", "en", "ugc"),
        ("commuters", "post", "en", "ugc"),
        ("radkurier", "text", "de", "editorial"),
        ("radkurier", "comment", "de", "ugc"),
        ("cycleshop", "text", "en", "editorial"),
        ("cycleshop", "review", "en", "ugc"),
        ("cycleshop", "comment", "en", "editorial"),
        ("annas-rides", "text", "en", "ugc"),
    }
    exported = json.dumps(rows)
    assert "hillclimber" not in exported and "7946" not in exported and "4471902835" in exported
    assert "0 new UGC blocks" in ugcmill("demo").stderr
    assert ugcmill.rows("export", "--corpus", "demo-corpus", "--all") == rows
    (status,) = ugcmill.rows("status", "--corpus", "demo-corpus", "--json")
    assert status["outcomes"] == {"stored": 15, "robots": 1}
    assert (
        status["sites"]["bikeforum.example"]["ugc"],
        status["queries"]["Zephra"]["ugc"],
    ) == (18, 21)


def test_a_harvest_remembers_its_query_and_service_and_goes_on_past_its_budget(ugcmill, web):
    thread = posts(1, 18)
    add_thread(web, THREAD, thread)
    hits(web, THREAD)
    first = ugcmill("harvest", "phone", *SEARCH, "--max-pages", 2, "--delay", 0, env=web.as_proxy)
    assert 'Sending "phone" to searxng (search.example)' in first.stderr
    assert len(web.asked(THREAD)) == 2 and "still queued" in first.stderr
    thread += posts(19, 27)
    ugcmill("harvest", "--delay", 0, env=web.as_proxy)
    rows = ugcmill.rows("export")
    assert [row["text"] for row in rows] == [shown["text"] for shown in thread]
    assert all(row["queries"] == ["phone"] for row in rows)


def test_a_report_is_suggested_only_once_there_are_posts(ugcmill, web):
    def harvest(*options):
        return ugcmill("harvest", *options, "--delay", 0, env=web.as_proxy).stderr

    said = harvest("--urls", "http://a.example/missing")
    assert "ugcmill status --urls" in said and "ugcmill report" not in said
    add_thread(web, THREAD, posts(1, 3))
    assert "ugcmill report" in harvest("--urls", THREAD) and "ugcmill report" in harvest()


def test_a_search_without_hits_says_what_to_try(ugcmill, web):
    web.pages[f"{web.url}/search?*"] = {"results": []}
    said = ugcmill("harvest", "zzz", "--search", f"searxng={web.url}").stderr
    assert "fewer or commoner words" in said and "status --urls" not in said


def test_when_nothing_can_be_searched_the_cause_is_named_and_no_key_is_kept(ugcmill, web, tmp_path):
    web.pages[f"{web.url}/search"] = Reply({"message": "Bad key s3cret"}, 403)
    env = {"SERPER_API_KEY": "s3cret"}
    done = ugcmill("harvest", "phone", "--search", f"serper={web.url}", status=1, env=env)
    assert "could not be searched" in done.stderr and "check SERPER_API_KEY" in done.stderr
    assert "s3cret" not in done.stderr and done.stderr.rstrip().endswith(".")
    assert not any(b"s3cret" in path.read_bytes() for path in (tmp_path / "corpus").iterdir())


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["harvest"], 2, "Give a query"),
        (["harvest", "x", "--lang", "german"], 2, "--lang"),
        (["harvest", "--urls", "lost.txt"], 1, "lost.txt"),
        (["status"], 1, "no corpus"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_corpus(ugcmill, tmp_path, args, status, message):
    (line,) = ugcmill(*args, status=status).stderr.splitlines()
    assert message in line and not (tmp_path / "corpus").exists()


def test_following_a_site_spends_the_budget_where_the_posts_are(ugcmill, web):
    paths = [f"/{part}/{n}" for n in range(1, 16) for part in ("manual", "talk")]
    web.pages["http://a.example/"] = "".join(f'<a href="{path}">{path}</a> ' for path in paths)
    for n in range(1, 16):
        web.pages[f"http://a.example/talk/{n}"] = page(posts(3 * n, 3 * n + 2))
        web.pages[f"http://a.example/manual/{n}"] = (
            "<p>The unit is supplied with a mains adapter.</p>"
        )
    order = ("--urls", "http://a.example/", "--follow", "site", "--max-pages", 17, "--delay", 0)
    ugcmill("harvest", *order, env=web.as_proxy)
    assert len(web.asked("/talk/")) >= 13


def test_reprocess_applies_selectors_offline_and_keeps_ids(ugcmill, web, tmp_path):
    odd = "".join(f'<q class="x"><i>{p["author"]}</i><u>{p["text"]}</u></q>' for p in posts(7, 8))
    web.pages |= {THREAD: page(posts(1, 3)), "http://odd.example/said": odd}
    ugcmill(
        "harvest",
        "--urls",
        THREAD,
        "--urls",
        "http://odd.example/said",
        "--delay",
        0,
        env=web.as_proxy,
    )
    before, asked = ugcmill.rows("export", "--all"), len(web.log)
    settings = tmp_path / "corpus/corpus.toml"
    plain = settings.read_text()
    settings.write_text(f'{plain}\n[sites."odd.example"]\npost = "q.x"\ntext = "u"\nauthor = "i"')
    ugcmill("reprocess", env=web.as_proxy)
    rows = ugcmill.rows("export", "--all", "--identify")
    found = [(row["author"], row["text"]) for row in rows if row["site"] == "odd.example"]
    assert found == [(p["author"], p["text"]) for p in posts(7, 8)]
    settings.write_text(plain)
    ugcmill("reprocess", env=web.as_proxy)
    assert (ugcmill.rows("export", "--all"), len(web.log)) == (before, asked)


@pytest.mark.parametrize("change", ["selectors", "version"])
def test_a_refresh_takes_no_change_of_extraction_for_an_edit(ugcmill, web, tmp_path, change):
    shown = [post(n, f"{post(n)['text']} [{post(n + 10)['text']}]") for n in (1, 2, 3)]
    web.pages[THREAD] = page(shown).replace("[", "<span class=x>").replace("]", "</span>")
    settings = tmp_path / "corpus/corpus.toml"
    settings.parent.mkdir()
    settings.write_text('[sites."a.example"]\nremove = ".x"')
    ugcmill("harvest", "--urls", THREAD, "--delay", 0, env=web.as_proxy)
    settings.write_text("")
    if change == "version":  # as if another extractor had dropped those lines by itself
        with open_store(settings.parent) as corpus, corpus.database.write() as connection:
            write_metadata(connection, "extractor", {"version": "0.0", "selectors": {}})
    web.pages[THREAD] = web.pages[THREAD].replace("</p>", " Solved.</p>", 1)
    refresh = ("harvest", "--refresh", "--delay", 0)
    assert "1 stored page again" in ugcmill(*refresh, env=web.as_proxy).stderr
    rows = ugcmill.rows("export")
    assert rows[2]["text"].endswith(post(13)["text"])
    assert [bool(row["edited_at"]) for row in rows] == [True, False, False]
    assert "page again" not in ugcmill(*refresh, env=web.as_proxy).stderr


def test_scrapy_lists_and_runs_the_spider(ugcmill, web, tmp_path):
    web.pages[THREAD] = page([*posts(1, 2), post(3, "Write to me at ann@mail.example please.")])
    options = ugcmill.options([], web.as_proxy) | {"cwd": CHECKOUT, "capture_output": True}

    def scrapy(*args):
        return subprocess.run(
            **options | {"args": [sys.executable, "-m", "scrapy", *args]}, check=True
        )

    assert scrapy("list").stdout == "harvest\n"
    given = (f"corpus={tmp_path / 'corpus'}", f"urls={THREAD}", "delay=0", "workers=1")
    log = scrapy(
        "crawl", "harvest", *(f"-a{a}" for a in given), "-O", tmp_path / "items.jsonl"
    ).stderr
    items = [json.loads(line) for line in (tmp_path / "items.jsonl").read_text().splitlines()]
    assert items == ugcmill.rows("export") and "[email]" in items[2]["text"]
    assert "listening on" not in log.lower() and "Traceback" not in log


def test_extract_reads_files_folders_and_archives_alike(ugcmill, tmp_path):
    said = "Мой телефон сломался вчера, и я очень расстроен. Что же мне теперь делать, друзья?"
    html = page([post(1, said), *posts(2, 3)], head='<meta charset="windows-1251">').encode(
        "cp1251"
    )
    (tmp_path / "saved/deep").mkdir(parents=True)
    (tmp_path / "saved/deep/page.HTM").write_bytes(html)
    with (tmp_path / "saved/crawl.warc.gz").open("wb") as stream:
        writer = WARCWriter(stream)
        headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(THREAD, "response", BytesIO(html), http_headers=headers)
        )
    rows = ugcmill.rows("extract", "saved", "--workers", 2)
    assert [row["text"] for row in rows] == 2 * [said, post(2)["text"], post(3)["text"]]
    assert (rows[0]["url"], rows[0]["author"], rows[0]["lang"]) == (THREAD, "member1", "ru")
    explained = ugcmill.rows(
        "extract", "saved/deep/page.HTM", "--url", THREAD, "--explain", "why.html"
    )
    assert explained == rows[:3] and said in (tmp_path / "why.html").read_text("utf-8")
    assert not (tmp_path / "corpus").exists()


def test_every_real_page_gets_an_outcome(shared, ugcmill, tmp_path):
    sets = [
        shared / f"data/pages/{name}.jsonl.xz" for name in ("webforum", "wcxb_forum", "wcxb_no_ugc")
    ]
    command = [sys.executable, shared / "tools/replay_web.py", *sets, "--port=0", "--urls=urls.txt"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as replay:
        try:
            env = {"http_proxy": replay.stdout.readline().strip()}
            ugcmill("harvest", "--urls", "urls.txt", "--follow", "none", "--delay", 0, env=env)
        finally:
            replay.kill()
    outcomes = [outcome for outcome, _ in ugcmill.outcomes().values()]
    assert len(outcomes) == len((tmp_path / "urls.txt").read_text().split())
    assert not {"queued", "extraction_error", "network_error", "http_status"} & set(outcomes)
    assert outcomes.count("stored") > 130


def test_a_next_page_selector_joins_pages_whose_addresses_share_nothing(ugcmill, web, tmp_path):
    paths = ["/start", "/xq", "/ab"]
    for n, path in enumerate(paths):
        onward = [("onward", paths[n + 1])] if n < 2 else []
        web.pages[f"http://a.example{path}"] = page(posts(3 * n + 1, 3 * n + 3), links=onward)
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/corpus.toml").write_text('[sites."a.example"]\nnext_page = ".pagination"')
    ugcmill("harvest", "--urls", "http://a.example/start", "--delay", 0, env=web.as_proxy)
    rows = ugcmill.rows("export")
    assert [(row["position"], row["text"]) for row in rows] == [
        (p["id"], p["text"]) for p in posts(1, 9)
    ]
    ugcmill("reprocess")
    assert ugcmill.rows("export") == rows
