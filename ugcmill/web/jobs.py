"""Watching, cancelling and resuming the jobs that the pages start."""

import os
import re
from typing import TYPE_CHECKING

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ugcmill.core.annotations import Origin
from ugcmill.jobs import INPUTS, Job
from ugcmill.web.guards import own_path

if TYPE_CHECKING:
    from ugcmill.browse.status import Status

pages = Blueprint("jobs", __name__, url_prefix="/jobs")

# What a plain button can start: a command, and its arguments.
TASKS = {
    "harvest": ("harvest",),
    "annotate": ("annotate",),
    "sentiment": ("annotate", "valence"),
    "themes": ("annotate", "valence", "themes"),  # all that the report needs
}
_ADD_POSTS = ("harvest", "import", "schedule")
# What to type next in a terminal. The pages have buttons for it.
_ADVICE = re.compile(
    r"(?m)^Next:.*\n(?:  ugcmill .*\n)*| To go on: ugcmill .*| \(ugcmill .*\)(?=:$)"
)
_TITLES = {
    "harvest": "Collecting posts",
    "import": "Importing a file",
    "annotate": "Analysing posts",
    "schedule": "The weekly run",
    "train": "Training a model",
    "evaluate": "Testing a model",
    "tag": "Tagging posts",
    "themes": "Changing the themes",
}


@pages.app_template_filter("job_title")
def _title(job: Job) -> str:
    return _TITLES.get(job.command[0], job.command[0].capitalize())


@pages.app_template_filter("without_folder")
def _without_folder(message: str, job: Job) -> str:
    """Name an upload in a message as its owner knows it, without the job's folder."""
    return message.replace(f"{job.folder / INPUTS}{os.sep}", "")


@pages.app_template_filter("remedy")
def _remedy(message: str) -> tuple[str, str | None]:
    """Split "... Run: ugcmill annotate" into the problem, and the task whose button solves it."""
    problem, _, command = message.removeprefix("--").partition(" Run: ugcmill ")
    task = {"annotate": "annotate", "annotate themes": "themes"}.get(command)
    return (problem, task) if task else (message.removeprefix("--"), None)


def follow_up() -> tuple[str, ...]:
    """Give the command that follows new posts: they get flags and tags if others have them."""
    in_use = g.corpus.flag_models() or any(Origin.MODEL in tag.origins for tag in g.corpus.tags())
    return TASKS["annotate"] if in_use else TASKS["themes"]


def watch(job: Job, back: str | None = None, retry: str | None = None) -> ResponseReturnValue:
    """Show the job that a form started. It leads on to `back`, or if it fails to `retry`."""
    return redirect(url_for("jobs.job", id=job.id, back=back, retry=retry), 303)


def wait_for(job: Job, back: str | None) -> ResponseReturnValue:
    """Show a job while it runs, and go `back` by itself once it is done."""
    return redirect(url_for("jobs.job", id=job.id, back=back, onward=1), 303)


def _find(id: str) -> Job:
    found: Job | None = next((job for job in g.corpus.jobs() if job.id == id), None)
    return found or abort(404, "That job is no longer listed.")


@pages.post("/")
def start() -> ResponseReturnValue:
    """Start the job behind a plain button."""
    command = TASKS.get(request.form["task"]) or abort(400)
    if command[0] == "harvest":
        return watch(g.corpus.start(*command, then=follow_up()))
    return wait_for(g.corpus.start(*command), request.form.get("back"))


@pages.get("/<id>")
def job(id: str) -> ResponseReturnValue:
    """Show a job's progress and log."""
    found = _find(id)
    links = {name: own_path(request.args.get(name)) for name in ("back", "retry")}
    state = found.state
    if state == "done" and links["back"] and "onward" in request.args:
        return redirect(links["back"], 303)
    log = _without_folder(_ADVICE.sub("", found.log), found)[-20_000:]
    status = _gained(found) if state != "running" else None
    return render_template(
        "job.html",
        job=found,
        state=state,
        log=log,
        gained=status and status.coverage,
        run=status and max((run.id for run in status.runs), default=None),
        adds_posts=found.command[0] in _ADD_POSTS,
        **links,
    )


def _gained(job: Job) -> "Status | None":
    """Count what the corpus has gained since a job began, if it is the latest to add posts."""
    adding = [each for each in g.corpus.jobs() if each.command[0] in _ADD_POSTS]
    return g.corpus.status(job.started_at.isoformat()) if adding[:1] == [job] else None


@pages.post("/<id>")
def change(id: str) -> ResponseReturnValue:
    """Resume or cancel a job."""
    found = _find(id)
    if request.form["action"] == "resume":
        found.resume()
    else:
        found.cancel()
    return watch(found, request.args.get("back"), request.args.get("retry"))
