"""Discourse: a topic gives 20 posts and the ids of all; the rest come 20 at a time."""

import re
from typing import Any

from ugcmill.core.batches import batched
from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.sources.base import ApiThread, HtmlPage, Route, Source, api_post

BATCH = 20
REGULAR_POST = 1  # other types are notices: "closed this topic"
_TOPIC = re.compile(r"(.+?)/t/(?:[^/?]*[^/?\d][^/?]*/)?(\d+)(?=/|$|\?|\.json)")
_GENERATOR = re.compile(r"<meta name=.?generator.? content=.?Discourse")
_EMPLOYEE = re.compile(r"\b(?:staff|team|employee)\b", re.IGNORECASE)
_AFTER = re.compile(r"[?&]post_number=(\d+)")


class Discourse(Source):
    name = "discourse"

    def route(self, page: HtmlPage) -> Route | None:
        # Always: even a short topic's HTML does not say who answers whom.
        topic = _TOPIC.match(page.document.url)
        if topic and _GENERATOR.search(page.document.html):
            return Route(f"{topic[1]}/t/{topic[2]}.json")
        return None

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        if not (found := _TOPIC.match(page.url)) or "post_stream" not in data:
            return None
        base, number = found.groups()
        url, stream = f"{base}/t/{number}", data["post_stream"]
        given = stream["posts"]
        shown = [
            post
            for post in given
            if post.get("post_type", REGULAR_POST) == REGULAR_POST
            and not (post.get("hidden") or post.get("user_deleted"))
        ]
        have = {post["id"] for post in given}
        missing = [int(id_) for id_ in stream.get("stream", ()) if id_ not in have]
        batches = batched(missing, BATCH)
        # A topic of 10,000 posts lists no ids, so we ask for what follows, until nothing does.
        after, count = _AFTER.search(page.url), int(data.get("posts_count") or 0)
        by_cursor = after or ("stream" not in stream and count > len(given))
        by_cursor = by_cursor or stream.get("isMegaTopic")
        last = max((int(post["post_number"]) for post in given), default=0)
        goes_on = by_cursor and last > int(after[1] if after else 0)
        return ApiThread(
            url,
            [_post(post, base, number) for post in shown],
            data.get("title"),
            stated_posts=count or None,
            positions=[int(post["post_number"]) for post in shown],
            next_url=f"{url}/posts.json?post_number={last}&asc=true" if goes_on else None,
            more_urls=[
                f"{url}/posts.json?" + "&".join(f"post_ids%5B%5D={id_}" for id_ in batch)
                for batch in batches
            ],
            resume_url=None if goes_on else page.url if by_cursor else f"{url}.json",
        )


def _post(post: Any, base: str, topic: str) -> Post:
    return api_post(
        Kind.POST,
        post["post_number"],
        post.get("cooked"),
        author=post.get("username"),
        date=post.get("created_at"),
        parent=post.get("reply_to_post_number"),
        permalink=f"{base}/t/{post.get('topic_slug') or '-'}/{topic}/{post['post_number']}",
        # Volunteer moderators count as staff in Discourse, so the title must say so too.
        staff=bool(post.get("staff") and _EMPLOYEE.search(str(post.get("user_title")))),
    )
