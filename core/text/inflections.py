"""The other forms of a word, and its likely misspellings, for search."""

from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase

from ugcmill.core.text.expressions import (
    AllOf,
    AnyOf,
    Expression,
    Phrase,
    parse_expression,
    wanted_phrases,
)
from ugcmill.core.text.tokens import fold, stem

MIN_LETTERS = 3
# Endings that take each other's place. "_" stands for none.
_PARADIGMS = {
    "en": ("_ s es ed ing", "e es ed ing", "y ies ied ying"),
    "de": ("_ e en n er ern es em s", "ung ungen", "nis nisse nissen"),
    "es": ("_ s es", "o a os as"),
    "fr": ("_ s x e es", "al aux ale ales"),
    "it": ("o a i e",),
    "nl": ("_ e en s",),
    "pt": ("_ s es", "o a os as"),
    "ru": ("_ а у е ы и ом ой ов ам ами ах", "ь й я ю е и ей ем ям ями ях", "ый ий ая ое ые ым ых"),
    "sv": ("_ s en et er ar or na erna arna",),
}  # fmt: skip
INFLECTED_LANGUAGES = tuple(_PARADIGMS)


@lru_cache(maxsize=1024)
def forms(word: str, lang: str) -> tuple[str, ...]:
    """Give a folded word and its regular inflections. Some are no words, and so find nothing.

    The stemmer must agree, so "news" is not "new". It does not decide alone, since it would
    take "university" for "universe".
    """
    found = {word}
    for paradigm in _PARADIGMS.get(lang, ()):
        endings = paradigm.replace("_", "").split(" ")
        bases = {word.removesuffix(ending) for ending in endings if word.endswith(ending)}
        if lang == "en":  # stop, stopped
            bases |= {base[:-1] for base in bases if base[-2:-1] == base[-1:] and base != word}
            found |= {base + base[-1:] + ending for base in bases for ending in ("ed", "ing")}
        found |= {base + ending for base in bases if len(base) > 1 for ending in endings}
    return word, *sorted(form for form in found - {word} if stem(form, lang) == stem(word, lang))


def inflected(expression: Expression, lang: str) -> Expression:
    """Let each bare word stand for its inflections. Quoted words and those of NEAR stay exact."""
    match expression:
        case Phrase(text, prefix=False, quoted=False) if (
            text.isalpha() and len(text) >= MIN_LETTERS
        ):
            return AnyOf(tuple(map(Phrase, forms(fold(text), lang))))
        case AnyOf(choices):
            return AnyOf(tuple(inflected(choice, lang) for choice in choices))
        case AllOf(wanted, unwanted):
            return AllOf(
                *(tuple(inflected(p, lang) for p in parts) for parts in (wanted, unwanted))
            )
    return expression


def phrases_of(
    source: str | None, languages: Sequence[str] = INFLECTED_LANGUAGES[:1]
) -> list[Phrase]:
    """Give the phrases to highlight for a search, if there is one."""
    if not source:
        return []
    parsed = parse_expression(source)
    variants = [parsed, *(inflected(parsed, lang) for lang in languages)]
    return list(dict.fromkeys(phrase for each in variants for phrase in wanted_phrases(each)))


def near_misses(word: str) -> set[str]:
    """Give all that differs from a word by one letter, or by two that are swapped."""
    letters = {*ascii_lowercase, *word, ""}
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {
        head + letter + tail[skip:] for head, tail in cuts for letter in letters for skip in (0, 1)
    }
    return (found | {head + tail[1::-1] + tail[2:] for head, tail in cuts}) - {word}
