"""Moderation models, ready to judge posts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ugcmill.classify.context import Comment, Context
from ugcmill.classify.judgements import THRESHOLD, Judgement, judgements, knows_language
from ugcmill.classify.model import Model, Role
from ugcmill.classify.model_file import load_model

SHIPPED_MODERATORS = ("insult", "malicious", "offensive", "profanity", "spam", "valence")
MAX_WORDS = 6
MIN_SHARE = 0.3  # of the weightiest word's weight


@dataclass(frozen=True, slots=True)
class Post:
    text: str
    lang: str | None
    parent_text: str | None = None
    article: str | None = None


@dataclass(frozen=True, slots=True)
class NamedModel:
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
        return None if self.model.card.role == Role.VALENCE else THRESHOLD

    @property
    def positive(self) -> str:
        return self.model.card.positive

    @property
    def negative(self) -> str:
        return self.model.card.negative

    def judge(self, posts: Sequence[Post]) -> list[Judgement | None]:
        """None for a post in a language that the model was not trained on."""
        known = [knows_language(self.model.card, post.lang, post.text) for post in posts]
        return judgements(self.model, list(map(_comment, posts)), known)

    def words(self, post: Post) -> list[str]:
        """The words of the text that raise its score most, the weightiest first."""
        shares: dict[str, float] = {}
        for term, share in self.model.scorer.explain(_comment(post)).items():
            # A term may be a stem, or in lower case; one in brackets is no word at all.
            start = rf"(?i)(?<!\w){re.escape(term)}"
            found = re.search(rf"{start}(?!\w)", post.text) or re.search(rf"{start}\w*", post.text)
            if found and share > 0 and any(map(str.isalnum, term)):
                shares[found[0]] = share
        least = MIN_SHARE * max(shares.values(), default=0)
        ranked = sorted(shares, key=lambda word: -shares[word])
        return [word for word in ranked[:MAX_WORDS] if shares[word] >= least]


def own_model(folder: Path, name: str) -> Path:
    """Where a corpus keeps a model that takes the place of a shipped one, or joins them."""
    return folder / "models" / f"{name}.model"


def load_named_model(name_or_path: str) -> NamedModel:
    return NamedModel(Path(name_or_path).stem, load_model(name_or_path))


def _comment(post: Post) -> Comment:
    return Comment(post.text, Context(story=post.article or post.parent_text or ""))
