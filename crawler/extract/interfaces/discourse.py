"""Discourse: a topic gives 20 posts and the ids of all; the rest come 20 at a time."""

import re
from typing import Any

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.interfaces.reply import Reply, Route, Shown, post_of

BATCH = 20
REGULAR_POST = 1  # other types are notices: "closed this topic"
_TOPIC = re.compile(r"(.+?)/t/(?:[^/?]*[^/?\d][^/?]*/)?(\d+)(?=/|$|\?|\.json)")
_GENERATOR = re.compile(r"<meta name=.?generator.? content=.?Discourse")
_EMPLOYEE = re.compile(r"\b(?:staff|team|employee)\b", re.IGNORECASE)


def route(shown: Shown) -> Route | None:
    # Always: even a short topic's HTML does not say who answers whom.
    topic = _TOPIC.match(shown.document.url)
    if topic and _GENERATOR.search(shown.document.html):
        return Route(f"{topic[1]}/t/{topic[2]}.json")
    return None


def read(page: Page, data: Any) -> Reply | None:
    found = _TOPIC.match(page.url)
    if not found or not isinstance(data, dict) or "post_stream" not in data:
        return None
    base, number = found.groups()
    given = data["post_stream"]["posts"]
    posts = [
        post_of(
            Kind.POST,
            post["post_number"],
            post.get("cooked"),
            post.get("reply_to_post_number"),
            post.get("created_at"),
            author=str(post.get("username") or "") or None,
            permalink=f"{base}/t/{post.get('topic_slug') or '-'}/{number}/{post['post_number']}",
            # Volunteer moderators count as staff in Discourse, so the title must say so too.
            staff=bool(post.get("staff") and _EMPLOYEE.search(str(post.get("user_title")))),
        )
        for post in given
        if post.get("post_type", REGULAR_POST) == REGULAR_POST
        and not (post.get("hidden") or post.get("user_deleted"))
    ]
    have = {post["id"] for post in given}
    missing = [int(id_) for id_ in data["post_stream"].get("stream", ()) if id_ not in have]
    batches = (missing[start : start + BATCH] for start in range(0, len(missing), BATCH))
    more = [
        f"{base}/t/{number}/posts.json?" + "&".join(f"post_ids%5B%5D={id_}" for id_ in batch)
        for batch in batches
    ]
    title, count = data.get("title"), data.get("posts_count")
    thread_url = f"{base}/t/{number}"
    return Reply(
        thread_url, posts, f"{thread_url}.json", title and str(title), count and int(count), more
    )
