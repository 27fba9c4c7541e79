"""Pages from HTML files, folders and WARC archives."""

import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from ugcmill.core.compression import is_cut_short
from ugcmill.core.dates import start_of
from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import Page, cut_short, now
from ugcmill.crawler.extract.limits import MAX_PAGE_BYTES, may_be_readable

MAX_HEADER_BYTES = 2**20
WARC_ENDINGS = (".warc", ".warc.gz")
ALL_ENDINGS = (".html", ".htm", ".xhtml", ".html.gz", *WARC_ENDINGS)


class _DamageError(Exception):
    pass


def files_in(sources: Iterable[Path], endings: tuple[str, ...] = ALL_ENDINGS) -> list[Path]:
    """List the files to read, so that a typo does not end a job half-way.

    Of a folder these are the files with one of the endings, less the "._" files that macOS adds.
    """
    found: list[Path] = []
    for source in sources:
        if str(source).startswith(("http:", "https:")):
            raise UgcmillError(
                "A file is needed, and not a URL. Save it first, or use harvest --urls URL."
            )
        if not source.exists():
            raise UgcmillError(f"There is no file or folder {source}.")
        inside = (
            Path(folder, name)
            for folder, _, names in os.walk(source)
            for name in names
            if name.lower().endswith(endings) and not name.startswith("._")
        )
        files = sorted(inside) if source.is_dir() else [source]
        if not files:
            raise UgcmillError(f"{source} holds no file ending in {', '.join(endings)}.")
        found += files
    return found


def pages_in(path: Path) -> Iterator[Page]:
    """Read the pages of an HTML file or an archive.

    A body is cut just past the size limit, which extraction then reports.
    """
    with path.open("rb") as raw:
        stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            if stream.peek(5).startswith(b"WARC/"):
                yield from _records(stream)
            else:
                saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                yield Page(
                    path.resolve().as_uri(), stream.read(MAX_PAGE_BYTES + 1), {}, 200, saved_at
                )
        except (EOFError, zlib.error, gzip.BadGzipFile, _DamageError) as error:
            cause = " ".join(str(error).split())[:100]
            raise UgcmillError(f"{path} is damaged or cut off: {cause}") from None


class _Archive:
    """A WARC's bytes for warcio, which would hold a header of any length, and hide a cut."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.left = stream, MAX_HEADER_BYTES

    def read(self, size: int) -> bytes:
        if self.left < 0:
            raise _DamageError(f"a record's headers are over {MAX_HEADER_BYTES >> 20} MB")
        self.left -= size
        try:
            return self._stream.read(size)
        except EOFError as error:
            raise _DamageError(error) from None


def _records(stream: BinaryIO) -> Iterator[Page]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    archive = _Archive(stream)
    records = ArchiveIterator(archive, block_size=2**17)
    try:
        for record in records:
            if not record.rec_headers.get_header("Content-Length", "").isdecimal():
                raise _DamageError("a record has no length")
            archive.left = record.length + MAX_HEADER_BYTES
            page = _page(record)
            records.read_to_end()
            if record.raw_stream.limit:
                raise _DamageError("it ends inside a record")
            archive.left = MAX_HEADER_BYTES
            if page:
                yield page
    # The latter two if a record has no address, or an impossible length.
    except (ArchiveLoadFailed, AttributeError, OverflowError) as error:
        raise _DamageError(error) from None


def _page(record: Any) -> Page | None:
    url, http = record.rec_headers.get_header("WARC-Target-URI", ""), record.http_headers
    if record.rec_type not in ("response", "resource") or not url.startswith("http"):
        return None
    headers: dict[str, str] = {}
    for name, value in http.headers if http else [("content-type", record.content_type or "")]:
        earlier = headers.get(name.lower())
        headers[name.lower()] = f"{earlier}\n{value}" if earlier else value
    status = http.get_statuscode() if http else "200"
    if not re.fullmatch("[0-9]{3}", status) or not may_be_readable(headers.get("content-type", "")):
        return None
    sent, body = _body(record.raw_stream, headers)
    page = Page(url, body, headers, int(status), _date(record))
    length, encoding = headers.get("content-length", ""), headers.get("content-encoding", "")
    is_short = length.isdecimal() and len(length) < 20 and int(length) > len(sent)
    is_cut = len(body) <= MAX_PAGE_BYTES and is_cut_short(sent, encoding, body, is_short)
    return cut_short(page) if is_cut or record.rec_headers.get_header("WARC-Truncated") else page


def _body(stream: BinaryIO, headers: dict[str, str]) -> tuple[bytes, bytes]:
    """Give a body as sent and as decoded. warcio would unpack a chunk to any size."""
    from warcio.bufferedreaders import ChunkedDataReader

    body = stream.read(MAX_PAGE_BYTES + 1)
    if len(body) <= MAX_PAGE_BYTES and headers.get("transfer-encoding", "").lower() == "chunked":
        body = ChunkedDataReader(BytesIO(body)).read()
    if encoding := headers.get("content-encoding"):
        from urllib3 import HTTPResponse
        from urllib3.exceptions import DecodeError

        packed = HTTPResponse(BytesIO(body), {"content-encoding": encoding}, preload_content=False)
        with suppress(DecodeError):  # some archivers unpack a body and keep the header
            return body, packed.read(MAX_PAGE_BYTES + 1)
    return body, body


def _date(record: Any) -> datetime:
    try:
        return start_of(record.rec_headers.get_header("WARC-Date", "")).astimezone(UTC)
    except (ValueError, OverflowError):
        return now()
