"""The owner's pages for gold sets."""

import io
import math
from pathlib import Path
from typing import Any

import tomlkit
from flask import Blueprint, abort, flash, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from ugcmill.annotate.gold import adjudication, wording
from ugcmill.annotate.gold.codebook import BUILT_IN, KEYS, built_in_source, parse_codebook
from ugcmill.annotate.gold.export import FILES
from ugcmill.annotate.gold.raters import link_warning
from ugcmill.annotate.gold.study import State
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.decoding import decode
from ugcmill.core.formatting import pluralise
from ugcmill.core.gold import LABEL_SEPARATOR, NO_LABEL
from ugcmill.web.files import received, send_written
from ugcmill.web.filters import filters, navigation
from ugcmill.web.jobs import watch

pages = Blueprint("gold", __name__, url_prefix="/gold")

PAGE = 50  # items


@pages.context_processor
def _wording() -> dict[str, Any]:
    return {"words": wording, "how_to_read": wording.HOW_TO_READ, "keys": KEYS}


@pages.get("/")
def index() -> ResponseReturnValue:
    """List the gold sets."""
    gold = g.corpus.gold
    return render_template("gold_sets.html", sets=list(map(gold.status, gold.names())))


@pages.get("/new")
def new(problem: str | None = None) -> ResponseReturnValue:
    """Show the form for a new set."""
    built_in = {name: parse_codebook(built_in_source(name)).title for name in BUILT_IN}
    page = render_template(
        "gold_new.html",
        built_in=built_in,
        sets=g.corpus.gold.names(),
        given=request.form,
        problem=problem,
        **navigation(endpoint=".create"),
    )
    return page, 400 if problem else 200


@pages.post("/new")
def create() -> ResponseReturnValue:
    """Sample a set from the form."""
    form, name = request.form, request.form["name"].strip()
    sizes = {field: form.get(field, type=int) for field in ("size", "votes", "test")}
    try:
        if None in sizes.values():
            raise UgcmillError("Give whole numbers for the items, the votes and the test part.")
        test = (sizes.pop("test") or 0) / 100
        drawn = g.corpus.gold.new(name, toml=_codebook(), test=test, **sizes, **filters())
    except UgcmillError as error:
        return new(str(error))
    flash(f"Drew {drawn.account}. Now invite raters, or yourself.")
    return redirect(url_for(".overview", name=name), 303)


@pages.post("/grow")
def grow() -> ResponseReturnValue:
    """Sample more of the selected posts into a set."""
    name, size = request.form["set"], request.form.get("more", type=int) or abort(400)
    flash(f"Drew {g.corpus.gold.grow(name, size=size, **filters()).account}.")
    return redirect(url_for(".overview", name=name), 303)


def _codebook() -> str:
    """Give the TOML of the codebook that the form chose, wrote or uploaded."""
    form = request.form
    if form["codebook"] in BUILT_IN:
        return built_in_source(form["codebook"])
    if form["codebook"] == "file":
        if not (content := request.files["file"].read()).strip():
            raise UgcmillError("Choose the file of your codebook.")
        return decode(Path("The codebook"), content)
    choices = [line.strip() for line in form["choices"].splitlines() if line.strip()]
    if not form["prompt"].strip() or len(choices) < 2:
        raise UgcmillError("Write your question, and two or more answers to it, one on each line.")
    question = {
        "name": "label",
        "prompt": form["prompt"],
        "choices": choices,
        "multiple": "multiple" in form,
    }
    book = {"title": form["prompt"], "instructions": form["instructions"], "questions": [question]}
    return tomlkit.dumps(book)


@pages.get("/<name>/")
def overview(name: str) -> ResponseReturnValue:
    """Show a set's progress, agreement, raters and models."""
    gold = g.corpus.gold
    study = gold.study(name)
    return render_template(
        "gold_set.html",
        study=study,
        status=gold.status(study),
        methods=gold.methods(study),
        noted=gold.cases(study, adjudication.noted_gold_questions(study)),
        files=FILES,
        models=gold.models(study),
    )


@pages.post("/<name>/raters")
def change_rater(name: str) -> ResponseReturnValue:
    """Invite, revoke, bar or reinstate a rater."""
    gold, rater, action = g.corpus.gold, request.form["rater"], request.form["action"]
    changes = {"revoke": gold.revoke, "bar": gold.bar, "reinstate": gold.reinstate}
    if action in ("invite", "renew"):
        for invited, link in gold.invite(name, rater, renew=action == "renew").items():
            flash(f"Send this private link to {invited}. It is shown only once.")
            flash(link, "link")
            if warning := link_warning(link):
                flash(warning)
    else:
        flash((changes.get(action) or abort(400))(name, rater))
    return redirect(url_for(".overview", name=name), 303)


