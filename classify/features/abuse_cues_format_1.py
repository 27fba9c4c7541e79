"""The signs of abuse that model files of format 1 were trained on. New models use abuse_cues.py."""

from collections import defaultdict
from collections.abc import Iterator

from ugcmill.classify.features.preprocess import Cue, Reading, Sentence

NEAR = 4  # words

_ABUSIVE = ("insult", "slur", "rude", "accusing")
_COPULAS = {"are", "r", "re", "is", "bist", "seid", "sind"}


def format_1_cues(reading: Reading) -> Iterator[Cue]:
    """Find the listed words, each aimed by the nearest pronoun."""
    for sentence in reading.sentences:
        yield from _sentence_abuse(sentence, reading)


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
    """Say whom the word at that place is meant for, going by the nearest pronoun before it."""
    before = [(p, who) for who in ("you", "third", "self") for p in places[who] if p < at]
    place, who = max(before, default=(-1, None))
    if who and at - place <= NEAR:
        return f"at {who}"
    if places["you"]:
        return "near you"
    called = at == len(sentence.words) - 1 and (at < 2 or "," in sentence.text[-25:])
    return "as a name" if called else "at large"
