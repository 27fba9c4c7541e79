"""A trained model: something that scores texts, and a card that says what it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ugcmill.core.annotations import Post

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Scorer(Protocol):
    """The part of a trained model that scores texts."""

    def log_odds(self, texts: Sequence[str]) -> Floats:
        """Give each text's calibrated log-odds of the positive label."""

    def explain(self, text: str) -> dict[str, float]:
        """Say what each word adds to the text's log-odds."""


class PostScorer(ABC):
    """A scorer that reads a post's context as well as its text."""

    @abstractmethod
    def score_posts(self, posts: Sequence[Post]) -> Floats:
        """Give each post's log-odds."""

    @abstractmethod
    def explain_post(self, post: Post) -> dict[str, float]:
        """Say what each word or signal adds to the post's log-odds."""

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return self.score_posts(list(map(Post, texts)))

    def explain(self, text: str) -> dict[str, float]:
        return self.explain_post(Post(text))


def post_log_odds(scorer: Scorer, posts: Sequence[Post]) -> Floats:
    """Score posts with any scorer, whether or not it reads context."""
    if isinstance(scorer, PostScorer):
        return scorer.score_posts(posts)
    return scorer.log_odds([post.text for post in posts])


def explain_post(scorer: Scorer, post: Post) -> dict[str, float]:
    """Explain a post's score with any scorer, whether or not it reads context."""
    if isinstance(scorer, PostScorer):
        return scorer.explain_post(post)
    return scorer.explain(post.text)


@dataclass(frozen=True, slots=True)
class Source:
    """Data that a model learnt from."""

    name: str
    rows: int
    credit: str = ""
    licence: str = ""


@dataclass(frozen=True, slots=True)
class Measurement:
    """How a model did on rows that it had not learnt from."""

    on: str
    rows: int
    figures: dict[str, float]


class Role(StrEnum):
    LABELLING = "labelling"
    MODERATION = "moderation"  # flags; this and the next give no score in a foreign language
    VALENCE = "valence"  # scores run from -2 to +2


@dataclass(frozen=True, slots=True)
class Card:
    name: str
    method: str
    positive: str  # the label that a high score means
    negative: str
    languages: list[str]  # those it can judge
    sources: list[Source] = field(default_factory=list)
    licence: str = ""
    quality: list[Measurement] = field(default_factory=list)
    role: str = Role.LABELLING
    flags_by_default: bool = True  # or only once a corpus gives it a threshold
    format_1: bool = False  # the file is of release 0.1, and is to score what that scored


@dataclass(frozen=True, slots=True)
class Model:
    scorer: Scorer
    card: Card
    main_text: Scorer | None = None  # for the main text of pages, if not `scorer`
    digest: str = "unsaved"  # of its file

    @property
    def id(self) -> str:
        """What a prediction records of the model that made it."""
        return f"{self.card.name}@{self.digest}"


def probability(log_odds: Floats) -> Floats:
    """Apply the logistic function, in a form that cannot overflow."""
    return np.add(1, np.tanh(log_odds / 2)) / 2
