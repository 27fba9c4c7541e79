"""What a model says of texts: a score on its own scale, a flag and a cause."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import compress
from typing import Protocol, runtime_checkable

from ugcmill.classify.features.abuse_cues import ALL_ABUSE
from ugcmill.classify.features.lexicon import LANGUAGES
from ugcmill.classify.features.lexicon_features import SUBJECTS
from ugcmill.classify.model import Card, Floats, Model, Role, post_log_odds, probability
from ugcmill.core.annotations import Post
from ugcmill.core.sentiment import sentiment_of
from ugcmill.core.text.language import block_language
from ugcmill.core.text.quotes import without_real_quotes

THRESHOLD = 0.5  # every model's scores are shifted so that its threshold is here
TELLING_SHARE = 0.12  # of listed words over two letters, from which a text is in their language
MANY_LANGUAGES = 10  # a model that knows so many also gets the texts too short to tell
FEW_WORDS = 3
SHORT = 60  # bytes, below which release 0.1 scored a text in any language
SAMPLE = 400  # characters


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float
    flagged: bool
    cause: str | None  # of a flag, where the model has causes


@runtime_checkable
class _NamesCauses(Protocol):
    def causes(self, posts: Sequence[Post]) -> list[str]: ...


def has_causes(model: Model) -> bool:
    """Say whether a model names the cause of a flag."""
    return isinstance(model.scorer, _NamesCauses)


def judgements(
    model: Model, posts: Sequence[Post], known: Sequence[bool]
) -> list[Judgement | None]:
    """Judge the posts that are `known`, and give None for each of the others."""
    posts = [as_judged(model, post) for post in compress(posts, known)]
    scores = scaled_scores(model.card, post_log_odds(model.scorer, posts))
    if model.card.role == Role.VALENCE:
        found = (Judgement(score, False, None) for score in scores.tolist())
    else:
        flags, causes = (scores >= THRESHOLD).tolist(), iter(list[str]())
        if isinstance(model.scorer, _NamesCauses):
            causes = iter(model.scorer.causes(list(compress(posts, flags))))
        found = (
            Judgement(score, flag, next(causes, None) if flag else None)
            for score, flag in zip(scores.tolist(), flags, strict=True)
        )
    return [next(found) if each else None for each in known]


def scaled_scores(card: Card, log_odds: Floats) -> Floats:
    """Put log-odds on a model's own scale: 0 to 1, or -2 to +2 for sentiment."""
    scores = probability(log_odds)
    return 4 * scores - 2 if card.role == Role.VALENCE else scores


def label_of(card: Card, score: float) -> str:
    """Name a score. Sentiment has a neutral between its sides, just as in a search."""
    if card.role != Role.VALENCE:
        return card.positive if score >= THRESHOLD else card.negative
    sides = {"negative": card.negative, "positive": card.positive}
    return sides.get(sentiment_of(score) or "", "neutral")


def knows_language(card: Card, declared: str | None, text: str) -> bool:
    """Say whether a model can judge a text, whose language is guessed unless it is declared."""
    if not card.languages:
        return True
    lang = declared or text_language(text, _usual_language(card))
    if card.format_1 and not declared and (not lang or len(text.encode(errors="ignore")) < SHORT):
        return True
    return lang in card.languages if lang else len(card.languages) >= MANY_LANGUAGES


def can_judge(card: Card, post: Post) -> bool:
    """Say whether `predict` scores a post. Only a labelling model tries a foreign language."""
    any_language = card.role == Role.LABELLING
    return bool(post.text.strip()) and (any_language or knows_language(card, post.lang, post.text))


@lru_cache(maxsize=1000)  # several models ask in turn
def text_language(text: str, usual: str | None = None) -> str | None:
    """Guess the language of a lone text. A word or two in plain letters are in the `usual` one."""
    # Slang, capitals and disguises mislead the identifier, and abuse is full of them.
    reading = SUBJECTS["abuse"].read(text[:SAMPLE], SUBJECTS["abuse"].lists())
    words = [word for sentence in reading.sentences for word in sentence.words]
    listed, stop = reading.lexicon(ALL_ABUSE).exact, reading.lists.stop_words[reading.lang]
    known = sum(len(word) > 2 and (word in stop or word in listed) for word in words)
    if known > TELLING_SHARE * len(words):
        usual = reading.lang
    elif len(words) <= FEW_WORDS and "".join(words).isascii():
        usual = usual or LANGUAGES[0]
    return block_language(reading.text, usual)


def as_judged(model: Model, post: Post) -> Post:
    """Give a post as a moderation model reads it: with only those quotes that its context lacks."""
    if not reads_quotes(model):
        return post
    return replace(post, text=without_real_quotes(post.text, post.parent_text, post.story))


def reads_quotes(model: Model) -> bool:
    """Say whether unattributed quotes count. Files of format 1 keep the scores that they had."""
    return model.card.role == Role.MODERATION and not model.card.format_1


def _usual_language(card: Card) -> str | None:
    """Give the language to assume for a short text, if the model does not know English."""
    return None if LANGUAGES[0] in card.languages else card.languages[0]
