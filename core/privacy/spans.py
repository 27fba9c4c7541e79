"""The stretches of a text that are to be hidden, and the search for them by cue words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

K = TypeVar("K", covariant=True)

UPPER = "[A-ZÀ-ÖØ-ÞĆČĎİŁŚŞŠŻŽ]"
CAPITALISED = rf"{UPPER}[^\W\d_]{{0,30}}+"
_LEAD = 32  # characters


class Span(NamedTuple):
    start: int
    end: int
    stand_in: str


def merged(spans: Iterable[Span]) -> list[Span]:
    """Put spans in order. Of those that overlap, the first and longest swallows the others."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
        elif span.end > kept[-1].end:
            kept[-1] = kept[-1]._replace(end=span.end)
    return kept


def replaced(text: str, spans: Sequence[Span]) -> str:
    """Put the stand-ins of `merged` spans into a text."""
    pieces: list[str] = []
    done = 0
    for start, end, stand_in in spans:
        pieces += (text[done:start], stand_in)
        done = end
    return "".join(pieces) + text[done:]


def moved(start: int, end: int, spans: Sequence[Span]) -> tuple[int, int]:
    """Give the place of a stretch in the `replaced` text. It takes in any stand-in that it cuts."""
    new_start, new_end, shift = start, end, 0
    for span in spans:
        after = shift + len(span.stand_in) - (span.end - span.start)
        if span.start < start:
            new_start = start + after if span.end <= start else span.start + shift
        if span.start < end:
            new_end = max(end, span.end) + after
        shift = after
    return new_start, new_end


def _bare(character: str) -> int:
    letter = unicodedata.normalize("NFD", character.casefold())[0]
    return ord(letter if letter.isascii() and letter.isalnum() else " ")


_BARE = bytes(_bare(chr(code)) for code in range(256))


def bare(text: str) -> bytes:
    """Reduce a text to lower-case ASCII letters, digits and spaces, each in its place.

    Searching this is many times quicker than a regular expression that ignores case.
    """
    return text.encode("latin-1", "replace").translate(_BARE)


@lru_cache(maxsize=1)  # the cues and the writers' names are looked up in turn
def bare_words(text: str) -> frozenset[bytes]:
    """Give the different words of a `bare` text."""
    return frozenset(bare(text).split())


def before(text: str, at: int) -> str:
    """Give the few characters before a place, which may say what stands there."""
    return text[max(0, at - _LEAD) : at]


def around(places: Iterable[int], reach: int) -> Iterator[tuple[int, int]]:
    """Give the stretches near some places, so that a slow pattern can skip the rest of a text."""
    if near := [Span(max(0, at - reach), at + reach, "") for at in places]:
        yield from ((start, end) for start, end, _ in merged(near))


@dataclass(frozen=True)
class Rule(Generic[K]):
    """A pattern that is tried wherever one of its cue words stands."""

    kind: K
    cues: str  # words, with spaces between; their case and accents do not count
    pattern: str  # goes on from the end of the cue
    needs: str = ""  # what a text must hold as well, where the cue is in nearly every text

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)


class Scanner(Generic[K]):
    """Tries many rules in one pass over a text."""

    def __init__(self, rules: Iterable[Rule[K]]) -> None:
        self._rules: dict[bytes, list[Rule[K]]] = defaultdict(list)
        for rule in rules:
            for cue in dict.fromkeys(bare(rule.cues).split()):
                self._rules[cue].append(rule)
        self._cues = frozenset(self._rules)

    def scan(self, text: str) -> Iterator[tuple[K, int, re.Match[str]]]:
        """Give the rule's kind, the cue's start and the match, for each rule that fits."""
        cues = self._cues & bare_words(text)
        padded = b" %b " % bare(text) if cues else b""
        for cue in sorted(cues):
            word = b" %b " % cue
            for rule in self._rules[cue]:
                start = padded.find(word) if rule.needs in text else -1
                while start >= 0:
                    if found := rule.regex.match(text, start + len(cue)):
                        yield rule.kind, start, found
                    start = padded.find(word, start + 1)
