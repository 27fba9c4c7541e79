"""Platforms that are found from their pages: one harvest of them all, a rerun and a refresh."""

import json
from types import SimpleNamespace

import pytest

from tests.conftest import Command
from tests.servers import platforms
from tests.servers.forum import page, post, posts
from tests.servers.web import Reply, serve
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow
from ugcmill.core.records import Page
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.sources.yotpo import _product

YOTPO = "http://api.yotpo.example"
# How many posts each has at first, and how many more at the rerun.
SIZES = {
    "discourse": (45, 3),
    "discourse-mega": (65, 25),
    "flarum": (120, 45),
    "flarum-short": (8, 2),
    "flarum-closed": (45, 0),
    "nodebb": (45, 20),
    "nodebb-short": (8, 2),
    "yotpo": (160, 155),
    "woocommerce": (15, 0),
    "wordpress-capped": (75, 40),
}
THREADED = ("discourse", "flarum", "nodebb")


def lay_out(web, name, thread):
    base, platform = f"http://{name}.example", name.partition("-")[0]
    if platform == "yotpo":
        return platforms.yotpo(web, YOTPO, base, thread)
    options = {
        "discourse-mega": {"mega": True},
        "flarum-closed": {"api": False},
        "wordpress-capped": {"most": 30},
    }
    return getattr(platforms, platform)(web, base, thread, **options.get(name, {}))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    ugcmill = Command(tmp_path_factory.mktemp("platforms"))
    threads = {name: posts(1, first) for name, (first, _) in SIZES.items()}
    for name, thread in threads.items():
        if name.startswith(THREADED):
            thread[-1]["parent"] = 2
    threads["flarum"][3]["event"] = threads["nodebb"][3]["deleted"] = True
    threads["flarum"][4]["author"] = threads["nodebb"][4]["author"] = None
    threads["yotpo"][0] |= {
        "title": "Sticks",
        "text": "It's <b> bad",
        "answer": "We&#x27;re sorry.",
    }

    def harvest(web, *args):
        web.log.clear()
        ugcmill(
            "harvest",
            *args,
            "--delay",
            0,
            "--workers",
            1,
            env=web.as_proxy | {"UGCMILL_YOTPO_URL": YOTPO},
        )
        rows = [
            row for row in ugcmill.rows("export", "--identify", "--all") if row["kind"] != "text"
        ]
        shown = {
            name: [p for p in thread if not (p.get("event") or p.get("deleted"))]
            for name, thread in threads.items()
        }
        return SimpleNamespace(rows=rows, shown=shown, asked=[asked.url for asked in web.log])

    with serve() as web:
        urls = [lay_out(web, name, thread) for name, thread in threads.items()]
        (ugcmill.folder / "urls.txt").write_text("\n".join(urls))
        first = harvest(web, "--urls", "urls.txt")
        for name, (count, more) in SIZES.items():
            threads[name] += posts(count + 1, count + more)
        second = harvest(web)
        for name in set(threads) - {"wordpress-capped"}:
            del threads[name][6]
        return first, second, harvest(web, "--refresh")


def rows_of(run, name, label="ugc"):
    rows = [row for row in run.rows if row["site"] == f"{name}.example" and row["label"] == label]
    return sorted(rows, key=lambda row: row["position"])


@pytest.mark.parametrize("number", [0, 1], ids=["first", "rerun"])
@pytest.mark.parametrize("name", SIZES)
def test_every_post_once_and_in_order_with_its_author_and_date(runs, name, number):
    rows, shown = rows_of(runs[number], name), runs[number].shown[name]
    assert [(row["text"], row["author"], row["date"]) for row in rows] == [
        (f"{p.get('title', '')}\n\n{p['text']}".strip(), p["author"], p["date"].isoformat())
        for p in shown
    ]
    assert len({row["thread_id"] for row in rows}) == 1


@pytest.mark.parametrize("name", [name for name in SIZES if name.startswith(THREADED)])
def test_a_reply_points_to_its_parent(runs, name):
    rows = rows_of(runs[0], name)
    assert [row["parent_id"] for row in rows] == [None] * (len(rows) - 1) + [rows[1]["id"]]


@pytest.mark.parametrize("name", SIZES)
def test_a_refresh_marks_just_the_deleted_post_as_gone(runs, name):
    rows = rows_of(runs[2], name)
    assert {row["id"] for row in rows} == {row["id"] for row in rows_of(runs[1], name)}
    assert [row["text"] for row in rows if row["gone_at"]] == [post(7)["text"]] * (
        name != "wordpress-capped"
    )
    assert not any(row["edited_at"] for row in rows)


