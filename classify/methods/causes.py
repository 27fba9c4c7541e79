"""The PULL paper's second step: name a cause for each flagged post."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.model import Floats, PostScorer, Scorer, explain_post, post_log_odds
from ugcmill.core.annotations import Post

MIN_POSTS = 3  # for a cause to get a classifier
MAX_CAUSES = 30  # the commonest get one


@dataclass(frozen=True, eq=False)
class CauseScorer(PostScorer):
    """`flagging` scores; of the causes' own scorers, the surest names the cause."""

    flagging: Scorer
    names: list[str]
    scorers: list[Scorer]  # none where there is one cause

    def __post_init__(self) -> None:
        if len(self.names) != max(len(self.scorers), 1):
            raise ValueError("each cause needs a scorer")

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        return post_log_odds(self.flagging, posts)

    def explain_post(self, post: Post) -> dict[str, float]:
        return explain_post(self.flagging, post)

    def causes(self, posts: Sequence[Post]) -> list[str]:
        """Name the likeliest cause of each post's removal."""
        odds = [post_log_odds(scorer, posts) for scorer in self.scorers] or [np.zeros(len(posts))]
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
            rows = np.flatnonzero([bool(known.causes) for known in examples.side_labels])
            examples, weights = examples.subset(rows), weights[rows]
        # A cause that every post has is the answer, and needs no classifier.
        names = [name for name in names if of_cause(examples, name).truth.all()][:1] or names
        parts = [of_cause(examples, name) for name in names if len(names) > 1]
        scorers = [(self.among_removed or self.estimator).learn(part, weights) for part in parts]
        return CauseScorer(flagging, names, scorers) if names else flagging


def learnable_causes(examples: Examples) -> list[str]:
    """List the causes that enough posts have, the commonest first."""
    counts = Counter(cause for known in examples.side_labels for cause in known.causes)
    return [cause for cause, count in counts.most_common(MAX_CAUSES) if count >= MIN_POSTS]


def of_cause(examples: Examples, cause: str) -> Examples:
    """Give the same texts, positive only where they have the cause."""
    truth = np.array([cause in known.causes for known in examples.side_labels], dtype=bool)
    return replace(examples, truth=truth)
