"""From a forum's index or a blog's front page to its threads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ugcmill.core.links import Link, LinkRole
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.links.anchors import Anchor
from ugcmill.crawler.extract.links.pagination import Paging, other_pages
from ugcmill.crawler.extract.links.url_patterns import (
    address,
    is_article,
    is_section,
    is_thread,
    is_trap,
    locates_post,
)
from ugcmill.crawler.extract.records import Content
from ugcmill.crawler.extract.walls import THIN

_FORUM_HREF = re.compile(
    r"topic|thread|thema|forum|board|discussion|question|categor|/[tcd]/|td-p|item\?"
)
_FORUM_URL = re.compile(r"forum|board|community|discuss", re.IGNORECASE)
_NOT_A_STORY = re.compile(r"/(?:tags?|categor(?:y|ies)|author|products?|collections?)/")
_FRONT = re.compile(
    r"[^/]+(?:/\w\w)?|.*/(?:blogs?|news|posts|articles|stories|archives?|\d{4}/\d\d)"
    r"|.*/(?:tags?|categor(?:y|ies)|author|blogs)/[^/]+|[^/]+\?(?:cat|tag|m)=[^&]*"
)


@dataclass(frozen=True, slots=True)
class Listing:
    links: tuple[Link, ...]
    of_forum: bool  # then its text is only titles and counts


def may_be_listing(url: str) -> bool:
    """Tell whether a URL may be that of an index."""
    return url.startswith("http") and (is_section(url) or not (is_thread(url) or is_article(url)))


def _targets(document: Document, anchors: Sequence[Anchor]) -> dict[str, str]:
    """Each URL on the host, with the longest text that leads to it."""
    texts: dict[str, str] = {}
    for anchor in anchors:
        if (url := anchor.url(document)) and not is_trap(url):
            texts[url] = max(texts.get(url, ""), anchor.text, key=len)
    return texts


def _one_each(targets: dict[str, str], role: LinkRole, own_key: str) -> list[Link]:
    """An index links to a thread's first page, last page and last post; one is enough."""
    groups: dict[str, list[str]] = {}
    for url in targets:
        groups.setdefault(address(url).key, []).append(url)
    groups.pop(own_key, None)
    return [
        Link(
            min(urls, key=lambda url: (locates_post(url), address(url).page_number, len(url))),
            role,
            max((targets[url] for url in urls), key=len),
        )
        for urls in groups.values()
    ]


def read_listing(
    document: Document, paging: Paging, anchors: Sequence[Anchor], content: Content
) -> Listing | None:
    """Read the links of an index. Give None for a thread or an article."""
    url, own_key = document.url, paging.address.key
    if not may_be_listing(url) or paging.address.numbered:
        return None
    if content.posts and (is_article(url) or locates_post(url) or not _FORUM_URL.search(url)):
        return None
    candidates = _targets(document, [a for a in anchors if _FORUM_HREF.search(a.href)])
    threads = _one_each(
        {u: t for u, t in candidates.items() if is_thread(u)}, LinkRole.THREAD, own_key
    )
    sections = _one_each(
        {u: t for u, t in candidates.items() if is_section(u)}, LinkRole.INDEX, own_key
    )
    # An index's rows, each with a name and a date, may pass for posts. But each leads to a thread.
    if len(content.posts) > len(threads):
        return None
    if is_section(url) and threads:  # the menu names every section; the user chose this one
        sections = [link for link in sections if address(link.url).key.startswith(own_key + "/")]
    forum = bool(_FORUM_URL.search(url)) or any(address(link.url).numbered for link in threads)
    if not forum or not (threads or sections):
        headlines = _targets(document, [anchor for anchor in anchors if anchor.headline])
        stories = {u: t for u, t in headlines.items() if not _NOT_A_STORY.search(u)}
        threads, sections, forum = _one_each(stories, LinkRole.THREAD, own_key), [], False
        # An article has headlines around it too, so it takes a front's URL or little else.
        little_else = len(threads) >= 5 and sum(map(len, content.passages)) < THIN
        if not (little_else or (threads and _FRONT.fullmatch(own_key))):
            return None
    further = (
        replace(link, role=LinkRole.INDEX) for link in other_pages(document, paging, anchors)
    )
    bare = forum and (is_section(url) or bool(_FORUM_URL.search(url)) or len(threads) >= 15)
    return Listing((*threads, *sections, *further), bare)


def site_links(document: Document, anchors: Sequence[Anchor]) -> list[Link]:
    """List the links that `--follow site` takes from a page."""
    targets = _targets(document, anchors)
    whole = {u: t for u, t in targets.items() if not locates_post(u) and u != document.url}
    return [
        Link(url, LinkRole.SITE, text)
        for url, text in whole.items()
        if not (is_thread(url) and address(url).page_number)  # a thread leads to its own pages
    ]
