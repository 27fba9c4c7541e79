"""Which thread a page is part of, and where its other pages are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from lxml import etree

from ugcmill.core.extraction import Thread
from ugcmill.core.links import Link, LinkRole
from ugcmill.core.urls import clean_url, same_host
from ugcmill.crawler.extract.document import Document
from ugcmill.crawler.extract.links.anchors import MAX_ANCHORS, Anchor
from ugcmill.crawler.extract.links.url_patterns import (
    Address,
    address,
    is_article,
    is_trap,
    key_of,
    locates_post,
    location,
    without,
)

_NUMBERED_ANCHORS = etree.XPath("descendant::a[. >= 1][. < 100000][@href]")
_NUMBER = re.compile(r"(?:[?&;][\w\[\].-]{1,30}=|[/_,.-][a-zA-Z]{0,5})(\d{1,7})(?![\da-zA-Z])")
_COMMENT_PAGE = re.compile(r"comment-page-\d|[?&]cpage=\d")
_MAY_BE_PAGE = re.compile(r"pag|seite|start=|offset=|st=|pg=|/p\d|topic=", re.IGNORECASE)
_NAMES_THREAD = re.compile(
    r"(?:p|t|no|topic|thread|item|product|(?!last|max|since|after|before|from|start)\w*id)=",
    re.IGNORECASE,
)
_CURSOR_STEP = re.compile(r"/(?:after|before|cursor|from|next|older|more|offset)/[^/]+")
MAX_PAGE_LINKS = 60


@dataclass(frozen=True, slots=True)
class Paging:
    url: str  # the page's own, or the canonical one where that says more
    address: Address
    learned: tuple[Link, ...] = ()  # other pages, under a scheme that only this page showed
    thread: Thread | None = None  # whose pager led here, where the URL alone would not say so


def _own_url(document: Document) -> str:
    url, canonical = document.url, document.canonical
    if not canonical or url.startswith("file:"):
        return canonical or url
    if not same_host(url, canonical) or (address(url).numbered and not locates_post(url)):
        return url
    # Some sites call every page a copy of one, or drop the query that names the thread. So the
    # canonical URL must name something itself, or lack only fields without a number.
    theirs = address(canonical)
    path, _, query = address(url).key.partition("?")
    if theirs.numbered or (is_article(canonical) and not path.startswith(f"{theirs.key}/")):
        return canonical
    is_script = "." in path.rpartition("/")[2]  # or the front page
    return (
        canonical if theirs.key == path and not (is_script or re.search(r"\d|id=", query)) else url
    )


def _without_slugs(path: str) -> list[str]:
    """Where a step of the path numbers the thread, the pager may spell its title differently."""
    steps = path.split("/")
    is_numbered = any(step.isdecimal() and len(step) > 4 for step in steps[-2:])
    return [step for step in steps if not (is_numbered and step.count("-") > 2)]


def _extends(key: str, base: str) -> bool:
    """Whether a key is another with something added that names no thread, such as a cursor."""
    (path, _, query), (base_path, _, base_query) = key.partition("?"), base.partition("?")
    fields, base_fields = ({*q.split("&")} - {""} for q in (query, base_query))
    if not base_fields <= fields or any(map(_NAMES_THREAD.match, fields - base_fields)):
        return False
    return _without_slugs(path) == _without_slugs(base_path) or (
        path.startswith(base_path) and bool(_CURSOR_STEP.fullmatch(path, len(base_path)))
    )


def read_paging(document: Document, linked_from: Thread | None = None) -> Paging:
    """Tell which thread a page is part of, and which page of it."""
    paging = _own_paging(document)
    if not linked_from:
        return paging
    own, base = paging.address, address(linked_from.url)
    if _extends(own.key, base.key):
        # A cursor says nothing of the page's number, but the link to it was counted.
        has_cursor = _adds_cursor(document.url, linked_from.url)
        number = own.page_number or max(linked_from.page_number, 0) * has_cursor
    elif not (number := _number_added(document.url, base.key)):
        return paging
    found = replace(own, key=base.key, page_number=number)
    return replace(paging, address=found, thread=linked_from if own.key != base.key else None)


def _linked_thread(document: Document) -> str | None:
    """The key of the thread that a page's pager or title links to, if there is just one."""
    script = location(document.url).partition("?")[0]
    keys = set()
    for anchor in islice(document.tree.iter("a"), MAX_ANCHORS):
        label = anchor.text_content().strip()
        if label.isdecimal() or (len(label) > 3 and label in document.title):
            url = document.link(anchor.get("href"))
            if url and location(url).startswith(f"{script}?") and address(url).numbered:
                keys.add(address(url).key)
    return keys.pop() if len(keys) == 1 else None


def _own_paging(document: Document) -> Paging:
    url = _own_url(document)
    if locates_post(url) and not address(url).numbered and (key := _linked_thread(document)):
        return Paging(url, Address(key, 0, True))
    own = address(url)
    # Later pages often name the first as canonical.
    own = Address(own.key, own.page_number or address(document.url).page_number, own.numbered)
    return (None if own.numbered or own.page_number else _learn(document, url)) or Paging(url, own)


