"""Hacker News, through Algolia: one reply holds a story's whole tree."""

import re
from typing import Any

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.interfaces.reply import Reply, Route, Shown, post_of

ALGOLIA = "https://hn.algolia.com"
_ITEM = re.compile(r"https?://news\.ycombinator\.com/item\?id=(\d+)")
_ON_STORY = re.compile(r"class=.onstory.>[^<]*<a href=.item\?id=(\d+)")


def item_url(item: Any) -> str:
    return f"https://news.ycombinator.com/item?id={int(item)}"


def tree_url(story: Any, base_url: str = ALGOLIA) -> str:
    return f"{base_url}/api/v1/items/{int(story)}"


def route(shown: Shown) -> Route | None:
    if not (item := _ITEM.match(shown.document.url)):
        return None
    if story := _ON_STORY.search(shown.document.html):  # the page of one comment
        return Route(tree_url(story[1]), item_url(story[1]))
    return Route(tree_url(item[1]) if "morelink" in shown.document.html else None)


def read(page: Page, data: Any) -> Reply | None:
    if "/api/v1/items/" not in page.url or not isinstance(data, dict) or "children" not in data:
        return None
    story = data.get("story_id") or data["id"]
    posts = []
    waiting = [data]
    while waiting:  # depth first, without recursion: replies nest hundreds deep
        item = waiting.pop()
        waiting += sorted(item.get("children") or (), key=lambda child: -child["id"])
        # As on the page, a comment on the story itself has no parent.
        parent = item.get("parent_id") if item.get("parent_id") != story else None
        text = item.get("text") or ""
        if text not in ("[deleted]", "[flagged]", "[dead]"):
            posts.append(
                post_of(
                    Kind.POST if item["id"] == story else Kind.COMMENT,
                    item["id"],
                    text,
                    parent,
                    item.get("created_at"),
                    author=str(item.get("author") or "") or None,
                    permalink=item_url(item["id"]),
                )
            )
    title = data.get("title")
    return Reply(item_url(story), posts, page.url, title and str(title), in_reading_order=True)
