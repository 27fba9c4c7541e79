"""Sizes and kinds that no real page has. Such a response is refused before it costs much."""

from collections.abc import Sized

MAX_PAGE_BYTES = 20 * 2**20
MAX_TAGS = 1_000_000
MAX_POSTS = 20_000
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
    """Refuse a page with too many tags."""
    if len(markup) > MAX_TAGS:
        _check(markup.count(b"<"), MAX_TAGS, "tags")


def check_posts(posts: Sized) -> None:
    """Refuse a page with too many posts."""
    _check(len(posts), MAX_POSTS, "posts")
