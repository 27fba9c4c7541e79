"""A post cut into sentences and words, with quotes, markup and disguises taken away."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ugcmill.classify.features.lexicon import WORD, Lexicon, WordLists, fold
from ugcmill.classify.features.profanity import find_profanity

MAX_CHARACTERS = 5000
LINK = re.compile(r"(?:https?://|www\.)[^\s)\]]+|\b[\w-]{2,40}\.(?:com|net|org|ly|info|biz)\b\S*")

_QUOTE = re.compile(r"^ *>.*$", re.MULTILINE)
_NOISE = re.compile(r"</?[a-z][^<>]{0,200}>|\|LBR\||\bRT\b|(?<!\w)@\w+|\[(?:email|ip)\]|\bURL\b")
# Not the sentences of core.text: the scores of stored models depend on these.
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\s*\n\s*")
_HASHTAG = re.compile(r"#\w+")
_HUMP = re.compile(r"(?<=[a-zß])(?=[A-ZÄÖÜ])")
_CLITIC = re.compile(r" (?=n't\b)")


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    words: list[str]  # folded


class Cue(NamedTuple):
    name: str
    words: Sequence[str] = ()  # that gave it away


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """A post as the models of abuse, spam and valence read it."""

    original: str
    sentences: list[Sentence]
    lang: str
    written: dict[str, str]  # for a disguised word, how the post spells it
    lists: WordLists

    def lexicon(self, name: str) -> Lexicon:
        """Give one of the model's word lists, in the post's language."""
        return self.lists.lexicon(name, self.lang)

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


def read(post: str, lists: WordLists, disguises: str = "profanity") -> Reading:
    """Cut a post into sentences and words. Stored models depend on every step."""
    original = unicodedata.normalize("NFC", html.unescape(post[:MAX_CHARACTERS]))
    own = _QUOTE.sub("", original).strip() or original
    text = _CLITIC.sub("", LINK.sub(" ", own))
    text = _HASHTAG.sub(lambda tag: _HUMP.sub(" ", tag[0]), text)
    written = {}
    for each in reversed(find_profanity(text, lists, disguises)):
        if fold(spelt := text[each.start : each.end]) != each.word:
            written[each.word] = spelt
            text = text[: each.start] + each.word + text[each.end :]
    parts = filter(None, _SENTENCE_END.split(_NOISE.sub(" ", text).strip()))
    sentences = [Sentence(part, list(map(fold, WORD.findall(part)))) for part in parts]
    lang = lists.likely_language(
        [word for sentence in sentences for word in sentence.words], disguises
    )
    return Reading(original, sentences, lang, written, lists)
