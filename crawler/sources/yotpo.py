"""Yotpo: the reviews that a widget loads into a shop's product page, newest first."""

import re
from collections import Counter
from collections.abc import Iterator
from html import unescape
from typing import Any
from urllib.parse import quote

from w3lib.url import add_or_replace_parameter

from ugcmill.core.records import Kind, Page
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import titled
from ugcmill.crawler.sources.base import ApiThread, HtmlPage, Route, Source, api_post, as_html

BATCH = 150  # the most that the API gives
# The shop's public id, in a script's address. Scripts write the slashes as \/ too.
_SHOP = re.compile(r"\.yotpo\.com\\?/(?:v1\\?/loader\\?/)?([A-Za-z0-9]{40})(?![A-Za-z0-9])")
_TAG = re.compile(r"<[a-z][^<>]*>")
_PRODUCT = re.compile(r"""data-(?:yotpo-)?product-id=["']?([^"'\s>]+)""")
_REVIEWS = re.compile(r"/v1/widget/\w+/products/[^/]+/reviews\.json")


class Yotpo(Source):
    name = "yotpo"
    default_url = "https://api-cdn.yotpo.com"

    def route(self, page: HtmlPage) -> Route | None:
        html = page.document.html
        shop = _SHOP.search(html) if ".yotpo.com" in html else None
        if not shop or not (product := _product(html)):
            return None
        path = f"/v1/widget/{shop[1]}/products/{quote(product, safe='')}/reviews.json"
        order = "sort=date&direction=desc"
        return Route(f"{self.base_url}{path}?page=1&per_page={BATCH}&{order}", is_widget=True)

    def parse(self, page: Page, data: Any) -> ApiThread | None:
        if not _REVIEWS.search(page.url):
            return None
        reviews, paging = data["response"]["reviews"], data["response"]["pagination"]
        number, total = int(paging["page"]), int(paging["total"])
        goes_on = reviews and number * int(paging["per_page"]) < total
        following = add_or_replace_parameter(page.url, "page", str(number + 1))
        return ApiThread(
            page.url.partition("?")[0],
            [post for review in reviews if not review.get("deleted") for post in _posts(review)],
            stated_posts=total,
            next_url=following if goes_on else None,
            resume_url=add_or_replace_parameter(page.url, "page", "1"),
        )


def _product(html: str) -> str | None:
    """The page's own product. The stars of related ones, and of a list's, are widgets too."""
    votes: Counter[str] = Counter()
    for tag in _TAG.findall(html):
        if "yotpo" in tag and (found := _PRODUCT.search(tag)):
            is_main = "yotpo-main-widget" in tag or "data-yotpo-description" in tag
            votes[unescape(found[1])] += 100 if is_main else 1
    ranked = votes.most_common(2)
    return ranked[0][0] if len(ranked) == 1 or (ranked and ranked[0][1] > ranked[1][1]) else None


def _posts(review: Any) -> Iterator[Post]:
    """A review, and the shop's answer. Their texts are plain, but with HTML's entities."""
    title, content = (unescape(review.get(name) or "") for name in ("title", "content"))
    yield api_post(
        Kind.REVIEW,
        review["id"],
        as_html(titled(title, content)),
        author=unescape((review.get("user") or {}).get("display_name") or ""),
        date=review.get("created_at"),
        rating=float(review["score"]) if review.get("score") in range(1, 6) else None,
    )
    if answer := review.get("comment"):
        yield api_post(
            Kind.COMMENT,
            f"{review['id']}:reply",
            as_html(unescape(answer.get("content") or "")),
            author=None,
            date=answer.get("created_at"),
            parent=review["id"],
            staff=True,
        )