@pages.post("/<name>/sheet")
def sheet(name: str) -> ResponseReturnValue:
    """Send a rater's items as a spreadsheet. They are then kept for that rater."""
    rater = request.form["rater"]
    return send_written(f"{name}-{rater}.xlsx", lambda file: g.corpus.gold.sheet(name, rater, file))


@pages.post("/<name>/votes")
def import_votes(name: str) -> ResponseReturnValue:
    """Take in the votes of a spreadsheet that has come back."""
    with received() as file:
        done = g.corpus.gold.import_votes(name, file)
    flash(done.summary)
    if done.barred:
        flash(f"Barred for missing gold questions: {', '.join(done.barred)}.")
    return redirect(url_for(".overview", name=name), 303)


@pages.post("/<name>/questions")
def add_questions(name: str) -> ResponseReturnValue:
    """Add the gold questions of a table."""
    with received() as file:
        added = g.corpus.gold.add_questions(name, file)
    flash(f"Added {pluralise(added, 'gold question')}.")
    return redirect(url_for(".overview", name=name), 303)


@pages.post("/<name>/models/<question>")
def start(name: str, question: str) -> ResponseReturnValue:
    """Start a job that trains, tests or applies a question's model."""
    verb = request.form["verb"]
    job = g.corpus.gold.start(verb, name, question)
    back = (
        url_for("browse.index")
        if verb == "annotate"
        else url_for(".overview", name=name, _anchor="models")
    )
    return watch(job, back)


@pages.get("/<name>/models/<question>")
def evaluation(name: str, question: str) -> ResponseReturnValue:
    """Send the page of a model's last test."""
    files = {model.question: model.evaluation for model in g.corpus.gold.models(name)}
    if question not in files or not files[question].is_file():
        abort(404, "That model has not been tested yet.")
    return send_file(files[question], as_attachment=True)


@pages.get("/<name>/items")
def items(name: str) -> ResponseReturnValue:
    """List a set's items, a page at a time."""
    study, view = g.corpus.gold.study(name), request.args.get("view")
    listed = adjudication.listed(study, view)
    last = max(math.ceil(len(listed) / PAGE), 1)
    page = min(max(request.args.get("page", 1, type=int), 1), last)
    return render_template(
        "gold_items.html",
        study=study,
        views={v: len(adjudication.listed(study, v)) for v in (None, *adjudication.VIEWS)},
        view=view,
        cases=g.corpus.gold.cases(study, listed[(page - 1) * PAGE : page * PAGE]),
        page=page,
        last=last,
    )


@pages.get("/<name>/adjudicate")
def adjudicate(name: str) -> ResponseReturnValue:
    """Go to the next disputed item."""
    study = g.corpus.gold.study(name)
    if code := adjudication.next_dispute(study, request.args.get("after")):
        return redirect(url_for(".item", name=name, code=code))
    return render_template("gold_item.html", study=study, case=None)


@pages.get("/<name>/items/<code>")
def item(name: str, code: str) -> ResponseReturnValue:
    """Show an item with its votes."""
    study = g.corpus.gold.study(name)
    (case,) = g.corpus.gold.cases(study, [adjudication.find_outcome(study, code)])
    return render_template("gold_item.html", study=study, case=case)


@pages.post("/<name>/items/<code>")
def decide(name: str, code: str) -> ResponseReturnValue:
    """Store the owner's decision on an item."""
    gold, action = g.corpus.gold, request.form["action"]
    answers = {
        field.removeprefix("answer-"): LABEL_SEPARATOR.join(filter(None, labels)) or NO_LABEL
        for field, labels in request.form.lists()
        if field.startswith("answer-")
    }
    decisions = {"decide": answers, "drop": dict[str, str](), "reopen": None}
    if action not in decisions or (action == "decide" and not answers):
        abort(400, "Choose an answer to each question.")
    was_disputed = adjudication.find_outcome(gold.study(name), code).state == State.DISPUTED
    gold.adjudicate(name, code, decisions[action])
    study = gold.study(name)
    (case,) = gold.cases(study, [adjudication.find_outcome(study, code)])
    flash(adjudication.decision_in_words(study, case))
    # Ties are worked through in turn. From any other item, the owner was looking at just that.
    if was_disputed:
        return redirect(url_for(".adjudicate", name=name, after=code), 303)
    return redirect(url_for(".item", name=name, code=code), 303)


@pages.get("/<name>/files/<file>")
def download(name: str, file: str) -> ResponseReturnValue:
    """Send one of a set's files."""
    text = g.corpus.gold.export(name, FILES.get(file) or abort(404))
    return send_file(io.BytesIO(text.encode()), as_attachment=True, download_name=f"{name}-{file}")
