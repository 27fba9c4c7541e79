"""A WARC file with any part changed gives pages or a message."""

import io
import re

from tests.fuzz_support import ODD_TEXTS, refusal_allowed
from ugcmill.core.compression import packed
from ugcmill.core.formats.warc import write_warc
from ugcmill.core.records import Page
from ugcmill.crawler.offline.files import pages_in


def test_any_value_of_a_header_gives_pages_that_can_be_exported(tmp_path):
    page = Page("http://a.example/", b"<p>Hello</p>", {"content-type": "text/html"})
    write_warc([packed(page)], stream := io.BytesIO(), compressed=False)
    (path := tmp_path / "pages.warc").write_bytes(whole := stream.getvalue())
    assert [found.body for found in pages_in(path)] == [page.body]
    for value in re.finditer(rb"(?<=: )[^\r]+|200 OK", whole):
        for text in ODD_TEXTS:
            odd = text.encode(errors="replace")
            path.write_bytes(whole[: value.start()] + odd + whole[value.end() :])
            with refusal_allowed():
                write_warc(map(packed, pages_in(path)), io.BytesIO(), compressed=False)
