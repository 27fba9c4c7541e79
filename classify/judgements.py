"""What a model says of texts: a score on its own scale, a flag and a cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Protocol, runtime_checkable

from ugcmill.classify.features.lexicon import LANGUAGES, WORD, fold, word_lists
from ugcmill.classify.features.preprocess import read
from ugcmill.classify.model import Card, Model, Role, post_log_odds, probability
from ugcmill.core.annotations import Post
from ugcmill.core.text.language import block_language

THRESHOLD = 0.5  # every model's scores are shifted so that its threshold is here
TELLING_SHARE = 0.12  # of listed words over two letters, from which a text is in their language


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float
    flagged: bool
    cause: str | None  # of a flag, where the model has causes


@runtime_checkable
class _NamesCauses(Protocol):
    def causes(self, posts: Sequence[Post]) -> list[str]: ...


def has_causes(model: Model) -> bool:
    return isinstance(model.scorer, _NamesCauses)


def judgements(
    model: Model, posts: Sequence[Post], known: Sequence[bool]
) -> list[Judgement | None]:
    """Judge the posts that are `known`, and give None for each of the others."""
    posts = list(compress(posts, known))
    scores = probability(post_log_odds(model.scorer, posts))
    if model.card.role == Role.VALENCE:
        found = (Judgement(4 * score - 2, False, None) for score in scores.tolist())
    else:
        flags, causes = (scores >= THRESHOLD).tolist(), iter(list[str]())
        if isinstance(model.scorer, _NamesCauses):
            causes = iter(model.scorer.causes(list(compress(posts, flags))))
        found = (
            Judgement(score, flag, next(causes, None) if flag else None)
            for score, flag in zip(scores.tolist(), flags, strict=True)
        )
    return [next(found) if each else None for each in known]


def knows_language(card: Card, declared: str | None, text: str) -> bool:
    """A text that is too short to tell gets the benefit of the doubt."""
    if declared or not card.languages:
        return not card.languages or declared in card.languages
    # Slang, capitals and handles mislead the identifier, and abuse is full of them.
    words, lists = list(map(fold, WORD.findall(text[:400]))), word_lists("abuse", "profanity")
    for lang in set(LANGUAGES) & set(card.languages):
        listed = lists.lexicon("abuse", lang).exact  # stupid* would also match "stupides"
        known = [word for word in words if word in lists.stop_words[lang] or word in listed]
        if sum(len(word) > 2 for word in known) >= TELLING_SHARE * len(words):
            return True
    return block_language(read(text, lists).text.lower()) in (None, *card.languages)
