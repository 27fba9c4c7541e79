"""A rater's page, and the three calls that its script makes."""

from dataclasses import asdict
from typing import TypeVar

from flask import Blueprint, abort, g, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field, ValidationError

from ugcmill.annotate.gold.codebook import KEYS

pages = Blueprint("rating", __name__, url_prefix="/rate/<int(max=2147483647):rater_id>")


class _Undo(BaseModel):
    item: str


class _Vote(_Undo):
    answers: dict[str, str]  # none is a skip
    note: str = ""
    seconds: float | None = Field(None, ge=0, allow_inf_nan=False)


_Body = TypeVar("_Body", bound=BaseModel)


def _body(form: type[_Body]) -> _Body:
    try:
        return form.model_validate_json(request.get_data())
    except ValidationError:
        abort(400, "The server did not understand this request. Reload the page.")


@pages.get("/")
def index(rater_id: int) -> ResponseReturnValue:
    """Show a rater's page."""
    return render_template("rate.html", codebook=g.corpus.gold.codebook_for(g.rater), keys=KEYS)


@pages.post("/queue")
def queue(rater_id: int) -> ResponseReturnValue:
    """Send a rater's next items."""
    return asdict(g.corpus.gold.queue(g.rater))


@pages.post("/vote")
def vote(rater_id: int) -> ResponseReturnValue:
    """Store a vote or a skip."""
    sent = _body(_Vote)
    return asdict(g.corpus.gold.vote(g.rater, sent.item, sent.answers, sent.note, sent.seconds))


@pages.post("/undo")
def undo(rater_id: int) -> ResponseReturnValue:
    """Take a vote back."""
    return asdict(g.corpus.gold.undo(g.rater, _body(_Undo).item))
