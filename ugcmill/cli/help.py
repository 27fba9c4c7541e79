"""Help without Python's type names, and with the commands under headings."""

import re
from itertools import groupby
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from ugcmill.cli.console import log_verbosely
from ugcmill.cli.shared_options import shared


def _name(argument: Any) -> str:
    return str(argument.metavar or argument.name.upper())


def _in_usage(argument: Any) -> str:
    name = _name(argument)
    return name if argument.required else f"[{name}]"


def _with_value(option: Any, names: str) -> str:
    """Replace a type in angle brackets with the choices, N, or a word for the value."""

    def value(kind: re.Match[str]) -> str:
        if "|" in kind[1]:
            return kind[1]
        return "N" if kind[1].startswith("int") else str(option.name.upper())

    return re.sub(r"<(.*)>\S*", value, names)


def _meaning(parameter: Any) -> str:
    default = parameter.show_default
    if not isinstance(default, str):
        default = None if isinstance(parameter.default, bool) else parameter.default
    note = "" if default in (None, "") else f"[default: {default}]"
    return " ".join(filter(None, (parameter.help, note)))


class _Command(TyperCommand):
    def _arguments(self) -> list[Any]:
        return [each for each in self.params if each.param_type_name == "argument"]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*map(_in_usage, self._arguments()), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(_name(each), _meaning(each)) for each in self._arguments()]
        options = [
            (_with_value(each, record[0]), _meaning(each))
            for each in self.get_params(ctx)
            if each.param_type_name == "option" and (record := each.get_help_record(ctx))
        ]
        for heading, rows in (("Arguments", arguments), ("Options", options)):
            if any(meaning for _, meaning in rows):
                with formatter.section(heading):
                    formatter.write_dl(rows)


class Menu(TyperGroup):
    """A group of commands whose help lists them under their headings."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        width = max(map(len, commands))
        for heading, names in groupby(commands, lambda name: commands[name].rich_help_panel):
            with formatter.section(heading):
                formatter.write_dl(
                    [(n.ljust(width), commands[n].get_short_help_str(200)) for n in names]
                )


def _verbose(
    verbose: Annotated[bool, typer.Option("--verbose", "-v", hidden=True)] = False,
) -> None:
    """Take --verbose after any command, though only the main help names it."""
    if verbose:
        log_verbosely()


def add_section(menu: typer.Typer, heading: str, *parts: typer.Typer) -> None:
    """Add commands to the menu under a heading, each with --verbose."""
    for part in parts:
        for command in (each for each in part.registered_commands if each.cls is not _Command):
            command.cls, command.rich_help_panel = _Command, heading
            command.callback = command.callback and shared(None, _verbose)(command.callback)
        for group in part.registered_groups:
            group.rich_help_panel = heading
        menu.add_typer(part)
