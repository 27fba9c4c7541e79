import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers.forum import page, post, posts
from ugcmill.core.extraction import Rules
from ugcmill.core.links import Follow
from ugcmill.core.records import Page
from ugcmill.crawler.extract.page import extract

URL = "http://a.example/topic/7"
ARTICLE = f"<article><p>{'The council met on Monday to discuss the plan. ' * 30}</p></article>"
LOGIN_BOX = '<form><input type="password"></form>'
FOLLOW = Rules(follow=Follow.THREADS)


def read(body, url=URL, headers=None, status=200):
    body = json.dumps(body) if isinstance(body, dict | list) else body
    return extract(
        Page(url, body.encode() if isinstance(body, str) else body, headers or {}, status), FOLLOW
    )


def ids(shown, url=URL):
    return [block.id for block in read(page(shown), url).blocks]


@pytest.mark.parametrize(
    ("html", "status", "headers", "outcome"),
    [
        ("", 202, {"x-amzn-waf-action": "challenge"}, "wall"),
        ('<meta name="robots" content="noindex"><script id="anubis_challenge"></script>', 200, {}, "wall"),
        ('<script src="//ct.captcha-delivery.com/c.js"></script>', 403, {}, "wall"),
        (f"<title>Log in</title>{LOGIN_BOX}", 200, {}, "wall"),
        ("<h1>Before you continue</h1><button>Accept all</button>", 200, {}, "wall"),
        ("<title>Page not found | Shop</title><p>Sorry.</p>", 200, {}, "soft_404"),
        ("<title>Information</title><p>The requested topic does not exist.</p>", 200, {}, "soft_404"),
        (f'{ARTICLE}<div id="disqus_thread"></div>', 200, {}, "needs_javascript"),
        (f'{ARTICLE}<div class="a fb-comments"></div>', 200, {}, "needs_javascript"),
        (f'{ARTICLE}<div data-bv-show="reviews"></div>', 200, {}, "needs_javascript"),
        (f'{ARTICLE}<script src="https://giscus.app/client.js"></script>', 200, {}, "needs_javascript"),
        (f'{ARTICLE}<div data-bv-show="inline_rating"></div>', 200, {}, None),
        (f'{ARTICLE}<!-- <div id="disqus_thread"></div> -->', 200, {}, None),
        ('<div id="app"></div><script src="app.js"></script>', 200, {}, "needs_javascript"),
        (f"<title>Error 404 not found: how to fix it</title>{ARTICLE}{LOGIN_BOX}", 200, {}, None),
        (page(posts(1, 3), "Login: page not found") + LOGIN_BOX, 200, {}, None),
        ('{"a": 1}', 200, {}, "not_html"),
    ],
)  # fmt: skip
def test_walls_error_pages_and_scripts_get_their_own_outcomes(html, status, headers, outcome):
    extraction = read(html, headers=headers, status=status)
    assert (extraction.trouble and extraction.trouble.outcome) == outcome
    assert not extraction.blocks or outcome in (None, "needs_javascript")


@pytest.mark.parametrize(
    ("header", "train_ok"),
    [("noai", False), ("otherbot: noindex, noai", True), ("otherbot: noindex\nnoai", False),
     ("max-image-preview: none, noai", False), ("ugcmill: noai", False)],
)  # fmt: skip
def test_robots_headers_are_scoped(header, train_ok):
    assert read(ARTICLE, headers={"x-robots-tag": header}).train_ok is train_ok


@pytest.mark.parametrize("hidden", [{}, {"id": None}, {"id": None, "date": None}])
def test_an_id_survives_a_move_to_another_page(hidden):
    thread = [shown | hidden for shown in posts(1, 6)]
    assert ids(thread)[2:] == ids(thread[2:], f"{URL}?page=2")


def test_posts_never_share_an_id():
    same = {"id": None, "author": "ann", "date": post(1)["date"]}
    twins = [
        post(1) | same,
        post(2) | same,
        *(post(n, "Thanks!", id=None, date=None) for n in (3, 4)),
    ]
    assert len(set(ids([*twins, *posts(5, 6)]))) == 6


