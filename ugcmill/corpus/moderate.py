"""The methods of `Corpus` for flags, thresholds and live scoring."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

from ugcmill.core.query import require_choice
from ugcmill.core.settings import save_threshold
from ugcmill.corpus.base import CorpusBase

if TYPE_CHECKING:
    from ugcmill.annotate.moderation.api_keys import ApiKey
    from ugcmill.annotate.moderation.live import LiveScorer
    from ugcmill.annotate.moderation.queue import Queue
    from ugcmill.annotate.moderation.thresholds import ThresholdAdvice
    from ugcmill.core.annotations import AnalysisInfo
    from ugcmill.core.flag_rates import FlagRate


class ModerationMethods(CorpusBase):
    def flag_models(self) -> list[AnalysisInfo]:
        """List the models that have looked for flags."""
        from ugcmill.annotate.moderation.queue import flagging_models

        with self.store() as store:
            return flagging_models(store)

    def flags(
        self, by: str = "model", limit: int | None = None, sort: str = "share", **filters: Any
    ) -> list[FlagRate]:
        """Give the share flagged by model, thread, author or site, the worst first."""
        from ugcmill.annotate.moderation.queue import read_flag_rates

        with self._selecting(filters) as (store, selection):
            asked = selection, by, limit, sort
            return self._cached(
                store,
                ("flags", astuple(selection), by, limit, sort),
                lambda: read_flag_rates(store, self._mask(store), *asked),
            )

    def review_queue(self, status: str = "open", skip: int = 0, **filters: Any) -> Queue:
        """Give a page of flagged posts, each in its context."""
        from ugcmill.annotate.moderation.queue import read_queue

        with self._selecting(filters) as (store, selection):
            return read_queue(store, self._mask(store), selection, status, skip)

    def review(self, block_id: str, decisions: Mapping[str, bool | None]) -> None:
        """Decide on a post's flags. For each model: True upholds, False dismisses, None undoes."""
        from ugcmill.annotate.moderation.decisions import decide

        with self.store() as store:
            decide(store, block_id, decisions)

    def thresholds(self) -> list[ThresholdAdvice]:
        """Give each model's share of upheld flags by score, and the threshold that it suggests."""
        from ugcmill.annotate.moderation.thresholds import read_advice

        with self.store() as store:
            return read_advice(store)

    def set_threshold(self, model: str, threshold: float) -> None:
        """Save a model's threshold in corpus.toml. The next `annotate` applies it."""
        require_choice("model", model, [each.name for each in self.flag_models()])
        save_threshold(self.folder, model, threshold)

    @contextmanager
    def live_scorer(self) -> Iterator[LiveScorer]:
        """Give a scorer for texts that are not stored, with this corpus's models and rules."""
        from ugcmill.annotate.moderation.live import LiveScorer

        with self.store() as store:
            yield LiveScorer(store)

    def create_key(self, name: str) -> str:
        """Make a key for live scoring over HTTP, and give its secret, this once."""
        from ugcmill.annotate.moderation.api_keys import create_key

        with self.store() as store:
            return create_key(store, name)

    def keys(self) -> list[ApiKey]:
        """List the keys for live scoring."""
        from ugcmill.annotate.moderation.api_keys import list_keys

        with self.store() as store:
            return list_keys(store)

    def revoke_key(self, name: str) -> None:
        """Revoke a key for live scoring."""
        from ugcmill.annotate.moderation.api_keys import revoke_key

        with self.store() as store:
            revoke_key(store, name)
