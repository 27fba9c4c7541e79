"""The English encoder that model files of format 1 can name. New models use encoded.py."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ugcmill.classify.features.ngrams import readable
from ugcmill.classify.model import Floats, Indices, PostScorer, Scorer, explain_post, post_log_odds
from ugcmill.core.annotations import Post
from ugcmill.core.errors import MissingExtraError, UgcmillError
from ugcmill.core.text.language import may_be_english

ENCODER = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 128


@dataclass(frozen=True, eq=False)
class EmbeddingScorer(PostScorer):
    """English texts get `slope` times the inner log-odds plus a linear score of their embedding.

    All other texts get the inner log-odds as they are.
    """

    inner: Scorer
    slope: float
    weights: NDArray[np.float32]
    bias: float

    def __post_init__(self) -> None:
        _encoder()  # a missing extra shows when the model is loaded, not in the middle of a job

    def score_posts(self, posts: Sequence[Post]) -> Floats:
        odds, texts = post_log_odds(self.inner, posts), [post.text for post in posts]
        for row in embeddable(texts):
            odds[row] = self.slope * odds[row] + self._meaning(texts[row])
        return odds

    def explain_post(self, post: Post) -> dict[str, float]:
        shares, text = explain_post(self.inner, post), post.text
        if not len(embeddable([text])):
            return shares
        scaled = {word: self.slope * share for word, share in shares.items()}
        return scaled | {"(embedding)": self._meaning(text)}

    def _meaning(self, text: str) -> float:
        return float(embedding(text) @ self.weights + self.bias)


def embeddable(texts: Sequence[str]) -> Indices:
    """Find the rows that are English, or too short to tell."""
    return np.flatnonzero([text and may_be_english(text) for text in texts])


@lru_cache(maxsize=1000)  # scoring and explaining ask in turn
def embedding(text: str) -> NDArray[np.float16]:
    """Give the mean of a text's token vectors, which holds its topic; then their spread, the first
    the last, which hold more of its manner.

    One text at a time: the encoder is quantised per batch, so neighbours would shift the result.
    """
    tokenizer, session = _encoder()
    ids = np.array(
        [tokenizer.encode(readable(text).encode(errors="replace").decode()).ids], np.int64
    )
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    tokens = session.run(None, inputs)[0][0]
    pooled = [tokens.mean(axis=0), tokens.std(axis=0), tokens[0], tokens[-1]]
    return np.concatenate(pooled).astype(np.float16)


@cache
def _encoder() -> tuple[Any, Any]:
    try:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        vocabulary, network = _fetch("tokenizer.json"), _fetch("onnx/model_quantized.onnx")
    except ImportError as error:
        raise MissingExtraError("embeddings", "A model with the English encoder") from error
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # crawls run one process per core
    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
    return tokenizer.compile(), onnxruntime.InferenceSession(network, options)


def _fetch(name: str) -> Path:
    """Find a file of the encoder in the cache, or else download it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(ENCODER, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(ENCODER, name))
    except OSError as error:
        raise UgcmillError(
            f"Could not download {ENCODER} (23 MB) from huggingface.co. "
            "Run this once while online, or set HF_HOME to a copy of a cache that has it."
        ) from error