def test_feeds_and_sitemaps_list_their_pages():
    rss = '<?xml version="1.0"?><rss version="2.0"><channel><item><link>/a</link></item></channel></rss>'
    sitemap = (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="i"><url>'
        "<loc> http://a.example/a </loc><i:image><i:loc>http://a.example/i</i:loc></i:image></url></urlset>"
    )
    for body in (rss, sitemap, gzip.compress(sitemap.encode())):
        assert [link.url for link in read(body).links] == ["http://a.example/a"]
    assert read(gzip.compress(b"<urlset>" + b" " * 2**26)).trouble.outcome == "too_large"


def discourse_post(number, **fields):
    return {
        "id": 900 + number,
        "post_number": number,
        "username": f"user{number}",
        "created_at": "2026-03-01T10:00:00.123Z",
        "cooked": f"<p>{post(number)['text']}</p>",
    } | fields


def test_discourse_is_read_through_json_with_the_ids_of_its_html():
    body = "".join(
        f'<div id="post_{n}" class="topic-body crawler-post"><span class="creator"><span>user{n}</span></span>'
        f'<span itemprop="position">{n}</span>'
        f'<div class="post" itemprop="text"><p>{post(n)["text"]}</p></div></div>'
        for n in (1, 2)
    )
    head = (
        '<meta name="generator" content="Discourse 3.2"><link rel="next" href="/t/help/7?page=2">'
    )
    html = read(
        f"<html><head>{head}</head><body>{body}</body></html>", "http://a.example/t/help/7/2"
    )
    (link,) = html.links
    assert (link.url, link.fallback) == (
        "http://a.example/t/7.json",
        ("http://a.example/t/help/7?page=2",),
    )
    given_posts = [
        discourse_post(1),
        discourse_post(2, reply_to_post_number=1),
        discourse_post(3, post_type=3),
    ]
    topic = read(
        {"title": "Help", "post_stream": {"posts": given_posts, "stream": list(range(901, 946))}},
        link.url,
    )
    assert [block.id for block in topic.blocks] == [block.id for block in html.blocks]
    assert topic.blocks[1].parent_id == topic.blocks[0].id
    assert topic.blocks[0].date == "2026-03-01T10:00:00+00:00"
    assert [link.url.count("post_ids") for link in topic.links] == [20, 20, 2]
    rest = read({"post_stream": {"posts": [discourse_post(4)]}}, topic.links[0].url)
    assert (rest.thread.id, rest.blocks[0].position, rest.links) == (html.thread.id, 4, ())


def test_hacker_news_is_read_as_a_tree_with_the_ids_of_its_html():
    def item(number, parent, *children, **fields):
        said = {
            "text": post(number)["text"],
            "author": "u",
            "created_at": "2026-03-01T10:00:00.000Z",
        }
        return {"id": number, "parent_id": parent, "children": children} | said | fields

    tree = item(
        10, None, item(13, 10), item(11, 10, item(14, 11), item(15, 11, text=None)), title="Ask"
    )
    story = read(tree, "https://hn.algolia.com/api/v1/items/10")
    assert [block.source_id for block in story.blocks] == ["10", "11", "14", "13"]
    assert story.blocks[2].parent_id == story.blocks[1].id
    rows = "".join(
        f'<tr class="athing comtr" id="{n}"><td><a class="hnuser" href="user?id=u">u</a>'
        f'<div class="commtext">{post(n)["text"]}</div></td></tr>'
        for n in (13, 14)
    )
    more = '<a class="morelink" href="item?id=10&p=2">More</a>'
    html = read(f"<table>{rows}</table>{more}", "https://news.ycombinator.com/item?id=10")
    assert [link.url for link in html.links] == ["https://hn.algolia.com/api/v1/items/10"]
    assert {block.id for block in html.blocks} == {story.blocks[2].id, story.blocks[3].id}


KEYS = st.sampled_from(
    [
        "id",
        "post_stream",
        "posts",
        "stream",
        "children",
        "content",
        "rendered",
        "link",
        "post_number",
    ]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(JSON, st.sampled_from(["/t/7.json", "/api/v1/items/7", "/wp-json/wp/v2/comments"]))
def test_any_json_at_an_interface_gets_an_outcome(data, path):
    extraction = read(
        json.dumps(data), f"http://a.example{path}", {"content-type": "application/json"}
    )
    assert extraction.verdict.outcome in ("not_html", "no_ugc")
