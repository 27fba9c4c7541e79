"""WordPress: a post's comments from the REST API, oldest first."""

import re
from html import unescape
from typing import Any

from w3lib.url import add_or_replace_parameter, url_query_parameter

from ugcmill.core.records import Kind, Page
from ugcmill.core.urls import same_host
from ugcmill.crawler.sources.base import ApiThread, HtmlPage, Route, Source, api_post, web_link

BATCH = 100
OVERLAP = 20  # a rerun starts this far back, since deletions move later comments forward
_ROOT_HEADER = re.compile(r"<([^<>]+)>;\s*rel=.https?://api\.w\.org/")
_ROOT_LINK = re.compile(r"<link rel=.https?://api\.w\.org/. href=.([^\"'>]+)")
_POST_ID = re.compile(
    r"wp/v2/(?:posts|pages)/(\d+)|name=.comment_post_ID. value=.(\d+)"
    r"|shortlink. href=[^>]{1,500}\?p=(\d+)"
)
_PRODUCT = re.compile(r"single-product\b|woocommerce-Reviews|wp/v2/product/|<li class=.review ")


class WordPress(Source):
    name = "wordpress"

    def route(self, page: HtmlPage) -> Route | None:
        if not page.partial:
            return None
        document, header = page.document, page.headers.get("link", "")
        root = _ROOT_HEADER.search(header) or _ROOT_LINK.search(document.html)
        post = root and (_POST_ID.search(header) or _POST_ID.search(document.html))
        if not root or not post or not (base := document.link(unescape(root[1]))):
            return None
        # To guests the API shows plain comments only: of a shop's reviews, just the replies.
        if any(shown.rating for shown in page.posts) or _PRODUCT.search(document.html):
            return None
        # Without pretty links the root is /index.php?rest_route=/
        query = f"post={post[post.lastindex or 0]}&per_page={BATCH}&order=asc&orderby=id&offset=0"
        return Route(f"{base.rstrip('/')}/wp/v2/comments{'&' if '?' in base else '?'}{query}")

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        is_ours = re.search(r"wp(?:/|%2F)v2(?:/|%2F)comments", page.url)
        if not is_ours or not isinstance(data, list):
            return None
        posts = [
            api_post(
                Kind.COMMENT,
                comment["id"],
                comment["content"]["rendered"],
                author=unescape(comment.get("author_name") or ""),
                date=comment.get("date_gmt"),
                parent=comment.get("parent"),
                permalink=web_link(comment.get("link")),
            )
            for comment in data
        ]
        # Some hosts give fewer than we ask for.
        reached = int(url_query_parameter(page.url, "offset") or 0) + len(data)
        total = page.headers.get("x-wp-total", "")
        end = int(total) if total.isdecimal() else reached + (len(data) == BATCH)
        links = (post.permalink for post in posts if post.permalink)

        def starting_at(start: int) -> str:
            return add_or_replace_parameter(page.url, "offset", str(max(start, 0)))

        return ApiThread(
            next((link for link in links if same_host(link, page.url)), None),
            posts,
            stated_posts=end if total.isdecimal() else None,
            positions=[int(comment["id"]) for comment in data],
            next_url=starting_at(reached) if data and reached < end else None,
            resume_url=starting_at(end - OVERLAP),
        )
