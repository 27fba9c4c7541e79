"""The owner's search, a post within its thread, and the download of a selection."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from flask import Blueprint, abort, flash, g, render_template, request
from flask.typing import ResponseReturnValue

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formatting import pluralise, shell_word
from ugcmill.core.query import FILTERS
from ugcmill.export.formats import FORMATS
from ugcmill.web.files import send_written
from ugcmill.web.filters import as_options, filters, navigation
from ugcmill.web.guards import go_back
from ugcmill.web.jobs import watch

if TYPE_CHECKING:
    from ugcmill.browse.posts import Matches

pages = Blueprint("browse", __name__, url_prefix="/posts")

# Raw pages cannot be masked, so WARC is for the terminal.
DOWNLOADS = {name: one for name, one in FORMATS.items() if one.masked}


@pages.context_processor
def _navigation() -> dict[str, Any]:
    return navigation("sort")


@pages.get("/")
def index() -> ResponseReturnValue:
    """Show a page of the selected posts, with the filters beside it."""
    order, page = request.args.get("sort") or "best", request.args.get("page", 1, type=int)
    given, status, mistake = filters(), 200, None
    try:
        found = g.corpus.browse(order, page, **given)
    except UgcmillError as error:  # shown under the box, with what was typed still there
        status, mistake = 400 if isinstance(error, UsageError) else 200, str(error)
        found = _for_the_panel(given, mistake)
    options = " ".join([*as_options(), f"--corpus {shell_word(g.corpus.folder)}"])
    shown = {"found": found, "mistake": mistake, "order": order, "options": options}
    return render_template("browse.html", formats=DOWNLOADS, **shown), status


def _for_the_panel(given: dict[str, Any], mistake: str) -> "Matches | None":
    """Browse without the filter that is wrong, so that the others stay on offer."""
    right = {n: v for n, v in given.items() if not mistake.startswith(f"--{FILTERS[n].option} ")}
    with suppress(UgcmillError):
        if right != given:
            found: Matches = g.corpus.browse(**right)
            return found
    return None


@pages.post("/tags")
def tag_selection() -> ResponseReturnValue:
    """Give the selected posts a tag, take it off, or learn it."""
    tag, corpus = request.form["tag"].strip(), g.corpus
    match request.form["action"]:
        case "add":
            flash(f"Tagged {pluralise(corpus.tag(tag, **filters()), 'post')} with {tag}.")
        case "remove":
            flash(f"Took {tag} off {pluralise(corpus.untag(tag, **filters()), 'post')}.")
        case _:
            name = tag.partition("=")[0]
            return watch(corpus.start("tag", name, learn=True), request.form.get("back"))
    return go_back()


@pages.post("/<code>/corrections")
def correct(code: str) -> ResponseReturnValue:
    """Store or undo the corrections of a post. An empty field leaves its value as it is."""
    form = request.form
    if form["action"] == "undo":
        g.corpus.uncorrect(code)
        return go_back()
    tones = zip(form.getlist("theme"), form.getlist("tone"), strict=False)
    g.corpus.correct(
        code,
        sentiment=form.get("sentiment") or None,
        on_topic={"yes": True, "no": False}.get(form.get("on-topic", "")),
        themes={name: None if tone == "none" else tone for name, tone in tones if name and tone},
    )
    return go_back()


@pages.post("/<code>/tags")
def tag_post(code: str) -> ResponseReturnValue:
    """Give one post a tag, or take it off."""
    change = g.corpus.tag if request.form["action"] == "add" else g.corpus.untag
    change(request.form["tag"].strip(), ids=code)
    return go_back()


@pages.get("/<code>")
def post(code: str) -> ResponseReturnValue:
    """Show a post within its thread."""
    page = request.args.get("thread-page", type=int)
    thread = g.corpus.thread(code, page, filters().get("search"))
    return render_template("browse_thread.html", thread=thread)


@pages.get("/download/<format_name>")
def download(format_name: str) -> ResponseReturnValue:
    """Send the selection, with pseudonyms."""
    if format_name not in DOWNLOADS:
        abort(404, f"A selection can be downloaded as {', '.join(DOWNLOADS)}.")
    ending = DOWNLOADS[format_name].ending
    name = f"{format_name}.{ending}" if ending else f"posts.{format_name}"
    return send_written(name, lambda file: g.corpus.export(file, format_name, **filters()))
