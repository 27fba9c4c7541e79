"""A harvest, its annotation, exports and reports, on a cron schedule."""

import math
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from ugcmill.core.errors import UsageError
from ugcmill.core.records import now
from ugcmill.storage.crawl.runs import CRAWLS, all_runs
from ugcmill.storage.database import read_metadata
from ugcmill.storage.store import open_store
from ugcmill.upkeep.post_harvest import DELIVERED

_CLOCK_CHECK = 30  # seconds; a sleep does not count the time that a laptop is suspended


def next_time(cron: str, after: datetime, zone: tzinfo) -> datetime:
    try:
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields")
        return next(CronSim(cron, after.astimezone(zone))).astimezone(UTC)
    except (CronSimError, StopIteration) as error:
        raise UsageError(
            f'"{cron}" is no schedule. {str(error) or "It never comes"}. Give minute, hour, day, '
            'month and weekday, as in "0 6 * * 1" for Mondays at 6:00.'
        ) from None


def _last_harvest(folder: Path) -> datetime | None:
    with open_store(folder) as corpus, corpus.database.read() as connection:
        last = (
            read_metadata(connection, DELIVERED) or math.inf
        )  # a round that failed is made up for
        crawls = (run for run in all_runs(connection) if run.kind in CRAWLS and run.id <= last)
        finished = [run for run in crawls if run.finished_at]
    return finished[-1].finished_at if finished else None


def crontab_line(cron: str, folder: Path) -> str:
    next_time(cron, _last_harvest(folder) or now(), UTC)
    log = shlex.quote(str(folder.resolve() / "schedule.log"))
    call = [sys.executable, "-m", "ugcmill", "schedule", "--now", "--corpus", str(folder.resolve())]
    command = f"{shlex.join(call)} >> {log} 2>&1"
    return " ".join([*cron.split(), command.replace("%", r"\%")])  # to cron, % is a line break


def due_times(cron: str, folder: Path, say: Callable[[str], None]) -> Iterator[datetime]:
    """Wait for each time that a run is due. Times missed since the last harvest make one."""
    zone = get_localzone()
    due = next_time(cron, _last_harvest(folder) or now(), zone)
    while True:
        if due > now():
            say(f"Next run: {due.astimezone(zone):%a %Y-%m-%d %H:%M %Z}")
        while due > now():
            time.sleep(min(_CLOCK_CHECK, max((due - now()).total_seconds(), 0)))
        yield due
        due = next_time(cron, now(), zone)
