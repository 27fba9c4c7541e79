"""Each service against a server that gives its documented replies."""

import asyncio

import pytest
import urllib3
from scrapy.http import Response

from tests.servers import free_port, platforms
from tests.servers.forum import post
from tests.servers.platforms import fields
from tests.servers.web import Reply, redirect
from ugcmill.core.errors import UsageError
from ugcmill.core.settings import Settings
from ugcmill.crawler.middlewares.rate_limit import wait_asked
from ugcmill.crawler.search import Searcher, widened
from ugcmill.crawler.sources.registry import chains_of, source_types

HIT = "https://a.example/t/1"
PATHS = {
    "tavily": "/search",
    "keenable": "/v1/search/public",
    "hackernews": "/api/v1/search",
    "searxng": "/search",
    "serper": "/search",
    "bluesky": "/xrpc/app.bsky.feed.searchPosts",
}
LISTS = {"hackernews": "hits", "serper": "organic", "bluesky": "posts"}


async def download(request):
    """In place of Scrapy's downloader, which runs once in a process."""
    headers = {name.decode(): values[0].decode() for name, values in request.headers.items()}
    got = urllib3.request(
        request.method, request.url, body=request.body, headers=headers, retries=False
    )
    return Response(request.url, got.status, dict(got.headers), got.data)


@pytest.fixture
def search(web, monkeypatch):
    for name, source in source_types().items():
        monkeypatch.setenv(f"UGCMILL_{name.upper()}_URL", f"{web.url}/{name}")
        monkeypatch.delenv(source.key_variable or "-", raising=False)
    monkeypatch.delenv("BLUESKY_PDS_URL", raising=False)
    monkeypatch.setenv("SERPER_API_KEY", "serper-secret")

    def run(replies, choices=None, queries=("battery life",), **settings):
        web.pages |= {f"{web.url}/{name}{PATHS[name]}?*": r for name, r in replies.items()}
        searcher = Searcher(
            chains_of(list(replies) if choices is None else choices), Settings(**settings)
        )

        async def answers():
            return [
                answer for query in queries async for answer in searcher.answers(download, query)
            ]

        return asyncio.run(answers())

    return run


@pytest.mark.parametrize("name", PATHS)
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (None, "no_hits"),
        (Reply({"message": "slow down"}, 429, {"Retry-After": 600}), "rate_limited"),
        (Reply({"detail": {"error": "broken"}}, 500), "failed"),
        ("<html>Welcome to the hotel's network</html>", "failed"),
        ({"query": "q"}, "failed"),
        ({"results": None, "hits": None, "organic": None}, "failed"),
    ],
)
def test_no_hits_a_limit_and_a_failure_are_kept_apart(search, name, reply, outcome):
    (answer,) = search({name: reply or {LISTS.get(name, "results"): []}})
    assert (answer.outcome, answer.urls) == (outcome, ())


def test_tavily_is_keyless_or_keyed_but_never_both(search, web, monkeypatch):
    reply = {"results": [{"url": HIT}, {"url": "javascript:alert(1)"}]}
    assert search({"tavily": reply}, lang="de")[0].urls == (HIT,)
    assert [fields(asked)["query"] for asked in web.log] == widened("battery life", "de")
    assert fields(web.log[-1]) == {
        "query": "battery life Erfahrungen", "max_results": 20, "search_depth": "basic", "language": "de"
    }  # fmt: skip
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-secret")
    (answer,) = search({"tavily": Reply({"detail": {"error": "Bad key tvly-secret"}}, 401)})
    modes = [
        (a.headers.get("x-tavily-access-mode"), a.headers.get("authorization")) for a in web.log
    ]
    assert (modes[0], modes[-1]) == (("keyless", None), (None, "Bearer tvly-secret"))
    assert answer.detail == "HTTP 401: Bad key [key] (check TAVILY_API_KEY)"


def test_by_default_keenable_stands_in_and_a_limited_service_is_left_alone(search, web):
    cap = {"error": {"code": "cap", "message": "Daily cap", "retry_after_seconds": 3600}}
    replies = {
        "tavily": Reply(cap, 403),
        "keenable": {"results": [{"url": HIT}]},
        "hackernews": {"hits": []},
    }
    answers = search(replies, choices=[], queries=["one", "two"])
    assert [(a.name, a.outcome) for a in answers] == 2 * [
        ("tavily", "rate_limited"), ("keenable", "hits"), ("hackernews", "no_hits")
    ]  # fmt: skip
    assert len(web.asked("/tavily")) == 1
    assert web.asked("/keenable")[0].headers["x-keenable-title"] == "ugcmill"


