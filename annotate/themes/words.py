"""A post as sentences of terms. A term is the stem of a telling word, or two in a row."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from snowballstemmer import stemmer

from ugcmill.classify.features import lexicon
from ugcmill.classify.features.lexicon import fold

MIN_LETTERS, MAX_LETTERS = 3, 30
CACHED_WORDS = 100_000

_VERB = "-"  # ends the stem of "returned", which is not that of "a return"
_SENTENCE = re.compile(
    r"\S.*?(?:(?<![.!?…])[.!?…]++[\"”')]*(?=\s+[^\sa-z]|\s*$|[A-Z][a-z])|$)", re.MULTILINE
)
# Addresses, handles and what masking left are one token each, which is no word.
_TOKEN = re.compile(
    r"(?P<word>(?<![\w@#/])(?!user-[0-9a-f]{6})[^\W\d_][^\W_]*+(?:[-'’][^\W_]++)*+"
    r"(?![\w@]|://|\.[^\W\d_]))|\[\w+\]|[\w@#][^\s,;]*|\S"
)
_POSSESSIVE = re.compile(r"['’]s$")
_ELISION = re.compile(r"(?i)\b([cdjlmnst]|qu|dell|all|un)['’](?=\w)")
_NUMBER = re.compile(r"\d{5}")


class Word(NamedTuple):
    stem: str
    form: str  # as written
    start: int  # in its sentence
    after_article: bool
    as_noun: bool  # by its neighbours
    after_word: bool  # it follows the telling word before it directly


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    words: tuple[Word, ...]  # the telling ones

    def terms(self) -> Iterator[tuple[str, tuple[Word, ...]]]:
        for at, word in enumerate(self.words):
            yield word.stem, (word,)
            if word.after_word:
                yield f"{self.words[at - 1].stem} {word.stem}", self.words[at - 1 : at + 1]


@dataclass(frozen=True, slots=True)
class _Language:
    articles: frozenset[str]
    before_nouns: frozenset[str]
    after_nouns: frozenset[str]
    capital_nouns: bool
    stem: Callable[[str], str | None]  # None for a word that says nothing of a subject


@cache
def _lists() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files(__package__) / "words.toml").read_text(encoding="utf-8"))


def languages() -> list[str]:
    return sorted(_lists())


@cache
def _language(lang: str) -> _Language:
    lists = _lists()[lang]
    articles, before, after = (
        frozenset(lists.get(name, "").split())
        for name in ("articles", "before_nouns", "after_nouns")
    )
    plain = set(map(fold, (*articles, *lists["plain"].split())))
    if lang in lexicon.LANGUAGES:
        plain |= lexicon.word_lists().stop_words[lang]
    snowball = stemmer(lists["stemmer"])
    verb_endings = tuple(lists.get("verb_endings", "").split())

    def cut(word: str) -> str:
        is_verb = word.removesuffix("s").endswith(verb_endings)
        return f"{snowball.stemWord(word.replace('-', ''))}{_VERB * is_verb}"

    plain_stems = set(map(cut, plain))

    @lru_cache(maxsize=CACHED_WORDS)
    def stem(form: str) -> str | None:
        word = fold(form)
        if not MIN_LETTERS <= len(word) <= MAX_LETTERS or "'" in word or _NUMBER.search(word):
            return None
        return None if (found := cut(word)) in plain_stems else found

    return _Language(articles, before, after, lists.get("capital_nouns", False), stem)


def roots(term: str) -> set[str]:
    """What a term has in common with its kin, such as "marketing" with "marketers"."""
    return {stem.removesuffix(_VERB) for stem in term.split()}


def split_sentences(text: str) -> list[str]:
    return _SENTENCE.findall(text)


def read_sentence(text: str, lang: str) -> Sentence:
    language = _language(lang)
    # "l'écran" is an article and a noun. A space in place of the apostrophe keeps all offsets.
    tokens = list(_TOKEN.finditer(text if lang == "en" else _ELISION.sub(r"\1 ", text)))
    forms = [_POSSESSIVE.sub("", token["word"] or "") for token in tokens]
    words = []
    for at, form in enumerate(forms):
        if stem := language.stem(form):
            before, after = "".join(forms[at - 1 : at]), "".join(forms[at + 1 : at + 2])
            # In lower case, unless it opens the sentence: not the "New" of a name.
            article = (before.lower() if at == 1 else before) in language.articles
            article &= not (language.capital_nouns and form.islower())
            bare = form.islower() and (
                before in language.before_nouns or after in language.after_nouns
            )
            follows = bool(language.stem(before))
            words.append(Word(stem, form, tokens[at].start(), article, article or bare, follows))
    return Sentence(text, tuple(words))


def stems(text: str) -> set[str]:
    """In every language, for a text whose own is not known, such as a query."""
    return {word.stem for lang in languages() for word in read_sentence(text, lang).words}
