"""A corpus's runs, and the moments that `--since` names by them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ugcmill.core.errors import UgcmillError, UsageError


class RunKind(StrEnum):
    HARVEST = "harvest"
    REFRESH = "refresh"
    RETRY = "retry"
    ARCHIVE = "archive"
    IMPORT = "import"
    REPROCESS = "reprocess"


CRAWLS = (RunKind.HARVEST, RunKind.REFRESH)
FETCHING = (*CRAWLS, RunKind.RETRY)


@dataclass(frozen=True, slots=True)
class Run:
    """One harvest, import or reprocessing."""

    id: int
    kind: RunKind
    started_at: datetime
    finished_at: datetime | None = None


def means_last_run(since: str) -> bool:
    """Tell whether a value of `--since` is a spelling of last-run."""
    return re.fullmatch(r"last[-_ ]?run", since.strip().lower()) is not None


def moment_of(runs: Sequence[Run], since: str) -> datetime:
    """Read `--since`: last-run, a run's number, or a date in the user's time zone."""
    wanted = since.strip().lower()
    if means_last_run(since):
        if added := [run for run in runs if run.kind is not RunKind.REPROCESS]:
            return added[-1].started_at
        raise UgcmillError("--since last-run: this corpus has had no harvest or import yet.")
    if wanted.isdecimal() and len(wanted) < len("20270102"):
        if run := next((run for run in runs if run.id == int(wanted)), None):
            return run.started_at
        raise UsageError(f"--since {since}: there is no such run. The last is {len(runs)}.")
    try:
        return datetime.fromisoformat(wanted.upper()).astimezone()
    except (ValueError, OverflowError, OSError):  # the last on Windows, before 1970
        raise UsageError(
            f"--since {since}: give last-run, a run's number, or a date such as 2027-01-31."
        ) from None
