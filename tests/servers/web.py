"""A web that a test lays out. It answers directly, and as a proxy for any host name."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: object = ""  # text, bytes, JSON data, or an iterator of bytes
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    url: str
    headers: dict
    body: bytes
    at: float
    sent: int = 0


def redirect(to):
    return Reply(status=302, headers={"Location": to})


class Web:
    def __init__(self, url):
        self.url = url
        self.pages = {}  # by URL, or URL without query: a body, a Reply or a function of Asked
        self.log = []

    @property
    def as_proxy(self):
        return {"http_proxy": self.url, "https_proxy": self.url}

    def asked(self, part=""):
        return [asked for asked in self.log if part in asked.url]

    def reply(self, asked):
        self.log.append(asked)
        found = self.pages.get(asked.url, self.pages.get(asked.url.partition("?")[0] + "?*"))
        found = found(asked) if callable(found) else found
        return (
            found if isinstance(found, Reply) else Reply(found or "", 404 if found is None else 200)
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        web = self.server.web
        url = web.url + self.path if self.path.startswith("/") else self.path
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = web.reply(asked := Asked(url, headers, sent, time.monotonic()))
        body, kind = reply.body, "text/html; charset=utf-8"
        if isinstance(body, dict | list):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in ({"Content-Type": kind} | length | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in [body] if length else body:
                asked.sent += len(chunk)
                self.wfile.write(chunk)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Server6(_Server):
    address_family = socket.AF_INET6


@contextmanager
def serve(tls=None, ipv6=False):
    kind, host = (_Server6, "[::1]") if ipv6 else (_Server, "127.0.0.1")
    with kind((host.strip("[]"), 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.web = Web(f"http{'s' if tls else ''}://{host}:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.web
        finally:
            server.shutdown()
