"""A page as it is stored."""

import sys
from dataclasses import replace

from ugcmill.core.records import Page

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def packed(page: Page) -> Page:
    """Compressed, and without cookies, which may be keys."""
    headers = {name: value for name, value in page.headers.items() if name != "set-cookie"}
    return replace(page, body=zstd.compress(page.body), headers=headers)


def unpacked(page: Page) -> Page:
    return replace(page, body=zstd.decompress(page.body))
