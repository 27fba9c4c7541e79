"""The shipped profanity model: a word list, and another model to rank by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ugcmill.classify.features.lexicon import WordLists
from ugcmill.classify.features.profanity import find_profanity
from ugcmill.classify.model import Floats, Scorer

ODDS = {"swear": 3.0, "mild": 1.0, None: -3.0}


@dataclass(frozen=True, eq=False)
class ProfanityScorer:
    """The word list alone decides the flag. `ranking` orders the texts on either side of it."""

    ranking: Scorer
    lists: WordLists

    def log_odds(self, texts: Sequence[str]) -> Floats:
        listed = [max(self.explain(text).values(), default=ODDS[None]) for text in texts]
        return np.add(listed, 0.9 * np.tanh(self.ranking.log_odds(texts) / 4))

    def explain(self, text: str) -> dict[str, float]:
        found = find_profanity(text, self.lists)
        return {text[each.start : each.end]: ODDS[each.kind] for each in found}
