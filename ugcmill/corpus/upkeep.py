"""The methods of `Corpus` that keep it going: forget, doctor, move, schedule and sign-in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ugcmill.core.records import Progress, no_progress
from ugcmill.corpus.read import ReadMethods

if TYPE_CHECKING:
    from pathlib import Path

    from ugcmill.export.write import Exported
    from ugcmill.report.records import Report
    from ugcmill.storage.posts.forget import ErasurePlan
    from ugcmill.upkeep.doctor import Finding
    from ugcmill.upkeep.move import Moved
    from ugcmill.upkeep.schedule import ServedSchedule
    from ugcmill.upkeep.sessions import OwnerSessions


class UpkeepMethods(ReadMethods):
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

    def deliver(
        self,
        exported: Callable[[Exported, Path], None] = lambda done, path: None,
        reported: Callable[[Report, Path], None] = lambda report, path: None,
    ) -> int:
        """Finish a scheduled run: annotate, write the files of corpus.toml, and send its alerts.

        The two functions are told of each file. Gives the number of alerts sent.
        """
        from ugcmill.upkeep.alerts import Alerts
        from ugcmill.upkeep.post_harvest import post_harvest

        with post_harvest(self.folder) as due:
            for path, filters in due.files(due.settings.exports):
                exported(self.export(path, **filters), path)
            for path, filters in due.files(due.settings.reports):
                reported(self.report(path, **filters), path)
        return Alerts(self.folder).send_findings(self.report)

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

    @contextmanager
    def owner_sessions(self) -> Iterator[OwnerSessions]:
        """Give the browsers in which the owner is signed in to `serve`."""
        from ugcmill.upkeep.sessions import OwnerSessions

        with self.store() as store:
            yield OwnerSessions(store)
