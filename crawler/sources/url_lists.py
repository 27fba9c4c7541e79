"""What `--urls` names: a URL, a list of them, a table with a url column, a feed or a sitemap."""

import re
from pathlib import Path

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.decoding import decode
from ugcmill.core.formats.rows import MAX_BYTES
from ugcmill.core.formats.streams import open_input
from ugcmill.core.formats.tables import read_table, stream_table
from ugcmill.core.urls import fetchable
from ugcmill.crawler.extract.links.feeds import ListingTooLargeError, listed_links

_BARE = re.compile(r"(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?]\S*)?")
_IN_TEXT = re.compile(r"""https?://(?:(?![,;]\s|[,;]https?://|\]\()[^\s"<>“”`])+""", re.IGNORECASE)
_URL_COLUMN = re.compile(r"""(?:^|[,;\t])[ \xa0"]*(?:url|link)[\s"]*(?=[,;\t]|$)""", re.IGNORECASE)
_URL_KEY = re.compile(r'[{,]\s*"\s*url\s*"\s*:', re.IGNORECASE)
_TRIMMED = " \t\u00a0\u200b\ufeff\"'<>,;"


def _url(text: str) -> str | None:
    cell = text.strip(_TRIMMED)
    return fetchable(f"https://{cell}" if _BARE.fullmatch(cell) else cell)


def read_urls(source: str) -> list[str]:
    """Read a value of `--urls`: one URL, or a file of them."""
    if re.match(r"https?://", source, re.IGNORECASE):
        if url := fetchable(source):
            return [url]
        raise UgcmillError(f"--urls: {source} is not a valid URL.")
    if not (path := Path(source)).is_file():
        raise UgcmillError(f"There is no file {path}. Give --urls a file of URLs, or a whole URL.")
    if not (urls := _of_file(path)):
        raise UgcmillError(f"{path} holds no URL. Write one on each line, starting with https://")
    return urls


def _of_file(path: Path) -> list[str]:
    with open_input(path, MAX_BYTES) as file, file.binary() as stream:
        content = stream.read()
    try:
        if (links := listed_links(content, "")) is not None:
            return [link.url for link in links]
    except ListingTooLargeError as error:
        raise UgcmillError(f"{path}: {error}. Split it.") from None
    text = "" if content.startswith(b"PK\x03\x04") else decode(path, content)
    if (not text.strip() and content.startswith(b"PK")) or _has_more_columns(text):
        return _of_table(path)
    urls: list[str] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line.strip(f"{_TRIMMED}[]`") or line.startswith("#"):
            continue
        # Bullets, names and notes may stand around a URL, and a title above the first.
        for cell in _within(line) or [line.split("\t")[0]]:
            if urls or "://" in cell or _url(cell):
                urls.append(_checked(cell, f"{path}, line {number}"))
    return list(dict.fromkeys(urls))


def _of_table(path: Path) -> list[str]:
    with open_input(path) as file, stream_table(file, ["url"], ["link"]) as (columns, _):
        name = "link" if "link" in columns and "url" not in columns else "url"
    table = read_table(path, [name])
    return [_checked(row[name], table.where(row)) for row in table.rows if row[name]]


def _within(line: str) -> list[str]:
    """Find a line's URLs. One that follows other text loses the punctuation after it."""
    start = len(line) - len(line.lstrip(f"{_TRIMMED}-•"))
    return [
        url[0] if url.start() == start else _unpunctuated(url[0]) for url in _IN_TEXT.finditer(line)
    ]


def _unpunctuated(url: str) -> str:
    closers = "".join(end for start, end in ("()", "[]") if start not in url)
    return url.rstrip(f".,;:!*|'’{closers}")


def _has_more_columns(text: str) -> bool:
    """Tell whether it is a table with more than a url column. A lone URL may hold commas."""
    if _URL_KEY.search(text):  # JSON, where long texts with links of their own may come first
        return True
    top = (line for line in text[:20_000].splitlines()[:20] if _URL_COLUMN.search(line))
    return next(top, "url").strip(_TRIMMED).lower() not in ("url", "link")


def _checked(text: str, where: str) -> str:
    if url := _url(text):
        return url
    raise UgcmillError(f'{where}: "{text[:80]}" is not an http(s) URL. Correct or remove it.')
