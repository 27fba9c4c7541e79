"""The owner's search, a post within its thread, and the download of a selection."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, abort, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from ugcmill.annotate.filters import typed_selection
from ugcmill.browse import posts as browse
from ugcmill.browse.facets import MOST
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formatting import shell_word
from ugcmill.export.write import write_export
from ugcmill.storage.posts.read import Selection

pages = Blueprint("browse", __name__, url_prefix="/posts")

# An address has the options of `ugcmill search`, by the same names.
SINGLE = ("search", "date", "rating", "valence", "since")
REPEATED = ("site", "lang", "kind", "flag", "thread", "author")
SWITCHES = ("on-topic", "upheld", "all")
# Each with the name of its file. Raw pages cannot be masked, so WARC is for the terminal.
FORMATS = {name: f"posts.{name}" for name in ("xlsx", "csv", "jsonl", "parquet")} | {
    "ids": "ids.csv"
}


def _chosen() -> "MultiDict[str, str]":
    """The filters that have a value. A form also sends its empty fields."""
    chosen: MultiDict[str, str] = MultiDict()
    for name in (*SINGLE, *REPEATED, *SWITCHES):
        values = [*dict.fromkeys(filter(None, map(str.strip, request.args.getlist(name))))]
        chosen.update([(name, value) for value in (values if name in REPEATED else values[-1:])])
    return chosen


def _selection() -> Selection:
    chosen = _chosen()
    return typed_selection(
        expression=chosen.get("search"),
        site=chosen.getlist("site"),
        lang=chosen.getlist("lang"),
        date=chosen.get("date"),
        kind=chosen.getlist("kind"),
        rating=chosen.get("rating"),
        valence=chosen.get("valence"),
        flag=chosen.getlist("flag"),
        upheld="upheld" in chosen,
        thread=chosen.getlist("thread"),
        author=chosen.getlist("author"),
        on_topic="on-topic" in chosen,
        editorial="all" in chosen,
    )


def _options(chosen: "MultiDict[str, str]") -> Iterator[str]:
    for name, value in chosen.items(multi=True):
        yield f"--{name}" if name in SWITCHES else f"--{name} {shell_word(value)}"
    yield f"--corpus {shell_word(g.corpus.folder)}"


@pages.context_processor
def _navigation() -> dict[str, Any]:
    chosen = _chosen()

    def here(endpoint: str = ".index", **changes: Any) -> str:
        values: dict[str, Any] = chosen.to_dict(flat=False)
        values["sort"] = request.args.get("sort")
        return url_for(endpoint, **values | changes)

    def toggled(name: str, value: str) -> str:
        values = chosen.getlist(name)
        others = [one for one in values if one != value and name in REPEATED]
        changes: dict[str, Any] = {name: others if value in values else [*others, value]}
        return here(**changes)

    return {"chosen": chosen, "here": here, "toggled": toggled}


@pages.get("/")
def index() -> ResponseReturnValue:
    order, page = request.args.get("sort") or "best", request.args.get("page", 1, type=int)
    try:
        found = browse.read_matches(g.corpus, _selection(), _chosen().get("since"), order, page)
    except UgcmillError as error:  # shown under the box, with what was typed still there
        status = 400 if isinstance(error, UsageError) else 200
        return render_template("browse.html", mistake=str(error).removeprefix("--")), status
    options = " ".join(_options(_chosen()))
    return render_template(
        "browse.html", found=found, order=order, most=MOST, formats=FORMATS, options=options
    )


@pages.get("/<code>")
def post(code: str) -> ResponseReturnValue:
    page = request.args.get("thread-page", type=int)
    thread = browse.read_thread(g.corpus, code, page, _chosen().get("search"))
    return render_template("browse_thread.html", thread=thread)


@pages.get("/download/<format_name>")
def download(format_name: str) -> ResponseReturnValue:
    """Through a file, so that a failure is a message and never half a download."""
    if format_name not in FORMATS:
        abort(404, f"A selection can be downloaded as {', '.join(FORMATS)}.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="ugcmill-")))
        file = folder / FORMATS[format_name]
        write_export(g.corpus.folder, file, format_name, _selection(), _chosen().get("since"))
        response = send_file(file, as_attachment=True, conditional=False)
        response.direct_passthrough = False  # or nobody is told when it has been sent
        response.call_on_close(stack.pop_all().close)
    return response
