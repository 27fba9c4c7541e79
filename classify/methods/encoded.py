"""A trained model that adds a linear score of the encoder's vectors to another model's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features import encoder
from ugcmill.classify.model import Floats, PostScorer, Scorer, explain_post, post_log_odds
from ugcmill.core.annotations import Post
from ugcmill.core.text.language import block_language

ANY_LANGUAGE = ""


def features(texts: Sequence[str]) -> NDArray[np.float32]:
    """Give each text's vector and style, side by side."""
    rows = [np.r_[each.vector, each.style] for each in encoder.encode(texts)]
    return np.array(rows, np.float32).reshape(-1, 2 * encoder.WIDTH)


@dataclass(frozen=True, eq=False)
class EncodedScorer(PostScorer):
    """Log-odds are a mix of those of `inner` and those of a linear head on `features`."""

    inner: Scorer
    weights: NDArray[np.float32]
    bias: float
    mixes: dict[str, list[float]]  # by language: the slopes of `inner` and the head, and a shift
    encoder: str

    uses_encoder = True

    def __post_init__(self) -> None:
        is_whole = ANY_LANGUAGE in self.mixes and {*map(len, self.mixes.values())} == {3}
        fits = self.encoder == encoder.NAME and self.weights.shape == (2 * encoder.WIDTH,)
        if not (is_whole and fits):
            raise ValueError("the head does not fit the encoder")

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        slopes, shares, shifts = np.reshape(list(map(self._mix, posts)), (-1, 3)).T
        head = features([post.text for post in posts]) @ self.weights + self.bias
        odds: Floats = slopes * post_log_odds(self.inner, posts) + shares * head + shifts
        return odds

    def explain_post(self, post: Post) -> dict[str, float]:
        slope, share, _ = self._mix(post)
        words = {word: slope * each for word, each in explain_post(self.inner, post).items()}
        head = features([post.text])[0] @ self.weights + self.bias
        return words | {"(embedding)": share * float(head)}

    def _mix(self, post: Post) -> list[float]:
        lang = post.lang or (block_language(post.text) if len(self.mixes) > 1 else None)
        return self.mixes.get(lang or ANY_LANGUAGE, self.mixes[ANY_LANGUAGE])
