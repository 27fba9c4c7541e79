"""Sizes and kinds that no real page has. Such a response is refused before it costs much."""

import re
from collections.abc import Sized

MAX_PAGE_BYTES = 20 * 2**20
MAX_TAGS = 1_000_000
MAX_POSTS = 20_000
MAX_ATTRIBUTES = 10_000  # of one element; the parser's time grows with their square
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))?+"""
_CROWDED_TAG = re.compile(rb"<[a-zA-Z][^\s/>]*+(?:%b){%d}+" % (_ATTRIBUTE, MAX_ATTRIBUTES + 1))
_TEXTUAL = ("html", "xml", "json", "text/plain", "gzip", "octet-stream")


class TooLargeError(Exception):
    """Its message names the limit."""


def may_be_readable(content_type: str) -> bool:
    """Tell whether a content type may be text that we can extract from."""
    return not content_type or any(kind in content_type.lower() for kind in _TEXTUAL)


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"over {limit:,} {what}")


def check_tags(markup: bytes) -> None:
    """Refuse a page with too many tags, or with too many attributes in one."""
    if len(markup) > MAX_TAGS:
        _check(markup.count(b"<"), MAX_TAGS, "tags")
    # Such a tag is longer than a step, so it is the last to open before one of them ends.
    steps = range(0, len(markup), MAX_ATTRIBUTES)
    starts = (markup.rfind(b"<", at, at + MAX_ATTRIBUTES) for at in steps)
    if any(at >= 0 and _CROWDED_TAG.match(markup, at, at + 2**20) for at in starts):
        raise TooLargeError(f"over {MAX_ATTRIBUTES:,} attributes in one tag")


def check_posts(posts: Sized) -> None:
    """Refuse a page with too many posts."""
    _check(len(posts), MAX_POSTS, "posts")
