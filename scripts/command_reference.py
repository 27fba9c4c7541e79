"""Writes docs/commands.md from the commands' own help.

python -m scripts.command_reference
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from ugcmill.cli.menu import build_menu

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEAD = """# Commands

Data goes to stdout, and messages to stderr. A command exits with 0 on success, 1 on failure, 2 for
a wrong call and 130 when interrupted. This page is what `--help` prints;
`python -m scripts.command_reference` writes it.
"""


def commands(group: Any = None, path: str = "") -> Iterator[tuple[str, Any]]:
    """List the commands, each with the words that call it."""
    for name, command in (group or typer.main.get_command(build_menu())).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path}{name} ")
        else:
            yield path + name, command


def help_of(name: str, command: Any) -> str:
    """Give a command's help at a fixed width."""
    width = {"terminal_width": 100, "max_content_width": 100}
    return command.get_help(command.context_class(command, info_name=f"ugcmill {name}", **width))


def reference() -> str:
    """Write the page of all commands."""
    sections = (f"## {name}\n\n```text\n{help_of(name, each)}\n```\n" for name, each in commands())
    return "\n".join([HEAD, *sections])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
