"""The report on any selection, with each number leading to its posts, and the same as a file."""

import io
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from flask import Blueprint, flash, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ugcmill.web.filters import filters, navigation, url_fields
from ugcmill.web.guards import go_back, safe_link

if TYPE_CHECKING:
    from ugcmill.report.records import Report

pages = Blueprint("report", __name__, url_prefix="/report")


@pages.context_processor
def _navigation() -> dict[str, Any]:
    return navigation("by", "title", "off-topic")


def _report() -> "Report":
    by, title = (request.args.get(name, "").strip() or None for name in ("by", "title"))
    on_topic = {"on_topic": not request.args.get("off-topic")}
    made: Report = g.corpus.report(by=by, title=title, **filters() | on_topic)
    return made


@pages.get("/")
def index() -> ResponseReturnValue:
    """Show the report on the selected posts."""
    from ugcmill.report.html import Served, report_html

    if not g.corpus.has_posts():
        return render_template("report.html", report=None)
    served = Served(
        lambda selection: url_for("browse.index", **url_fields(selection)),
        lambda id_: url_for("browse.post", code=id_, _anchor=id_),
        safe_link,
    )
    report = _report()
    content, groupings = report_html(report, served), g.corpus.groupings()
    return render_template(
        "report.html",
        report=report,
        content=content,
        groupings=groupings,
        subjects=g.corpus.settings().queries,
    )


@pages.get("/download")
def download() -> ResponseReturnValue:
    """Send the same report as one file."""
    from ugcmill.report.html import report_html

    page = io.BytesIO(report_html(_report()).encode(errors="replace"))
    return send_file(page, as_attachment=True, download_name="report.html")


@pages.get("/style.css")
def style() -> ResponseReturnValue:
    """Send the style sheet. The file has it inline, which the server's security policy forbids."""
    sheet = (files("ugcmill.report") / "templates/corpus.css").read_text("utf-8")
    return sheet, {"Content-Type": "text/css; charset=utf-8"}


@pages.post("/quotes/<code>")
def exclude_quote(code: str) -> ResponseReturnValue:
    """Keep all reports from quoting a post."""
    g.corpus.exclude_quotes(code)
    flash("No report will quote that post.")
    return go_back()
