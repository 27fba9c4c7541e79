"""The terms that the small sentiment model weighs. Stored models depend on every detail here.

It has tokens of its own, since smileys and punctuation carry much of the mood.
"""

import re
from typing import NamedTuple

from ugcmill.core.text.tokens import fold

MAX_CHARACTERS = 5000
NEGATION_REACH = 5  # words, within a clause
STEM = 5  # letters
NEGATED = "¬"
# A word counts once plainly, and once more with one of these marks, which can outweigh that.
ASKED, SUPPOSED, AFTER_BUT = "?", "~", ">"

_NEGATIONS = {
    "not", "no", "never", "none", "nothing", "neither", "nor", "without", "hardly", "barely",
    "cannot", "cant", "dont", "doesnt", "didnt", "isnt", "wasnt", "arent", "werent", "wont",
    "wouldnt", "couldnt", "shouldnt", "havent", "hasnt", "hadnt", "aint", "zero",
    "nicht", "nich", "kein", "keine", "keinen", "keinem", "keiner", "keinerlei", "nie", "niemals",
    "nichts", "nix", "ohne", "kaum", "weder",
}  # fmt: skip
_CONTRASTS = {"but", "however", "yet", "aber", "jedoch", "sondern", "allerdings"}
_CONDITIONS = {
    "if", "unless", "whether", "would", "should", "could", "wenn", "falls", "ob", "ware", "sollte",
}  # fmt: skip
_NOISE = re.compile(r"https?://\S+|www\.\S+|(?<!\w)@\w+|</?[a-z][^<>]{0,200}>|&\w{2,6};")
_TOKEN = re.compile(
    r"(?<!\w)[:;=]-?[()dp]+(?!\w)|:-?[()]|<3|[^\W_]+(?:'[^\W_]+)?|[!?]+|\.\.+|[.,;:\n]"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_HASHTAG, _HUMP = re.compile(r"(?<!\S)#\w+"), re.compile(r"(?<=[a-z])(?=[A-Z])")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")


class Part(NamedTuple):
    """A sentence, or its stretch before or after a "but"."""

    terms: set[str]
    words: list[str]  # and emoji


def sentiment_parts(text: str) -> list[Part]:
    """Cut a text into parts, each with its marked words, their stems, and pairs of tokens."""
    text = _HASHTAG.sub(lambda tag: _HUMP.sub(" ", tag[0]), text[:MAX_CHARACTERS])
    plain = _DRAWN_OUT.sub(r"\1\1", fold(_NOISE.sub(" ", text)))
    parts: list[Part] = []
    sentence: list[str] = []
    for token in [*_TOKEN.findall(plain.replace(" n't", "n't")), "\n"]:
        if token != "\n":
            sentence.append(token)
        if token[0] in ".!?\n" and sentence:
            parts += _parts_of(sentence)
            sentence = []
    return parts


def _parts_of(sentence: list[str]) -> list[Part]:
    parts, asks = [Part(set(), [])], "?" in sentence[-1]
    reach, mark, last = 0, "", "^"
    for token in sentence:
        if token in _CONTRASTS:
            parts.append(Part(set(), []))
            reach, mark = 0, AFTER_BUT
        terms, words = parts[-1]
        terms.add(f"{last} {token}")
        last = token
        if token in (",", ";", ":", "."):
            reach, mark = 0, mark if mark == AFTER_BUT else ""
        elif not token[0].isalnum():
            terms.add(token)
            if token[0] not in ".!?":
                words.append(token)
        else:
            negated = NEGATED if reach > 0 else ""
            terms.add(negated + token)
            words.append(token)
            if len(token) > STEM:
                terms.add(f"{negated}{token[:STEM]}*")
            if asks or mark:
                terms.add((ASKED if asks else mark) + negated + token)
            mark = SUPPOSED if token in _CONDITIONS else mark
            reach = NEGATION_REACH if token in _NEGATIONS or token.endswith("n't") else reach - 1
    return parts
