"""The application: one blueprint for each area, behind the same guards and in one layout."""

import mimetypes
from dataclasses import replace

from flask import Flask, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from ugcmill.core.errors import NotFoundError, UgcmillError, UsageError
from ugcmill.corpus import Corpus
from ugcmill.web import browse, coverage, gold, rating, review
from ugcmill.web.guards import Access, guard, safe_link
from ugcmill.web.template_filters import FILTERS

# The owner's navigation. An area is a blueprint with an `index` view.
AREAS = {
    "Browse": browse.pages,
    "Coverage": coverage.pages,
    "Review": review.pages,
    "Gold sets": gold.pages,
}
MAX_REQUEST = 1_000_000  # bytes
_MISTAKES = ((NotFoundError, 404), (UsageError, 400))


def create_app(corpus: Corpus, access: Access) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain
    app = Flask(__name__)
    app.config.update(
        MAX_CONTENT_LENGTH=MAX_REQUEST,
        SECRET_KEY=access.owner_token,  # signs the cookie that carries `flash` messages
        SESSION_COOKIE_NAME=f"{access.cookie}-messages",
        SESSION_COOKIE_SAMESITE="Lax",
    )
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals["areas"] = {title: area.name for title, area in AREAS.items()}
    app.jinja_env.filters |= FILTERS
    app.jinja_env.tests["safe_link"] = safe_link
    with corpus.store() as store:
        guard(app, store, access)
    for area in (*AREAS.values(), rating.pages):
        app.register_blueprint(area)

    @app.before_request
    def lend_corpus() -> None:
        g.corpus = replace(corpus, catch_up=False)  # reading a page never writes
        g.store = store

    @app.get("/")
    def home() -> ResponseReturnValue:
        return redirect(url_for("browse.index"))

    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(UgcmillError, _explain)
    return app


def _explain(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description
    else:
        # Any other error is trouble with the database, such as a full disk. A browser retries that.
        status = next((code for kind, code in _MISTAKES if isinstance(error, kind)), 503)
        message = str(error)
    if request.is_json:
        return jsonify(error=message), status
    return render_template("error.html", status=status, message=message), status
