"""Where the owner fills the corpus: by search, by links or from a file, now or every week."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from flask import Blueprint, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.jobs import Input
from ugcmill.web.jobs import follow_up, watch

pages = Blueprint("collect", __name__, url_prefix="/collect")

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")  # as in cron
SHOWN_JOBS = 6


def _page(mistake: str | None = None) -> ResponseReturnValue:
    page = render_template(
        "collect.html",
        settings=g.corpus.settings(),
        services=g.corpus.search_services(),
        schedule=g.corpus.schedule(),
        jobs=g.corpus.jobs()[:SHOWN_JOBS],
        days=DAYS,
        mistake=mistake,
    )
    return page, 400 if mistake else 200


@pages.get("/")
def index() -> ResponseReturnValue:
    """Show the forms that collect posts."""
    return _page()


def _lines(field: str) -> list[str]:
    return [line.strip() for line in request.form.get(field, "").splitlines() if line.strip()]


def _services() -> Iterator[str]:
    """List the ticked search services. A new address counts as a tick."""
    services, ticked = g.corpus.search_services(), request.form.getlist("service")
    for name in (service.name for service in services.known):
        address = request.form.get(f"address-{name}", "").strip()
        if name in ticked or address not in ("", services.chosen.get(name)):
            # The form shows one address, and corpus.toml may list several servers.
            unshown = [saved for each, saved in services.choices if each == name][:-1]
            yield from (f"{name}={one}" if one else name for one in (*unshown, address))


@pages.post("/")
def harvest() -> ResponseReturnValue:
    """Check what was typed while it is still on the page, and then start."""
    form, queries, links = request.form, _lines("queries"), _lines("urls")
    options = {
        "search": list(_services()),
        "lang": form.get("lang", "").strip() or None,
        "follow": form.get("follow") or None,
        "max_pages": form.get("max-pages", type=int),
    }
    with tempfile.TemporaryDirectory(prefix="ugcmill-") as folder:
        (listed := Path(folder, "Links")).write_text("\n".join(links), encoding="utf-8")
        try:
            if not (queries or links):
                raise UsageError("Type a subject to search for, or paste a link.")
            g.corpus.check_harvest(queries=queries, urls=[str(listed)] if links else [], **options)
        except UgcmillError as error:
            return _page(_in_form_words(str(error).replace(str(listed), listed.name)))
        urls = Input(listed) if links else None
        return watch(g.corpus.start("harvest", *queries, urls=urls, then=follow_up(), **options))


def _in_form_words(message: str) -> str:
    """Name the form's field where a message names the command's option."""
    message = re.sub(r", as in: --search \w+=", ", such as ", message)
    return message.replace("--lang", "Language").replace("--max_pages", "Pages at most")


@pages.post("/queries")
def drop_query() -> ResponseReturnValue:
    """Stop searching for a query."""
    dropped = request.form["query"]
    g.corpus.configure(queries=[query for query in g.corpus.settings().queries if query != dropped])
    flash(f'"{dropped}" is no longer searched. Its posts stay in the corpus.')
    return redirect(url_for(".index"), 303)


@pages.post("/schedule")
def schedule() -> ResponseReturnValue:
    """Set or end the weekly run."""
    day, hour = (request.form.get(name, type=int) for name in ("day", "hour"))
    if request.form["action"] == "stop":
        g.corpus.set_schedule(None)
    elif day is None or hour is None:
        abort(400)
    else:
        g.corpus.set_schedule(f"0 {hour} * * {day}")
    return redirect(url_for(".index", _anchor="again"), 303)
