"""Each service against a server that gives its documented replies."""

import json
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from tests.servers import free_port
from tests.servers.web import Reply
from ugcmill.core.errors import UsageError
from ugcmill.crawler.search import Searcher, chains_of, widened
from ugcmill.crawler.search.services import SERVICES

HIT = "https://a.example/t/1"
PATHS = {
    "tavily": "/search",
    "keenable": "/v1/search/public",
    "hackernews": "/api/v1/search",
    "searxng": "/search",
    "serper": "/search",
}
LISTS = {"hackernews": "hits", "serper": "organic"}


@pytest.fixture
def search(web, monkeypatch):
    for name, service in SERVICES.items():
        monkeypatch.setenv(f"UGCMILL_{name.upper()}_URL", f"{web.url}/{name}")
        monkeypatch.delenv(service.key_variable or "-", raising=False)
    monkeypatch.setenv("SERPER_API_KEY", "serper-secret")

    def run(replies, choices=None, queries=("battery life",), lang=None, max_hits=200):
        web.pages |= {f"{web.url}/{name}{PATHS[name]}?*": r for name, r in replies.items()}
        chains = chains_of(list(replies) if choices is None else choices)
        with httpx.Client(trust_env=False) as client:
            searcher = Searcher(chains, client, lang, max_hits, lambda _: None)
            return [answer for query in queries for answer in searcher.answers(query)]

    return run


def fields(asked):
    return json.loads(asked.body) if asked.body else dict(parse_qsl(urlsplit(asked.url).query))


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
    assert [(a.service.name, a.outcome) for a in answers] == 2 * [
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


def test_an_unreachable_service_fails_with_its_cause(search):
    (answer,) = search({}, choices=[f"searxng=http://127.0.0.1:{free_port()}"])
    assert answer.outcome == "failed" and "could not be reached" in answer.detail


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("google", "Choose from tavily"),
        ("searxng", "searxng=http"),
        ("searxng=http://me:secret@a.example", "SEARXNG_LOGIN"),
        ("serper", "SERPER_API_KEY"),
    ],
)
def test_a_wrong_choice_names_the_fix(choice, message, monkeypatch):
    monkeypatch.delenv("SERPER_API_KEY", raising=False)
    with pytest.raises(UsageError, match=message):
        chains_of([choice])
