"""Live scoring over HTTP: what the two formats share. Only a key admits to it."""

import math
from typing import TYPE_CHECKING, TypeVar

from flask import current_app, g, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import BadRequest, HTTPException, TooManyRequests, Unauthorized

if TYPE_CHECKING:
    from ugcmill.annotate.moderation.live import LiveScorer

EXTENSION = "live_scorer"
MAX_BYTES = 20_480  # of a text, as Perspective has it
MAX_TEXTS = 100  # in a request

BLUEPRINTS = ("openai", "perspective")

Body = TypeVar("Body", bound=BaseModel)


def scorer() -> "LiveScorer":
    """Give the server's live scorer."""
    found: LiveScorer = current_app.extensions[EXTENSION]
    return found


def require_key() -> str:
    """Give the name of the request's key, from wherever either format's clients send it."""
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    secret = bearer.strip() if scheme.lower() == "bearer" else request.args.get("key")
    if name := scorer().key_name(secret or request.headers.get("X-Goog-Api-Key", "")):
        return name
    raise Unauthorized("The key is missing, wrong or revoked. Make one with: ugcmill keys new NAME")


def require_allowance(texts: int) -> None:
    """Count texts against the rate limit of the request's key."""
    if seconds := math.ceil(scorer().wait(g.key, texts)):
        raise TooManyRequests(
            "This key is over its rate limit, moderation.texts_per_minute in corpus.toml.",
            retry_after=seconds,
        )


def parsed(shape: type[Body]) -> Body:
    """Read the request's JSON. An error names the field, and never repeats its text."""
    try:
        return shape.model_validate_json(request.get_data())
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))[:100] or "The request"
        raise BadRequest(f"{field}: {problem['msg'].removeprefix('Value error, ')}.") from None


def is_too_long(text: str) -> bool:
    """Say whether a text is over the size limit."""
    return len(text.encode(errors="replace")) > MAX_BYTES


def describe(error: Exception) -> tuple[int, str, list[tuple[str, str]]]:
    """Give the status, message and headers of an error."""
    if not isinstance(error, HTTPException):
        return 503, str(error), []  # the corpus's settings, a model file or the database
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    message = "A request may have 1 MB." if error.code == 413 else error.description
    return error.code or 500, message or "", headers
