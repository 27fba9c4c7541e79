"""Signs of abuse, advertising and mood that carry over from one site, and language, to the next.

Stored models know a subject and a cue by their names, so what either means must never change.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ugcmill.classify.features.abuse_cues import ALL_ABUSE, aimed_cues, aimed_words
from ugcmill.classify.features.abuse_cues_format_1 import format_1_cues
from ugcmill.classify.features.lexicon import WordLists, word_lists
from ugcmill.classify.features.preprocess import LINK, Cue, Reading, read

NEGATION_REACH = 3
NEGATED = "¬"

_GOOD = ("delight", "praise")
_MANNER = {
    "shouting": re.compile(r"\b[A-ZÄÖÜ]{4,}\b"),
    "exclaiming": re.compile(r"!"),
    "ranting": re.compile(r"[!?]{2,}"),
    "asking": re.compile(r"\?"),
    "trailing off": re.compile(r"\.{3,}|…"),
    "scorning": re.compile("[😂🤣🙄🤦🤡🤮🤢💩😡🤬😠👎🖕🙈😜😅😆]"),
}
_TRADE = {
    "link": LINK,
    "short link": re.compile(r"\b(?:bit\.ly|goo\.gl|tinyurl|adf\.ly|t\.me|wa\.me)\b|[?&/]ref\b"),
    "price": re.compile(r"[$€£]\s?\d+|\d\s?(?:[$€£]|% off)"),
    "contact": re.compile(r"\[email\]|\w@\w+\.\w|\+\d[\d -]{8,}"),
}
_SMILEYS = {
    "praise": re.compile(r"[:;]-?[)D](?!\w)|[😀😁😊😍🥰👍❤]"),
    "blame": re.compile(r":-?\((?!\w)|[😞😢😭😡🤬😠👎🤮]"),
}


def manner_cues(reading: Reading) -> Iterator[Cue]:
    """Find shouting, ranting and scornful emoji."""
    return _matches(_MANNER, reading.text)


def spam_cues(reading: Reading) -> Iterator[Cue]:
    """Find sales pitches, links, prices and contact details."""
    words = [word for sentence in reading.sentences for word in sentence.words]
    found = [Cue(kind, words[a:b]) for kind, a, b in reading.lexicon("spam").find(words)]
    yield from found
    yield from _matches(_TRADE, reading.original)
    if LINK.search(reading.original):
        yield from (Cue("pitch with link", cue.words) for cue in found if cue.name != "talk")


def length_cues(reading: Reading) -> Iterator[Cue]:
    """Count length and quoting, which say much about what one site removes."""
    yield from [Cue("length")] * (len(reading.original) // 20)
    yield from [Cue("quoting")] * ("\n>" in f"\n{reading.original}")


def valence_cues(reading: Reading) -> Iterator[Cue]:
    """Find praise and blame, marked where they are negated, in doubt, or follow a "but"."""
    for sentence in reading.sentences:
        reached, negated_until, doubted, contrasted = 0, 0, False, False
        for kind, start, end in reading.lexicon("valence").find(sentence.words):
            if start < reached:  # within a phrase
                continue
            reached, words = end, sentence.words[start:end]
            if kind == "negation":
                negated_until = end + NEGATION_REACH
                yield Cue(kind, words)
            elif kind == "contrast":
                negated_until, doubted, contrasted = 0, False, True
            elif kind == "doubt":
                doubted = True
                yield Cue(kind, words)
            elif start < negated_until:
                yield Cue(f"not {kind}", words)
            else:
                yield Cue(f"doubted {kind}" if doubted else kind, words)
                if contrasted:
                    yield Cue(f"{'good' if kind in _GOOD else 'bad'} after but", words)
    yield from _matches(_SMILEYS, reading.original)


def without_identities(reading: Reading) -> list[list[str]]:
    """Give each sentence's words, less the names of groups that format 1's lists hide."""
    kinds = reading.lexicon("abuse").kinds
    return [
        [word for word in sentence.words if "identity" not in kinds(word)]
        for sentence in reading.sentences
    ]


def with_negation(reading: Reading) -> list[list[str]]:
    """List each sentence's words, with a mark on those that are negated."""
    kinds, marked = reading.lexicon("valence").kinds, []
    for sentence in reading.sentences:
        words, reach = [], 0
        for word in sentence.words:
            words.append(NEGATED + word if reach > 0 else word)
            found = kinds(word)
            reach = NEGATION_REACH if "negation" in found else ("contrast" not in found) * reach - 1
        marked.append(words)
    return marked


class Subject(NamedTuple):
    """How a model of some subject reads a post."""

    words: Callable[[Reading], list[list[str]]]
    cues: tuple[Callable[[Reading], Iterator[Cue]], ...]
    list_names: tuple[str, ...]  # of the word lists that these look words up in
    by_density: bool = False  # one rude word spoils a long post; one word of praise is lost in it
    disguises: str = "profanity"  # the list whose words are seen through, such as sh1t

    def read(self, text: str, lists: WordLists) -> Reading:
        """Cut a text into sentences and words."""
        return read(text, lists, self.disguises)

    def lists(self) -> WordLists:
        """Give today's word lists, for a new model. Reading a post takes the swear words."""
        return word_lists(*self.list_names, "profanity")


SUBJECTS = {
    "abuse": Subject(aimed_words, (aimed_cues, manner_cues), ("abuse",), disguises=ALL_ABUSE),
    "removal": Subject(
        aimed_words,
        (aimed_cues, manner_cues, spam_cues, length_cues),
        ("abuse", "spam"),
        disguises=ALL_ABUSE,
    ),
    "spam": Subject(without_identities, (spam_cues,), ("spam", "abuse")),
    # The next two are only in model files of format 1, and need that format's lists.
    "abuse-1": Subject(without_identities, (format_1_cues, manner_cues), ()),
    "removal-1": Subject(
        without_identities, (format_1_cues, manner_cues, spam_cues, length_cues), ()
    ),
    "valence": Subject(with_negation, (valence_cues,), ("valence",), by_density=True),
}


def _matches(patterns: dict[str, re.Pattern[str]], text: str) -> Iterator[Cue]:
    return (Cue(name) for name, pattern in patterns.items() for _ in pattern.finditer(text))
