"""Commands for the keys that admit a forum to live scoring."""

from dataclasses import asdict
from typing import Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.help import Menu, add_section
from ugcmill.core.formats.text_table import table

commands = typer.Typer()
keys = typer.Typer(cls=Menu, no_args_is_help=True, help="Make and revoke keys for live scoring.")

app = typer.Typer()
app.add_typer(keys, name="keys")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="Whom it is for, such as forum.")]


@commands.command()
def new(name: NameArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Make a key and print it, this once. If there is no corpus, make an empty one.

    With it, a forum can ask serve for scores, as it would ask OpenAI or Perspective.
    """
    from ugcmill.corpus import open_corpus

    show(open_corpus(corpus, create=True).create_key(name))
    say("Keep it secret; it cannot be shown again. It works at /v1 and /v1alpha1 of ugcmill serve.")


@commands.command("list")
def list_(as_json: JsonOption = False, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """List the keys, by name."""
    found = opened(corpus).keys()
    if as_json:
        for key in found:
            show_json(asdict(key))
    elif found:
        show("\n".join(table([("Key", "made"), *((key.name, key.created) for key in found)])))
    else:
        show("No keys. Make one with: ugcmill keys new NAME")


@commands.command()
def revoke(name: NameArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Revoke a key. A running server refuses it at once."""
    opened(corpus).revoke_key(name)
    say(f"Revoked {name}.")


add_section(keys, "Keys", commands)
