"""Moderation models, ready to judge posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ugcmill.annotate.moderation.context import Comment, Context
from ugcmill.classify.model import Model, probability
from ugcmill.classify.modelfile import load_model
from ugcmill.core.language import block_language

SHIPPED_MODERATORS = ("insult", "malicious", "offensive", "profanity", "spam", "valence")
THRESHOLD = 0.5  # every model's scores are shifted so that its threshold is here
MAX_WORDS = 6
MIN_SHARE = 0.3  # of the weightiest word's weight


@dataclass(frozen=True, slots=True)
class Post:
    text: str
    lang: str | None
    parent_text: str | None = None
    article: str | None = None


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float
    flagged: bool
    cause: str | None


@dataclass(frozen=True, slots=True)
class Moderator:
    name: str
    model: Model

    @property
    def version(self) -> str:
        return f"{self.name}@{self.model.digest}"

    @property
    def languages(self) -> list[str]:
        return self.model.card.languages

    @property
    def threshold(self) -> float | None:
        """None for a model of valence, which does not flag."""
        return None if self.name == "valence" else THRESHOLD

    @property
    def positive(self) -> str:
        return self.model.card.positive

    @property
    def negative(self) -> str:
        return self.model.card.negative

    def judge(self, posts: Sequence[Post]) -> list[Judgement | None]:
        """None for a post in a language that the model was not trained on."""
        rows = [row for row, post in enumerate(posts) if self._knows(post)]
        scores = probability(self.model.scorer.log_odds([_comment(posts[row]) for row in rows]))
        judgements: list[Judgement | None] = [None] * len(posts)
        for row, score in zip(rows, scores.tolist(), strict=True):
            flagged = self.threshold is not None and score >= THRESHOLD
            judgements[row] = Judgement(score if self.threshold else 4 * score - 2, flagged, None)
        return judgements

    def words(self, post: Post) -> list[str]:
        """The words of the text that raise its score most, the weightiest first."""
        shares = self.model.scorer.explain(_comment(post))
        written = [word for word in shares if word in post.text and any(map(str.isalnum, word))]
        ranked = sorted(written, key=lambda word: -shares[word])[:MAX_WORDS]
        return [word for word in ranked if shares[word] > max(0, MIN_SHARE * shares[ranked[0]])]

    def _knows(self, post: Post) -> bool:
        lang = post.lang or block_language(post.text)
        return not lang or not self.languages or lang in self.languages


def load_moderator(name_or_path: str) -> Moderator:
    return Moderator(Path(name_or_path).stem, load_model(name_or_path))


def _comment(post: Post) -> Comment:
    return Comment(post.text, Context(story=post.article or post.parent_text or ""))