def test_a_page_that_holds_its_whole_thread_costs_no_api_request(runs):
    assert not [url for url in runs[0].asked if "-short.example/api/" in url]


@pytest.mark.parametrize(("name", "most"), [("discourse-mega", 3), ("flarum", 2), ("nodebb", 2)])
def test_a_rerun_starts_at_the_end(runs, name, most):
    asked = [url for url in runs[1].asked if f"//{name}.example/" in url and "?" in url]
    assert 0 < len(asked) <= most


def test_yotpo_gives_ratings_and_the_shops_answer(runs):
    reviews, (answer,) = rows_of(runs[0], "yotpo"), rows_of(runs[0], "yotpo", "editorial")
    assert [(row["kind"], row["rating"]) for row in reviews[:2]] == [("review", 2), ("review", 3)]
    assert (answer["text"], answer["parent_id"]) == ("We're sorry.", reviews[0]["id"])
    assert reviews[0]["title"] == "Bread box"


@pytest.mark.parametrize(
    ("widgets", "product"),
    [
        ([("yotpo-widget-instance", "yotpo-product-id", id_) for id_ in (7, 8, 7)], "7"),
        ([("yotpo bottomLine", "product-id", id_) for id_ in (7, 8, 9)], None),
        ([("add-to-cart", "product-id", 7)], None),
    ],
    ids=["stars and reviews", "a list of products", "no widget"],
)
def test_yotpo_takes_the_pages_own_product(widgets, product):
    assert (
        _product("".join(f'<div class="{c}" data-{name}="{id_}">' for c, name, id_ in widgets))
        == product
    )


def test_an_old_flarum_page_gives_its_posts_from_a_file(web):
    url = platforms.flarum(web, "http://a.example", posts(1, 3))
    html = web.pages[url](SimpleNamespace(url=url, body=b""))
    old = html.replace(
        '<script id="flarum-json-payload" type="application/json">', "<script>flarum.core.app.load("
    )
    found = extract(Page("file:///saved.html", old.replace("</script>", ");</script>").encode()))
    assert [(block.source_id, block.text) for block in found.blocks] == [
        (str(n), post(n)["text"]) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("payload", ["{", '{"apiDocument": null}', '{"tid": 1, "posts": [7]}'])
@pytest.mark.parametrize("name", ["flarum-json-payload", "ajaxify-data"])
def test_a_page_with_broken_data_is_read_by_its_markup(name, payload):
    html = page(posts(1, 3), head=f'<script id="{name}">{payload}</script>')
    assert len(extract(Page("http://a.example/d/1", html.encode())).blocks) == 3


def test_a_discourse_server_that_ignores_the_cursor_is_not_asked_for_ever():
    given = [{"id": n, "post_number": n, "cooked": "<p>Hello</p>"} for n in (1, 2)]
    body = json.dumps({"post_stream": {"posts": given}}).encode()
    asked = Page("http://a.example/t/7/posts.json?post_number=2&asc=true", body)
    assert extract(asked, Rules(follow=Follow.THREADS)).links == ()


def test_an_api_is_held_to_robots_txt_and_its_rate_limit(ugcmill, web):
    urls = [platforms.nodebb(web, "http://nodebb.example", posts(1, 25))]
    urls.append(platforms.yotpo(web, YOTPO, "http://shop.example", []))
    web.pages["http://nodebb.example/robots.txt"] = "User-agent: *\nDisallow: /api/"
    (reviews,) = (url for url in web.pages if url.endswith("reviews.json?*"))
    web.pages[reviews] = Reply("", 429, {"ratelimit-remaining": 0, "ratelimit-reset": 600})
    (ugcmill.folder / "urls.txt").write_text("\n".join(urls))
    ugcmill(
        "harvest",
        "--urls",
        "urls.txt",
        "--delay",
        0,
        "--workers",
        1,
        env=web.as_proxy | {"UGCMILL_YOTPO_URL": YOTPO},
    )
    assert not web.asked("nodebb.example/api/") and len(ugcmill.rows("export")) == 25
    assert len(web.asked("reviews.json")) == 1
    assert ("rate_limited", "asked to wait 10 min") in ugcmill.outcomes().values()
