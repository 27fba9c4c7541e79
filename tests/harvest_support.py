"""Archives to harvest, and what a harvest has stored."""

from io import BytesIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def write_warc(path, pages, date="2026-03-01T00:00:00Z"):
    with path.open("wb") as stream:
        writer = WARCWriter(stream)
        for url, html, *more in pages:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html"), *more], "HTTP/1.1")
            body, about = BytesIO(html.encode()), {"WARC-Date": date}
            writer.write_record(
                writer.create_warc_record(
                    url, "response", body, http_headers=headers, warc_headers_dict=about
                )
            )
    return path


def exported(ugcmill, corpus="corpus"):
    rows = ugcmill.rows("export", "--identify", "--all", "--corpus", corpus)
    return [row | {"first_seen": None} for row in rows]
