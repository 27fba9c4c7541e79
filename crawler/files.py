"""Pages from HTML files, folders and WARC archives."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.records import Page, now
from ugcmill.crawler.extract.page import MAX_PAGE_BYTES, may_be_readable

_ENDINGS = (".html", ".htm", ".xhtml", ".html.gz", ".warc", ".warc.gz")


def files_in(sources: Iterable[Path]) -> list[Path]:
    """Checks them all first, so that a typo does not end a long job half-way."""
    found: list[Path] = []
    for source in sources:
        if str(source).startswith(("http:", "https:")):
            raise UgcmillError(
                "extract reads files. Save the page first, or use harvest --urls URL."
            )
        if not source.exists():
            raise UgcmillError(f"There is no file or folder {source}.")
        inside = (
            Path(folder, name)
            for folder, _, names in os.walk(source)
            for name in names
            if name.lower().endswith(_ENDINGS) and not name.startswith("._")
        )
        files = sorted(inside) if source.is_dir() else [source]
        if not files:
            raise UgcmillError(f"{source} holds no file ending in {', '.join(_ENDINGS)}.")
        found += files
    return found


def pages_in(path: Path) -> Iterator[Page]:
    """A body is cut just past the size limit, which extraction then reports."""
    with path.open("rb") as raw:
        stream: Any = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            if stream.peek(5).startswith(b"WARC/"):
                yield from _records(path, stream)
            else:
                saved_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                yield Page(
                    path.resolve().as_uri(), stream.read(MAX_PAGE_BYTES + 1), {}, 200, saved_at
                )
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UgcmillError(f"{path} is damaged or cut off: {error}") from None


def _records(path: Path, stream: Any) -> Iterator[Page]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    try:
        for record in ArchiveIterator(stream):
            if record.rec_type not in ("response", "resource"):
                continue
            url = record.rec_headers.get_header("WARC-Target-URI", "")
            http = record.http_headers
            headers: dict[str, str] = {}
            for name, value in (
                http.headers if http else [("content-type", record.content_type or "")]
            ):
                earlier = headers.get(name.lower())
                headers[name.lower()] = f"{earlier}\n{value}" if earlier else value
            status = http.get_statuscode() if http else "200"
            if (
                url.startswith("http")
                and status.isdecimal()
                and may_be_readable(headers.get("content-type", ""))
            ):
                body = record.content_stream().read(MAX_PAGE_BYTES + 1)
                yield Page(url, body, headers, int(status), _date(record))
    except ArchiveLoadFailed as error:
        raise UgcmillError(f"{path} is damaged: {' '.join(str(error).split())[:100]}") from None


def _date(record: Any) -> datetime:
    try:
        return datetime.fromisoformat(record.rec_headers.get_header("WARC-Date", "")).astimezone(
            UTC
        )
    except ValueError:
        return now()
