"""The methods of `Corpus` that add posts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.files import user_path
from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.base import File
from ugcmill.corpus.read import ReadMethods

if TYPE_CHECKING:
    from ugcmill.browse.status import Status
    from ugcmill.crawler.harvest import Harvest
    from ugcmill.crawler.offline.reprocess import Reprocessing
    from ugcmill.crawler.scheduler import Tally
    from ugcmill.crawler.sources.choices import SearchServices
    from ugcmill.crawler.sources.tables.importing import Imported
    from ugcmill.crawler.sources.tables.preview import Preview


class CollectMethods(ReadMethods):
    def harvest(self, *queries: str, **options: Any) -> Status:
        """Search, crawl and store, with the options of the command. Gives what this run gained."""
        job = self.start("harvest", *queries, **options)
        if (state := job.wait()) != "done":
            raise UgcmillError(job.error or f"The harvest was {state}. The same call continues.")
        return self.status("last-run")

    def crawl(
        self,
        say: Callable[[str], None] = lambda line: None,
        progress: Callable[[Tally], None] = lambda tally: None,
        **options: Any,
    ) -> Harvest:
        """Harvest within this process, which Scrapy allows only once."""
        from ugcmill.annotate.scoring import score_new, scoring_while_idle
        from ugcmill.classify.features.encoder import is_usable
        from ugcmill.crawler.harvest import HarvestOptions, harvest

        settings = self.settings()
        if settings.embeddings and not is_usable(settings, self.folder, download=False):
            self.check_harvest(**options)  # a wrong call is refused first
            is_usable(settings, self.folder)
        with scoring_while_idle(self.folder) as begin_scoring:

            def report(tally: Tally) -> None:
                begin_scoring()
                progress(tally)

            done = harvest(HarvestOptions(self.folder, **options), say, report)
        if done.completed:
            score_new(self.folder)
        return done

    def check_harvest(self, **options: Any) -> None:
        """Raise what a harvest with these options would refuse. Nothing is sent or saved."""
        from ugcmill.crawler.prepare import HarvestOptions, plan_of

        plan_of(HarvestOptions(self.folder, **options))

    def search_services(self) -> SearchServices:
        """List the services that can be searched, and those that a query goes to now."""
        from ugcmill.crawler.sources.choices import search_services

        return search_services(self.settings().search)

    def import_table(
        self, file: File | Sequence[File], progress: Progress = no_progress, **layout: Any
    ) -> Imported:
        """Add the posts of a table or an export, or of several. Importing twice adds nothing."""
        from ugcmill.annotate.scoring import score_new
        from ugcmill.crawler.sources.tables.columns import ImportOptions
        from ugcmill.crawler.sources.tables.importing import import_table

        paths = [user_path(one) for one in ([file] if isinstance(file, str | PathLike) else file)]
        imported = import_table(self.folder, paths, ImportOptions(**layout), progress)
        score_new(self.folder)
        return imported

    def preview_table(self, file: File, **layout: Any) -> Preview:
        """Show how `import_table` would read a file: its layout, first rows and columns."""
        from ugcmill.crawler.sources.tables.columns import ImportOptions
        from ugcmill.crawler.sources.tables.preview import preview_table

        return preview_table(user_path(file), ImportOptions(**layout))

    def reprocess(
        self,
        workers: int | None = None,
        cluster: str | None = None,
        progress: Progress = no_progress,
    ) -> Reprocessing:
        """Extract and label the stored pages again, offline."""
        from ugcmill.crawler.offline.reprocess import reprocess

        return reprocess(
            self.folder, workers, lambda so_far: progress(so_far.pages, so_far.total), cluster
        )
