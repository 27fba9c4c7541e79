"""The PULL paper's second step: name a cause for each flagged post."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ugcmill.classify.context import context_of
from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.model import Floats, Scorer

MIN_POSTS = 3  # for a cause to get a classifier
MAX_CAUSES = 30  # the commonest get one


@dataclass(frozen=True, eq=False)
class CauseScorer:
    """`flagging` scores; of the causes' own scorers, the surest names the cause."""

    flagging: Scorer
    names: list[str]
    scorers: list[Scorer]  # none where there is one cause

    def __post_init__(self) -> None:
        if len(self.names) != max(len(self.scorers), 1):
            raise ValueError("each cause needs a scorer")

    def log_odds(self, texts: Sequence[str]) -> Floats:
        return self.flagging.log_odds(texts)

    def explain(self, text: str) -> dict[str, float]:
        return self.flagging.explain(text)

    def causes(self, texts: Sequence[str]) -> list[str]:
        odds = [scorer.log_odds(texts) for scorer in self.scorers] or [np.zeros(len(texts))]
        return [self.names[best] for best in np.argmax(odds, axis=0)]


class WithCauses(TextClassifier):
    """`estimator`, and for each cause another that sets its posts against all other posts.

    `among_removed` takes over the second job, and sets them against the posts of other causes
    only, which is the question once a post is flagged.
    """

    def __init__(
        self, estimator: TextClassifier, among_removed: TextClassifier | None = None
    ) -> None:
        self.estimator, self.among_removed = estimator, among_removed

    def learn(self, examples: Examples, weights: Floats) -> Scorer:
        flagging, names = self.estimator.learn(examples, weights), learnable_causes(examples)
        if self.among_removed:
            rows = np.flatnonzero([bool(context_of(text).causes) for text in examples.texts])
            examples, weights = examples.subset(rows), weights[rows]
        # A cause that every post has is the answer, and needs no classifier.
        names = [name for name in names if of_cause(examples, name).truth.all()][:1] or names
        parts = [of_cause(examples, name) for name in names if len(names) > 1]
        scorers = [(self.among_removed or self.estimator).learn(part, weights) for part in parts]
        return CauseScorer(flagging, names, scorers) if names else flagging


def learnable_causes(examples: Examples) -> list[str]:
    counts = Counter(cause for text in examples.texts for cause in context_of(text).causes)
    return [cause for cause, count in counts.most_common(MAX_CAUSES) if count >= MIN_POSTS]


def of_cause(examples: Examples, cause: str) -> Examples:
    """The same texts, positive only where they have the cause."""
    truth = np.array([cause in context_of(text).causes for text in examples.texts], dtype=bool)
    return replace(examples, truth=truth)
