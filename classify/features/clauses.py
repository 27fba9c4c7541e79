"""Clauses: the stretches of a text that each make one point."""

import re
from itertools import pairwise

from ugcmill.core.text.tokens import sentence_spans

Span = tuple[int, int]

LEAST_WORDS = {"turn": 1, "comma": 3, "and": 4}  # on each side of a cut

_CONTRASTS = (
    "but|however|although|though|whereas|except|unfortunately"
    "|aber|jedoch|allerdings|obwohl|sondern|leider|mais|cependant|pourtant|toutefois|par contre"
    "|pero|aunque|sin embargo|mas|porém|embora|però|tuttavia|maar|hoewel|mutta|ama|ancak|fakat"
    "|însă|но|однако|хотя|зато|але|لكن|ولكن"
)
_SUBJECTS = (  # after "and", one of these mostly opens a clause of its own
    "the|my|our|their|its?|i|we|they|there|der|die|das|ich|wir|es|man|le|la|les|je|il|el|los|las"
)
_BREAK = re.compile(
    rf"(?P<turn>(?<=[\s,，])(?=(?:{_CONTRASTS})\s)|(?=但是|不过|可是|然而|しかし)|;\s|；"
    r"|(?:(?<=[すたいだる]が)|(?<=けど)|(?<=지만))[、,]?)"
    r"|(?P<comma>,\s|[，、،]|\s[-–—]\s)"
    rf"|(?P<and>(?<=[^,]\s)(?=(?:and|und|et|y)\s(?:{_SUBJECTS})\b))",
    re.IGNORECASE,
)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|\w+(?:['’]\w+)?")  # only for counting


def clause_spans(text: str) -> list[Span]:
    """Cut a text at sentence ends, before words such as "but", and at commas and "and".

    Lists and "Well, ..." stay whole, and an emoji after a full stop stays with its sentence.
    """
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        if spans and not _WORD.search(text, start, end):
            spans[-1] = (spans[-1][0], end)
        else:
            spans += _cut(text, start, end)
    return spans


def _cut(text: str, start: int, end: int) -> list[Span]:
    breaks = [(found.end(), found.lastgroup or "") for found in _BREAK.finditer(text, start, end)]
    cuts, before, last = [start], 0, start
    for (place, kind), (following, _) in pairwise([*breaks, (end, "")]):
        before += len(_WORD.findall(text, last, place))
        after, last = len(_WORD.findall(text, place, following)), place
        if min(before, after) >= LEAST_WORDS[kind]:
            cuts.append(place)
            before = 0
    pieces = [(at, text[at:to]) for at, to in pairwise([*cuts, end])]
    return [(at + len(p) - len(p.lstrip()), at + len(p.rstrip())) for at, p in pieces]
