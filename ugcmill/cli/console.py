"""What commands share: data goes to stdout, everything else to stderr."""

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.core.formatting import json_line, printable, shell_word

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
    print(json_line(data))


def opened(folder: Path, identify: bool = False) -> "Corpus":
    """Give the corpus that a command works on. Its import waits, so that `--help` is quick."""
    from ugcmill.corpus import Corpus

    return Corpus(folder, identify)


def corpus_flag(corpus: Path) -> str:
    """Give the --corpus option for a suggested command, unless it is the default."""
    return "" if corpus == DEFAULT_CORPUS else f" --corpus {shell_word(corpus)}"


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def log_verbosely() -> None:
    """Show our own log on stderr."""
    handler, log = _Say(), logging.getLogger("ugcmill")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.DEBUG)
