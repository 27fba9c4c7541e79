"""What a gold set is made of."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TypeAlias

from ugcmill.core.records import now

Answers: TypeAlias = Mapping[str, str]  # a label for each question asked
# The answer to a multiple-choice question is its labels, joined by this, or else NO_LABEL.
LABEL_SEPARATOR, NO_LABEL = "; ", "none"

MODEL_PREFIX = "model:"  # and its name at the server: a language model as a rater
REVIEW_PREFIX = "review-"  # and a model's name: the set of the decisions on its flags


class Method(StrEnum):
    MAJORITY = "majority"
    DAWID_SKENE = "dawid-skene"


class Part(StrEnum):
    """What can be exported."""

    LABELS = "labels"
    VOTES = "votes"
    METHODS = "methods"
    CODEBOOK = "codebook"
    LABEL_STUDIO = "label-studio"
    LABEL_STUDIO_CONFIG = "label-studio-config"


class Standing(StrEnum):
    GOOD = "good"
    BARRED = "barred"
    REINSTATED = "reinstated"  # by the owner, who forgave their misses so far
    MODEL = "model"  # a language model, whose votes never count among people's


class Channel(StrEnum):
    BROWSER = "browser"
    TABLE = "table"
    LABEL_STUDIO = "label-studio"
    MODEL = "model-labelled"


@dataclass(frozen=True, slots=True)
class VotingRules:
    votes: int = 3  # for every item
    max_votes: int = 5  # for an item that raters disagree on
    threshold: float = 0.6  # the consensus that a label needs
    method: str = Method.MAJORITY
    bar: float = 0.7  # the share of gold questions that a rater must get right


@dataclass(frozen=True, slots=True)
class GoldSet:
    id: int
    name: str
    codebook: str  # its TOML, so that a later edit of the file changes nothing
    rules: VotingRules
    draws: tuple[str, ...]  # a sentence on how each sample was drawn


@dataclass(frozen=True, slots=True)
class Item:
    """A text to rate, as it was when it was sampled."""

    id: str
    text: str
    digest: str  # shared by copies of the text
    block_id: str | None = None
    site: str | None = None
    lang: str | None = None
    group: str | None = None
    story: str | None = None
    parent_id: str | None = None
    parent_text: str | None = None
    test: bool = False
    train_ok: bool = True
    key: Answers | None = None  # the right answers, if this is a gold question
    explanation: str | None = None
    decision: Answers | None = None  # the owner's; empty leaves the item out
    # Raters see only this name: it gives nothing away, and Excel cannot take it for a number.
    code: str = field(default_factory=lambda: f"item-{secrets.token_hex(6)}")


@dataclass(frozen=True, slots=True)
class Rater:
    id: int
    set_id: int
    name: str
    token_hash: str | None
    revoked: bool
    standing: str
    forgiven: int = 0  # the number of their last vote before they were reinstated

    @property
    def barred(self) -> bool:
        return self.standing == Standing.BARRED

    @property
    def is_model(self) -> bool:
        return self.standing == Standing.MODEL

    @property
    def counted(self) -> bool:
        """Whether their votes go into labels and agreement."""
        return not (self.barred or self.is_model)

    @property
    def active(self) -> bool:
        return self.counted and not self.revoked


@dataclass(frozen=True, slots=True)
class Vote:
    """One rater's answers on one item. A skip has none."""

    item: str  # its code
    rater: int
    answers: Answers
    note: str = ""
    seconds: float | None = None
    channel: str = Channel.BROWSER
    cast_at: datetime = field(default_factory=now, compare=False)


def listed_labels(cell: str) -> list[str]:
    """Split a cell that lists labels: as JSON, as pandas prints a list, or with ; or |."""
    if (inside := re.fullmatch(r"\[(.*)\]", cell.strip(), re.DOTALL)) is None:
        return [part.strip() for part in re.split(r"[;|\n]", cell) if part.strip()]
    try:
        return [str(each) for each in json.loads(cell)]
    except (ValueError, RecursionError):
        return [part.strip("'\" ") for part in inside[1].split(",") if part.strip()]
