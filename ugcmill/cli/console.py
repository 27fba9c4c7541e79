"""What commands share: data goes to stdout, everything else to stderr."""

import json
import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.core.formatting import CONTROLS, printable

if TYPE_CHECKING:
    from ugcmill.corpus import Corpus

CorpusOption = Annotated[Path, typer.Option("--corpus", metavar="DIR", help="The corpus folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Worker processes.", show_default="one per core")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
DEFAULT_CORPUS = Path("corpus")


def say(message: str = "") -> None:
    """Print a message for the person at the terminal."""
    print(printable(message), file=sys.stderr)


def show(report: str = "") -> None:
    """Print a result in words."""
    print(printable(report))


def show_json(data: Any) -> None:
    """Print a result as one line of JSON."""
    line = json.dumps(data, ensure_ascii=False, default=str)
    print(CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line))


def opened(folder: Path, identify: bool = False) -> "Corpus":
    """Give the corpus that a command works on. Its import waits, so that `--help` is quick."""
    from ugcmill.corpus import Corpus

    return Corpus(folder, identify)


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def log_verbosely() -> None:
    """Show our own log on stderr."""
    handler, log = _Say(), logging.getLogger("ugcmill")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG)
