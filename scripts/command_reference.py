"""Writes docs/commands.md from the commands' own help.

python -m scripts.command_reference
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from ugcmill.cli import app

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEAD = """# Commands

Data goes to stdout, and messages to stderr. A command exits with 0 on success, 1 on failure, 2 for
a wrong call and 130 when interrupted. This page is what `--help` prints;
`python -m scripts.command_reference` writes it.
"""


def _sections(command: Any, path: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, inner in command.commands.items():
            if not inner.hidden:
                yield from _sections(inner, f"{path} {name}")
        return
    context = command.context_class(
        command, info_name=path, terminal_width=100, max_content_width=100
    )
    yield f"## {path.partition(' ')[2]}\n\n```text\n{command.get_help(context)}\n```\n"


def reference() -> str:
    return "\n".join([HEAD, *_sections(typer.main.get_command(app), "ugcmill")])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
