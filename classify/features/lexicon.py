"""Word lists, and how words are looked up in them.

A list is a TOML file in lists/ with a table for each language, and in it a string of entries for
each kind of word. `a_b` is a phrase; `a*`, `*a` and `*a*` match the start, the end or any part of
a word. Case and accents do not count. Entries keep to their language, unless the list has a table
`homographs`: then each language also gets the others' entries, less those that it names there.

A trained model keeps a copy of its lists, so editing a file here changes only new models.
"""

import json
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

LANGUAGES = ("en", "de")
# Words and their folding are not those of core.text: the scores of stored models depend on these.
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")
CACHED_WORDS = 200_000
TELLING_LETTERS = 5  # a shorter word may well be another language's too

_FOLDER = Path(__file__).with_name("lists")
_Phrase = tuple[re.Pattern[str], int, str]  # with its number of words and its kind
_UNSEEN = ("Mn", "Cf")  # accents, and characters without width


@lru_cache(maxsize=CACHED_WORDS)
def fold(word: str) -> str:
    """Put a word in lower case, without accents."""
    parts = unicodedata.normalize("NFKD", word.replace("’", "'")).casefold()
    return "".join(part for part in parts if unicodedata.category(part) not in _UNSEEN)


class Lexicon:
    """A word list in one language, compiled for looking words and phrases up."""

    def __init__(self, entries: Mapping[str, Sequence[str]]) -> None:
        self.exact: dict[str, list[str]] = defaultdict(list)
        self._phrases: dict[str, list[tuple[str, _Phrase]]] = defaultdict(list)
        wildcards = defaultdict(list)
        for kind, listed in entries.items():
            for entry in dict.fromkeys(listed):
                pattern = re.escape(entry).replace(r"\*", "[^_]*")
                if "_" in entry:
                    words = entry.split("_")
                    phrase = re.compile(pattern), len(words), kind
                    self._phrases[words[0]].append((words[1].partition("*")[0], phrase))
                elif "*" in entry:
                    wildcards[kind].append(pattern)
                else:
                    self.exact[entry].append(kind)
        self._wildcards = {kind: re.compile("|".join(each)) for kind, each in wildcards.items()}
        self.kinds = lru_cache(maxsize=CACHED_WORDS)(self._kinds)
        self._continued = lru_cache(maxsize=CACHED_WORDS)(self._phrases_from)

    def find(self, words: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Give the kind, start and end of each entry in folded words, phrases first."""
        for start, word in enumerate(words):
            if word in self._phrases and start + 1 < len(words):
                for pattern, size, kind in self._continued(word, words[start + 1]):
                    if pattern.fullmatch("_".join(words[start : start + size])):
                        yield kind, start, start + size
            for kind in self.kinds(word):
                yield kind, start, start + 1

    def _phrases_from(self, first: str, second: str) -> list[_Phrase]:
        """List the phrases that may begin with two words. The first alone would leave many."""
        return [phrase for start, phrase in self._phrases[first] if second.startswith(start)]

    def _kinds(self, word: str) -> tuple[str, ...]:
        if "clean" in (exact := self.exact.get(word, [])):
            return ("clean",)
        wild = [kind for kind, pattern in self._wildcards.items() if pattern.fullmatch(word)]
        return tuple(dict.fromkeys(exact + wild))


@dataclass(frozen=True, slots=True)
class WordLists:
    """Some word lists, as a model file holds them. Equal ones share their compiled lexicons."""

    content: str  # JSON: list, language, kind, entries

    def lexicon(self, name: str, lang: str) -> Lexicon:
        """Give the entries of a list for one language. `a+b` joins two lists."""
        return _lexicon(self, name, lang)

    @property
    def stop_words(self) -> Mapping[str, frozenset[str]]:
        """The function words of each language that the lists cover."""
        return _stop_words(self)

    def likely_language(self, words: Sequence[str], name: str | None = None) -> str:
        """Guess the language with most function words among these folded words; else the first.

        Where there are none, long words of the named list decide, unless the lists are those of
        format 1 or others that cover only LANGUAGES.
        """
        counts = {
            lang: sum(map(stop.__contains__, words)) for lang, stop in self.stop_words.items()
        }
        if name and len(counts) > len(LANGUAGES) and not any(counts.values()):
            long = [word for word in words if len(word) >= TELLING_LETTERS]
            counts = {k: sum(map(bool, map(self.lexicon(name, k).kinds, long))) for k in counts}
        return max(counts, key=counts.__getitem__)


@cache
def word_lists(*names: str) -> WordLists:
    """Read today's lists of these names, and the function words of their languages."""
    return _read(_FOLDER, names)


@cache
def format_1_lists() -> WordLists:
    """Give the lists that every model file of format 1 was scored with."""
    return _read(_FOLDER / "format_1", ("abuse", "profanity", "spam", "valence"))


def _read(folder: Path, names: Sequence[str]) -> WordLists:
    lists = {name: _entries(folder / f"{name}.toml") for name in (*names, "stopwords")}
    languages = lists[names[0]] if names else LANGUAGES
    lists["stopwords"] = {
        lang: lists["stopwords"][lang] for lang in dict.fromkeys([*LANGUAGES, *languages])
    }
    return WordLists(json.dumps(lists, ensure_ascii=False))


def _entries(path: Path) -> dict[str, dict[str, str]]:
    """Read the folded entries of a file, by language and kind."""
    tables = tomllib.loads(path.read_text(encoding="utf-8"))
    homographs = tables.pop("homographs", None)
    entries: dict[str, dict[str, list[str]]] = {lang: defaultdict(list) for lang in tables}
    for lang, kinds in tables.items():
        for borrower in tables if homographs else [lang]:
            harmless = (
                set() if borrower == lang else set(fold(homographs.get(borrower, "")).split())
            )
            for kind, listed in kinds.items():
                entries[borrower][kind] += [e for e in fold(listed).split() if e not in harmless]
    return {
        lang: {kind: " ".join(listed) for kind, listed in kinds.items()}
        for lang, kinds in entries.items()
    }


@lru_cache(maxsize=256)
def _lexicon(lists: WordLists, name: str, lang: str) -> Lexicon:
    tables = json.loads(lists.content)
    kinds: dict[str, str] = defaultdict(str)
    for each in name.split("+"):
        for kind, listed in tables[each].get(lang, {}).items():
            kinds[kind] += f" {listed}"
    return Lexicon({kind: listed.split() for kind, listed in kinds.items()})


@lru_cache(maxsize=64)
def _stop_words(lists: WordLists) -> dict[str, frozenset[str]]:
    tables = json.loads(lists.content)["stopwords"]
    return {lang: frozenset(kinds["stop"].split()) for lang, kinds in tables.items()}
