"""Importing a file: upload it, see how its columns are read, and start the import."""

import secrets
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from flask import Blueprint, abort, current_app, g, redirect, render_template, request, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import MultiDict

from ugcmill.core.errors import UgcmillError
from ugcmill.jobs import Input
from ugcmill.web.files import save_upload
from ugcmill.web.jobs import follow_up, watch

pages = Blueprint("upload", __name__, url_prefix="/collect/file")

FIELDS = {
    "text": "Text",
    "title": "Title",
    "author": "Writer",
    "date": "Date",
    "rating": "Rating",
    "id": "Post's id",
    "thread_id": "Thread",
    "url": "Link",
}
WAITING = 3  # files that are uploaded but not imported; an older one is deleted


@pages.record_once
def _make_folder(state: BlueprintSetupState) -> None:
    """Make the folder for uploads, which is outside the corpus and goes when the server stops."""
    state.app.extensions["uploads"] = TemporaryDirectory(prefix="ugcmill-")


def _folders() -> list[Path]:
    """List the uploads' folders, the newest first."""
    root = Path(current_app.extensions["uploads"].name)
    return sorted(root.iterdir(), key=lambda folder: -folder.stat().st_mtime_ns)


def _uploaded(id: str) -> Path:
    files = (file for folder in _folders() if folder.name == id for file in folder.iterdir())
    return next(files, None) or abort(404, "That file is no longer here. Upload it again.")


def _columns(given: "MultiDict[str, str]") -> dict[str, str]:
    return {field: column for field in FIELDS if (column := given.get(f"column-{field}"))}


@pages.post("/")
def receive() -> ResponseReturnValue:
    """Keep an uploaded file until it is imported."""
    earlier = _folders()
    save_upload(folder := Path(current_app.extensions["uploads"].name, secrets.token_hex(8)))
    for old in earlier[WAITING - 1 :]:
        shutil.rmtree(old)
    return redirect(url_for(".preview", id=folder.name), 303)


@pages.get("/<id>")
def preview(id: str) -> ResponseReturnValue:
    """Show how an upload would be read."""
    file, found, mistake = _uploaded(id), None, None
    try:
        found = g.corpus.preview_table(file, columns=_columns(request.args))
    except UgcmillError as error:
        mistake = str(error).replace(str(file), file.name)
    page = render_template(
        "upload.html", id=id, name=file.name, preview=found, mistake=mistake, fields=FIELDS
    )
    return page, 400 if mistake else 200


@pages.post("/<id>")
def start(id: str) -> ResponseReturnValue:
    """Import a copy of an upload, so that an import that fails can be tried with other choices."""
    file, form = _uploaded(id), request.form
    options = {name: form.get(name) or None for name in ("site", "date-order", "best-rating")}
    columns = [f"{field}={column}" for field, column in _columns(form).items()]
    with TemporaryDirectory(prefix="ugcmill-") as folder:
        copy = Input(Path(shutil.copy(file, folder)))
        job = g.corpus.start("import", copy, column=columns, then=follow_up(), **options)
    choices = {name: value for name, value in form.items() if value and name != "csrf"}
    return watch(job, retry=url_for(".preview", id=id) + "?" + urlencode(choices))
