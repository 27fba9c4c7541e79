"""Watching, cancelling and resuming the jobs that the pages start."""

import os

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ugcmill.jobs import INPUTS, Job
from ugcmill.web.guards import own_path

pages = Blueprint("jobs", __name__, url_prefix="/jobs")

# What a plain button can start: a command, and its arguments.
TASKS = {
    "harvest": ("harvest",),
    "annotate": ("annotate",),
    "sentiment": ("annotate", "valence"),
    "themes": ("annotate", "valence", "themes"),
}
_TITLES = {
    "harvest": "Collecting posts",
    "import": "Importing a file",
    "annotate": "Analysing posts",
    "schedule": "The weekly run",
    "train": "Training a model",
    "evaluate": "Testing a model",
    "tag": "Tagging posts",
}


@pages.app_template_filter("job_title")
def _title(job: Job) -> str:
    return _TITLES.get(job.command[0], job.command[0].capitalize())


@pages.app_template_filter("without_folder")
def _without_folder(message: str, job: Job) -> str:
    """People know an upload by its name, and not by where the job keeps it."""
    return message.replace(f"{job.folder / INPUTS}{os.sep}", "")


@pages.app_template_filter("remedy")
def _remedy(message: str) -> tuple[str, str | None]:
    """Split "... Run: ugcmill annotate" into the problem, and the task whose button solves it."""
    problem, _, command = message.removeprefix("--").partition(" Run: ugcmill ")
    task = {"annotate": "annotate", "annotate themes": "themes"}.get(command)
    return (problem, task) if task else (message.removeprefix("--"), None)


def watch(job: Job, back: str | None = None, retry: str | None = None) -> ResponseReturnValue:
    """Show the job that a form started. It leads on to `back`, or if it fails to `retry`."""
    return redirect(url_for("jobs.job", id=job.id, back=back, retry=retry), 303)


def _find(id: str) -> Job:
    found: Job | None = next((job for job in g.corpus.jobs() if job.id == id), None)
    return found or abort(404, "That job is no longer listed.")


@pages.post("/")
def start() -> ResponseReturnValue:
    command = TASKS.get(request.form["task"]) or abort(400)
    return watch(g.corpus.start(*command), request.form.get("back"))


@pages.get("/<id>")
def job(id: str) -> ResponseReturnValue:
    found = _find(id)
    # What follows "Next:" is advice for the terminal.
    log = _without_folder(found.log.partition("\nNext:")[0], found)
    links = {name: own_path(request.args.get(name)) for name in ("back", "retry")}
    return render_template("job.html", job=found, state=found.state, log=log[-20_000:], **links)


@pages.post("/<id>")
def change(id: str) -> ResponseReturnValue:
    found = _find(id)
    if request.form["action"] == "resume":
        found.resume()
    else:
        found.cancel()
    return watch(found, request.args.get("back"), request.args.get("retry"))
