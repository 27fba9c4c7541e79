"""`Corpus` has every verb. The commands, the web pages and scripts all call it.

A verb imports its feature when it is called, so that no command waits for the others' imports.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.files import check_writable
from ugcmill.core.query import Query, require_choice
from ugcmill.core.records import Progress, no_progress
from ugcmill.core.settings import Settings, change_settings, read_settings, save_threshold
from ugcmill.storage.posts.resolve import resolve
from ugcmill.storage.store import Store, open_store

if TYPE_CHECKING:
    from ugcmill.annotate.analyses.base import Analysis
    from ugcmill.annotate.moderation.api_keys import ApiKey
    from ugcmill.annotate.moderation.live import LiveScorer
    from ugcmill.annotate.moderation.queue import Queue
    from ugcmill.annotate.moderation.thresholds import ThresholdAdvice
    from ugcmill.annotate.run import Annotated
    from ugcmill.annotate.tags import TagCount
    from ugcmill.annotate.themes.edits import Editor
    from ugcmill.annotate.themes.update import ThemeCount
    from ugcmill.browse.posts import Matches, Thread
    from ugcmill.browse.search import Blocks
    from ugcmill.browse.status import Status, UrlOutcome
    from ugcmill.core.annotations import AnalysisInfo
    from ugcmill.core.outcomes import Outcome
    from ugcmill.core.privacy.mask import Mask
    from ugcmill.crawler.harvest import Harvest
    from ugcmill.crawler.offline.reprocess import Reprocessing
    from ugcmill.crawler.scheduler import Tally
    from ugcmill.crawler.sources.choices import SearchServices
    from ugcmill.crawler.sources.tables import Imported
    from ugcmill.crawler.sources.tables.preview import Preview
    from ugcmill.export.verify import Checked
    from ugcmill.export.write import Exported
    from ugcmill.gold import GoldSets
    from ugcmill.jobs import Job
    from ugcmill.models.statistics import Distribution
    from ugcmill.models.train import Trained
    from ugcmill.report.records import Report
    from ugcmill.storage.posts.forget import ErasurePlan
    from ugcmill.storage.stats.flag_rates import FlagRate
    from ugcmill.upkeep.doctor import Finding
    from ugcmill.upkeep.move import Moved
    from ugcmill.upkeep.schedule import ServedSchedule

File: TypeAlias = str | PathLike[str]


def _path(file: File) -> Path:
    return Path(file).expanduser()


@dataclass(frozen=True, slots=True)
class Corpus:
    """All that it gives is masked, unless `identify` is set. `filters` are those of `Query`."""

    folder: Path
    identify: bool = False
    # Whether a verb that reads may first score the posts that it would otherwise miss.
    catch_up: bool = True
    _held: Store | None = field(default=None, repr=False, compare=False)

    # Collect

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
        from ugcmill.crawler.sources.tables import ImportOptions, import_table

        paths = [_path(one) for one in ([file] if isinstance(file, str | PathLike) else file)]
        imported = import_table(self.folder, paths, ImportOptions(**layout), progress)
        score_new(self.folder)
        return imported

    def preview_table(self, file: File, **layout: Any) -> Preview:
        """Show how `import_table` would read a file: its layout, first rows and columns."""
        from ugcmill.crawler.sources.tables import ImportOptions
        from ugcmill.crawler.sources.tables.preview import preview_table

        return preview_table(_path(file), ImportOptions(**layout))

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

    # Read

    def blocks(self, **filters: Any) -> Blocks:
        """Select blocks thread by thread, in reading order."""
        from ugcmill.browse.search import Blocks

        with self._selecting(filters) as (_, selection):
            return Blocks(self.store, selection, self.identify)

    def search(
        self,
        expression: str | None = None,
        *,
        sort: str = "best",
        limit: int | None = None,
        **filters: Any,
    ) -> Blocks:
        """Select blocks in an order of the command: all matches, unless there is a `limit`."""
        if expression is not None:
            if "search" in filters:
                raise UsageError("There are two expressions. Drop search=.")
            filters["search"] = expression
        if limit is not None and limit < 1:
            raise UsageError(f"limit={limit}: give 1 or more, or None for all.")
        return replace(self.blocks(**filters), sort=sort, limit=limit)

    def browse(self, sort: str = "best", page: int = 1, **filters: Any) -> Matches:
        """Give one page of matches, with excerpts and the counts for each further filter."""
        from ugcmill.browse.posts import read_matches

        with self._selecting(filters) as (store, selection):
            return read_matches(store, self._mask(store), selection, sort, page)

    def thread(self, block_id: str, page: int | None = None, search: str | None = None) -> Thread:
        """Give a block within its thread."""
        from ugcmill.browse.posts import read_thread

        with self.store() as store:
            return read_thread(store, self._mask(store), block_id, page, search)

    def status(self, since: object = None) -> Status:
        """Count by outcome, site and query."""
        from ugcmill.browse.status import read_status

        with self.store() as store:
            return read_status(store, self._mask(store), str(since) if since else None)

    def urls(
        self, outcome: Outcome | None = None, since: object = None, skip: int = 0
    ) -> Iterator[UrlOutcome]:
        """List what became of each URL."""
        from ugcmill.browse.status import read_outcomes

        with self.store() as store:
            when = str(since) if since else None
            yield from read_outcomes(store, self._mask(store), outcome, when, skip)

    def export(
        self,
        output: File | None,
        format: str | None = None,
        *,
        columns: str | Sequence[str] = (),
        **filters: Any,
    ) -> Exported:
        """Write blocks to a file with its datasheet, or with no `output` to stdout.

        `columns` names those to write, or with a minus before each those to leave out.
        """
        from ugcmill.export.write import export_target, write_export

        target = export_target(
            self.folder, _path(output) if output else None, format, self.identify
        )
        with self._selecting(filters) as (store, selection):
            listed = columns if isinstance(columns, str) else ",".join(columns)
            names = [name.strip() for name in listed.split(",") if name.strip()]
            return write_export(store, selection, target, self.identify, names)

    def verify(self, ids: File) -> Iterator[Checked]:
        """Check by hash which blocks of an `ids` export this corpus has."""
        from ugcmill.export.verify import verify

        return verify(self.folder, _path(ids))

    def report(
        self,
        output: File | None = None,
        *,
        by: str | None = None,
        title: str | None = None,
        progress: Progress = no_progress,
        **filters: Any,
    ) -> Report:
        """Sum up the posts on topic, or all with `on_topic=False`. `output` gets the page.

        `by` compares groups: by query, site, lang, a tag or an imported table's column.
        """
        from ugcmill.report.build import build_report, check_report_name
        from ugcmill.report.html import write_report

        if output:
            check_report_name(_path(output))
            check_writable(_path(output))
        filters = {"on_topic": True, "no_copies": True} | filters
        with self.store() as store:
            # Earlier posts too, since new ones are compared with them.
            self._update_themes(store, replace(Query.parse(filters), since=None), progress)
            report = build_report(store, filters, self.identify, by, title)
        if output:
            write_report(report, _path(output))
        return report

    def groupings(self) -> list[str]:
        """List what `report` can compare by."""
        from ugcmill.report.comparison import groupings

        with self.store() as store, store.database.read() as connection:
            return groupings(connection)

    # Themes

    def themes(self, *, progress: Progress = no_progress, **filters: Any) -> list[ThemeCount]:
        """List the themes, with how many posts have each. It finds them if that is still to do."""
        from ugcmill.annotate.themes.update import list_themes

        with self.store() as store:
            self._update_themes(store, selection := Query.parse(filters), progress)
            return list_themes(store, resolve(store, selection))

    def rename_theme(self, name: str, new_name: str, progress: Progress = no_progress) -> None:
        """Give a theme another name. One that is in use merges the two."""
        self._edit_themes(lambda editor: editor.merge([name], new_name), progress)

    def merge_themes(
        self, *names: str, into: str | None = None, progress: Progress = no_progress
    ) -> None:
        """Make one theme of several, by default under the first one's name."""
        if len(names) + bool(into) < 2:
            raise UsageError("Name two or more themes to merge.")
        self._edit_themes(lambda editor: editor.merge(names, into), progress)

    def hide_theme(self, name: str, hidden: bool = True, progress: Progress = no_progress) -> None:
        """Take a theme from all posts, or with `hidden=False` give it back."""
        self._edit_themes(lambda editor: editor.hide(name, hidden), progress)

    def add_theme(
        self,
        name: str,
        words: str | Sequence[str] = (),
        examples: str | Sequence[str] = (),
        progress: Progress = no_progress,
    ) -> None:
        """Add a theme by words or example sentences, or add those to a theme."""
        self._edit_themes(lambda editor: editor.add(name, words, examples), progress)

    def reset_theme(self, name: str, progress: Progress = no_progress) -> None:
        """Undo all changes to a theme. One that was added goes."""
        self._edit_themes(lambda editor: editor.reset(name), progress)

    def refit_themes(self, progress: Progress = no_progress) -> None:
        """Forget the found themes, and find them anew."""
        from ugcmill.annotate.themes.update import update_themes

        with self.store() as store:
            update_themes(store, progress=progress, anew=True)

    def exclude_quotes(self, *ids: str) -> None:
        """Keep reports from quoting these posts. The first eight characters of an id will do."""
        from ugcmill.annotate.themes.update import exclude_quotes

        with self.store() as store:
            exclude_quotes(store, ids)

    def _edit_themes(self, change: Callable[[Editor], None], progress: Progress) -> None:
        from ugcmill.annotate.themes.update import edit_themes

        with self.store() as store:
            edit_themes(store, change, progress)

    def _update_themes(
        self, store: Store, selection: Query, progress: Progress = no_progress, sample: bool = True
    ) -> None:
        if self.catch_up and not store.database.read_only:
            from ugcmill.annotate.themes.update import update_themes

            update_themes(store, selection, progress, sample=sample)

    # Annotate and moderate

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

    def drop_annotations(self, *names: str) -> None:
        """Take these models' scores and flags out. A moderator's decisions stay."""
        from ugcmill.annotate.run import drop_models

        drop_models(self.folder, names)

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
            return read_flag_rates(store, self._mask(store), selection, by, limit, sort)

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

    # Tag and rate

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

    def statistics(self, **filters: Any) -> list[Distribution]:
        """Give the distributions of posts per thread and per writer, and of words per post."""
        from ugcmill.models.statistics import corpus_statistics

        with self._selecting(filters) as (store, selection):
            return corpus_statistics(store, selection)

    @property
    def gold(self) -> GoldSets:
        """The verbs of gold sets, such as `corpus.gold.new("pilot")`."""
        from ugcmill.gold import GoldSets

        return GoldSets(self)

    # Upkeep

    def forget(
        self,
        *,
        author: str | None = None,
        site: str | None = None,
        url: str | None = None,
        older_than: str | None = None,
        confirm: Callable[[ErasurePlan], bool] = lambda plan: True,
    ) -> ErasurePlan | None:
        """Remove for good what fits all that is given, unless `confirm` says no on seeing it."""
        from ugcmill.upkeep.forget import forget

        return forget(self.folder, confirm, author, site, url, older_than)

    def doctor(self, offline: bool = False) -> Iterator[Finding]:
        """Check settings, database, models, extras and search services."""
        from ugcmill.upkeep.doctor import examine

        return examine(self.folder, offline)

    def move(self, database: str, progress: Progress = no_progress) -> Moved:
        """Move the corpus to a PostgreSQL address, or back to "sqlite"."""
        from ugcmill.upkeep.move import move

        return move(self.folder, database, progress)

    def start(self, command: str, /, *arguments: object, **options: Any) -> Job:
        """Run a command on this corpus in the background: start("harvest", "kettle", delay=2)."""
        from ugcmill.jobs import start_job

        return start_job(self.folder, command, arguments, options)

    def jobs(self) -> Sequence[Job]:
        """List the jobs that are running or ran lately, the newest first."""
        from ugcmill.jobs import all_jobs

        return all_jobs(self.folder)

    def schedule(self) -> ServedSchedule | None:
        """Give the schedule that `serve` keeps on this machine, and when it is next due."""
        from ugcmill.upkeep.schedule import served_schedule

        return served_schedule(self.folder)

    def set_schedule(self, cron: str | None) -> None:
        """Have `serve` do a scheduled run at these times, or with None no longer."""
        from ugcmill.upkeep.schedule import save_served_schedule

        save_served_schedule(self.folder, cron)

    def start_due(self) -> None:
        """Resume the latest job if a shutdown killed it, or else start a run that is due."""
        from ugcmill.upkeep.schedule import start_due

        start_due(self.folder)

    # Settings

    def settings(self) -> Settings:
        """Read corpus.toml."""
        return read_settings(self.folder)

    def configure(self, **changes: Any) -> None:
        """Change settings in corpus.toml, and keep its comments."""
        change_settings(self.folder, changes)
        with open_store(self.folder):
            pass  # opening matches the posts with the queries again

    # Access

    def identified(self) -> Corpus:
        """Give the same corpus with real names, for its owner's eyes."""
        return replace(self, identify=True)

    @contextmanager
    def held_open(self) -> Iterator[Corpus]:
        """Keep the database open over many calls, as a server does."""
        with self.store() as store:
            yield replace(self, _held=store)

    def store(self) -> AbstractContextManager[Store]:
        """Open the settings and the database. Nothing that is read this way is masked."""
        return nullcontext(self._held.refreshed()) if self._held else open_store(self.folder)

    def _mask(self, store: Store) -> Mask | None:
        return None if self.identify else store.mask()

    @contextmanager
    def _selecting(self, filters: Mapping[str, Any]) -> Iterator[tuple[Store, Query]]:
        selection = Query.parse(filters)
        with self.store() as store:
            if selection.theme or selection.complaint or selection.praise:
                self._update_themes(store, selection, sample=False)
            if selection.valence and self.catch_up and not store.database.read_only:
                from ugcmill.annotate.scoring import SCORED_IN_PASSING, score_missing

                score_missing(store, selection, SCORED_IN_PASSING)
            yield store, resolve(store, selection)


def open_corpus(folder: File = "corpus", *, identify: bool = False, create: bool = False) -> Corpus:
    """Open a corpus, or with `create` begin one. There is nothing to close."""
    with open_store(_path(folder), create=create) as store:
        return Corpus(store.folder.resolve(), identify)
