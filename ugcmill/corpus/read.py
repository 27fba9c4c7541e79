"""The methods of `Corpus` that search, count, export and report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ugcmill.core.errors import UsageError
from ugcmill.core.formats.files import check_writable, user_path
from ugcmill.core.query import Query
from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.base import CorpusBase, File

if TYPE_CHECKING:
    from ugcmill.browse.posts import Matches, Thread
    from ugcmill.browse.search import Blocks
    from ugcmill.browse.status import Status, UrlOutcome
    from ugcmill.core.outcomes import Outcome
    from ugcmill.export.verify import Checked
    from ugcmill.export.write import Exported
    from ugcmill.models.statistics import Distribution
    from ugcmill.report.records import Report


class ReadMethods(CorpusBase):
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

    def has_posts(self) -> bool:
        """Say whether the corpus holds any UGC."""
        return bool(self.search(limit=1).count())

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
            when = str(since) if since else None
            return self._cached(
                store, ("status", when), lambda: read_status(store, self._mask(store), when)
            )

    def urls(
        self, outcome: Outcome | None = None, since: object = None, skip: int = 0
    ) -> Iterator[UrlOutcome]:
        """List what became of each URL."""
        from ugcmill.browse.status import read_outcomes

        with self.store() as store:
            when = str(since) if since else None
            yield from read_outcomes(store, self._mask(store), outcome, when, skip)

    def statistics(self, **filters: Any) -> list[Distribution]:
        """Give the distributions of posts per thread and per writer, and of words per post."""
        from ugcmill.models.statistics import corpus_statistics

        with self._selecting(filters) as (store, selection):
            return corpus_statistics(store, selection)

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
            self.folder, user_path(output) if output else None, format, self.identify
        )
        with self._selecting(filters) as (store, selection):
            listed = columns if isinstance(columns, str) else ",".join(columns)
            names = [name.strip() for name in listed.split(",") if name.strip()]
            return write_export(store, selection, target, self.identify, names)

    def verify(self, ids: File) -> Iterator[Checked]:
        """Check by hash which blocks of an `ids` export this corpus has."""
        from ugcmill.export.verify import verify

        return verify(self.folder, user_path(ids))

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
            check_report_name(user_path(output))
            check_writable(user_path(output))
        filters = {"on_topic": True, "no_copies": True} | filters
        with self.store() as store:
            # Earlier posts too, since new ones are compared with them.
            self._update_themes(store, replace(Query.parse(filters), since=None), progress)
            asked = filters, self.identify, by, title
            report = self._cached(store, ("report", asked), lambda: build_report(store, *asked))
        if output:
            write_report(report, user_path(output))
        return report

    def groupings(self) -> list[str]:
        """List what `report` can compare by."""
        from ugcmill.report.comparison import groupings

        with self.store() as store, store.database.read() as connection:
            return groupings(connection)
