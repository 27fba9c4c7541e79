"""A page as it is stored."""

import sys
from dataclasses import replace

from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import Page

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_CHECKED: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}  # so that damage shows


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
            f"The stored copy of {page.url} is damaged. Get it again: ugcmill harvest --refresh"
        ) from None
