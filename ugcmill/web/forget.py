"""Forgetting a writer, a site or a thread: first what would go, and then for good."""

from typing import TYPE_CHECKING

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from ugcmill.core.errors import UgcmillError, UsageError

if TYPE_CHECKING:
    from ugcmill.storage.posts.forget import ErasurePlan

pages = Blueprint("forget", __name__, url_prefix="/forget")


@pages.get("/")
def index() -> ResponseReturnValue:
    """Ask what to forget."""
    return render_template("forget.html", given=request.args)


@pages.post("/")
def forget() -> ResponseReturnValue:
    """Show what fits, and remove it once that is confirmed. A job's log would keep the name."""
    form, plans = request.form, list["ErasurePlan"]()
    target = {name: form.get(name, "").strip() or None for name in ("author", "site", "url")}

    def confirm(plan: "ErasurePlan") -> bool:
        plans.append(plan)
        return "confirmed" in form

    try:
        if not any(target.values()):
            raise UsageError("Name a writer, a site or a thread.")
        done = g.corpus.forget(**target, confirm=confirm)
    except UgcmillError as error:
        return render_template("forget.html", given=form, mistake=str(error).lstrip("-")), 400
    return render_template("forget.html", given=form, plan=plans[0], done=done)
