"""The commands that list and edit a corpus's themes."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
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
from ugcmill.cli.progress import progress_bar
from ugcmill.core.formats.text_table import TextTable
from ugcmill.core.formatting import pluralise

commands = typer.Typer()
menu = typer.Typer(
    cls=Menu,
    help="List, rename, merge, hide and add themes. Changes are kept in themes.toml.",
    invoke_without_command=True,
    rich_markup_mode=None,
)

Name = Annotated[str, typer.Argument(metavar="THEME")]
SHOWN_WORDS = 5


def _change(change: Callable[..., None], done: str) -> None:
    with progress_bar("Applying themes", "posts") as bar:
        change(progress=bar)
    say(done)


@menu.callback()
def _default(
    context: typer.Context, as_json: JsonOption = False, corpus: CorpusOption = DEFAULT_CORPUS
) -> None:
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"corpus": corpus}}
    else:
        list_themes(as_json, corpus)


@commands.command("list")
def list_themes(as_json: JsonOption = False, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Show the themes, with the number of posts that have each."""
    with progress_bar("Finding themes", "posts") as bar:
        themes = opened(corpus).themes(progress=bar)
    if as_json:
        for theme in themes:
            show_json(asdict(theme))
        return
    if not themes:
        say("No theme stands out: too few posts talk about the same things.")
        return
    rows = [
        [t.name + " (new)" * t.new, *(f"{n:,}" for n in (t.posts, t.complaints, t.praise))]
        if not t.hidden
        else [f"{t.name} (hidden)", "", "", ""]
        for t in themes
    ]
    lines = TextTable("", ["Theme", "Posts", "Complain", "Praise"], rows).lines()
    words = ["Words", *(", ".join(theme.words[:SHOWN_WORDS]) for theme in themes)]
    each = zip(lines, words, strict=True)
    show("\n".join(f"{line:<{len(lines[0])}}  {own}".rstrip() for line, own in each))


@commands.command()
def rename(
    name: Name,
    new_name: Annotated[str, typer.Argument(metavar="NAME")],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Give a theme another name.

    Example: ugcmill themes rename "Wifi and internet" Wi-Fi
    """
    _change(partial(opened(corpus).rename_theme, name, new_name), f'It is now "{new_name}".')


@commands.command()
def merge(
    names: Annotated[list[str], typer.Argument(metavar="THEME...")],
    into: Annotated[
        str | None, typer.Option(metavar="NAME", help="Their name.", show_default="the first's")
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Make one theme of several.

    Example: ugcmill themes merge Food Drinks --into Catering
    """
    done = f'They are now "{into or names[0]}".'
    _change(partial(opened(corpus).merge_themes, *names, into=into), done)


@commands.command()
def hide(name: Name, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Take a theme from all posts and reports."""
    _change(partial(opened(corpus).hide_theme, name), "Hidden. `themes unhide` brings it back.")


@commands.command()
def unhide(name: Name, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Bring a hidden theme back."""
    _change(partial(opened(corpus).hide_theme, name, hidden=False), "It is back.")


@commands.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    words: Annotated[
        list[str] | None,
        typer.Option("--words", "--word", metavar="WORDS", help="Words or phrases, with commas."),
    ] = None,
    examples: Annotated[
        list[str] | None, typer.Option("--example", metavar="SENTENCE", help="Such as posts have.")
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Add a theme by words or examples, or add those to a theme.

    Example: ugcmill themes add Children --words "kids, child, play area"
    """
    listed = [word for given in words or () for word in given.split(",") if word.strip()]
    held = opened(corpus)
    with progress_bar("Applying themes", "posts") as bar:
        held.add_theme(name, words=listed, examples=examples or (), progress=bar)
    say(f'"{name}" is a theme of {pluralise(held.blocks(theme=name).count(), "post")}.')


@commands.command()
def reset(name: Name, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Undo all your changes to a theme. One that you added goes."""
    _change(partial(opened(corpus).reset_theme, name), "Undone.")


@commands.command()
def refit(corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Find the themes anew. Your changes stay, for the themes that keep their names."""
    _change(opened(corpus).refit_themes, "Found anew. `ugcmill themes` lists them.")


@commands.command("exclude-quote")
def exclude_quote(
    ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="As it stands below the quote.")
    ],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Keep all later reports from quoting a post. It is still counted."""
    opened(corpus).exclude_quotes(*ids)
    say("No later report will quote it.")


add_section(menu, "Commands", commands)
app = typer.Typer()
app.add_typer(menu, name="themes")
