"""The methods of `Corpus` that label posts: by analyses, by corrections and with tags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.base import CorpusBase, File

if TYPE_CHECKING:
    from ugcmill.annotate.analyses.base import Analysis
    from ugcmill.annotate.run import Annotated
    from ugcmill.annotate.tags import TagCount
    from ugcmill.models.train import Trained


class AnnotateMethods(CorpusBase):
    def annotate(
        self,
        *analyses: File | Analysis,
        workers: int = 1,
        cluster: str | None = None,
        progress: Progress = no_progress,
        **filters: Any,
    ) -> Annotated:
        """Run analyses on the posts that are new or have changed: by name, file or object."""
        from ugcmill.annotate.run import annotate

        given = [str(each) if isinstance(each, PathLike) else each for each in analyses]
        with self._selecting(filters) as (_, selection):
            return annotate(self.folder, given, selection, progress, workers, cluster)

    def drop_annotations(self, *names: str) -> None:
        """Take these models' scores and flags out. A moderator's decisions stay."""
        from ugcmill.annotate.run import drop_models

        with self.store() as store:
            drop_models(store, names)

    def correct(
        self,
        block_id: str,
        *,
        sentiment: str | None = None,
        on_topic: bool | None = None,
        themes: Mapping[str, str | None] | None = None,
    ) -> None:
        """Overrule the analyses on one post. `themes` gives each a sentiment, or None for off."""
        from ugcmill.annotate.corrections import correct

        with self.store() as store:
            correct(store, block_id, sentiment, on_topic, themes or {})

    def uncorrect(self, block_id: str) -> None:
        """Take back all corrections of one post."""
        from ugcmill.annotate.corrections import uncorrect

        with self.store() as store:
            uncorrect(store, block_id)

    def tag(self, *tags: str, ids: str | Sequence[str] = (), **filters: Any) -> int:
        """Give tags such as "topic=billing" to the posts with these ids, or to a selection."""
        return self._set_tags(tags, ids, filters, remove=False)

    def untag(self, *tags: str, ids: str | Sequence[str] = (), **filters: Any) -> int:
        """Take off tags that were set by hand: one value, or all of a name. Gives the posts."""
        return self._set_tags(tags, ids, filters, remove=True)

    def _set_tags(
        self,
        tags: Sequence[str],
        ids: str | Sequence[str],
        filters: Mapping[str, Any],
        remove: bool,
    ) -> int:
        from ugcmill.annotate.tags import set_tags

        listed = [ids] if isinstance(ids, str) else list(ids)
        with self._selecting(filters) as (store, selection):
            return set_tags(store, tags, listed, selection, remove=remove)

    def tags(self, **filters: Any) -> list[TagCount]:
        """Count the posts with each value of each tag, and by where it is from."""
        from ugcmill.annotate.tags import count_tags

        with self._selecting(filters) as (store, selection):
            return count_tags(store, selection)

    def learn_tag(
        self, name: str, progress: Progress = no_progress, **filters: Any
    ) -> tuple[Trained, Annotated]:
        """Train a model on the posts that people gave this tag, and have it tag a selection."""
        from ugcmill.models.learn_tag import learn_tag, tag_model

        with self._selecting(filters) as (store, _):
            trained = learn_tag(store, name)
        return trained, self.annotate(tag_model(self.folder, name), progress=progress, **filters)
