"""Sentiment learnt from reviews, with the neutral class of the model that it starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ugcmill.classify.estimator import Examples
from ugcmill.classify.features.sentiment_terms import sentiment_parts
from ugcmill.classify.methods.lexicon_scorer import SumScorer
from ugcmill.classify.methods.lexicon_svm import CueClassifier
from ugcmill.classify.methods.sentiment import TermSentiment
from ugcmill.classify.model import Floats, PostScorer, Scorer
from ugcmill.core.annotations import Post

MIN_FAMILIARITY = 0.5  # the share of a text's words that the start must know to call it neutral
MAX_MISTAKEN = 0.25  # the share of the reviews that it may call neutral


def neutral_chances(start: TermSentiment, texts: Sequence[str]) -> Floats:
    """Give the chance that each text takes no side, or 0 where the model cannot read it."""
    cut = list(map(sentiment_parts, texts))
    logits = np.reshape([reading.whole for reading in start.read_parts(cut)], (-1, 3))
    is_read = [start.familiarity(parts) >= MIN_FAMILIARITY for parts in cut]
    chances: Floats = softmax(logits, axis=1)[:, 1] * is_read
    return chances


@dataclass(frozen=True, eq=False)
class ValenceScorer(PostScorer):
    """`sides` weighs praise against blame. Its second part, the start, also knows neutral texts."""

    sides: SumScorer

    def __post_init__(self) -> None:
        if not isinstance(self.sides.parts[-1], TermSentiment):
            raise ValueError("the last part has no neutral class")

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        start, texts = self.sides.parts[-1], [post.text for post in posts]
        assert isinstance(start, TermSentiment)
        # Squared, so that a mere doubt does not overrule what the user's reviews have taught.
        lean = np.tanh(self.sides.log_odds(texts) / 2) * (1 - neutral_chances(start, texts) ** 2)
        odds: Floats = 2 * np.arctanh(np.clip(lean, -0.9999, 0.9999))
        return odds

    def explain_post(self, post: Post) -> dict[str, float]:
        return self.sides.explain(post.text)


class ValenceClassifier(CueClassifier):
    """Reviews all take a side, so a model of them alone would find one in any question."""

    def learn(self, examples: Examples, weights: Floats) -> Scorer:
        sides = super().learn(examples, weights)
        if not (isinstance(sides, SumScorer) and isinstance(self.start, TermSentiment)):
            return sides
        mistaken = np.mean(neutral_chances(self.start, examples.texts) > 0.5)
        return ValenceScorer(sides) if mistaken <= MAX_MISTAKEN else sides
