"""What every request must pass. A new route is the owner's alone without having to ask for that.

Only a route with a `rater_id` in its address opens to anyone else: to that rater. Live scoring
opens to a key, and to nothing else.
"""

import hmac
import ipaddress
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask, abort, g, redirect, request, url_for
from werkzeug import Response

from ugcmill.core.urls import fetchable, host_of
from ugcmill.corpus import Corpus
from ugcmill.upkeep.sessions import SESSION, OwnerSessions
from ugcmill.web import scoring

RATER_COOKIE_SECONDS = 90 * 24 * 3600
MAX_UPLOAD = 200_000_000  # bytes
UPLOADS = {"upload.receive", "gold.import_votes"}  # the routes that take a file of that size
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(slots=True)
class Access:
    """The owner's token, and the names by which the server may be asked."""

    owner_token: str
    url: str  # at which people reach the server
    names: frozenset[str] = frozenset()  # that this machine also goes by
    announce: Callable[[str], None] = lambda link: None  # tells the owner of a new link

    @property
    def owner_link(self) -> str:
        return f"{self.url}/?token={self.owner_token}"

    def replace_link(self) -> None:
        """End the owner's link, which others may have seen, and announce a new one."""
        self.owner_token = secrets.token_urlsafe(24)
        self.announce(self.owner_link)

    def knows(self, host: str) -> bool:
        """Tell whether a Host is ours. A hostile site can point its name at us, but no bare IP."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in {"localhost", urlsplit(self.url).hostname, *self.names}:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    @property
    def cookie(self) -> str:
        """Browsers share cookies between ports, so each server names its own."""
        return f"ugcmill-{urlsplit(self.url).port or 0}"


def guard(app: Flask, corpus: Corpus, sessions: OwnerSessions, access: Access) -> None:
    """Hold every request of an application to the checks of host, token and origin."""

    @app.before_request
    def check() -> Response | None:
        if request.blueprint in scoring.BLUEPRINTS:  # no cookie, so no name or origin to distrust
            g.key = scoring.require_key()
            return None
        if not access.knows(request.host):
            abort(400, "The server does not go by this name. Its owner can add it with --url.")
        if "\0" in request.path or b"%00" in request.query_string:
            abort(400, "The address holds a null character, which no post or filter does.")
        if request.endpoint == "static":
            return None
        rater_id = (request.view_args or {}).get("rater_id")
        cookie = f"{access.cookie}-{'owner' if rater_id is None else 'rater'}"
        from_link = request.args.get("token") if request.method == "GET" else None
        token = from_link or request.cookies.get(cookie, "")
        if rater_id is None:
            if not (_same(token, access.owner_token) if from_link else sessions.admits(token)):
                abort(403, "Open your private link. The owner's is shown where ugcmill serve runs.")
            g.is_owner = True
        else:
            g.rater = corpus.gold.admit(rater_id, token)
            if g.rater is None:
                abort(403, "This link does not work, or no longer does. Ask for a new one.")
        if from_link:
            is_rater = rater_id is not None
            return _into_cookie(cookie, token if is_rater else sessions.begin(), access, is_rater)
        g.csrf = hmac.new(token.encode(), b"csrf", "sha256").hexdigest()
        if request.method not in ("GET", "HEAD", "OPTIONS"):
            if request.endpoint in UPLOADS:
                request.max_content_length = MAX_UPLOAD
            _check_origin(access)
        return None

    @app.post("/sign-out")
    def sign_out() -> Response:
        access.replace_link()
        sessions.end_all()
        return redirect("/", 303)

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        return response


def safe_link(address: str | None) -> bool:
    """Tell whether to link to a URL. Any port of our own host would get the owner's cookie."""
    url = fetchable(address or "")
    return url is not None and host_of(url) != urlsplit(request.host_url).hostname


def own_path(address: str | None) -> str | None:
    """Keep an address from a form or a link only if it leads to a page of this server."""
    is_own = address and address.isprintable() and re.match(r"/(?![/\\])", address)
    return address if is_own else None


def go_back() -> Response:
    """Redirect to the page that a form names in `back`, or else to its area's first page."""
    return redirect(own_path(request.form.get("back")) or url_for(".index"), 303)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _into_cookie(cookie: str, token: str, access: Access, is_rater: bool) -> Response:
    """Take the token out of the address bar, where a shared screen would show it."""
    path = "/" + request.path.lstrip("/\\")
    response = redirect(path, 303)
    response.set_cookie(
        cookie,
        token,
        # A rater's cookie goes only to their queue, so one browser can hold several.
        path=path if is_rater else "/",
        max_age=RATER_COOKIE_SECONDS if is_rater else SESSION,
        httponly=True,
        samesite="Lax",
        secure=access.url == f"https://{request.host}",
    )
    return response


def _check_origin(access: Access) -> None:
    ours = request.origin in (None, access.url, f"http://{request.host}")
    proof = request.headers.get("X-CSRF-Token") or request.form.get("csrf", "")
    if not (ours and _same(proof, g.csrf)):
        abort(403, "This request did not come from the page. Reload the page and try again.")
