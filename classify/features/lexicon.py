"""Word lists, and how words are looked up in them.

A list is a TOML file in lists/ with a table for each language, and in it a string of entries for
each kind of word. `a_b` is a phrase; `a*`, `*a` and `*a*` match the start, the end or any part of
a word. Case and accents do not count. A text also meets the entries of the other language, less
the `homographs` that are harmless in its own.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

LANGUAGES = ("en", "de")
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
CACHED_WORDS = 200_000

_UNSEEN = ("Mn", "Cf")  # accents, and characters without width


@lru_cache(maxsize=CACHED_WORDS)
def fold(word: str) -> str:
    """In lower case and without accents."""
    parts = unicodedata.normalize("NFKD", word.replace("’", "'")).casefold()
    return "".join(part for part in parts if unicodedata.category(part) not in _UNSEEN)


class Lexicon:
    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self.exact: dict[str, list[str]] = defaultdict(list)
        self._phrases: dict[str, list[tuple[re.Pattern[str], int, str]]] = defaultdict(list)
        wildcards = defaultdict(list)
        for kind, listed in entries.items():
            for entry in dict.fromkeys(listed):
                pattern = re.escape(entry).replace(r"\*", "[^_]*")
                if "_" in entry:
                    words = entry.split("_")
                    self._phrases[words[0]].append((re.compile(pattern), len(words), kind))
                elif "*" in entry:
                    wildcards[kind].append(pattern)
                else:
                    self.exact[entry].append(kind)
        self._wildcards = {kind: re.compile("|".join(each)) for kind, each in wildcards.items()}
        self.kinds = lru_cache(maxsize=CACHED_WORDS)(self._kinds)

    def find(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Kind, start and end of each entry in the folded words; at one start, phrases first."""
        for start, word in enumerate(words):
            for pattern, size, kind in self._phrases.get(word, ()):
                if pattern.fullmatch("_".join(words[start : start + size])):
                    yield kind, start, start + size
            for kind in self.kinds(word):
                yield kind, start, start + 1

    def _kinds(self, word: str) -> tuple[str, ...]:
        if "clean" in (exact := self.exact.get(word, [])):
            return ("clean",)
        wild = [kind for kind, pattern in self._wildcards.items() if pattern.fullmatch(word)]
        return tuple(dict.fromkeys(exact + wild))


@cache
def lexicon(name: str, lang: str) -> Lexicon:
    tables = _read(name)
    harmless = set(tables.get("homographs", {}).get(lang, ()))
    entries: dict[str, list[str]] = defaultdict(list)
    for each in LANGUAGES:
        for kind, listed in tables.get(each, {}).items():
            entries[kind] += [entry for entry in listed if each == lang or entry not in harmless]
    return Lexicon(entries)


@cache
def stop_words(lang: str) -> frozenset[str]:
    return frozenset(_read("stopwords")[lang]["stop"])


def likely_language(words: Sequence[str]) -> str:
    """Of LANGUAGES, the one with most function words among these folded words; else the first."""
    return max(LANGUAGES, key=lambda lang: sum(map(stop_words(lang).__contains__, words)))


@cache
def _read(name: str) -> dict[str, dict[str, list[str]]]:
    path = Path(__file__).with_name("lists") / f"{name}.toml"
    return {
        table: {kind: list(map(fold, listed.split())) for kind, listed in kinds.items()}
        for table, kinds in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }
