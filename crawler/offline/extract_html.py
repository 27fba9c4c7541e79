"""Extraction from HTML that a script already has."""

import hashlib
import warnings
from datetime import datetime
from os import PathLike

from ugcmill.core.errors import UsageError
from ugcmill.core.extraction import Rules
from ugcmill.core.outcomes import MEANINGS
from ugcmill.core.records import Block, Page, now
from ugcmill.core.urls import clean_url
from ugcmill.crawler.worker import read_page


def extract(
    html: str | bytes,
    url: str | None = None,
    *,
    fetched_at: datetime | None = None,
    model: str | PathLike[str] = "ugc",
) -> list[Block]:
    """Extract the labelled blocks of a page, with names as they stand. Nothing is fetched.

    `url` gives the ids and links that a harvest would. "3 days ago" counts from `fetched_at`.
    """
    if not isinstance(html, str | bytes):
        raise UsageError("extract takes a page's HTML as str or bytes. Read the file first.")
    if url and not clean_url(url):
        raise UsageError(f"{url} is not an http(s) URL.")
    body = html.encode(errors="replace") if isinstance(html, str) else html
    if clean_url(body[:3000].decode(errors="replace")) and b"<" not in body:
        raise UsageError("extract takes a page's HTML, not its URL. Fetch the page first.")
    # Text is decoded already, whatever its <meta> says.
    headers = {"content-type": "text/html; charset=utf-8"} if isinstance(html, str) else {}
    # As a saved file, whose name keeps the ids of two pages apart.
    address = url or f"file:///{hashlib.sha256(body).hexdigest()[:20]}.html"
    page = Page(address, body, headers, fetched_at=fetched_at.astimezone() if fetched_at else now())
    extraction = read_page(page, Rules(), str(model))
    if trouble := extraction.trouble:
        detail = f" ({trouble.detail})" if trouble.detail else ""
        warnings.warn(f"{url or 'The page'}: {MEANINGS[trouble.outcome]}{detail}", stacklevel=2)
    return list(extraction.blocks)