def test_keenable_is_not_asked_when_tavily_answers_nor_anyone_who_was_not_chosen(search, web):
    search({"tavily": {"results": [{"url": HIT}]}, "hackernews": {"hits": []}}, choices=[])
    assert not web.asked("/keenable")
    web.log.clear()
    search({"searxng": Reply("", 500)})
    assert web.log == web.asked("/searxng")


def test_a_short_limit_is_waited_out_and_hits_from_before_a_long_one_stay(search):
    replies = iter(
        [Reply("", 429, {"Retry-After": 0}), {"results": [{"url": HIT}]}, Reply("", 429)]
    )
    (answer,) = search({"keenable": lambda _: next(replies)})
    assert (answer.outcome, answer.urls, answer.searched) == ("rate_limited", (HIT,), True)


def test_paging_ends_with_the_results_or_the_limit(search, web):
    def pages(asked):
        number = fields(asked)["page"]
        return {"organic": [{"link": f"{HIT}{min(number, 3)}{n}"} for n in range(10)]}

    assert len(search({"serper": pages})[0].urls) == 30
    assert max(fields(asked)["page"] for asked in web.log) == 4
    assert web.log[0].headers["x-api-key"] == "serper-secret"
    assert len(search({"serper": pages}, max_hits=15)[0].urls) == 15


def test_searxng_tells_silent_engines_from_no_hits(search, web):
    silent = {"unresponsive_engines": [["brave", "timeout"]]}
    (failed,) = search({"searxng": {"results": []} | silent}, queries=["!g :de battery"])
    assert (failed.outcome, fields(web.log[0])["q"]) == ("failed", "g de battery")
    (partial,) = search({"searxng": {"results": [{"url": HIT}]} | silent})
    assert (partial.outcome, partial.detail) == ("hits", "no answer from brave (timeout)")
    assert "search.formats" in search({"searxng": Reply("", 403)})[0].detail


def test_hacker_news_gives_the_stories_whose_text_has_the_words(search, web):
    hits = [
        {"objectID": "12", "story_id": 10, "comment_text": "<p>My battery life is bad"},
        {"objectID": "13", "story_id": 11, "comment_text": "battery lifestyle", "author": "life"},
        {"objectID": "20", "title": "Battery life", "story_text": None, "num_comments": 4},
    ]
    (answer,) = search({"hackernews": {"hits": hits, "page": 0, "nbPages": 1}})
    assert answer.urls == tuple(f"{web.url}/hackernews/api/v1/items/{n}" for n in (10, 20))
    assert [(fields(a)["page"], fields(a)["typoTolerance"]) for a in web.log] == [("0", "false")]


def test_keenable_is_asked_for_all_the_results_that_it_gives(search, web):
    search({"keenable": {"results": []}})
    assert fields(web.log[0])["max_results"] == 50


def test_serper_without_credits_is_asked_once(search, web):
    spent = Reply({"message": "Not enough credits", "statusCode": 400}, 400)
    answers = search({"serper": spent}, queries=["one", "two"])
    assert len(web.log) == 1
    assert all("Not enough credits" in answer.detail for answer in answers)


def test_searxng_is_asked_as_its_limiter_wants_and_a_refusal_names_that(search, web):
    (answer,) = search({"searxng": Reply("Too Many Requests", 429)}, lang="de")
    headers = web.log[0].headers
    assert headers["accept-language"] == "de" and "text/html" in headers["accept"]
    assert answer.outcome == "rate_limited" and "server.limiter" in answer.detail


def test_a_key_that_is_echoed_late_in_a_long_message_is_not_stored_in_part(search):
    (answer,) = search({"serper": Reply({"message": "x" * 283 + "serper-secret"}, 403)})
    assert "serper" not in answer.detail


def test_a_mastodon_server_is_named_as_people_name_it():
    assert chains_of(["mastodon=social.example"])[0][0].base_url == "https://social.example"


