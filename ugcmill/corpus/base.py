"""What all methods of `Corpus` build on: its settings, its jobs and its database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ugcmill.core.query import Query
from ugcmill.core.records import Progress, no_progress
from ugcmill.core.settings import Settings, change_settings, read_settings
from ugcmill.corpus.cache import ResultCache, T
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store, open_store

if TYPE_CHECKING:
    from ugcmill.core.privacy.mask import Mask
    from ugcmill.jobs import Job

File: TypeAlias = str | PathLike[str]


@dataclass(frozen=True)
class CorpusBase:
    folder: Path
    identify: bool = False
    # Whether a method that reads may first score the posts that it would otherwise miss.
    catch_up: bool = True
    _held: Store | None = field(default=None, repr=False, compare=False)
    _cache: ResultCache | None = field(default=None, repr=False, compare=False)

    def settings(self) -> Settings:
        """Read corpus.toml."""
        return read_settings(self.folder)

    def configure(self, **changes: Any) -> None:
        """Change settings in corpus.toml, and keep its comments."""
        change_settings(self.folder, changes)
        with open_store(self.folder):
            pass  # opening matches the posts with the queries again

    def start(self, command: str, /, *arguments: object, **options: Any) -> Job:
        """Run a command on this corpus in the background: start("harvest", "kettle", delay=2)."""
        from ugcmill.jobs import start_job

        return start_job(self.folder, command, arguments, options)

    def jobs(self) -> Sequence[Job]:
        """List the jobs that are running or ran lately, the newest first."""
        from ugcmill.jobs import all_jobs

        return all_jobs(self.folder)

    def identified(self) -> Self:
        """Give the same corpus with real names, for its owner's eyes."""
        return replace(self, identify=True)

    @contextmanager
    def held_open(self) -> Iterator[Self]:
        """Keep the database open over many calls, as a server does.

        Until the corpus changes, a call that counts all posts may give the same object again.
        """
        with self.store() as store, store.database.watching() as state:
            yield replace(self, _held=store, _cache=ResultCache(state))

    def store(self) -> AbstractContextManager[Store]:
        """Open the settings and the database. Nothing that is read this way is masked."""
        return nullcontext(self._held.refreshed()) if self._held else open_store(self.folder)

    def _cached(self, store: Store, call: object, compute: Callable[[], T]) -> T:
        return self._cache.get(store, (call, self.identify), compute) if self._cache else compute()

    def _mask(self, store: Store) -> Mask | None:
        return None if self.identify else store.mask()

    @contextmanager
    def _selecting(self, filters: Mapping[str, Any]) -> Iterator[tuple[Store, Query]]:
        selection = Query.parse(filters)
        with self.store() as store:
            if selection.theme or selection.complaint or selection.praise:
                self._update_themes(store, selection, sample=False)
            if selection.valence and self.catch_up and not store.database.read_only:
                from ugcmill.annotate.scoring import score_selection

                score_selection(store, selection)
            yield store, resolve(store, selection)

    def _update_themes(
        self, store: Store, selection: Query, progress: Progress = no_progress, sample: bool = True
    ) -> None:
        if self.catch_up and not store.database.read_only:
            from ugcmill.annotate.themes.update import update_themes

            update_themes(store, selection, progress, sample=sample)
