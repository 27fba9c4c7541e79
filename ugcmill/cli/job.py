"""The process of a job: python -m ugcmill.cli.job FOLDER."""

import _thread
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from ugcmill.cli import main, progress
from ugcmill.core.errors import INTERRUPTED, UgcmillError
from ugcmill.jobs import POLL_SECONDS, Job


def _watch(job: Job) -> None:
    """Pass the command's progress out, and a cancel in."""
    written, stopping = None, False
    while True:
        if job.is_cancelled and not stopping:
            stopping = True
            _thread.interrupt_main()
        if progress.latest != written:
            with suppress(OSError, UgcmillError):  # Windows, while a reader has the file open
                job.write("progress", written := progress.latest)
        time.sleep(2 * POLL_SECONDS)


def _status_of(command: list[str]) -> int:
    sys.argv[1:], progress.latest = command, ()
    try:
        main()
    except SystemExit as end:
        return int(end.code or 0)
    return 0


def run(job: Job) -> None:
    """Run the job's commands until one fails, and record how they ended."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # our starter may have ignored it
    status = 1
    with job.lock():
        try:
            job.write("progress", ())
            threading.Thread(target=_watch, args=[job], daemon=True).start()
            for command in job.commands:
                if status := _status_of(command):
                    break
                signal.signal(signal.SIGINT, signal.default_int_handler)  # Scrapy took it over
        except KeyboardInterrupt:
            status = INTERRUPTED
        except Exception:
            status = 1
            sys.excepthook(*sys.exc_info())
        job.end(status)


if __name__ == "__main__":
    run(Job(Path(sys.argv[1])))
