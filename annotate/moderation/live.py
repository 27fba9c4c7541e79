"""Score texts that are not in the corpus, with its models and thresholds. Nothing is stored."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ugcmill.annotate.analyses.base import Analysis
from ugcmill.annotate.analyses.models import own_models
from ugcmill.annotate.analyses.registry import flag_analyses
from ugcmill.annotate.moderation.api_keys import key_name, list_keys
from ugcmill.annotate.vectors import uses_encoder
from ugcmill.classify.judgements import text_language
from ugcmill.core.annotations import Post
from ugcmill.core.settings import FILE_NAME, NEVER
from ugcmill.storage.store import Store

UNKNOWN = "und"  # the code of a language that could not be told


@dataclass(frozen=True, slots=True)
class Flag:
    """What one model says of a text."""

    score: float
    flagged: bool
    threshold: float


@dataclass(frozen=True, slots=True)
class Verdict:
    lang: str
    flags: dict[str, Flag]  # by model; one that does not know the language is missing


class RateLimit:
    """A token bucket for each key, which holds a minute's allowance."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._used: dict[str, tuple[float, float]] = {}  # how much, and when that was so

    def wait(self, key: str, count: int, per_minute: int) -> float:
        """Take `count` from the allowance and give 0, or else the seconds until there is enough."""
        with self._lock:
            now, rate = self._clock(), per_minute / 60
            used, then = self._used.get(key, (0, now))
            wanted = max(used - (now - then) * rate, 0) + min(count, per_minute)
            if wanted > per_minute:
                return (wanted - per_minute) / rate
            self._used[key] = wanted, now
            return 0


class LiveScorer:
    """Keeps the models loaded, and loads them again when the settings or a model file change."""

    def __init__(self, corpus: Store) -> None:
        self._corpus, self._limit, self._lock = corpus, RateLimit(), threading.Lock()
        self._analyses: list[Analysis] = []
        self._loaded_for: object = None

    def warm_up(self) -> None:
        """Fetch the encoder and load the models before the first request, if anyone has a key."""
        if list_keys(self._corpus):
            uses_encoder(self._corpus)
            self.judge(["You are an idiot."])  # a calm text would not load the encoder

    def key_name(self, secret: str) -> str | None:
        """Give the name of the key with this secret, if there is one."""
        return key_name(self._corpus, secret)

    def wait(self, key: str, texts: int) -> float:
        """Count texts against a key's rate limit. Give 0, or the seconds until they are allowed."""
        self._current()
        return self._limit.wait(key, texts, self._corpus.settings.moderation.texts_per_minute)

    def judge(self, texts: Sequence[str], usual_lang: str | None = None) -> list[Verdict]:
        """Score texts. `usual_lang` decides the language only where a text is too short to."""
        languages = [text_language(text, usual_lang) or UNKNOWN for text in texts]
        posts = [Post(text or " ", lang) for text, lang in zip(texts, languages, strict=True)]
        verdicts = [Verdict(lang, {}) for lang in languages]
        for analysis in self._current():
            info = analysis.info
            for verdict, said in zip(verdicts, analysis.run(posts), strict=True):
                if said and said[0].score is not None:
                    flag = Flag(said[0].score, said[0].flagged, info.threshold or NEVER)
                    verdict.flags[info.name] = flag
        return verdicts

    def _current(self) -> list[Analysis]:
        folder = self._corpus.folder
        files = [folder / FILE_NAME, *own_models(folder)]
        state = [
            (file, file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists()
        ]
        with self._lock:
            if (state, uses_encoder(self._corpus, download=False)) != self._loaded_for:
                self._corpus = self._corpus.refreshed()
                encoder = uses_encoder(self._corpus, download=False)
                self._analyses = flag_analyses(self._corpus, encoder=encoder)
                self._loaded_for = state, encoder
            return self._analyses
