"""The command line. Commands import their feature when called, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from ugcmill.cli import (
    demo,
    export,
    extract,
    gold,
    harvest,
    importing,
    keys,
    models,
    moderation,
    report,
    search,
    serve,
    status,
    tags,
    themes,
    training,
    upkeep,
)
from ugcmill.cli.console import log_verbosely, say, show
from ugcmill.cli.help import Menu, add_section
from ugcmill.core.errors import UgcmillError, UsageError

_log = logging.getLogger(__name__)
app = typer.Typer(
    help="Turn a search query into a corpus of user-generated content.",
    cls=Menu,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
add_section(app, "Collect", demo.app, harvest.app, importing.app, extract.app)
add_section(app, "Read", search.app, report.app, themes.app, status.app, export.app)
add_section(app, "Moderate and rate", moderation.app, tags.app, serve.app, keys.app, gold.app)
add_section(app, "Models", training.app, models.app)
add_section(app, "Upkeep", upkeep.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"ugcmill {version('ugcmill')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Log each URL, and where an error arose.")
    ] = False,
) -> None:
    if verbose:
        log_verbosely()


def main() -> None:
    """Run the command line, and turn a user's mistake into one line and an exit status."""
    gc.set_threshold(50_000)  # at the default of 700, collecting takes a fifth of each start
    atexit.register(gc.freeze)  # and a tenth of a short command at its end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # whatever the locale
    try:
        app(prog_name="ugcmill")
    except UgcmillError as error:
        _log.debug("The error arose here:", exc_info=True)
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        _log.debug("The error arose here:", exc_info=True)
        say(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
        sys.exit(1)
