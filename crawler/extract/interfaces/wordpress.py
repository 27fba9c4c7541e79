"""WordPress: a post's comments from the REST interface, oldest first."""

import re
from html import unescape
from typing import Any

from w3lib.url import add_or_replace_parameter, url_query_parameter

from ugcmill.core.records import Kind, Page
from ugcmill.core.urls import same_host
from ugcmill.crawler.extract.interfaces.reply import Reply, Route, Shown, post_of

BATCH = 100
OVERLAP = 20  # a rerun starts this far back, since deletions move later comments forward
_ROOT_HEADER = re.compile(r"<([^>]+)>;\s*rel=.https?://api\.w\.org/")
_ROOT_LINK = re.compile(r"<link rel=.https?://api\.w\.org/. href=.([^\"'>]+)")
_POST_ID = re.compile(
    r"wp/v2/(?:posts|pages)/(\d+)|name=.comment_post_ID. value=.(\d+)"
    r"|shortlink. href=[^>]+\?p=(\d+)"
)


def route(shown: Shown) -> Route | None:
    if not shown.partial:
        return None
    document, header = shown.document, shown.headers.get("link", "")
    root = _ROOT_HEADER.search(header) or _ROOT_LINK.search(document.html)
    post = root and (_POST_ID.search(header) or _POST_ID.search(document.html))
    if not root or not post or not (base := document.link(unescape(root[1]))):
        return None
    # Without pretty links the root is /index.php?rest_route=/
    query = f"post={post[post.lastindex or 0]}&per_page={BATCH}&order=asc&orderby=id&offset=0"
    return Route(f"{base.rstrip('/')}/wp/v2/comments{'&' if '?' in base else '?'}{query}")


def read(page: Page, data: Any) -> Reply | None:
    if not re.search(r"wp(?:/|%2F)v2(?:/|%2F)comments", page.url) or not isinstance(data, list):
        return None
    posts = [
        post_of(
            Kind.COMMENT,
            comment["id"],
            comment["content"]["rendered"],
            comment.get("parent"),
            comment.get("date_gmt"),
            author=unescape(comment.get("author_name") or "") or None,
            permalink=link if re.match(r"https?://", link := comment.get("link") or "") else None,
        )
        for comment in data
    ]
    offset = int(url_query_parameter(page.url, "offset") or 0)
    total = page.headers.get("x-wp-total", "")
    end = int(total) if total.isdecimal() else offset + len(data) + (len(data) == BATCH)
    links = (post.permalink for post in posts if post.permalink)

    def starting_at(start: int) -> str:
        return add_or_replace_parameter(page.url, "offset", str(max(start, 0)))

    return Reply(
        thread_url=next((link for link in links if same_host(link, page.url)), None),
        posts=posts,
        resume_url=starting_at(end - OVERLAP),
        stated_posts=end if total.isdecimal() else None,
        more=[starting_at(offset + BATCH)] if data and offset + BATCH < end else [],
    )
