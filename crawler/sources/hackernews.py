"""Hacker News, through Algolia: one response holds a story's whole tree."""

import re
from html import unescape
from typing import Any

from ugcmill.core.records import Kind, Page
from ugcmill.core.text.topic import Topic
from ugcmill.crawler.sources.base import (
    ApiThread,
    Client,
    HtmlPage,
    Results,
    Route,
    Source,
    api_post,
)

_ITEM = re.compile(r"https?://news\.ycombinator\.com/item\?id=(\d+)")
_ON_STORY = re.compile(r"class=.onstory.>[^<]*<a href=.item\?id=(\d+)")
_TEXTS = ("title", "story_text", "comment_text")


def _item_url(item: Any) -> str:
    return f"https://news.ycombinator.com/item?id={int(item)}"


class HackerNews(Source):
    name = "hackernews"
    default_url = "https://hn.algolia.com"

    def _tree_url(self, story: Any) -> str:
        return f"{self.base_url}/api/v1/items/{int(story)}"

    async def search(
        self, client: Client, query: str, lang: str | None, cursor: str | None
    ) -> Results:
        number = int(cursor or 0)
        params = {"query": query, "tags": "(story,comment)", "typoTolerance": "false"}
        paging = {"page": str(number), "hitsPerPage": "50"}
        data = await client.get(f"{self.base_url}/api/v1/search", params | paging)
        # Algolia also matches authors' names, and the last word as a prefix.
        topic = Topic([query])
        urls = [
            self._tree_url(hit.get("story_id") or hit["objectID"])
            for hit in data["hits"]
            if hit.get("num_comments") != 0 or hit.get("story_text")
            if topic.matches(unescape(" ".join(hit.get(name) or "" for name in _TEXTS)))
        ]
        return Results(urls, str(number + 1) if number + 1 < data.get("nbPages", 0) else None)

    def route(self, page: HtmlPage) -> Route | None:
        if not (item := _ITEM.match(page.document.url)):
            return None
        if story := _ON_STORY.search(page.document.html):  # the page of one comment
            return Route(self._tree_url(story[1]), _item_url(story[1]))
        return Route(self._tree_url(item[1]) if "morelink" in page.document.html else None)

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        if "/api/v1/items/" not in page.url or "children" not in data:
            return None
        story = data.get("story_id") or data["id"]
        posts = []
        waiting = [data]
        while waiting:  # depth first, without recursion: replies nest hundreds deep
            item = waiting.pop()
            waiting += sorted(item.get("children") or (), key=lambda child: -child["id"])
            post = api_post(
                Kind.POST if item["id"] == story else Kind.COMMENT,
                item["id"],
                item.get("text"),
                author=item.get("author"),
                date=item.get("created_at"),
                # As on the page, a comment on the story itself has no parent.
                parent=item.get("parent_id") if item.get("parent_id") != story else None,
                permalink=_item_url(item["id"]),
            )
            if post.text not in ("", "[deleted]", "[flagged]", "[dead]"):
                posts.append(post)
        positions = range(1, len(posts) + 1)
        return ApiThread(
            _item_url(story), posts, data.get("title"), positions=positions, resume_url=page.url
        )
