"""Valence in three steps, and posts counted by them."""

import math
from dataclasses import dataclass

VALENCE = "valence"  # the analysis whose score is a post's sentiment
SENTIMENTS = {
    "negative": (-2.0, -0.5),
    "neutral": (math.nextafter(-0.5, 0), math.nextafter(0.5, 0)),
    "positive": (0.5, 2.0),
}


def sentiment_of(valence: float | None) -> str | None:
    """Name a valence: negative, neutral or positive."""
    if valence is None:
        return None
    return next((name for name, (low, high) in SENTIMENTS.items() if low <= valence <= high), None)


@dataclass(frozen=True, slots=True)
class SentimentCounts:
    """Posts by their valence. Those that have none count under `posts` only."""

    posts: int = 0
    negative: int = 0
    neutral: int = 0
    positive: int = 0
    valence: float | None = None  # the mean

    @property
    def scored(self) -> int:
        return self.negative + self.neutral + self.positive

    def __add__(self, other: "SentimentCounts") -> "SentimentCounts":
        scored = self.scored + other.scored
        total = sum((part.valence or 0) * part.scored for part in (self, other))
        return SentimentCounts(
            self.posts + other.posts,
            self.negative + other.negative,
            self.neutral + other.neutral,
            self.positive + other.positive,
            total / scored if scored else None,
        )
