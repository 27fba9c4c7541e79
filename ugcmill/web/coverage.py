"""The owner's view of the runs: what was searched, what was found, and what was missed."""

from itertools import islice
from typing import Any

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from ugcmill.core.outcomes import MEANINGS, Outcome
from ugcmill.core.privacy.mask import is_usable_link
from ugcmill.core.urls import site_name

pages = Blueprint("coverage", __name__, url_prefix="/coverage")

PAGE = 100  # URLs
LISTED = 100  # rows of a table on one page
MAX_PAGE = 10**6


@pages.context_processor
def _wording() -> dict[str, Any]:
    return {"meanings": MEANINGS, "most": LISTED, "is_usable_link": is_usable_link}


def _since() -> int | None:
    return request.args.get("since", type=int)


@pages.get("/")
def index() -> ResponseReturnValue:
    """Show the counts by outcome, site and query."""
    overview = g.corpus.status(_since())
    wanted = request.args.get("site", "").strip().lower()
    wanted = site_name(wanted) if "/" in wanted else wanted.removeprefix("www.")
    sites = [row for row in overview.coverage.sites.items() if wanted in row[0].lower()]
    return render_template("coverage.html", overview=overview, sites=sites)


@pages.get("/<code>")
def addresses(code: str) -> ResponseReturnValue:
    """List the URLs with one outcome, a page at a time."""
    if code not in MEANINGS:
        abort(404, "There is no such outcome.")
    page = min(max(request.args.get("page", 1, type=int), 1), MAX_PAGE)
    since = _since()
    urls = list(islice(g.corpus.urls(Outcome(code), since, (page - 1) * PAGE), PAGE + 1))
    found = {"since": since, "urls": urls[:PAGE], "more": len(urls) > PAGE}
    return render_template("coverage_addresses.html", outcome=code, page=page, **found)
