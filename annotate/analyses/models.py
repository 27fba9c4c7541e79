"""A trained model as an analysis: it scores each post, and a moderation model also flags."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.moderation.word_rules import WordRules
from ugcmill.classify.judgements import (
    THRESHOLD,
    as_judged,
    judgements,
    knows_language,
    reads_quotes,
    text_language,
)
from ugcmill.classify.model import Role, explain_post
from ugcmill.classify.model_file import load_model
from ugcmill.core.annotations import OWN_QUOTE, AnalysisInfo, AnalysisKind, Annotation, Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.settings import NEVER, FlagRules
from ugcmill.core.text.tokens import stop_words, words

FLAG_MODELS = ("insult", "malicious", "offensive", "threat", "hate", "profanity", "spam")
DEFAULT_MODELS = (*FLAG_MODELS, "valence")  # what plain `annotate` runs
OWN_WORD = "your word list"  # the cause of a flag that one of the moderator's words raised
TOP_SCORE = 0.9999  # of a model that flags; a word of the moderator's gives 1
NO_RULES = FlagRules()
MAX_WORDS = 6
MIN_SHARE = 0.3  # of the weightiest word's weight


class ModelAnalysis(Analysis):
    """Applies a shipped model or a model file, by default under the name of the file."""

    def __init__(self, source: str, rules: FlagRules = NO_RULES, name: str | None = None) -> None:
        self.model, path = load_model(source), Path(source)
        flags = self.model.card.role != Role.VALENCE
        self.rules = rules = rules if flags else NO_RULES
        self.source = str(path.resolve()) if path.is_file() else source
        self._own_words, self._allowed = WordRules(rules.words), WordRules(rules.allow)
        card, version = self.model.card, f"{path.stem}@{self.model.digest}"
        if rules != NO_RULES:
            version += f"+{blake2b(rules.model_dump_json().encode(), digest_size=3).hexdigest()}"
        usual = THRESHOLD if card.flags_by_default else NEVER
        self.in_workers = "embeddings" not in card.method  # the encoder has its own threads
        self.uses_encoder = getattr(self.model.scorer, "uses_encoder", False)
        self.reads_quotes = reads_quotes(self.model)
        self.info = AnalysisInfo(
            name=name or analysis_name(path.stem),
            version=version,
            kind=AnalysisKind.FLAG if flags else AnalysisKind.SCORE,
            threshold=(rules.threshold or usual) if flags else None,
            positive=card.positive,
            negative=card.negative,
        )

    def run(self, posts: Sequence[Post]) -> Iterator[list[Annotation]]:
        """Score the posts in the model's languages, and apply the moderator's rules."""
        quotes = [replace(post, text=post.own_quotes) for post in posts if post.own_quotes]
        of_quotes = self._annotations(quotes)
        for post, said in zip(posts, self._annotations(posts), strict=True):
            quoted = next(of_quotes) if post.own_quotes else None
            if quoted and quoted.flagged and not (said and said.flagged):
                said = replace(quoted, label=OWN_QUOTE)
            said = said if post.text or (said and said.label) else quoted
            yield [said] if said else []

    def words(self, post: Post) -> list[str]:
        """List the words of the text that raise its score most, the weightiest first."""
        shares: dict[str, float] = {}
        plain = stop_words(post.lang or text_language(post.text))
        for term, share in explain_post(self.model.scorer, as_judged(self.model, post)).items():
            # A term may be a stem, or in lower case; one in brackets is no word at all.
            start = rf"(?i)(?<!\w){re.escape(term)}"
            found = re.search(rf"{start}(?!\w)", post.text) or re.search(rf"{start}\w*", post.text)
            if found and share > 0 and not plain.issuperset(words(term)):
                shares[found[0]] = share
        least = MIN_SHARE * max(shares.values(), default=0)
        ranked = sorted(shares, key=lambda word: -shares[word])
        return [word for word in ranked[:MAX_WORDS] if shares[word] >= least]

    def _annotations(self, posts: Sequence[Post]) -> Iterator[Annotation | None]:
        read = [replace(post, text=self._allowed.removed(post.text)) for post in posts]
        known = [knows_language(self.model.card, post.lang, post.text) for post in posts]
        for post, said in zip(read, judgements(self.model, read, known), strict=True):
            if listed := self._own_words.found(post.text):  # in any language
                yield Annotation(score=1.0, label=OWN_WORD, flagged=True, words=listed[:MAX_WORDS])
            elif said is None or self.info.threshold is None:
                yield Annotation(score=round(said.score, 4)) if said else None
            elif (score := min(round(said.score, 4), TOP_SCORE)) >= self.info.threshold:
                cause = said.cause and " ".join(said.cause.split())
                yield Annotation(score=score, label=cause, flagged=True, words=self.words(post))
            else:
                yield Annotation(score=score)

    def __reduce__(self) -> tuple[Any, ...]:
        # Its weights do not travel.
        return _load_in_worker, (self.source, self.rules, self.info.name, self.info.version)


@lru_cache(maxsize=16)
def _load_in_worker(source: str, rules: FlagRules, name: str, version: str) -> ModelAnalysis:
    analysis = ModelAnalysis(source, rules, name)
    if analysis.info.version != version:
        raise UgcmillError(f"A worker has another version of {source}. Copy yours there.")
    return analysis


def analysis_name(stem: str) -> str:
    """Make a file's name fit for options and for the name of a gold set."""
    return re.sub(r"[^\w-]+", "-", stem)[:50]


def own_model(folder: Path, name: str) -> Path:
    """Say where a corpus keeps a model that takes the place of a shipped one, or joins them."""
    return folder / "models" / f"{name}.model"


def own_models(folder: Path) -> list[Path]:
    """List the model files that a corpus keeps."""
    return sorted(folder.glob("models/*.model"))
