"""The themes: read, rename, merge, hide, add and refit them."""

from flask import Blueprint, abort, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ugcmill.web.jobs import wait_for

pages = Blueprint("themes", __name__, url_prefix="/themes")


@pages.get("/")
def index() -> ResponseReturnValue:
    """List the themes with their counts."""
    selection = {"on_topic": True, "no_copies": True}  # as in the report
    has_posts = g.corpus.has_posts()
    return render_template("themes.html", themes=g.corpus.themes(**selection), has_posts=has_posts)


@pages.post("/")
def change() -> ResponseReturnValue:
    """Change a theme. That may have every post read again, so it runs as a job."""
    form, start = request.form, g.corpus.start
    match action := form["action"]:
        case "rename":
            job = start("themes rename", form["theme"], form["name"])
        case "merge":
            job = start("themes merge", form["into"], form["theme"])
        case "hide" | "unhide" | "reset":
            job = start(f"themes {action}", form["theme"])
        case "refit":
            job = start("themes refit")
        case "add":
            examples = [line for line in form.get("examples", "").splitlines() if line.strip()]
            if not (examples or form["words"].strip()):
                abort(400, "Say what the theme is, with some words or an example.")
            job = start("themes add", form["name"], words=form["words"] or None, example=examples)
        case _:
            abort(400)
    return wait_for(job, url_for(".index"))
