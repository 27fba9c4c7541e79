"""A trained model as an analysis: it scores each post, and a moderation model also flags."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.classify.judgements import THRESHOLD, judgements, knows_language
from ugcmill.classify.model import Role, explain_post
from ugcmill.classify.model_file import load_model
from ugcmill.core.annotations import AnalysisInfo, AnalysisKind, Annotation, Post
from ugcmill.core.errors import UgcmillError

SHIPPED_MODERATORS = ("insult", "malicious", "offensive", "profanity", "spam", "valence")
MAX_WORDS = 6
MIN_SHARE = 0.3  # of the weightiest word's weight


class ModelAnalysis(Analysis):
    """Applies a shipped model or a model file. It has the name of the file."""

    in_workers = True

    def __init__(self, source: str) -> None:
        self.model, path = load_model(source), Path(source)
        self.source = str(path.resolve()) if path.is_file() else source
        card = self.model.card
        flags = card.role != Role.VALENCE
        self.info = AnalysisInfo(
            name=analysis_name(path.stem),
            version=f"{path.stem}@{self.model.digest}",
            kind=AnalysisKind.FLAG if flags else AnalysisKind.SCORE,
            threshold=THRESHOLD if flags else None,
            positive=card.positive,
            negative=card.negative,
        )

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Score the posts in the languages that the model was trained on."""
        known = [knows_language(self.model.card, post.lang, post.text) for post in posts]
        for post, said in zip(posts, judgements(self.model, posts, known), strict=True):
            if said is None:
                yield []
                continue
            cause = said.cause and " ".join(said.cause.split())
            words = self.words(post) if said.flagged else None
            score = round(said.score, 4)
            yield [Annotation(score=score, label=cause, flagged=said.flagged, words=words)]

    def words(self, post: Post) -> list[str]:
        """List the words of the text that raise its score most, the weightiest first."""
        shares: dict[str, float] = {}
        for term, share in explain_post(self.model.scorer, post).items():
            # A term may be a stem, or in lower case; one in brackets is no word at all.
            start = rf"(?i)(?<!\w){re.escape(term)}"
            found = re.search(rf"{start}(?!\w)", post.text) or re.search(rf"{start}\w*", post.text)
            if found and share > 0 and any(map(str.isalnum, term)):
                shares[found[0]] = share
        least = MIN_SHARE * max(shares.values(), default=0)
        ranked = sorted(shares, key=lambda word: -shares[word])
        return [word for word in ranked[:MAX_WORDS] if shares[word] >= least]

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_in_worker, (self.source, self.info.version)  # its weights do not travel


@lru_cache(maxsize=16)
def _load_in_worker(source: str, version: str) -> ModelAnalysis:
    analysis = ModelAnalysis(source)
    if analysis.info.version != version:
        raise UgcmillError(f"A worker has another version of {source}. Copy yours there.")
    return analysis


def analysis_name(stem: str) -> str:
    """Make a file's name fit for options and for the name of a gold set."""
    return re.sub(r"[^\w-]+", "-", stem)[:50]


def own_model(folder: Path, name: str) -> Path:
    """Say where a corpus keeps a model that takes the place of a shipped one, or joins them."""
    return folder / "models" / f"{name}.model"
