"""Serves the made-up sites and a search over them, as an HTTP proxy on loopback."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from jinja2 import Environment, PackageLoader

from ugcmill.core.formats.packaged import packaged_toml

SEARCH_URL = "http://search.example"
POSTS_PER_PAGE = 6
_HTML = "text/html; charset=utf-8"


@cache
def pages() -> dict[str, str]:
    """Render every page of the made-up sites, by its URL."""
    sites = packaged_toml("ugcmill.demo", "sites.toml")
    templates = Environment(loader=PackageLoader("ugcmill.demo", "."), autoescape=True)
    web = {}
    for page in sites["pages"]:
        posts = page.get("posts", [])
        size = POSTS_PER_PAGE if page["template"] == "forum.html" else len(posts) or 1
        urls = [
            page["url"],
            *(f"{page['url']}?page={n}" for n in range(2, -(-len(posts) // size) + 1)),
        ]
        for index, url in enumerate(urls):
            shown = posts[index * size : (index + 1) * size]
            template = templates.get_template(page["template"])
            web[url] = template.render(page | {"posts": shown, "urls": urls, "here": url})
    return web


def _search(query: str) -> list[dict[str, str]]:
    """Find one page of each matching thread. As with a real engine, it need not be the first."""
    words = query.lower().split()
    texts = {url: re.sub("<[^>]*>", " ", html).lower() for url, html in pages().items()}
    found = (url for url, text in texts.items() if all(word in text for word in words))
    return [{"url": url} for url in {url.partition("?")[0]: url for url in found}.values()]


def answer(url: str) -> tuple[int, str, str]:
    """Give the status, content type and body for a URL."""
    parts = urlsplit(url)
    if url.startswith(f"{SEARCH_URL}/search"):
        fields = parse_qs(parts.query)
        results = _search(fields["q"][0]) if fields["pageno"] == ["1"] else []
        return 200, "application/json", json.dumps({"results": results})
    if url == "http://members-only.example/robots.txt":
        return 200, "text/plain", "User-agent: *\nDisallow: /\n"
    return (200, _HTML, pages()[url]) if url in pages() else (404, "text/plain", "Not found")


class _Proxy(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        status, content_type, text = answer(self.path)
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving() -> Iterator[str]:
    """Run the proxy, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
