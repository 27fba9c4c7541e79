"""Judge a post by its worst passage, so that length neither adds up to a flag nor hides abuse."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ugcmill.classify.methods.lexicon_scorer import CueScorer, text_evidence
from ugcmill.classify.model import Floats

PASSAGE = 200  # characters; sentences are joined up to here
LONGEST = 400  # characters; a longer sentence is cut
MAX_DOUBLINGS = 2.5  # so that padding cannot bury an attack

# Stored models depend on these, so the sentences are not those of core.text.
_QUOTE_MARK = re.compile(r"^(?:[ \t]*(?:>|&gt;))+", re.MULTILINE)
_SENTENCE = re.compile(
    rf"\S.{{0,{LONGEST}}}?(?:[.!?…][\"”)]?(?=\s)|$)|\S.{{0,{LONGEST}}}(?=\s)|\S{{1,{LONGEST}}}",
    re.MULTILINE,
)


@lru_cache(maxsize=1000)
def passages(text: str) -> list[str]:
    """Cut a text into runs of whole sentences. A short text is its only passage.

    Quoted lines are read like any other: the caller removes those that someone else wrote.
    """
    text = _QUOTE_MARK.sub("", text)
    spans: list[tuple[int, int]] = []
    for sentence in _SENTENCE.finditer(text):
        if spans and sentence.end() - spans[-1][0] <= PASSAGE:
            spans[-1] = spans[-1][0], sentence.end()
        else:
            spans.append(sentence.span())
    return [text[start:end] for start, end in spans] or [""]


@dataclass(frozen=True, eq=False)
class PassageScorer:
    """Log-odds are those of the worst passage, less a discount for having had many tries.

    Words alone are weak evidence on a new site. A passage with none of the `signs`, the cues that
    name what the model looks for, needs log-odds of `doubt` in place of 0 to be flagged. Someone
    who wishes a writer well and curses their illness attacks nobody: in a post with good wishes,
    a passage with none of the `plain_signs` needs `goodwill` more.
    """

    inner: CueScorer
    discount: float  # for each doubling of the number of passages
    signs: list[str]
    doubt: float
    plain_signs: list[str]
    goodwill: float

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return np.array(list(map(self.pooled, texts, self.passage_odds(texts))))

    def explain(self, text: str) -> dict[str, float]:
        odds = self._with_doubt(text, self.passage_odds([text])[0])
        return self.inner.explain(passages(text)[odds.argmax()])

    def passage_odds(self, texts: Sequence[str]) -> list[Floats]:
        """Score each passage of each text."""
        cut = list(map(passages, texts))
        odds = self.inner.log_odds([passage for each in cut for passage in each])
        return np.split(odds, np.cumsum(list(map(len, cut)), dtype=int))[:-1]

    def pooled(self, text: str, odds: Floats) -> float:
        """Turn the log-odds of a text's passages into the text's."""
        doublings = min(math.log2(len(odds)), MAX_DOUBLINGS)
        return float(self._with_doubt(text, odds).max()) - self.discount * doublings

    def cues(self, passage: str) -> dict[str, float]:
        """Give the cues of a passage, by their names."""
        return text_evidence(passage, self.inner.subject, self.inner.lists).cues

    def _with_doubt(self, text: str, odds: Floats) -> Floats:
        """Lower the log-odds of the passages that lack signs, and keep their order."""
        if odds.max() <= -1:
            return odds
        odds, cues = odds.copy(), [self.cues(passage).keys() for passage in passages(text)]
        goodwill = self.goodwill * any("goodwill" in each for each in cues)
        for at in np.flatnonzero(odds > -1):
            doubt = self.doubt * cues[at].isdisjoint(self.signs)
            doubt += goodwill * cues[at].isdisjoint(self.plain_signs)
            odds[at] = max((odds[at] - doubt) / (1 + doubt), odds[at] - doubt)
        return odds
