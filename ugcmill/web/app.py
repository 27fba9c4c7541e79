"""The application: one blueprint for each area, behind the same guards and in one layout."""

import mimetypes
import secrets
from dataclasses import replace

from flask import Flask, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ugcmill.core.errors import NotFoundError, UgcmillError, UsageError
from ugcmill.corpus import Corpus
from ugcmill.web import (
    browse,
    collect,
    coverage,
    forget,
    gold,
    jobs,
    rating,
    report,
    review,
    scoring,
    scoring_openai,
    scoring_perspective,
    themes,
    upload,
)
from ugcmill.web.guards import MAX_UPLOAD, Access, guard, safe_link
from ugcmill.web.template_filters import FILTERS

# The owner's navigation. An area is a blueprint with an `index` view.
AREAS = {
    "Collect": collect.pages,
    "Report": report.pages,
    "Themes": themes.pages,
    "Browse": browse.pages,
    "Coverage": coverage.pages,
    "Review": review.pages,
    "Gold sets": gold.pages,
}
MAX_REQUEST = 1_000_000  # bytes
_IN_PLAIN_WORDS = {
    400: "The form was incomplete. Go back, reload the page and try again.",
    404: "There is no page at this address. The link may be old, or cut short.",
    405: "This address takes a form, and is no page to open.",
    413: f"That is too large. A file may have {MAX_UPLOAD // 10**6} MB, and a form 1 MB.",
    500: "ugcmill failed on this page. The cause is shown where ugcmill serve runs.",
}
_MISTAKES = ((NotFoundError, 404), (UsageError, 400))


def create_app(corpus: Corpus, access: Access) -> Flask:
    """Make the application for a corpus."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST,
        SECRET_KEY=secrets.token_bytes(32),  # signs the cookie that carries `flash` messages
        SESSION_COOKIE_NAME=f"{access.cookie}-messages",
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals["areas"] = {title: area.name for title, area in AREAS.items()}
    app.jinja_env.filters |= FILTERS
    app.jinja_env.tests["safe_link"] = safe_link
    # These outlast the block, since the server holds the database open.
    with corpus.owner_sessions() as sessions, corpus.live_scorer() as scorer:
        guard(app, corpus, sessions, access)
        app.extensions[scoring.EXTENSION] = scorer
    for api in (scoring_openai.api, scoring_perspective.api):
        app.register_blueprint(api)
    for area in (*AREAS.values(), jobs.pages, upload.pages, forget.pages, rating.pages):
        app.register_blueprint(area)

    @app.before_request
    def lend_corpus() -> None:
        g.corpus = replace(corpus, catch_up=False)  # reading a page never writes

    @app.get("/")
    def home() -> ResponseReturnValue:
        has_posts = g.corpus.has_posts()
        return redirect(url_for("report.index" if has_posts else "collect.index"))

    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(UgcmillError, _explain)
    return app


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
        if message == type(error).description:  # Werkzeug's own wording
            message = _IN_PLAIN_WORDS.get(status, message)
    else:
        # Any other error is trouble with the database, such as a full disk. A browser retries that.
        status = next((code for kind, code in _MISTAKES if isinstance(error, kind)), 503)
        message = str(error)
    if request.is_json:
        return jsonify(error=message), status
    return render_template("error.html", status=status, message=message), status
