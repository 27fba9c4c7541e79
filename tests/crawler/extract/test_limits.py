"""Extreme pages, read from files in a process with a cap on its memory and time."""

import json
import sys

import pytest

from ugcmill.core.records import Page
from ugcmill.crawler.extract import limits
from ugcmill.crawler.extract.page import extract

growth = pytest.importorskip("benchmarks.growth", reason="the caps are POSIX's")
BELOW = {
    "5,000 comments": "stored: 5,000",
    "1,000 nested replies": "stored: 1,000",
    "a post of 1 MB": "stored: 2",
    "a sitemap of 50,000 URLs": "listing: 50,000",
}
PAST = {
    "10,000 nested elements": "nested over 2,048 deep",
    "2,000,000 tags": "over 1,000,000 tags",
    "25,000 comments": "over 20,000 posts",
    "a sitemap of 400,000 URLs": "lists over 50,000 URLs",
    "a feed of 400,000 items": "lists over 50,000 URLs",
    "a gzip bomb as a file": "over 20 MB",
    "a gzip bomb as a sitemap": "over 50 MB unpacked",
    "a gzip bomb in a WARC": "over 20 MB",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_large_pages_are_read_and_extreme_ones_refused_within_the_caps():
    contents = [growth.BELOW[name](10) for name in BELOW] + [growth.PAST[name]() for name in PAST]
    results = [result for _, result in growth.capped_costs(*contents)]
    assert results == [*BELOW.values(), *(f"too_large: {why}" for why in PAST.values())]


def test_a_tag_with_too_many_attributes_is_refused_and_one_with_a_long_value_is_not():
    names = " ".join(f"a{n}" for n in range(limits.MAX_ATTRIBUTES + 1))
    many, long = (
        extract(Page("http://a.example/", f"<p {within}>The lid sticks on mine.</p>".encode()))
        for within in (names, f'title="{names} > {names}"')
    )
    assert many.trouble.detail == "over 10,000 attributes in one tag"
    assert long.verdict.outcome != "too_large"


def platform_posts(count):
    post = '<li class="message"><blockquote class="messageText">Post {}</blockquote></li>'
    return "".join(map(post.format, range(count)))


def linked_posts(count):
    posts = [{"@type": "Comment", "text": f"Post {n}"} for n in range(count)]
    return f'<script type="application/ld+json">{json.dumps(posts)}</script>'


def interface_posts(count):
    posts = [{"id": n + 8, "text": f"Post {n}", "children": []} for n in range(count - 1)]
    return json.dumps({"id": 7, "title": "Ask", "text": "First", "children": posts})


@pytest.mark.parametrize("posts", [platform_posts, linked_posts, interface_posts])
def test_the_limit_on_posts_holds_however_they_are_found(posts, monkeypatch):
    monkeypatch.setattr(limits, "MAX_POSTS", 5)
    at, past = (extract(Page("http://a.example/api/v1/items/7", posts(n).encode())) for n in (5, 6))
    assert (len(at.blocks), past.blocks, past.trouble.detail) == (5, (), "over 5 posts")
