"""Pages read the same from a file as from an archive, however they were encoded and packed."""

import gzip
import subprocess
import sys
import zlib

import brotli
import pytest

from ugcmill.core.errors import UgcmillError
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.offline.extract_files import extract_files
from ugcmill.crawler.offline.files import pages_in

GERMAN = "Die Größe des Geräts gefällt mir sehr, und für 99 € ist es „wirklich“ günstig."
RUSSIAN = "Я купил этот телефон в прошлом году, и батарея до сих пор держит два дня."
JAPANESE = "この電話を去年買いましたが、電池は今でも二日間持ちます。とても満足しています。"


def warc(body, headers=""):
    response = f"HTTP/1.1 200 OK\r\n{headers}\r\n".encode() + body
    head = "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.example/\r\n"
    return f"{head}Content-Length: {len(response)}\r\n\r\n".encode() + response + b"\r\n\r\n"


@pytest.fixture
def texts(tmp_path):
    def read(content):
        (path := tmp_path / "page").write_bytes(content)
        return [block.text for page in pages_in(path) for block in extract(page).blocks]

    return read


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (GERMAN, "cp1252", "iso-8859-1"),
        (GERMAN, "utf-16", "utf-16"),
        (GERMAN, "utf-8-sig", "utf-8"),
        (GERMAN, "utf-8", "iso-8859-1"),  # saved anew, with the old label
        (RUSSIAN, "cp1251", "windows-1251"),
        (RUSSIAN, "koi8-r", "koi8-r"),
        (JAPANESE, "cp932", "Shift_JIS"),
        (JAPANESE, "euc-jp", "euc-jp"),
        (JAPANESE, "iso-2022-jp", "iso-2022-jp"),
    ],
)
def test_an_encoding_is_read_by_its_label_or_else_guessed(texts, text, codec, label):
    bare = f"<p>{text}</p>".encode(codec)
    labelled = f'<meta charset="{label}"><p>{text}</p>'.encode(codec)
    header = f"Content-Type: text/html; charset={label}\r\n"
    for content in (labelled, gzip.compress(labelled), warc(labelled), warc(bare, header)):
        assert texts(content) == [text]
    if codec != "iso-2022-jp":  # browsers do not guess it either
        assert texts(bare) == texts(warc(bare)) == [text]


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("br", brotli.compress), ("gzip", bytes)],
)
def test_an_archived_body_is_unpacked(texts, encoding, pack):
    body, header = pack(f"<p>{GERMAN}</p>".encode()), f"Content-Encoding: {encoding}\r\n"
    chunks = b"5\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:5], len(body) - 5, body[5:])
    archive = warc(body, header) + warc(chunks, f"{header}Transfer-Encoding: chunked\r\n")
    assert texts(archive) == texts(gzip.compress(archive)) == [GERMAN, GERMAN]


WHOLE = warc(f"<p>{GERMAN}</p>".encode())


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(WHOLE + WHOLE[:-20], id="cut"),
        pytest.param(WHOLE + WHOLE[:30], id="cut in a header"),
        pytest.param(gzip.compress(WHOLE * 2)[:-20], id="packed and cut"),
        pytest.param(WHOLE + b"no record\r\n", id="rubbish"),
        pytest.param(WHOLE.replace(b"WARC-Target-URI", b"X"), id="no address"),
        pytest.param(gzip.compress(b"WARC/1.0\r\n" + b"x" * 2**22), id="endless header"),
    ],
)
def test_a_damaged_archive_is_named(texts, content):
    with pytest.raises(UgcmillError, match="page is damaged or cut off"):
        texts(content)


def test_the_pages_before_the_damage_are_extracted(tmp_path):
    (path := tmp_path / "cut.warc").write_bytes((12 * warc(f"<p>{GERMAN}</p>".encode()))[:-20])
    read = []
    with pytest.raises(UgcmillError, match="damaged or cut off"):
        for _, extraction in extract_files([path]):
            read += (block.text for block in extraction.blocks)
    assert read == 11 * [GERMAN]


def test_heavy_libraries_load_only_when_a_page_needs_them():
    code = "import sys, ugcmill.crawler.worker as r; r.labeller_of('ugc'); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    heavy = {"scrapy", "trafilatura", "dateparser", "langdetect", "py3langid", "sklearn", "scipy"}
    assert heavy.isdisjoint(loaded.stdout.split())
