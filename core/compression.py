"""Compressed pages: as they are stored, and as servers send them."""

import gzip
import re
import sys
import zlib
from dataclasses import replace

from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import Page

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["is_cut_short", "packed", "unpacked", "zstd"]

_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}  # so that damage shows
_HTML_START, _HTML_END = (
    re.compile(tag, re.IGNORECASE) for tag in (rb"<html", rb"</(?:html|body)>")
)


class DamagedPageError(UgcmillError):
    """A stored page that can no longer be unpacked."""


def packed(page: Page) -> Page:
    """Compress a page, and remove its cookies, which may be keys."""
    headers = {name: value for name, value in page.headers.items() if name != "set-cookie"}
    return replace(page, body=zstd.compress(page.body, options=_CHECKED), headers=headers)


def unpacked(page: Page) -> Page:
    """Give a stored page as it was fetched."""
    try:
        return replace(page, body=zstd.decompress(page.body))
    except (zstd.ZstdError, EOFError):
        raise DamagedPageError(
            f"The stored copy of {page.url} is damaged; `harvest --refresh` replaces it."
        ) from None


def is_cut_short(sent: bytes, encoding: str, body: bytes, may_lack_end: bool) -> bool:
    """Tell whether a response ends too soon. `body` is what could be decoded of `sent`.

    With `may_lack_end`, its length does not vouch for it. It must be within the size limit.
    """
    if not sent or _HTML_END.search(body, max(len(body) - 2000, 0)):
        return False
    if encoding and body != sent:
        return _stream_is_cut(sent, encoding.strip().lower())
    if not may_lack_end or not _HTML_START.search(body, 0, 2000) or _HTML_END.search(body):
        return False
    # HTML may leave out its last two end tags, but not those of a <div>.
    return not body.rstrip().endswith(b">") or body.count(b"<div") > body.count(b"</div")


def _stream_is_cut(sent: bytes, encoding: str) -> bool:
    import brotli

    try:
        if encoding in ("gzip", "x-gzip"):
            gzip.decompress(sent)
        elif encoding == "zstd":
            zstd.decompress(sent)
        elif encoding == "br":
            brotli.decompress(sent)
        elif encoding == "deflate":  # with or without zlib's header
            zlib.decompress(sent, zlib.MAX_WBITS if sent[0] & 15 == 8 else -zlib.MAX_WBITS)
    except gzip.BadGzipFile:  # a wrong checksum, or stray bytes after the end
        return False
    except (EOFError, zlib.error, zstd.ZstdError, brotli.error):
        return True
    return False
