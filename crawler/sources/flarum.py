"""Flarum: a discussion's page carries its posts as JSON:API data, and the API has the rest."""

import json
import re
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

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

BATCH = 50  # the most that the API gives
OVERLAP = 10  # a rerun starts this far back, since deletions move later posts forward
_DISCUSSION = re.compile(r"(.+?)/d/(\d+)")
_OLDER_PAYLOAD = "flarum.core.app.load({"
_MENTION = re.compile(r"<a\b(?=[^<>]*\bPostMention\b)[^<>]*\bdata-id=.(\d+)")


class Flarum(Source):
    name = "flarum"

    def embedded(self, document: Document) -> ApiThread | None:
        found = _DISCUSSION.match(document.canonical or "") or _DISCUSSION.match(document.url)
        payload = _payload(document)
        if not payload or (discussion := payload["apiDocument"]["data"])["type"] != "discussions":
            return None
        included, about = payload["apiDocument"]["included"], discussion["attributes"]
        comments = _comments(included, discussion["id"])
        url = found and f"{found[1]}/d/{discussion['id']}"
        posts = _posts(comments, included, url)
        return ApiThread(url, posts, about.get("title"), stated_posts=about.get("commentCount"))

    def route(self, page: HtmlPage) -> Route | None:
        found = _DISCUSSION.match(page.document.url)
        if not found or not re.search(r"flarum-(?:loading|json-payload)", page.document.html):
            return None
        is_whole = not page.partial and page.posts and all(p.source_id for p in page.posts)
        return Route(None if is_whole else _api_url(found[1], found[2], 0))

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        base, is_ours, _ = page.url.partition("/api/posts?")
        if not is_ours:
            return None
        params = parse_qs(urlsplit(page.url).query)
        discussion = params["filter[discussion]"][0]
        reached = int(params.get("page[offset]", ["0"])[0]) + len(data["data"])
        comments = _comments(data["data"], discussion)
        goes_on = data["data"] and (data.get("links") or {}).get("next")
        return ApiThread(
            url := f"{base}/d/{discussion}",
            _posts(comments, data.get("included") or (), url),
            positions=[int(comment["attributes"]["number"]) for comment in comments],
            next_url=_api_url(base, discussion, reached) if goes_on else None,
            resume_url=None if goes_on else _api_url(base, discussion, max(reached - OVERLAP, 0)),
        )


def _payload(document: Document) -> Any:
    """The data that the page's script starts from. Older releases pass it in a call."""
    if payload := script_json(document, "flarum-json-payload"):
        return payload
    html, at = document.html, document.html.find(_OLDER_PAYLOAD)
    return json.JSONDecoder().raw_decode(html, html.index("{", at))[0] if at >= 0 else None


def _api_url(base: str, discussion: str, offset: int) -> str:
    paging = {"page[offset]": offset, "page[limit]": BATCH}
    params = {"filter[discussion]": discussion, "sort": "number", **paging}
    return f"{base}/api/posts?{urlencode(params)}"


def _related(resource: Any, name: str) -> str | None:
    related = ((resource.get("relationships") or {}).get(name) or {}).get("data")
    return str(related["id"]) if related else None


def _comments(resources: Any, discussion: Any) -> list[Any]:
    """List a discussion's own visible comments, without events such as a renaming."""
    comments = (
        resource
        for resource in resources
        if resource["type"] == "posts"
        and _related(resource, "discussion") in (None, str(discussion))
        and (resource.get("attributes") or {}).get("contentHtml")
        and not resource["attributes"].get("isHidden")
    )
    return sorted(comments, key=lambda comment: int(comment["attributes"]["number"]))


def _posts(comments: list[Any], included: Any, url: str | None) -> list[Post]:
    users = {str(r["id"]): r.get("attributes") or {} for r in included if r["type"] == "users"}

    def post(comment: Any) -> Post:
        about, user = comment["attributes"], users.get(_related(comment, "user") or "", {})
        mention = _MENTION.search(about["contentHtml"])
        return api_post(
            Kind.POST,
            comment["id"],
            about["contentHtml"],
            author=user.get("displayName") or user.get("username"),
            date=about.get("createdAt"),
            parent=mention and mention[1],
            permalink=url and f"{url}/{about['number']}",
        )

    return list(map(post, comments))
