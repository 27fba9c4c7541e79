"""A harvest, its annotation, exports and reports, on a cron schedule."""

import json
import math
import shlex
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from ugcmill.core.errors import UsageError
from ugcmill.core.formats.files import write_text
from ugcmill.core.records import now
from ugcmill.core.runs import CRAWLS
from ugcmill.jobs import FOLDER, PYTHON, JobState, all_jobs, place_of, read_record, start_job
from ugcmill.storage.crawl.runs import all_runs
from ugcmill.storage.database import read_metadata
from ugcmill.storage.store import open_store
from ugcmill.upkeep.post_harvest import DELIVERED, check_deliveries

_CLOCK_CHECK = 30  # seconds; a sleep does not count the time that a laptop is suspended


class ServedSchedule(NamedTuple):
    cron: str
    due: datetime


def next_time(cron: str, after: datetime, zone: tzinfo) -> datetime:
    """Give the first time of a cron schedule after a moment."""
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
    """Give the line for `crontab -e` that runs a corpus's schedule."""
    next_time(cron, _last_harvest(folder) or now(), UTC)
    log = shlex.quote(str(folder.resolve() / "schedule.log"))
    call = [*PYTHON, "-m", "ugcmill", "schedule", "--now", "--corpus", str(folder.resolve())]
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


def _served_file(folder: Path) -> Path:
    return folder / FOLDER / "schedule.json"


def served_schedule(folder: Path) -> ServedSchedule | None:
    """Read the schedule that `serve` keeps. A copy of the corpus must not crawl by itself too."""
    saved = read_record(_served_file(folder)) or {}
    if saved.get("place") != place_of(folder):
        return None
    last = datetime.fromisoformat(saved["since"])
    return ServedSchedule(saved["cron"], next_time(saved["cron"], last, get_localzone()))


def save_served_schedule(folder: Path, cron: str | None) -> None:
    """Set the schedule that `serve` keeps, or with None end it."""
    if cron is None:
        _served_file(folder).unlink(missing_ok=True)
        return
    next_time(cron, now(), UTC)
    check_deliveries(folder)
    _save_from_now(folder, cron)


def start_due(folder: Path) -> None:
    """Resume the latest job if a shutdown killed it, or else start a run that is due."""
    jobs = all_jobs(folder)
    if any(job.state is JobState.RUNNING for job in jobs):
        return
    if jobs and jobs[0].can_resume and not jobs[0].was_resumed:
        jobs[0].resume()
    elif (schedule := served_schedule(folder)) and schedule.due <= now():
        start_job(folder, "schedule", (), {"now": True})
        _save_from_now(folder, schedule.cron)  # also if the run fails, or it would repeat at once


def _save_from_now(folder: Path, cron: str) -> None:
    file = _served_file(folder)
    file.parent.mkdir(exist_ok=True)
    saved = {"cron": cron, "since": now().isoformat(), "place": place_of(folder)}
    write_text(file, json.dumps(saved))
