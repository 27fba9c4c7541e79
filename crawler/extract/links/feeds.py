"""The pages that a feed or a sitemap lists."""

import re
import sys
import zlib
from io import BytesIO
from itertools import islice

from lxml import etree

from ugcmill.core.links import Link, LinkRole
from ugcmill.core.urls import clean_url
from ugcmill.crawler.extract.limits import MAX_TAGS, TooLargeError

MAX_LISTING_BYTES = 50 * 2**20  # the sitemap protocol's limits
MAX_LISTED = 50_000

_ROOT = re.compile(rb"<(?![?!])(?:\w+:)?(\w+)")
_ENTRY = re.compile(rb"<(?:\w{1,20}:)?(?:url|sitemap|item|entry)[\s/>]")
_REFERENCE = re.compile(rb"&#([xX][0-9a-fA-F]+|[0-9]+);")
_FEEDS, _SITEMAPS = (b"rss", b"feed", b"RDF"), (b"urlset", b"sitemapindex")


class ListingTooLargeError(TooLargeError):
    """Past the limits of the sitemap protocol."""


def listed_links(body: bytes, url: str) -> list[Link] | None:
    """Read the links of a feed or a sitemap. Give None if it is neither."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES + 1)
        except zlib.error:
            return None
    root = _ROOT.search(body, 0, 4000)
    if not root or root[1] not in _FEEDS + _SITEMAPS:
        return None
    if len(body) > MAX_LISTING_BYTES:
        raise ListingTooLargeError(f"over {MAX_LISTING_BYTES >> 20} MB unpacked")
    # Counted before parsing, which takes far more time and memory.
    if next(islice(_ENTRY.finditer(body), MAX_LISTED, None), None):
        raise ListingTooLargeError(f"lists over {MAX_LISTED:,} URLs")
    if body.count(b"<") > 2 * MAX_TAGS:
        raise ListingTooLargeError(f"over {2 * MAX_TAGS:,} tags")
    body = _REFERENCE.sub(_if_character, body.replace(b"\0", b""))
    entries = _feed(body, url) if root[1] in _FEEDS else _sitemap(body)
    return [
        Link(link, LinkRole.ENTRY, title) for href, title in entries if (link := clean_url(href))
    ]


def _feed(body: bytes, url: str) -> list[tuple[str, str]]:
    import feedparser

    headers = {"content-location": url}
    feed = feedparser.parse(BytesIO(body), response_headers=headers, sanitize_html=False)
    return [(entry.get("link", ""), entry.get("title", "")) for entry in feed.entries]


def _if_character(reference: re.Match[bytes]) -> bytes:
    """Drop a reference to no character, such as half an emoji, on which both parsers would fail."""
    digits = reference[1].lower()[:20]
    code = int(digits[1:], 16) if digits.startswith(b"x") else int(digits)
    is_character = 0 < code < 0xD800 or 0xE000 <= code <= sys.maxunicode
    return reference[0] if is_character else b""


def _sitemap(body: bytes) -> list[tuple[str, str]]:
    root = etree.fromstring(body.lstrip(), etree.XMLParser(recover=True, resolve_entities=False))
    entries = () if root is None else root.iterchildren("{*}url", "{*}sitemap")
    return [(entry.findtext("{*}loc", ""), "") for entry in entries]