def _without_numbers(place: str) -> Iterator[tuple[str, int]]:
    for found in list(_NUMBER.finditer(place, max(place.find("/"), 0)))[-2:]:
        yield key_of(without(place, *found.span())), int(found[1])


def _number_added(url: str, key: str) -> int:
    """The number by which a URL differs from a key, as /help/2 does from /help. Or else 0."""
    return dict(_without_numbers(location(url))).get(key, 0)


def _learn(document: Document, url: str) -> Paging | None:
    """Links that read 2, 3, 4 and differ from this URL by that number show how a site pages."""
    own_key = address(url).key
    own_numbers = {own_key: 0} | dict(_without_numbers(location(document.url)))
    pages: dict[str, dict[str, int]] = {}
    first_pages: dict[str, str] = {}
    for anchor in _NUMBERED_ANCHORS(document.tree)[:MAX_PAGE_LINKS]:
        target = document.link(anchor.get("href").partition("#")[0])
        label = anchor.text_content().strip()
        if not target or not label.isdecimal() or not (target := clean_url(target)):
            continue
        shown, place = int(label), location(target)
        if shown == 1:
            first_pages[key_of(place)] = target
        for key, value in _without_numbers(place):
            offset = (
                shown > 1 and value % (shown - 1) == 0 and value // (shown - 1) in range(5, 101, 5)
            )
            if key in own_numbers and (value == shown or offset):
                pages.setdefault(key, {})[target] = value
    for key, found in pages.items():
        number = own_numbers[key]
        # A later page links to a first one that has no number. Without that link, the number
        # in our own URL may just as well name the thread.
        if number and key not in first_pages and number > max(found.values()) + 1:
            continue
        links = [
            Link(target, LinkRole.PAGE, page_number=n) for target, n in found.items() if n != number
        ]
        return Paging(url, Address(key, number, False), (*links, *_first(first_pages, key, number)))
    for key, number in own_numbers.items():
        if number and key in first_pages and (number == 2 or number in range(5, 101, 5)):
            return Paging(url, Address(key, number, False), _first(first_pages, key, number))
    return None


def _first(first_pages: dict[str, str], key: str, number: int) -> tuple[Link, ...]:
    return (Link(first_pages[key], LinkRole.PAGE),) if number and key in first_pages else ()


def _sorts_only(url: str) -> bool:
    return not is_trap(re.sub(r"(?<=[?&])(?:sort|order|direction|filter)\w*=[^&]*", "", url))


def _adds_cursor(url: str, other: str) -> bool:
    """Whether a URL with no page number is neither the other nor a thread's plain address."""
    place = location(url)
    return place != location(other) and ("?" in place or bool(_CURSOR_STEP.search(place)))


def other_pages(document: Document, paging: Paging, anchors: Sequence[Anchor]) -> list[Link]:
    """Find one link for each other page of the thread, earlier ones too."""
    own = paging.address
    # A link to a post opens some page of its thread, so its own number says nothing.
    here = -1 if locates_post(paging.url) and not own.page_number else own.page_number
    best = {link.page_number: link for link in paging.learned}
    for anchor in anchors:
        if not anchor.pages and not _MAY_BE_PAGE.search(anchor.href):
            continue
        url = anchor.url(document)
        if not url:
            continue
        theirs, is_step = address(url), anchor.onward or anchor.text.isdecimal()
        number = theirs.page_number
        if anchor.onward and not number and _number_added(url, own.key) == max(here, 1) + 1:
            number = max(here, 1) + 1
        elif theirs.key != own.key and not (
            (anchor.onward or (number and anchor.pages)) and _extends(theirs.key, own.key)
        ):
            continue
        if is_trap(url) and not (is_step and (number or not anchor.onward or _sorts_only(url))):
            continue  # but a pager may carry the order along
        if anchor.onward and not number and not locates_post(url) and _adds_cursor(url, paging.url):
            number = max(here, 1) + 1
        first_again = here == 0 and anchor.text == "1" and not _COMMENT_PAGE.search(url)
        if number == here or first_again or (locates_post(url) and not number):
            continue
        if number not in best or len(url) < len(best[number].url):
            best[number] = Link(url, LinkRole.PAGE, page_number=number)
    return list(best.values())


def comment_page_number(document: Document, paging: Paging) -> int:
    """Find a page's number. WordPress may show its last comments under a URL that has none."""
    if paging.address.page_number or "comment-page-" not in document.html:
        return paging.address.page_number
    older = document.tree.xpath(
        "//a[contains(@href, 'comment-page-')]"
        "[contains(@class, 'prev') or contains(../@class, 'prev')]/@href"
    )
    url = document.link(older[0]) if older else None
    return address(url).page_number + 1 if url else 0
