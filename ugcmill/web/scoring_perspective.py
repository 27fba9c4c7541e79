"""Live scoring in the format of Google's Perspective API, as Coral and others call it."""

from typing import TYPE_CHECKING, Any, Literal

from flask import Blueprint, jsonify
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from werkzeug.exceptions import BadRequest, HTTPException

from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import NEVER
from ugcmill.web import scoring

if TYPE_CHECKING:
    from ugcmill.annotate.moderation.live import Flag

api = Blueprint("perspective", __name__, url_prefix="/v1alpha1")

# An attribute has the highest score of its models. The first must know the language, and
# the others count only if they have a threshold.
ATTRIBUTES = {
    "TOXICITY": ("offensive", "insult", "malicious", "threat", "hate"),
    "INSULT": ("insult", "malicious"),
    "ATTACK_ON_COMMENTER": ("malicious",),
    "IDENTITY_ATTACK": ("hate",),
    "THREAT": ("threat",),
    "PROFANITY": ("profanity",),
    "SPAM": ("spam",),
}
_STATUSES = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE"}
_ERROR_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


class _Shape(BaseModel):
    """Google's APIs take a field in camelCase and in snake_case."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _Comment(_Shape):
    text: str = ""
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None = None


class _Parameters(_Shape):
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: float | None = None


class _Suggestion(_Shape):
    client_token: str | None = None


class _Request(_Suggestion):
    comment: _Comment
    requested_attributes: dict[str, _Parameters | None]
    languages: list[str] | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None


class _Refusal(BadRequest):
    """An error with one of Perspective's types, by which clients tell what went wrong."""

    def __init__(self, message: str, error_type: str, **details: Any) -> None:
        super().__init__(message)
        self.details = {"@type": _ERROR_TYPE, "errorType": error_type, **details}


@api.post("/comments:analyze")
def analyze() -> ResponseReturnValue:
    """Score one comment on the requested attributes."""
    asked = scoring.parsed(_Request)
    text = asked.comment.text
    if not text.strip():
        raise _Refusal("Comment must be non-empty.", "COMMENT_EMPTY")
    if scoring.is_too_long(text):
        raise _Refusal(f"A comment may have {scoring.MAX_BYTES:,} bytes.", "COMMENT_TOO_LONG")
    if not asked.requested_attributes:
        raise BadRequest(f"requestedAttributes: name some of {', '.join(ATTRIBUTES)}.")
    scoring.require_allowance(1)
    # Coral sends the language of its site, and "en" if Perspective lacks that, so the text decides.
    usual = next((code.lower().partition("-")[0] for code in asked.languages or ()), None)
    (verdict,), scores = scoring.scorer().judge([text], usual), {}
    for name, parameters in asked.requested_attributes.items():
        if name not in ATTRIBUTES or ATTRIBUTES[name][0] not in verdict.flags:
            if not asked.drop_unsupported_attributes:
                raise _unsupported(name, verdict.lang)
            continue
        own, *others = (verdict.flags[m] for m in ATTRIBUTES[name] if m in verdict.flags)
        value = max(map(_rescaled, [own, *(flag for flag in others if flag.threshold < NEVER)]))
        if value >= ((parameters and parameters.score_threshold) or 0):
            score = {"value": value, "type": "PROBABILITY"}
            span = {"begin": 0, "end": len(text.encode("utf-16-le")) // 2, "score": score}
            spans = {"spanScores": [span]} if asked.span_annotations else {}
            scores[name] = {"summaryScore": score, **spans}
    languages = {"languages": [verdict.lang], "detectedLanguages": [verdict.lang]}
    return jsonify(attributeScores=scores, **languages, **_echo(asked))


@api.post("/comments:suggestscore")
def suggest_score() -> ResponseReturnValue:
    """Accept a client's feedback, so that it logs no error. It holds a text, so it is not kept."""
    scoring.require_allowance(1)
    return jsonify(_echo(scoring.parsed(_Suggestion)))


def _rescaled(flag: "Flag") -> float:
    """Stretch a score so that the corpus's threshold is at 0.5, since the reply has no flags."""
    if flag.threshold == NEVER:
        return flag.score
    if not flag.flagged:
        return round(min(flag.score / flag.threshold / 2, 0.4999), 4)
    return round(1 - (1 - flag.score) / (1 - flag.threshold) / 2, 4)


def _unsupported(attribute: str, lang: str) -> BadRequest:
    if attribute not in ATTRIBUTES:
        return BadRequest(f"No model judges {attribute[:50]}. Ask for {', '.join(ATTRIBUTES)}.")
    return _Refusal(
        f"Attribute {attribute} does not support request languages: {lang}",
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={"detectedLanguages": [lang], "attribute": attribute},
    )


def _echo(asked: _Suggestion) -> dict[str, str]:
    return {"clientToken": asked.client_token} if asked.client_token else {}


@api.errorhandler(HTTPException)
@api.errorhandler(UgcmillError)
def _explain(error: Exception) -> ResponseReturnValue:
    status, message, headers = scoring.describe(error)
    body = {"code": status, "message": message, "status": _STATUSES.get(status, "INVALID_ARGUMENT")}
    details = {"details": [error.details]} if isinstance(error, _Refusal) else {}
    return jsonify(error=body | details), status, headers
