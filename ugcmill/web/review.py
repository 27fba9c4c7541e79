"""The owner's review queue, and the share flagged by thread, author and model."""

from typing import Any

from flask import Blueprint, abort, g, jsonify, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter, ValidationError

from ugcmill.annotate.moderation.decisions import set_name
from ugcmill.annotate.moderation.thresholds import MIN_DECISIONS
from ugcmill.core.errors import UsageError
from ugcmill.storage.review import ReviewStatus
from ugcmill.web.files import send_written
from ugcmill.web.filters import filters, navigation
from ugcmill.web.jobs import watch

pages = Blueprint("review", __name__, url_prefix="/review")

SHARES = 100  # rows
MAX_SKIP = 10**9
_DECISIONS = TypeAdapter(dict[str, bool | None])


@pages.context_processor
def _navigation() -> dict[str, Any]:
    return navigation("status", "sort", endpoint=request.endpoint or ".index")


@pages.get("/")
def index() -> ResponseReturnValue:
    """Show the queue of flagged posts."""
    if not (models := g.corpus.flag_models()):
        return render_template("review_layout.html", models=models)
    status = request.args.get("status", ReviewStatus.OPEN, type=ReviewStatus)
    skip = min(max(request.args.get("skip", 0, type=int), 0), MAX_SKIP)
    corpus, mistake = g.corpus.identified(), None  # a moderator acts on real names
    try:
        queue = corpus.review_queue(status, skip, **filters())
    except UsageError as error:  # a wrong expression is shown beside its box
        mistake = str(error)
        queue = corpus.review_queue(status, skip, **filters() | {"search": None})
    return render_template(
        "review_queue.html", models=models, queue=queue, status=status, skip=skip, mistake=mistake
    )


@pages.get("/upheld.csv")
def download_upheld() -> ResponseReturnValue:
    """Send the upheld posts with real names and ids, for the moderator to act on at their site."""
    corpus, selection = g.corpus.identified(), filters() | {"upheld": True}
    return send_written("upheld.csv", lambda file: corpus.export(file, **selection))


def _shares(by: str, template: str, **more: Any) -> ResponseReturnValue:
    if not (models := g.corpus.flag_models()):
        return render_template("review_layout.html", models=models)
    sort = request.args.get("sort", "share")
    shares = g.corpus.identified().flags(by, SHARES, sort, **filters())
    return render_template(
        template, models=models, shares=shares, by=by, sort=sort, most=SHARES, **more
    )


@pages.get("/threads")
def threads() -> ResponseReturnValue:
    """Show the share of flagged posts by thread."""
    return _shares("thread", "review_shares.html")


@pages.get("/authors")
def authors() -> ResponseReturnValue:
    """Show the share of flagged posts by author."""
    return _shares("author", "review_shares.html")


@pages.get("/models")
def models() -> ResponseReturnValue:
    """Show each model's flags, decisions and suggested threshold."""
    naming = {"set_name": set_name, "sets": g.corpus.gold.names()}
    advice = {each.model: each for each in g.corpus.thresholds()}
    return _shares("model", "review_models.html", advice=advice, needed=MIN_DECISIONS, **naming)


@pages.post("/models/<name>/threshold")
def set_threshold(name: str) -> ResponseReturnValue:
    """Save a model's threshold, and apply it in a job."""
    g.corpus.set_threshold(name, request.form.get("threshold", type=float) or abort(400))
    return watch(g.corpus.start("annotate"), url_for(".models"))


@pages.post("/posts/<code>")
def decide(code: str) -> ResponseReturnValue:
    """Store the moderator's decisions on a post's flags."""
    try:
        decisions = _DECISIONS.validate_json(request.get_data(), strict=True)
    except ValidationError:
        abort(400, "Send true, false or null for each model.")
    g.corpus.review(code, decisions)
    return jsonify(saved=True)
