"""Listening on a port."""

import ipaddress
import logging
import os
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import waitress
from flask import Flask

from ugcmill.core.errors import UgcmillError
from ugcmill.corpus import Corpus
from ugcmill.web import scoring
from ugcmill.web.app import MAX_REQUEST, create_app
from ugcmill.web.guards import MAX_UPLOAD, Access

THREADS = 8
CLOCK_SECONDS = 30  # between looks at the schedule
CONNECTIONS = 400  # a browser keeps several open


@dataclass(frozen=True, slots=True)
class Server:
    owner_link: str
    exposed: bool  # to other machines
    run: Callable[[], None]  # until Ctrl-C


@contextmanager
def listening(
    corpus: Corpus,
    host: str,
    port: int,
    url: str | None = None,
    announce: Callable[[str], None] = lambda link: None,
) -> Iterator[Server]:
    """Listen on a port, and keep the corpus's jobs and schedule going meanwhile.

    `announce` gets the owner's new link, when they have signed out everywhere.
    """
    with _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        machine = socket.gethostname().lower()
        name = machine if bound.is_unspecified else f"[{host}]" if ":" in host else host.lower()
        names = {host.lower()} if bound.is_loopback else {host.lower(), machine, f"{machine}.local"}
        url = url or f"http://{name}:{port}"
        access = Access(secrets.token_urlsafe(24), url, frozenset(names), announce)
        corpus.gold.remember_url(access.url)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # waiting a turn is normal
        app = create_app(corpus, access)
        threading.Thread(target=_warm_up, args=[app], daemon=True).start()
        server = waitress.create_server(
            app,
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            max_request_body_size=2 * MAX_UPLOAD,  # so that the app explains the limit
            inbuf_overflow=MAX_REQUEST + 1,  # a text to be scored never goes to a temporary file
            ident="ugcmill",
        )
        _start_due(corpus)  # before any page shows a job as interrupted
        stopped = threading.Event()
        threading.Thread(target=_keep_going, args=[corpus, stopped], daemon=True).start()
        try:
            yield Server(access.owner_link, exposed=not bound.is_loopback, run=server.run)
        finally:
            stopped.set()
            server.close()


def _warm_up(app: Flask) -> None:
    try:
        app.extensions[scoring.EXTENSION].warm_up()
    except UgcmillError as error:
        logging.getLogger(__name__).warning("Live scoring will fail: %s", error)


def _start_due(corpus: Corpus) -> None:
    try:
        corpus.start_due()
    except (UgcmillError, OSError) as error:
        logging.getLogger(__name__).warning("A job could not be started: %s", error)


def _keep_going(corpus: Corpus, stopped: threading.Event) -> None:
    while not stopped.wait(CLOCK_SECONDS):
        _start_due(corpus)


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family)[0][4]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        unknown = isinstance(error, socket.gaierror | UnicodeError)
        reason = "no such address" if unknown else os.strerror(getattr(error, "errno", 0))
        raise UgcmillError(
            f"Cannot listen on {host}:{port} ({reason}). Choose another --port or --host."
        ) from None
