"""The owner's view of the runs: what was searched, what was found, and what was missed."""

from typing import Any

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from ugcmill.browse.runs import LISTED, read_addresses, read_overview
from ugcmill.core.outcomes import MEANINGS, Outcome
from ugcmill.core.privacy.mask import leads_somewhere

pages = Blueprint("coverage", __name__, url_prefix="/coverage")

MAX_PAGE = 10**6


@pages.context_processor
def _wording() -> dict[str, Any]:
    return {"meanings": MEANINGS, "most": LISTED, "leads_somewhere": leads_somewhere}


@pages.get("/")
def index() -> ResponseReturnValue:
    overview = read_overview(g.corpus, request.args.get("since", type=int))
    return render_template("coverage.html", overview=overview)


@pages.get("/<code>")
def addresses(code: str) -> ResponseReturnValue:
    if code not in MEANINGS:
        abort(404, "There is no such outcome.")
    page = min(max(request.args.get("page", 1, type=int), 1), MAX_PAGE)
    found = read_addresses(g.corpus, Outcome(code), request.args.get("since", type=int), page)
    return render_template("coverage_addresses.html", outcome=code, found=found, page=page)