@pytest.mark.parametrize(
    ("reply", "outcome", "detail"),
    [
        (Reply({"error": "Record not found"}, 404), "no_hits", None),
        (Reply("<html>No Mastodon here", 404), "failed", "HTTP 404"),
        (Reply({"error": "Log in"}, 401), "failed", "MASTODON_TOKEN"),
        (
            Reply(
                {"error": "Too many requests"},
                429,
                {"X-RateLimit-Reset": "2999-01-01T00:00:00.000Z"},
            ),
            "rate_limited",
            "try again in",
        ),
        ({"error": "An object"}, "failed", "not a list"),
    ],
)
def test_mastodons_errors(search, web, reply, outcome, detail):
    web.pages[f"{web.url}/mastodon/api/v1/timelines/tag/batterylife?*"] = reply
    (answer,) = search({}, choices=["mastodon"])
    assert answer.outcome == outcome and (detail or "") in (answer.detail or "")
    assert len(web.log) == 1


def test_bluesky_gives_guests_one_page_and_a_wrong_login_is_tried_once(search, web, monkeypatch):
    platforms.bluesky(
        web, f"{web.url}/bluesky", [post(n, tagged=True) for n in range(1, 6)], "right"
    )
    (answer,) = search({}, choices=["bluesky"])
    assert (len(answer.urls), answer.detail, len(web.log)) == (
        2,
        "more need a login in BLUESKY_LOGIN",
        1,
    )
    monkeypatch.setenv("BLUESKY_LOGIN", "me.test:right")
    assert len(search({}, choices=["bluesky"])[0].urls) == 5
    monkeypatch.setenv("BLUESKY_LOGIN", "me.test:wrong")
    web.log.clear()
    answer, _ = search({}, choices=["bluesky"], queries=["one", "two"])
    assert answer.detail == "HTTP 401: Invalid identifier or password [key] (check BLUESKY_LOGIN)"
    assert len(web.log) == 1
    monkeypatch.delenv("BLUESKY_LOGIN")
    assert "needs a login" in search({"bluesky": Reply("<html>Forbidden", 403)})[0].detail


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7", "ratelimit-reset": "60"}, 7),
        ({"ratelimit-remaining": "0", "ratelimit-reset": "60"}, 60),
        ({"ratelimit-remaining": "5", "ratelimit-reset": "60"}, None),
        ({"ratelimit-reset": "1000000000"}, 0),
        ({"x-ratelimit-reset": "2999-01-01T00:00:00.000Z"}, 30 * 86400),
        ({"x-ratelimit-reset": "soon"}, None),
    ],
)
def test_the_wait_that_an_apis_headers_ask_for(headers, wait):
    assert wait_asked(headers) == wait


def test_searches_pass_the_crawlers_guards(ugcmill, web):
    """A platform's robots.txt binds its search. SearXNG's own bars searches to crawlers only."""
    for host in ("searxng", "mastodon"):
        web.pages[f"http://{host}.example/robots.txt"] = "User-agent: *\nDisallow: /"
    web.pages["http://searxng.example/search?*"] = {"results": []}
    web.pages["http://serper.example/search"] = redirect("http://elsewhere.example/")
    chosen = [
        f"--search={name}=http://{name}.example"
        for name in ("searxng", "mastodon", "serper", "tavily")
    ]
    (ugcmill.folder / "corpus").mkdir()
    (ugcmill.folder / "corpus/corpus.toml").write_text('barred_sites = ["tavily.example"]')
    said = ugcmill(
        "harvest", "phone", *chosen, "--workers", 1, env=web.as_proxy | {"SERPER_API_KEY": "k"}
    ).stderr
    assert "searxng: 0 hits" in said and "mastodon: failed (robots.txt forbids it" in said
    assert "serper: failed (HTTP 302" in said and "tavily: failed (the site's terms" in said
    assert not [*web.asked("mastodon.example/api"), *web.asked("elsewhere"), *web.asked("tavily")]


def test_an_unreachable_service_fails_with_its_cause(search):
    (answer,) = search({}, choices=[f"searxng=http://127.0.0.1:{free_port()}"])
    assert answer.outcome == "failed" and "could not be reached" in answer.detail


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("google", "Choose from bluesky, hackernews"),
        ("searxng", "searxng=http"),
        ("searxng=http://me:secret@a.example", "SEARXNG_LOGIN"),
        ("serper", "SERPER_API_KEY"),
        ("mastodon", "mastodon=https://"),
        ("discourse", "not a search service"),
    ],
)
def test_a_wrong_choice_names_the_fix(choice, message, monkeypatch):
    monkeypatch.delenv("SERPER_API_KEY", raising=False)
    with pytest.raises(UsageError, match=message):
        chains_of([choice])
