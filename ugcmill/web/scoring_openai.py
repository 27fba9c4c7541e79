"""Live scoring in the format of OpenAI's `POST /v1/moderations`."""

import secrets
from typing import TYPE_CHECKING, Any

from flask import Blueprint, abort, jsonify
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, field_validator
from werkzeug.exceptions import HTTPException

from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import NEVER
from ugcmill.web import scoring

if TYPE_CHECKING:
    from ugcmill.annotate.moderation.live import Flag, Verdict

api = Blueprint("openai", __name__, url_prefix="/v1")

# A category needs a flag from each of its groups of models. No model looks for the empty ones.
CATEGORIES: dict[str, list[tuple[str, ...]]] = {
    "harassment": [("insult", "malicious")],
    "harassment/threatening": [("threat",)],
    "hate": [("hate",)],
    "hate/threatening": [("hate",), ("threat",)],
    "violence": [("threat",)],
    **{
        name: []
        for name in (
            *("illicit", "illicit/violent", "sexual", "sexual/minors", "violence/graphic"),
            *("self-harm", "self-harm/instructions", "self-harm/intent"),
        )
    },
}
NOT_JUDGED = 0.5  # the format demands a number, and 0 would say that the text is surely safe
LIKELY = 0.5
UNKNOWN_LANGUAGE = "unsupported_language"
_MAPPED = {model for groups in CATEGORIES.values() for group in groups for model in group}
_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}


class _Request(BaseModel):
    input: list[str]

    @field_validator("input", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> Any:
        """Read the input as a list of texts. Typed parts make up one text between them."""
        if not (isinstance(given, list) and given and all(isinstance(p, dict) for p in given)):
            return [given] if isinstance(given, str) else given
        if any(
            part.get("type") != "text" or not isinstance(part.get("text"), str) for part in given
        ):
            raise ValueError("only parts of the type text can be judged, and no images")
        return ["\n".join(part["text"] for part in given)]


@api.post("/moderations")
def moderations() -> ResponseReturnValue:
    """Judge the texts of a request."""
    texts = scoring.parsed(_Request).input
    if not 0 < len(texts) <= scoring.MAX_TEXTS:
        abort(400, f"input: send from 1 to {scoring.MAX_TEXTS} texts.")
    if any(map(scoring.is_too_long, texts)):
        abort(400, f"input: a text may have {scoring.MAX_BYTES:,} bytes.")
    scoring.require_allowance(len(texts))
    results = list(map(_result, scoring.scorer().judge(texts)))
    return jsonify(id=f"modr-{secrets.token_hex(12)}", model="ugcmill", results=results)


def _result(verdict: "Verdict") -> dict[str, Any]:
    judged: dict[str, tuple[bool, float]] = {}
    is_flagged = any(flag.flagged for flag in verdict.flags.values())

    def applies(flag: "Flag") -> bool:
        """A model without a threshold raises no flag, but says of what kind another's is."""
        return flag.flagged or (is_flagged and flag.threshold == NEVER and flag.score >= LIKELY)

    for name, groups in CATEGORIES.items():
        flags = [[verdict.flags[m] for m in group if m in verdict.flags] for group in groups]
        if flags and all(flags):
            raised = all(any(map(applies, group)) for group in flags)
            judged[name] = raised, min(max(flag.score for flag in group) for group in flags)
    for model, flag in verdict.flags.items():  # spam, profanity and the corpus's own
        if model not in _MAPPED:
            judged.setdefault(model, (flag.flagged, flag.score))
    # A text that nothing could check for plain abuse is held for a person.
    if "harassment" not in judged:
        judged[UNKNOWN_LANGUAGE] = True, 1.0
    every = dict.fromkeys(CATEGORIES, (False, NOT_JUDGED)) | judged
    return {
        "flagged": any(raised for raised, _ in judged.values()),
        "categories": {name: raised for name, (raised, _) in every.items()},
        "category_scores": {name: score for name, (_, score) in every.items()},
        "category_applied_input_types": {name: ["text"] * (name in judged) for name in every},
        "language": verdict.lang,
        "not_judged": [name for name in CATEGORIES if name not in judged],
    }


@api.errorhandler(HTTPException)
@api.errorhandler(UgcmillError)
def _explain(error: Exception) -> ResponseReturnValue:
    status, message, headers = scoring.describe(error)
    kind = "server_error" if status >= 500 else "invalid_request_error"
    body = {"message": message, "type": kind, "param": None, "code": _CODES.get(status)}
    return jsonify(error=body), status, headers
