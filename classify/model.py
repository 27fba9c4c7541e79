"""A trained model: something that scores texts, and a card that says what it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Scorer(Protocol):
    def log_odds(self, texts: Sequence[str]) -> Floats:
        """For each text, the calibrated log-odds of the positive label."""


@dataclass(frozen=True, slots=True)
class Source:
    """Data that a model learnt from."""

    name: str
    rows: int
    credit: str = ""
    licence: str = ""


@dataclass(frozen=True, slots=True)
class Card:
    name: str
    method: str
    positive: str  # the label that a high score means
    negative: str
    languages: list[str]  # those it can judge
    sources: list[Source] = field(default_factory=list)
    licence: str = ""
    quality: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Model:
    scorer: Scorer
    card: Card
    digest: str = "unsaved"  # of its file

    @property
    def id(self) -> str:
        """What a prediction records of the model that made it."""
        return f"{self.card.name}@{self.digest}"


def probability(log_odds: Floats) -> Floats:
    return (1 + np.tanh(log_odds / 2)) / 2  # the logistic function, in a form that cannot overflow
