"""The owner's review queue, and the share flagged by thread, author and model."""

from dataclasses import replace
from typing import Any

from flask import Blueprint, abort, g, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ugcmill.annotate.gold.load import set_names
from ugcmill.annotate.moderation import decisions as review_votes
from ugcmill.annotate.moderation import queue as review
from ugcmill.core.errors import UsageError
from ugcmill.storage.posts.read import Selection
from ugcmill.storage.review import ReviewStatus

pages = Blueprint("review", __name__, url_prefix="/review")

FILTERS = ("tray", "model", "q", "thread", "author", "site")
SHARES = 100  # rows
MAX_SKIP = 10**9


def _chosen() -> dict[str, str]:
    return {name: value for name in FILTERS if (value := request.args.get(name, "").strip())}


def _selection() -> Selection:
    chosen = {name: (value,) for name, value in _chosen().items()}
    return Selection(
        expression=_chosen().get("q"),
        flags=chosen.get("model", ()),
        threads=chosen.get("thread", ()),
        authors=chosen.get("author", ()),
        sites=chosen.get("site", ()),
    )


@pages.context_processor
def _navigation() -> dict[str, Any]:
    def here(**changes: Any) -> str:
        values: dict[str, Any] = _chosen() | changes
        return url_for(request.endpoint or ".index", **values)

    return {"chosen": _chosen(), "here": here}


@pages.get("/")
def index() -> ResponseReturnValue:
    if not (models := review.flagging_models(g.corpus)):
        return render_template("review_layout.html", models=models)
    tray = request.args.get("tray", ReviewStatus.OPEN, type=ReviewStatus)
    skip = min(max(request.args.get("skip", 0, type=int), 0), MAX_SKIP)
    selection, mistake = _selection(), None
    try:
        queue = review.read_queue(g.corpus, selection, tray, skip)
    except UsageError as error:  # a wrong expression is shown beside its box
        mistake = str(error)
        queue = review.read_queue(g.corpus, replace(selection, expression=None), tray, skip)
    return render_template(
        "review_queue.html", models=models, queue=queue, tray=tray, skip=skip, mistake=mistake
    )


def _shares(by: str, template: str, **more: Any) -> ResponseReturnValue:
    if not (models := review.flagging_models(g.corpus)):
        return render_template("review_layout.html", models=models)
    shares = review.read_shares(g.corpus, _selection(), by, SHARES)
    return render_template(template, models=models, shares=shares, by=by, most=SHARES, **more)


@pages.get("/threads")
def threads() -> ResponseReturnValue:
    return _shares("thread", "review_shares.html")


@pages.get("/authors")
def authors() -> ResponseReturnValue:
    return _shares("author", "review_shares.html")


@pages.get("/models")
def models() -> ResponseReturnValue:
    naming = {"set_name": review_votes.set_name, "sets": set_names(g.corpus)}
    return _shares("model", "review_models.html", **naming)


@pages.post("/posts/<code>")
def decide(code: str) -> ResponseReturnValue:
    decisions = request.get_json()
    if not isinstance(decisions, dict) or not all(
        right is None or isinstance(right, bool) for right in decisions.values()
    ):
        abort(400, "Send true, false or null for each model.")
    review_votes.decide(g.corpus, code, decisions)
    return jsonify(saved=True)
