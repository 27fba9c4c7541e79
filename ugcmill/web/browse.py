"""The owner's search, a post within its thread, and the download of a selection."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, abort, g, render_template, request, send_file
from flask.typing import ResponseReturnValue

from ugcmill.browse.facets import MOST
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formatting import shell_word
from ugcmill.export.formats import FORMATS
from ugcmill.web.filters import as_options, filters, navigation

pages = Blueprint("browse", __name__, url_prefix="/posts")

# Raw pages cannot be masked, so WARC is for the terminal.
DOWNLOADS = {name: one for name, one in FORMATS.items() if one.masked}


@pages.context_processor
def _navigation() -> dict[str, Any]:
    return navigation("sort")


@pages.get("/")
def index() -> ResponseReturnValue:
    order, page = request.args.get("sort") or "best", request.args.get("page", 1, type=int)
    try:
        found = g.corpus.browse(order, page, **filters())
    except UgcmillError as error:  # shown under the box, with what was typed still there
        status = 400 if isinstance(error, UsageError) else 200
        return render_template("browse.html", mistake=str(error).removeprefix("--")), status
    options = " ".join([*as_options(), f"--corpus {shell_word(g.corpus.folder)}"])
    return render_template(
        "browse.html", found=found, order=order, most=MOST, formats=DOWNLOADS, options=options
    )


@pages.get("/<code>")
def post(code: str) -> ResponseReturnValue:
    page = request.args.get("thread-page", type=int)
    thread = g.corpus.thread(code, page, filters().get("search"))
    return render_template("browse_thread.html", thread=thread)


@pages.get("/download/<format_name>")
def download(format_name: str) -> ResponseReturnValue:
    """Send an export through a file, so that a failure is a message and never half a download."""
    if format_name not in DOWNLOADS:
        abort(404, f"A selection can be downloaded as {', '.join(DOWNLOADS)}.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="ugcmill-")))
        ending = DOWNLOADS[format_name].ending
        file = folder / (f"{format_name}.{ending}" if ending else f"posts.{format_name}")
        g.corpus.export(file, format_name, **filters())
        response = send_file(file, as_attachment=True, conditional=False)
        response.direct_passthrough = False  # or nobody is told when it has been sent
        response.call_on_close(stack.pop_all().close)
    return response
