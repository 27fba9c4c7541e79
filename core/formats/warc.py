"""Stored pages as a web archive."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from http.client import responses
from importlib.metadata import version
from typing import BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from ugcmill.core.compression import DamagedPageError, unpacked
from ugcmill.core.records import CUT_SHORT, Page

# Bodies are stored decoded, so what the server said of their bytes no longer holds.
_OF_THE_WIRE = re.compile(r"content-(?:encoding|length|md5)|transfer-encoding|(?:\w+-)?digest")
_HEADER_NAME = re.compile(r"[!-9;-~]+")
_log = logging.getLogger(__name__)


def _readable(pages: Iterable[Page]) -> Iterator[Page]:
    for page in pages:
        try:
            yield unpacked(page)
        except DamagedPageError as error:
            _log.warning("%s The archive lacks it.", error)


def _headers(page: Page) -> Iterator[tuple[str, str]]:
    for name, values in page.headers.items():
        if _HEADER_NAME.fullmatch(name) and not _OF_THE_WIRE.fullmatch(name):
            yield from ((name, value.replace("\r", " ")) for value in values.split("\n"))
    yield "content-length", str(len(page.body))


def write_warc(pages: Iterable[Page], stream: BinaryIO, *, compressed: bool) -> None:
    """Write packed pages. Each record is compressed by itself, as replay tools expect."""
    writer = WARCWriter(stream, gzip=compressed, warc_version="1.1")
    about = {
        "software": f"ugcmill/{version('ugcmill')}",
        "format": "WARC File Format 1.1",
        "description": "Responses with decoded bodies and without cookies",
    }
    writer.write_record(writer.create_warcinfo_record(None, about))
    for page in _readable(pages):
        status = f"{page.status} {responses.get(page.status, '')}".strip()
        # Dates such as "3 days ago" count from here.
        fields = {"WARC-Date": f"{page.fetched_at:%Y-%m-%dT%H:%M:%S.%fZ}"}
        fields |= {"WARC-Truncated": "unspecified"} if CUT_SHORT in page.headers else {}
        record = writer.create_warc_record(
            page.url,
            "response",
            io.BytesIO(page.body),
            len(page.body),
            warc_headers_dict=fields,
            http_headers=StatusAndHeaders(status, list(_headers(page)), protocol="HTTP/1.1"),
        )
        writer.write_record(record)
