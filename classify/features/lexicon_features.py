"""Signs of abuse, advertising and mood that carry over from one site, and language, to the next.

Stored models know a subject and a cue by their names, so what either means must never change.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ugcmill.classify.features.lexicon import WordLists, word_lists
from ugcmill.classify.features.preprocess import LINK, Reading, Sentence

NEAR = 4  # words
NEGATION_REACH = 3
NEGATED = "¬"

_ABUSIVE = ("insult", "slur", "rude", "accusing")
_COPULAS = {"are", "r", "re", "is", "bist", "seid", "sind"}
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


class Cue(NamedTuple):
    name: str
    words: Sequence[str] = ()  # that gave it away


def abuse_cues(reading: Reading) -> Iterator[Cue]:
    for sentence in reading.sentences:
        yield from _sentence_abuse(sentence, reading)
    yield from _matches(_MANNER, reading.text)


def spam_cues(reading: Reading) -> Iterator[Cue]:
    words = [word for sentence in reading.sentences for word in sentence.words]
    found = [Cue(kind, words[a:b]) for kind, a, b in reading.lexicon("spam").find(words)]
    yield from found
    yield from _matches(_TRADE, reading.original)
    if LINK.search(reading.original):
        yield from (Cue("pitch with link", cue.words) for cue in found if cue.name != "talk")


def length_cues(reading: Reading) -> Iterator[Cue]:
    """Length says much about what one site removes, and nothing about the next."""
    yield from [Cue("length")] * (len(reading.original) // 20)
    yield from [Cue("quoting")] * ("\n>" in f"\n{reading.original}")


def valence_cues(reading: Reading) -> Iterator[Cue]:
    """Praise and blame, marked where they are negated, in doubt, or follow a "but"."""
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
    """Training data names some groups mostly to abuse them, so a model must not see the names."""
    kinds = reading.lexicon("abuse").kinds
    return [
        [word for word in sentence.words if "identity" not in kinds(word)]
        for sentence in reading.sentences
    ]


def with_negation(reading: Reading) -> list[list[str]]:
    """The words that a negation reaches are marked."""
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

    def lists(self) -> WordLists:
        """Today's word lists, for a new model. Reading a post takes the list of swear words."""
        return word_lists(*self.list_names, "profanity")


SUBJECTS = {
    "abuse": Subject(without_identities, (abuse_cues,), ("abuse",)),
    "spam": Subject(without_identities, (spam_cues,), ("spam", "abuse")),
    "removal": Subject(without_identities, (abuse_cues, spam_cues, length_cues), ("abuse", "spam")),
    "valence": Subject(with_negation, (valence_cues,), ("valence",), by_density=True),
}


def _sentence_abuse(sentence: Sentence, reading: Reading) -> Iterator[Cue]:
    words = sentence.words
    places = defaultdict(list)
    for kind, start, end in (
        *reading.lexicon("abuse").find(words),
        *reading.lexicon("profanity").find(words),
    ):
        places[kind].append(start)
        if kind not in ("identity", "clean"):
            yield Cue(kind, words[start:end])
    for at in places["you"]:
        if words[at] in ("you're", "youre") or _COPULAS & {*words[max(at - 1, 0) : at + 2]}:
            yield Cue("you are", [words[at]])
    for kind in _ABUSIVE:
        strength = "insult" if kind in _ABUSIVE[:2] else "rudeness"
        for at in places[kind]:
            yield Cue(f"{strength} {_aim(sentence, at, places)}", [words[at]])


def _aim(sentence: Sentence, at: int, places: dict[str, list[int]]) -> str:
    """Whom the word at that place is meant for, going by the nearest pronoun before it."""
    before = [(p, who) for who in ("you", "third", "self") for p in places[who] if p < at]
    place, who = max(before, default=(-1, None))
    if who and at - place <= NEAR:
        return f"at {who}"
    if places["you"]:
        return "near you"
    called = at == len(sentence.words) - 1 and (at < 2 or "," in sentence.text[-25:])
    return "as a name" if called else "at large"


def _matches(patterns: dict[str, re.Pattern[str]], text: str) -> Iterator[Cue]:
    return (Cue(name) for name, pattern in patterns.items() for _ in pattern.finditer(text))
