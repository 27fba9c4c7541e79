"""Extraction through the sources: an API's JSON, the data in a page, and a page's way to an API."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from ugcmill.core.extraction import Extraction, Rules, Thread
from ugcmill.core.formatting import storable
from ugcmill.core.links import Follow, Link, LinkRole
from ugcmill.core.records import Page
from ugcmill.core.text.language import page_language
from ugcmill.core.urls import clean_url
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.ids import post_blocks, thread_id
from ugcmill.crawler.extract.limits import check_posts
from ugcmill.crawler.extract.links.url_patterns import address
from ugcmill.crawler.extract.records import Content, Post
from ugcmill.crawler.sources.base import SHAPE_ERRORS, ApiThread, HtmlPage, Route, Source
from ugcmill.crawler.sources.registry import sources_with

BY_EMBEDDED_DATA = "embedded data"
MAX_STATED_POSTS = 10_000_000
MAX_POSITION = 2**31 - 1  # as the database holds it
_EPOCH = 1_600_000_000  # positions by date count seconds from here, in either direction

T = TypeVar("T")


def _first(method: str, call: Callable[[Source], T | None]) -> T | None:
    """The first source's answer. A site can put JSON of any shape where a platform has its own."""
    for source in sources_with(method):
        with suppress(*SHAPE_ERRORS):
            if answer := call(source):
                return answer
    return None


def find_route(page: HtmlPage) -> Route | None:
    """Ask the sources where an API has the posts of an HTML page."""
    return _first("route", lambda source: source.route(page))


def read_embedded(document: Document) -> tuple[Content, int | None] | None:
    """Read the posts that a page carries as data, and how many it says that its thread has."""
    found = _first("embedded", lambda source: source.embedded(document))
    if not found or not (posts := [post for post in found.posts if post.text]):
        return None
    check_posts(posts)
    lang = _language(posts, found.lang or document.declared_lang)
    posts = [replace(post, found_by=BY_EMBEDDED_DATA) for post in posts]
    return Content(posts, lang=lang, title=_title(found)), _stated(found)


def extract_json(page: Page, rules: Rules) -> Extraction | None:
    """Extract an API's response. Gives None if no source knows it."""
    try:
        data = json.loads(page.body)
    except SHAPE_ERRORS:
        return None
    if not (found := _first("parse", lambda source: source.parse(page, data))):
        return None
    check_posts(found.posts)
    if rules.thread:
        id_, url = rules.thread.id, rules.thread.url
    elif found.url:
        id_, url = thread_id(found.key or address(found.url).key), found.url
    else:
        return Extraction()
    places = found.positions or [_place_by_date(post) for post in found.posts]
    placed = [(post, at) for post, at in zip(found.posts, places, strict=True) if post.text]
    posts = [post for post, _ in placed]
    lang = (rules.thread and rules.thread.lang) or _language(posts, found.lang)
    resume_url = found.resume_url and clean_url(found.resume_url)
    thread = Thread(id_, url, _title(found), lang, _stated(found), 0, resume_url)
    positions = [max(-MAX_POSITION, min(at, MAX_POSITION)) for _, at in placed]
    body = None if found.stored_json is None else json.dumps(found.stored_json).encode()
    blocks = tuple(post_blocks(page.url, thread, posts, positions))
    links = () if rules.follow is Follow.NONE else _links(found)
    return Extraction(thread, blocks, links, stored_body=body)


def _links(found: ApiThread) -> tuple[Link, ...]:
    urls = [(url, False) for url in found.more_urls] + [(found.next_url or "", True)]
    return tuple(
        Link(clean, LinkRole.INTERFACE, is_next=is_next)
        for url, is_next in urls
        if (clean := clean_url(url))
    )


def _place_by_date(post: Post) -> int:
    if not post.date:
        return MAX_POSITION
    return int(datetime.fromisoformat(post.date).timestamp()) - _EPOCH


def _language(posts: list[Post], declared: str | None) -> str | None:
    code = re.match(r"[a-z]{2}\b", str(declared or "").lower())
    sample = storable(" ".join(post.own_text[:200] for post in posts[:10]))
    return page_language(sample, code[0] if code else None)


def _title(found: ApiThread) -> str | None:
    return storable(str(found.title)) if found.title else None


def _stated(found: ApiThread) -> int | None:
    stated = found.stated_posts
    return stated if isinstance(stated, int) and 0 <= stated < MAX_STATED_POSTS else None
