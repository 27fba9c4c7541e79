"""The owner's pages for gold sets."""

import io
import math
from typing import Any

from flask import Blueprint, abort, flash, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ugcmill.annotate.gold import adjudication, export, raters, sets, status
from ugcmill.annotate.gold.agreement import HOW_TO_READ
from ugcmill.annotate.gold.codebook import KEYS
from ugcmill.annotate.gold.load import read_study, set_names
from ugcmill.annotate.gold.methods_section import methods_paragraph
from ugcmill.annotate.gold.study import State
from ugcmill.core.gold import Standing

pages = Blueprint("gold", __name__, url_prefix="/gold")

PAGE = 50  # items


@pages.context_processor
def _wording() -> dict[str, Any]:
    return {"words": status, "how_to_read": HOW_TO_READ, "keys": KEYS}


@pages.get("/")
def index() -> ResponseReturnValue:
    studies = (read_study(g.store, name) for name in set_names(g.store))
    return render_template("gold_sets.html", sets=list(map(status.status, studies)))


@pages.get("/<name>/")
def overview(name: str) -> ResponseReturnValue:
    study = read_study(g.store, name)
    figures = status.status(study)
    methods = methods_paragraph(study, figures)
    return render_template(
        "gold_set.html", study=study, status=figures, methods=methods, files=export.FILES
    )


@pages.post("/<name>/raters")
def change_rater(name: str) -> ResponseReturnValue:
    rater = request.form["rater"]
    match request.form["action"]:
        case "invite":
            for invited, link in raters.invite(g.store, name, [rater]).items():
                flash(f"Send this private link to {invited}. It is shown only once.")
                flash(link, "link")
        case "revoke":
            flash(raters.revoke(g.store, name, rater))
        case "bar":
            flash(raters.change_standing(g.store, name, rater, Standing.BARRED))
        case "reinstate":
            flash(raters.change_standing(g.store, name, rater, Standing.REINSTATED))
        case _:
            abort(400)
    return redirect(url_for(".overview", name=name), 303)


@pages.get("/<name>/items")
def items(name: str) -> ResponseReturnValue:
    study, mask = read_study(g.store, name), g.store.mask()
    view = request.args.get("view")
    listed = adjudication.listed(study, view)
    last = max(math.ceil(len(listed) / PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), last)
    return render_template(
        "gold_items.html",
        study=study,
        views={v: len(adjudication.listed(study, v)) for v in (None, *State, adjudication.NOTED)},
        view=view,
        cases=[adjudication.case(study, o, mask) for o in listed[(page - 1) * PAGE : page * PAGE]],
        page=page,
        last=last,
    )


@pages.get("/<name>/adjudicate")
def adjudicate(name: str) -> ResponseReturnValue:
    study = read_study(g.store, name)
    if code := adjudication.next_dispute(study, request.args.get("after")):
        return redirect(url_for(".item", name=name, code=code))
    return render_template("gold_item.html", study=study, case=None)


@pages.get("/<name>/items/<code>")
def item(name: str, code: str) -> ResponseReturnValue:
    study = read_study(g.store, name)
    case = adjudication.find_case(study, code, g.store.mask())
    return render_template("gold_item.html", study=study, case=case)


@pages.post("/<name>/items/<code>")
def decide(name: str, code: str) -> ResponseReturnValue:
    answers = {
        field.removeprefix("answer-"): label
        for field, label in request.form.items()
        if field.startswith("answer-")
    }
    match request.form["action"]:
        case "decide" if answers:
            sets.adjudicate(g.store, name, code, answers)
        case "drop":
            sets.adjudicate(g.store, name, code, {})
        case "reopen":
            sets.adjudicate(g.store, name, code, None)
            return redirect(url_for(".item", name=name, code=code), 303)
        case _:
            abort(400, "Choose an answer to each question.")
    return redirect(url_for(".adjudicate", name=name, after=code), 303)


@pages.get("/<name>/files/<file>")
def download(name: str, file: str) -> ResponseReturnValue:
    text = export.export(g.store, name, export.FILES.get(file) or abort(404))
    return send_file(io.BytesIO(text.encode()), as_attachment=True, download_name=f"{name}-{file}")
