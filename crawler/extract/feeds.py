"""The pages that a feed or a sitemap lists."""

import re
import zlib
from io import BytesIO

from lxml import etree

from ugcmill.core.links import Link, Role
from ugcmill.core.urls import clean_url

MAX_LISTING_BYTES = 50 * 2**20  # the sitemap protocol's limits
MAX_LISTED = 50_000

_ROOT = re.compile(rb"<(?![?!])(?:\w+:)?(\w+)")
_FEEDS, _SITEMAPS = (b"rss", b"feed", b"RDF"), (b"urlset", b"sitemapindex")


class ListingTooLargeError(Exception):
    """Past the limits of the sitemap protocol."""


def listed_links(body: bytes, url: str) -> list[Link] | None:
    """None if this is neither a feed nor a sitemap."""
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
    entries = _feed(body, url) if root[1] in _FEEDS else _sitemap(body)
    if len(entries) > MAX_LISTED:
        raise ListingTooLargeError(f"lists over {MAX_LISTED:,} URLs")
    return [Link(link, Role.ENTRY, title) for href, title in entries if (link := clean_url(href))]


def _feed(body: bytes, url: str) -> list[tuple[str, str]]:
    import feedparser

    headers = {"content-location": url}
    feed = feedparser.parse(BytesIO(body), response_headers=headers, sanitize_html=False)
    return [(entry.get("link", ""), entry.get("title", "")) for entry in feed.entries]


def _sitemap(body: bytes) -> list[tuple[str, str]]:
    root = etree.fromstring(body.lstrip(), etree.XMLParser(recover=True, resolve_entities=False))
    # One level down, because images and videos have a <loc> too.
    return [] if root is None else [(loc.text or "", "") for loc in root.iterfind("*/{*}loc")]
