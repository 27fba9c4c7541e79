"""Find swear words, also in disguise. Only whole words count, so Scunthorpe is safe."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from ugcmill.classify.features.lexicon import CACHED_WORDS, WORD, Lexicon, WordLists, fold

MAX_CHARACTERS = 20_000  # of one text
MAX_WORD = 40
# Digits and signs that stand for letters, and Cyrillic and Greek letters that look like ours.
_LOOKALIKES = str.maketrans("013457@$!|+€¢асеорхуікѕυιοα", "oieastasiitecaceopxyiksuioa")
_LINK = r"(?:https?://|www\.)\S+"
_LETTER = r"(?:[^\W_]|[@$!])"
_SPACED = rf"(?<![\w'’]){_LETTER}(?P<gap>[ .*_/-]|\. ){_LETTER}(?:(?P=gap){_LETTER})+(?![\w'’])"
_CHUNK = r"[\w@$#%&*][\w@$#%&*!|+€¢\u00ad\u0300-\u036f\u200b-\u200d\u2060-]*"
_TOKEN = re.compile(f"{_LINK}|{_SPACED}|{_CHUNK}")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3})(?=\w)([^*\n]+)\1(?![\w*])")
_GRAWLIX = re.compile(r"[@#$%&*!]{4,}")
_STRETCHED = re.compile(r"(.)\1{2,}")
_NAMES = {"Dick", "Dicks", "Cock", "Cocks", "Fuk", "Wank", "Fick", "Fack"}


@dataclass(frozen=True, slots=True)
class Swear:
    start: int
    end: int
    word: str  # undisguised
    kind: str  # "swear" or "mild"


def find_profanity(text: str, lists: WordLists, name: str = "profanity") -> list[Swear]:
    """Find the words of a list in a text, however they are spelt."""
    # Markdown's stars hide no letters. Spaces in their place keep the positions.
    text = _EMPHASIS.sub(lambda m: m[2].center(len(m[0])), text[:MAX_CHARACTERS])
    lang = lists.likely_language([fold(word) for word in WORD.findall(text)], name)
    listed = lists.lexicon(name, lang)
    tokens = [
        (match.start() + start, match.start() + end, word)
        for match in _TOKEN.finditer(text)
        for start, end, word in _readings(match[0], bool(match["gap"]), listed)
    ]
    found, reached = [], 0
    for kind, first, after in listed.find([word for *_, word in tokens]):
        if first >= reached:
            reached, start, end = after, tokens[first][0], tokens[after - 1][1]
            if kind != "clean" and text[start:end] not in _NAMES:
                found.append(Swear(start, end, " ".join(t[2] for t in tokens[first:after]), kind))
    return found


@lru_cache(maxsize=CACHED_WORDS)
def _readings(token: str, spaced: bool, listed: Lexicon) -> tuple[tuple[int, int, str], ...]:
    """Give the words of a token, each with its start and end."""
    if len(token) > MAX_WORD or re.match(_LINK, token):
        return ()
    if spaced:
        letters = re.sub(r"[ .*/_-]", "", token)
        # A real word of one letter may lead, as in "what a s h i t day".
        led = [letters[1:]] if letters[0] in "aAIuU" else []
        word = next(filter(None, (_undisguised(each, listed) for each in (*led, letters))), letters)
        return ((0, len(token), word),)
    if _GRAWLIX.fullmatch(token) and len(set(token) - {"!"}) >= 3:
        return ((0, len(token), "damn"),)
    bare = token.rstrip("!|+-")
    if plain := _undisguised(bare, listed):
        return ((0, len(bare), plain),)
    if token.isalpha():
        return ((0, len(token), fold(token)),)
    parts = re.finditer(r"[\w@$*]+" if "-" in token else r"[^\W_]+", token)
    return tuple((*part.span(), _undisguised(part[0], listed) or fold(part[0])) for part in parts)


def _undisguised(token: str, listed: Lexicon) -> str | None:
    """Find the listed word that a token spells."""
    word = fold(token)
    letters, digits = sum(map(str.isalpha, word)), sum(map(str.isdigit, word))
    if not letters or digits > letters:  # an A55 is a road, or a phone
        return None
    for spelling in _spellings(word.translate(_LOOKALIKES)):
        if spelling.isalpha() and listed.kinds(spelling):
            return spelling
    return None if word.isalpha() else _unmasked(word, listed)


def _spellings(word: str) -> Iterator[str]:
    for each in dict.fromkeys((word, word.replace("v", "u"))):
        yield each
        if _STRETCHED.search(each):
            yield from (_STRETCHED.sub(r"\1\1", each), _STRETCHED.sub(r"\1", each))
    if word.startswith("a-hole"):
        yield word.replace("-", "")


def _unmasked(word: str, listed: Lexicon) -> str | None:
    """Find the listed word that fits one with hidden letters, such as f**k."""
    if not _GRAWLIX.search(word):
        word = word.translate(_LOOKALIKES)
    hidden = re.sub(r"[*#%@$&!]|(?<=\w)_(?=\w)|-(?=-)|(?<=-)-", ".", word)
    footnote = hidden.count(".") == 1 and hidden.endswith(".")
    if "." not in hidden or footnote or not re.fullmatch(r"[a-z][a-z.]{2,}", hidden):
        return None
    fits = re.compile(hidden).fullmatch
    entries = listed.exact.items()
    return next((entry for entry, kinds in entries if fits(entry) and "clean" not in kinds), None)
