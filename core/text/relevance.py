"""How surely a post says something about a query's subject."""

import math
import re
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ugcmill.core.text.tokens import UNSPACED, sentences, stop_words, words
from ugcmill.core.text.topic import Topic

ON_TOPIC_FROM = 0.5  # the score
READ = 5000  # characters of a text
ENOUGH_WORDS = 12  # with so many of its own, a reply is fully about what its thread is about
# Log-odds, set on 371 model-labelled posts. DENSITY and LEAD let one mention count if the post is
# short or starts with it.
BIAS, MENTIONS, DENSITY, LEAD, TITLE, OPENING, DECISIVE = -2.8, 2.0, 5.3, 1.0, 3.9, 7.0, 3.5
LEAD_WORDS = 6

_LINK = re.compile(r"https?://\S+|www\.\S+|(?<!\w)@\w+")
_COURTESIES = """
thanks thank thx ty cheers appreciate appreciated helpful helped great good nice awesome cool
welcome hi hello hey please sorry lol haha ok okay yes yeah wow bump following subscribed much many
lot everyone guys sharing reply info post thread article regards luck congrats tip tips advice
danke dank vielen bitte hallo gruss grusse lg super toll gern gerne tipp antwort
merci beaucoup bonjour gracias muchas hola grazie mille ciao obrigado obrigada
"""


class Subject(NamedTuple):
    """How far a thread is about a query."""

    in_title: bool  # or in the first words of its opening
    density: float  # of the mentions in its opening


class PostText(NamedTuple):
    """What is read of a post."""

    text: str
    lang: str | None
    opens: bool = False  # its thread
    reviewed: str | None = None  # for a review, the title of its page


def thread_subjects(
    topic: Topic, title: str | None, opening: str, lang: str | None
) -> dict[str, Subject]:
    """Say which queries a thread's title or opening is about."""
    opening, subjects = _LINK.sub(" ", opening[:READ]), {}
    for query, own in topic.by_query.items():
        count = _mentions(own, opening, lang)
        in_title = own.matches(title, lang) or (bool(count) and _leads(own, opening, lang))
        if count or in_title:
            subjects[query] = Subject(in_title, round(_density(count, _size(opening, lang)), 4))
    return subjects


def topic_scores(topic: Topic, subjects: Mapping[str, Subject], post: PostText) -> dict[str, float]:
    """Score a post from 0 to 1 for each query that it or its thread names."""
    text, lang, scores = _LINK.sub(" ", post.text[:READ]), post.lang, {}
    for query, own in topic.by_query.items():
        count, (in_title, density) = _mentions(own, text, lang), subjects.get(query, (False, 0))
        # Under the title "Zephra X2", a review that speaks of the battery is on "Zephra battery".
        is_its_review = post.reviewed and own.matches(f"{post.reviewed}\n{text}", lang)
        is_decided = bool((post.opens and in_title) or (is_its_review and (in_title or not count)))
        if count or in_title or density or is_decided:
            size = _size(text, lang)
            leads = bool(count) and _leads(own, text, lang)
            substance = math.log1p(min(size, ENOUGH_WORDS)) / math.log1p(ENOUGH_WORDS)
            odds = BIAS + MENTIONS * math.log1p(count) + DENSITY * _density(count, size)
            odds += LEAD * leads + DECISIVE * is_decided
            odds += substance * (TITLE * in_title + OPENING * density)
            scores[query] = round(1 / (1 + math.exp(-odds)), 4)
    return scores


def _mentions(query: Topic, text: str, lang: str | None) -> int:
    """Count the sentences that fit a query, or else the pairs. Words far apart say nothing."""
    if not query.matches(text, lang):
        return 0
    parts = sentences(text)
    in_pairs = (query.matches(f"{one} {other}", lang) for one, other in pairwise(parts))
    return sum(query.matches(part, lang) for part in parts) or int(any(in_pairs))


def _leads(query: Topic, text: str, lang: str | None) -> bool:
    return query.matches(" ".join(words(text[:200])[:LEAD_WORDS]), lang)


def _density(mentions: int, size: int) -> float:
    return math.sqrt(mentions / (size + 10))


def _size(text: str, lang: str | None) -> int:
    """Count the words that say something. In Chinese and Japanese, two characters make one."""
    empty = _empty_words(lang)
    count = sum(word not in empty and not word.isdigit() for word in words(text))
    return count - len(UNSPACED.findall(text)) // 2 if count and not text.isascii() else count


@cache
def _empty_words(lang: str | None) -> frozenset[str]:
    return stop_words(lang or "en") | set(_COURTESIES.split())
