"""The command line. Commands import their workflow when called, so that `--help` is quick."""

import gc
import io
import sys

import typer

from ugcmill.cli import (
    corpus,
    demo,
    extract,
    gold,
    harvest,
    importing,
    models,
    moderation,
    move,
    report,
    search,
    upkeep,
)
from ugcmill.cli.console import say
from ugcmill.core.errors import UgcmillError, UsageError

app = typer.Typer(
    help="Turn a search query into a corpus of user-generated content.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    harvest,
    demo,
    importing,
    corpus,
    search,
    report,
    extract,
    models,
    moderation,
    gold,
    upkeep,
    move,
):
    app.add_typer(commands.app)


def main() -> None:
    gc.set_threshold(50_000)  # at the default of 700, collecting takes a fifth of each start
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # whatever the locale
    try:
        app(prog_name="ugcmill")
    except UgcmillError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
