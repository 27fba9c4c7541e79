"""The commands under their headings, and the options that stand before any of them."""

from importlib import import_module
from typing import Annotated

import typer

from ugcmill.cli.console import log_verbosely, show
from ugcmill.cli.help import Menu, add_section

SECTIONS = {  # each with its modules
    "Collect": ("demo", "harvest", "importing", "extract"),
    "Read": ("search", "report", "themes", "status", "export"),
    "Moderate and rate": ("moderation", "tags", "serve", "keys", "gold"),
    "Models": ("training", "models"),
    "Upkeep": ("upkeep",),
}
# Each has a module of its name, so it need not wait for the others.
SELF_CONTAINED = ("harvest", "extract", "search", "report", "status", "export")


def build_menu(command: str | None = None) -> typer.Typer:
    """Give the program with all its commands, or at least with this one."""
    menu = typer.Typer(
        help="Turn a search query into a corpus of user-generated content.",
        callback=_options,
        cls=Menu,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for heading, modules in SECTIONS.items():
        needed = (name for name in modules if name == command or command not in SELF_CONTAINED)
        add_section(menu, heading, *(import_module(f"ugcmill.cli.{name}").app for name in needed))
    return menu


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"ugcmill {version('ugcmill')}")
        raise typer.Exit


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
