"""The analysis that gives each post its sentiment, and scores parts of posts for themes."""

from collections.abc import Sequence
from itertools import compress

from ugcmill.annotate.analyses.models import ModelAnalysis
from ugcmill.annotate.vectors import uses_encoder
from ugcmill.classify.features.clauses import Span
from ugcmill.classify.judgements import knows_language
from ugcmill.classify.methods.sentiment import SentimentScorer
from ugcmill.core.annotations import Post
from ugcmill.core.sentiment import VALENCE
from ugcmill.storage.store import Store

WITH_ENCODER = f"{VALENCE}-embeddings"
FORMER_VERSIONS = ("valence@68c82228",)  # shipped before; a user's model can have the same name


class Sentiment(ModelAnalysis):
    """Applies a shipped sentiment model. The score is called valence, whichever model gave it."""

    drops_older = True

    def __init__(self, *, with_encoder: bool) -> None:
        super().__init__(WITH_ENCODER if with_encoder else VALENCE, name=VALENCE)

    def span_scores(
        self, posts: Sequence[Post], spans: Sequence[Sequence[Span]]
    ) -> list[list[float | None]]:
        """Score spans of each post from -2 to +2, or give None for each in a foreign language.

        With the encoder, they are read off the posts' stored results, so load those first.
        """
        scorer, card = self.model.scorer, self.model.card
        assert isinstance(scorer, SentimentScorer)
        known = [knows_language(card, post.lang, post.text) for post in posts]
        texts = [post.text for post in compress(posts, known)]
        scores = iter(scorer.span_valences(texts, list(compress(spans, known))))
        return [
            next(scores).round(4).tolist() if is_known else [None] * len(own)
            for is_known, own in zip(known, spans, strict=True)
        ]


def load(corpus: Store) -> Sentiment:
    """Load the model that the corpus's settings ask for, or the small one if it cannot be had."""
    return Sentiment(with_encoder=uses_encoder(corpus))


def is_shipped(version: str) -> bool:
    """Say whether scores of this version came from a shipped model, of any release."""
    if version in FORMER_VERSIONS or version.startswith(f"{WITH_ENCODER}@"):
        return True
    return version == Sentiment(with_encoder=False).info.version
