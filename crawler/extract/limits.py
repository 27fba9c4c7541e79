"""Sizes that no real page reaches. Past one, a page is refused before it costs much."""

from collections.abc import Sized

MAX_TAGS = 1_000_000
MAX_POSTS = 20_000


class TooLargeError(Exception):
    """Its message names the limit."""


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise TooLargeError(f"over {limit:,} {what}")


def check_tags(markup: bytes) -> None:
    if len(markup) > MAX_TAGS:
        _check(markup.count(b"<"), MAX_TAGS, "tags")


def check_posts(posts: Sized) -> None:
    _check(len(posts), MAX_POSTS, "posts")
