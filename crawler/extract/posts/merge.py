"""One list of posts from those that a page shows and those that its JSON states."""

import re
from collections.abc import Iterable
from itertools import islice

from ugcmill.core.records import Kind
from ugcmill.crawler.extract.dates import ANY_CALENDAR, has_clock, is_absolute, read_date
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.limits import MAX_POSTS, check_posts
from ugcmill.crawler.extract.posts.clean_text import is_stub
from ugcmill.crawler.extract.posts.source_ids import post_address
from ugcmill.crawler.extract.records import Post

FINGERPRINT = 40  # letters


def _fingerprints(text: str) -> list[str]:
    """How a text starts, with and without its first paragraph, which may be a headline."""
    starts = (text[:200], text.partition("\n\n")[2][:200])
    return [key for start in starts if (key := re.sub(r"[\W_]+", "", start).lower()[:FINGERPRINT])]


def merge(posts: list[Post], stated: Iterable[Post], document: Document) -> list[Post]:
    """Structured data may hold only some posts, or more than the page shows."""
    if not (stated := list(islice(stated, MAX_POSTS + 1))):
        return posts
    check_posts(stated)
    known: dict[str, Post] = {}
    for post in posts:
        known |= dict.fromkeys(_fingerprints(post.text) + _fingerprints(post.own_text), post)
    # Where the texts differ, as by a picture or a translation, the byline shows the same post.
    said = {id(known[key]) for post in stated for key in _fingerprints(post.text) if key in known}
    signed = {_byline(post): post for post in posts if id(post) not in said}
    twins: dict[int, Post] = {}
    openers: list[Post] = []
    others: list[Post] = []
    for post in stated:
        keys = _fingerprints(post.text)
        alike = (known[key] for key in keys if key in known)
        twin = next((t for t in alike if len(post.text) > 60 or not _differ(t, post)), None)
        if not twin and all(byline := _byline(post)):
            twin = signed.pop(byline, None)
        twins[id(post)] = twin or post
        post.parent = twins.get(id(post.parent))
        post.permalink = post_address(document, post.permalink)
        if twin:
            if post.author and (not twin.author or post.kind is Kind.REVIEW):
                twin.author = post.author
            twin.rating = twin.rating or post.rating
            if post.date and (not twin.date or _exactness(post.date) >= _exactness(twin.date)):
                twin.date = post.date
            if len(post.text) > len(twin.text) and twin.text.endswith(("...", "…")):
                twin.text, twin.own_text = post.text, post.own_text
        elif not is_stub(post.text):
            known |= dict.fromkeys(keys, post)
            (openers if post.kind is Kind.POST and len(twins) == 1 else others).append(post)
    return openers + posts + others


def _byline(post: Post) -> tuple[str, str]:
    day = read_date(post.date, ANY_CALENDAR) if post.date and post.author else None
    return (post.author or "").casefold(), day.iso[:10] if day else ""


def _exactness(date: str) -> tuple[bool, bool]:
    return is_absolute(date), has_clock(date)


def _differ(one: Post, other: Post) -> bool:
    """Two people may well both write "Great product"."""
    if not one.author or not other.author:
        return False
    return one.author[:3].casefold() != other.author[:3].casefold()
