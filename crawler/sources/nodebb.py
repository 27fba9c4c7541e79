"""NodeBB: a topic's page carries its posts as JSON, and `/api` before its path gives the same."""

import re
from html import unescape
from typing import Any
from urllib.parse import quote

from w3lib.url import add_or_replace_parameter, url_query_parameter

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.sources.base import (
    ApiThread,
    HtmlPage,
    Route,
    Source,
    api_post,
    script_json,
)

_TOPIC = re.compile(r"(?P<base>.+?)(?P<api>/api)?/topic/(?P<topic>[\w-]+(?:/[^/?]+)?)")
_PAYLOAD = "ajaxify-data"
_MARKS = re.compile(r"component=.post/content|nodebb\.min\.js")


class NodeBB(Source):
    name = "nodebb"

    def embedded(self, document: Document) -> ApiThread | None:
        data = script_json(document, _PAYLOAD)
        if not data or "tid" not in data:
            return None
        found = _TOPIC.match(document.canonical or "") or _TOPIC.match(document.url)
        posts = [_post(post, found and found["base"]) for post in _shown(data)]
        return ApiThread(None, posts, _title(data), stated_posts=data.get("postcount"))

    def route(self, page: HtmlPage) -> Route | None:
        html = page.document.html
        if not (found := _TOPIC.match(page.document.url)):
            return None
        if "NodeBB" not in page.headers.get("x-powered-by", "") and not _MARKS.search(html):
            return None
        if f'id="{_PAYLOAD}"' in html and not page.partial:
            return Route(None)
        # A forum may show the newest first, and then new posts would not be on the last page.
        return Route(f"{found['base']}/api/topic/{found['topic']}?page=1&sort=oldest_to_newest")

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        if not (found := _TOPIC.match(page.url)) or not found["api"]:
            return None
        shown, number = _shown(data), int(url_query_parameter(page.url, "page") or 1)
        goes_on = data["posts"] and number < int((data.get("pagination") or {}).get("pageCount", 1))
        indexes = [post.get("index") for post in shown]
        following = add_or_replace_parameter(page.url, "page", str(number + 1))
        return ApiThread(
            f"{found['base']}/topic/{found['topic']}",
            [_post(post, found["base"]) for post in shown],
            _title(data),
            stated_posts=data.get("postcount"),
            positions=None if None in indexes else [int(index) + 1 for index in indexes],
            next_url=following if goes_on else None,
            resume_url=None if goes_on else page.url,
        )


def _title(topic: Any) -> str:
    return str(topic.get("titleRaw") or unescape(topic.get("title") or ""))


def _shown(topic: Any) -> list[Any]:
    """List a topic's posts, less the placeholders of deleted ones."""
    return [post for post in topic["posts"] if post.get("deleted") in (None, 0, "0")]


def _post(post: Any, base: str | None) -> Post:
    user = post.get("user") or {}
    name = unescape(user.get("displayname") or user.get("username") or "")
    return api_post(
        Kind.POST,
        post["pid"],
        post.get("content"),
        author=None if name.startswith("[[") else name,  # [[global:guest]], and former users
        date=post.get("timestampISO"),
        parent=post.get("toPid"),
        permalink=base and f"{base}/post/{quote(str(post['pid']), safe='')}",
    )
