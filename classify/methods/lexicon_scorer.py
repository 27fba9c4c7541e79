"""The trained models of our default method. They need numpy alone, so that they load at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ugcmill.classify.features.hashed import Ids, TermWeights, term_ids
from ugcmill.classify.features.lexicon import WORD, WordLists, fold
from ugcmill.classify.features.lexicon_features import NEGATED, SUBJECTS
from ugcmill.classify.features.preprocess import Cue, Reading
from ugcmill.classify.model import Floats, PostScorer, Scorer, explain_post, post_log_odds
from ugcmill.core.annotations import Post
from ugcmill.core.batches import batched

BATCH = 500  # texts
CACHED_TEXTS = 5000


class Evidence(NamedTuple):
    terms: Ids
    cues: dict[str, float]


def evidence(reading: Reading, subject: str) -> Evidence:
    """Gather a post's terms and cues on a subject."""
    words = SUBJECTS[subject].words(reading)
    counts = Counter(cue.name for cue in _cues(reading, subject))
    if SUBJECTS[subject].by_density:
        root = math.sqrt(sum(map(len, words)) + 5)
        cues = {name: 3 * count / root for name, count in counts.items()}
    else:
        cues = {name: math.log1p(count) for name, count in counts.items()}
    return Evidence(term_ids(words), cues | {f"in {reading.lang}": 1})


@lru_cache(maxsize=CACHED_TEXTS)
def text_evidence(text: str, subject: str, lists: WordLists) -> Evidence:
    """Find a text's terms and cues once, for all the models that read it alike."""
    return evidence(SUBJECTS[subject].read(text, lists), subject)


@dataclass(frozen=True, eq=False)
class CueScorer:
    """Log-odds are linear in a text's terms and cues."""

    subject: str  # a name in SUBJECTS
    terms: TermWeights
    cues: list[str]
    cue_weights: Floats
    lists: WordLists

    def log_odds(self, texts: Sequence[str]) -> Floats:
        batches = batched(texts, BATCH)
        return np.concatenate([[], *map(self._odds, batches)])

    def explain(self, text: str) -> dict[str, float]:
        """Say what each word adds, as it is written. Signs of manner are named in brackets."""
        reading, weight_of = SUBJECTS[self.subject].read(text, self.lists), self._cue_weights
        shares: dict[str, float] = defaultdict(float)
        for word, share in self.terms.shares(SUBJECTS[self.subject].words(reading)).items():
            shares[word.removeprefix(NEGATED)] += share
        cues, values = _cues(reading, self.subject), evidence(reading, self.subject).cues
        counts = Counter(cue.name for cue in cues)
        for name, words in cues:
            share = weight_of.get(name, 0) * values[name] / counts[name]
            for word in words or [f"({name})"]:
                shares[word] += share / max(len(words), 1)
        written = {fold(word): word for word in WORD.findall(reading.original)} | reading.written
        return {written.get(word, word): share for word, share in shares.items()}

    def _odds(self, texts: Sequence[str]) -> Floats:
        found = [text_evidence(text, self.subject, self.lists) for text in texts]
        weight_of = self._cue_weights
        cues = [sum(weight_of.get(n, 0) * value for n, value in e.cues.items()) for e in found]
        return self.terms.margins([each.terms for each in found]) + cues

    @cached_property
    def _cue_weights(self) -> dict[str, float]:
        return dict(zip(self.cues, self.cue_weights.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class SumScorer(PostScorer):
    """Log-odds are the bias plus those of each part times its slope."""

    parts: list[Scorer]
    slopes: list[float]
    bias: float

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        odds: Floats = np.dot(self.slopes, [post_log_odds(part, posts) for part in self.parts])
        return odds + self.bias

    def explain_post(self, post: Post) -> dict[str, float]:
        shares: dict[str, float] = {}
        for part, slope in zip(self.parts, self.slopes, strict=True):
            for word, share in explain_post(part, post).items():
                shares[word] = shares.get(word, 0) + slope * share
        return shares


def _cues(reading: Reading, subject: str) -> list[Cue]:
    return [cue for find in SUBJECTS[subject].cues for cue in find(reading)]
