"""Bodies that are cut short or have stray bytes, and stored pages that are damaged."""

import gzip
import io
import zlib

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.servers.forum import page, post, posts
from tests.storage_support import Mill
from ugcmill.core.compression import is_cut_short, zstd
from ugcmill.core.formats.warc import write_warc
from ugcmill.core.outcomes import Gap
from ugcmill.core.records import Page
from ugcmill.crawler.extract.page import extract
from ugcmill.crawler.offline.files import pages_in
from ugcmill.crawler.offline.reprocess import reprocess
from ugcmill.storage import schema
from ugcmill.storage.crawl import revisits
from ugcmill.upkeep.forget import files_beside, forget

URL = "http://a.example/topic/7"
WHOLE = page(posts(1, 9)).encode()


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("deflate", lambda body: zlib.compress(body, wbits=-15)),
        ("br", brotli.compress),
        ("zstd", zstd.compress),
    ],
)
def test_a_compressed_body_is_cut_only_if_its_stream_is(encoding, compress):
    body = WHOLE.removesuffix(b"</body></html>")  # as HTML allows
    assert not is_cut_short(compress(body), encoding, body, may_lack_end=True)
    assert not is_cut_short(body, "", body, may_lack_end=True)
    assert is_cut_short(compress(body)[:-99], encoding, body[:-300], may_lack_end=False)


@pytest.mark.parametrize(
    ("status", "body", "headers", "fields"),
    [
        ("200 OK", WHOLE[:-150], [], {"WARC-Truncated": "length"}),
        ("206 Partial Content", WHOLE[:-150], [], {}),
        ("200 OK", WHOLE[:-150], [("Content-Length", str(len(WHOLE)))], {}),
        ("200 OK", gzip.compress(WHOLE, 0)[:-158], [("Content-Encoding", "gzip")], {}),
    ],
    ids=["truncated", "partial", "short", "gzip"],
)
def test_a_cut_capture_gives_only_its_whole_posts(tmp_path, status, body, headers, fields):
    with (tmp_path / "cut.warc").open("wb") as stream:
        writer, http = WARCWriter(stream, gzip=False), StatusAndHeaders(status, headers, "HTTP/1.1")
        writer.write_record(
            writer.create_warc_record(
                URL, "response", io.BytesIO(body), http_headers=http, warc_headers_dict=fields
            )
        )
    (found,) = map(extract, pages_in(tmp_path / "cut.warc"))
    assert [block.text for block in found.blocks] == [shown["text"] for shown in posts(1, 8)]
    assert found.gap is Gap.CUT


@pytest.mark.parametrize(
    "said", ["Schöne Grüße aus Köln!", "Мой телефон сломался вчера.", "电池很好用"]
)
def test_one_stray_byte_leaves_the_rest_of_a_page_alone(said):
    body = page([*posts(1, 2), post(3, said)]).encode().replace(b"</body>", b"\xa9 2026</body>")
    assert extract(Page(URL, body)).blocks[-1].text == said


@pytest.fixture
def damaged(tmp_path):
    mill = Mill(tmp_path)
    mill.run({URL: page(posts(1, 3)), f"{URL}7": page(posts(4, 6))})
    rotten = schema.pages.update().where(schema.pages.c.url == URL).values(body=b"(\xb5/\xfd rot")
    mill.ask(lambda db: db.execute(rotten))
    return mill


def test_reprocessing_keeps_the_blocks_of_a_damaged_page_and_has_it_fetched_again(damaged):
    done = reprocess(damaged.folder, workers=1)
    assert (done.pages, done.failed, len(damaged.blocks())) == (2, 1, 6)
    damaged.ask(revisits.queue_failures)
    assert damaged.queued() == [URL]


def test_an_archive_is_written_without_a_damaged_page(damaged, tmp_path, caplog):
    rows = damaged.ask(lambda db: db.execute(schema.pages.select()).all())
    with (tmp_path / "out.warc").open("wb") as stream:
        write_warc((Page(row.url, row.body) for row in rows), stream, compressed=False)
    assert [found.url for found in pages_in(tmp_path / "out.warc")] == [f"{URL}7"]
    assert f"{URL} is damaged" in caplog.text


def test_forgetting_removes_a_damaged_page_and_names_trained_models(damaged, tmp_path):
    assert forget(tmp_path, lambda plan: True, author="member5").raw_pages == 2
    (tmp_path / "models").mkdir(exist_ok=True)
    (tmp_path / "models/mine.model").touch()
    assert files_beside(tmp_path) == [tmp_path / "models/mine.model"]
