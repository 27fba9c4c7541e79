"""A command that runs in a process of its own, with progress, a log and cancel.

All that is known of a job is in its folder, so any process can watch or cancel it, and it outlives
the one that started it. The job's own side is ugcmill/cli/job.py.
"""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ugcmill.core.errors import INTERRUPTED, UgcmillError, UsageError
from ugcmill.core.formats.files import write_text
from ugcmill.core.records import now

FOLDER = "jobs"  # within the corpus
INPUTS = "inputs"  # within a job
KEPT = 50  # jobs that have ended
START_SECONDS = 60  # for a new process to take its lock
POLL_SECONDS = 0.1
# Without -P, a csv.py or a folder named ugcmill in the working directory would be imported.
PYTHON = (sys.executable, "-P")
ERROR = "Error: "  # begins the line that says why a command failed


class JobState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    KILLED = "killed"  # it left no word; the same command continues its work


@dataclass(frozen=True, slots=True)
class Input:
    """A file that the job takes over, such as an upload. It is deleted when the job has ended."""

    path: Path


class JobProgress(NamedTuple):
    doing: str
    done: int
    total: int | None
    unit: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Job:
    """A command in the background. Its state is read from its folder each time."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def command(self) -> list[str]:
        """The arguments of `ugcmill`, for the first command."""
        return self.commands[0]

    @property
    def commands(self) -> list[list[str]]:
        """Each runs once the one before it has succeeded."""
        return list(self.read("job")["commands"])

    @property
    def started_at(self) -> datetime:
        return datetime.fromisoformat(self.read("job")["started_at"])

    @property
    def status(self) -> int | None:
        """The command's exit status, once it has ended."""
        status: int | None = self.read("status")
        return status

    @property
    def state(self) -> JobState:
        if self.status is None and self._is_alive():
            return JobState.RUNNING
        if (status := self.status) is None:  # read again, since it may just have ended
            return JobState.KILLED
        return {0: JobState.DONE, INTERRUPTED: JobState.CANCELLED}.get(status, JobState.FAILED)

    @property
    def progress(self) -> JobProgress | None:
        return JobProgress(*last) if (last := self.read("progress")) else None

    @property
    def log(self) -> str:
        """All that the command has printed."""
        return (self.folder / "log").read_text("utf-8", errors="replace")

    @property
    def error(self) -> str | None:
        """Why it failed, in one line."""
        if self.state is not JobState.FAILED:
            return None
        lines = self.log.strip().split("\n")
        said = (line.removeprefix(ERROR) for line in reversed(lines) if line.startswith(ERROR))
        return next(said, lines[-1])

    @property
    def is_cancelled(self) -> bool:
        return (self.folder / "cancel").exists()

    def cancel(self) -> None:
        """Ask it to stop, as Ctrl-C would. It keeps what it has done."""
        (self.folder / "cancel").touch()

    @property
    def can_resume(self) -> bool:
        """Whether it was killed on this machine. A command that came with a copy is never run."""
        return self.state is JobState.KILLED and self.read("job")["place"] == place_of(self.folder)

    @property
    def was_resumed(self) -> bool:
        """One that is killed each time, as for want of memory, must not be resumed for ever."""
        return (self.folder / "resumed").exists()

    def resume(self) -> None:
        """Start a killed job again. Every command continues where it was."""
        if not self.can_resume:
            raise UsageError("Only a job that was killed on this machine can be resumed.")
        for name in ("progress.json", "cancel"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "resumed").touch()
        self.launch(self.commands, Path(self.read("job")["cwd"]))

    def launch(self, commands: Sequence[Sequence[str]], cwd: Path) -> None:
        """Start its process."""
        record = {"commands": commands, "started_at": now().isoformat(), "cwd": str(cwd)}
        with (self.folder / "log").open("ab") as log:
            self.write("job", record | {"place": place_of(self.folder)})
            process = subprocess.Popen(
                [*PYTHON, "-X", "utf8", "-u", "-m", "ugcmill.cli.job", self.folder],
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        threading.Thread(target=self._reap, args=[process], daemon=True).start()

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        """Leave no zombie. A process that fails as Python starts cannot say so itself."""
        with suppress(OSError, UgcmillError):  # the job may have been removed
            if (status := process.wait()) > 0 and self.read("progress") is None:
                self.end(status)

    def end(self, status: int) -> None:
        """Record the command's exit status, and delete its inputs."""
        shutil.rmtree(self.folder / INPUTS, ignore_errors=True)
        self.write("status", status)

    def wait(self, say: Callable[[str], None] = lambda line: None) -> JobState:
        """Wait for its end, and pass on each line of its log. Ctrl-C cancels it."""
        try:
            for line in self._lines():
                say(line)
        except KeyboardInterrupt:
            self.cancel()
            self.wait()
            raise
        return self.state

    def _lines(self) -> Iterator[str]:
        with (self.folder / "log").open("rb") as log:
            rest, running = b"", True
            while running:
                time.sleep(POLL_SECONDS)
                running = self.state is JobState.RUNNING
                *lines, rest = (rest + log.read()).split(b"\n")
                yield from (line.decode(errors="replace").rstrip() for line in lines)

    def _is_alive(self) -> bool:
        if self.read("progress") is None:
            return (now() - self.started_at).total_seconds() < START_SECONDS
        try:
            with self.lock().acquire(blocking=False):
                return False
        except Timeout:
            return True

    def lock(self) -> FileLock:
        """Give the lock that its process holds. The system frees it when that dies."""
        return FileLock(self.folder / "lock")

    def read(self, name: str) -> Any:
        """Read one of its records, or None if that is not written yet."""
        return read_record(self.folder / f"{name}.json")

    def write(self, name: str, value: Any) -> None:
        """Write one of its records."""
        write_text(self.folder / f"{name}.json", json.dumps(value))


def read_record(file: Path) -> Any:
    """Read a JSON file. Give None if there is none, or if a power cut has left it empty."""
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def command_line(verb: str, arguments: Sequence[object], options: Mapping[str, Any]) -> list[str]:
    """Spell a call as a command, so that no value can be taken for an option."""
    words = verb.split()
    for name, given in options.items():
        option = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words.append(option if value is True else f"{option}={value}")
    return [*words, "--", *map(str, arguments)]


def place_of(folder: Path) -> str:
    """Name a folder so that a copy of it, here or elsewhere, has another name."""
    return f"{socket.gethostname()}:{folder.resolve()}"


def start_job(
    corpus: Path, verb: str, arguments: Sequence[object], options: Mapping[str, Any]
) -> Job:
    """Start a command on a corpus, in the background. The option `then` names a second one."""
    if verb == "forget":
        raise UsageError("forget cannot be a job, whose log would keep what is to be forgotten.")
    remove_jobs(corpus, keep=KEPT)
    job = Job(corpus.resolve() / FOLDER / f"{now():%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}")
    (job.folder / INPUTS).mkdir(parents=True)

    def taken(value: object) -> object:
        if not isinstance(value, Input):
            return value
        return shutil.move(value.path, job.folder / INPUTS / value.path.name)

    place = {"corpus": corpus.resolve()}
    given = {name: taken(value) for name, value in options.items() if name != "then"}
    commands = [command_line(verb, list(map(taken, arguments)), given | place)]
    if then := options.get("then"):
        commands.append(command_line(then[0], then[1:], place))
    job.launch(commands, Path.cwd())
    return job


def remove_jobs(corpus: Path, keep: int = 0) -> None:
    """Delete the logs and inputs of the jobs that are over, but for the newest `keep`."""
    for old in all_jobs(corpus)[keep:]:
        if old.state is not JobState.RUNNING:
            shutil.rmtree(old.folder, ignore_errors=True)


def all_jobs(corpus: Path) -> list[Job]:
    """List a corpus's jobs, the newest first."""
    records = sorted(corpus.resolve().glob(f"{FOLDER}/*/job.json"), reverse=True)
    return [Job(record.parent) for record in records if read_record(record)]
