"""What commands share: data goes to stdout, everything else to stderr."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

CorpusOption = Annotated[Path, typer.Option("--corpus", metavar="DIR", help="The corpus folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Worker processes.", show_default="one per core")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
DEFAULT_CORPUS = Path("corpus")

# Escapes and direction overrides in crawled text would otherwise drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(message: str = "") -> None:
    """A message for the person at the terminal."""
    print(printable(message), file=sys.stderr)


def show(report: str = "") -> None:
    """A result in words."""
    print(printable(report))


def show_json(data: Any) -> None:
    """A result as one line of JSON."""
    line = json.dumps(data, ensure_ascii=False, default=str)
    print(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line))
