"""The `tag` command."""

from dataclasses import asdict
from pathlib import Path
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
from ugcmill.cli.filters import Filters, with_filters
from ugcmill.cli.progress import progress_bar
from ugcmill.core.annotations import Origin
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.text_table import table
from ugcmill.core.formatting import pluralise

app = typer.Typer()


@app.command()
@with_filters
def tag(
    filters: Filters,
    tags: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME[=VALUE]...", help="A name alone has the value yes."),
    ] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="This post. Repeatable.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take your own tags off.")] = False,
    learn: Annotated[
        bool, typer.Option("--learn", help="Train on the posts with this tag, and tag the rest.")
    ] = False,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Tag posts by hand or, with no tag, count the tags.

    Yours beat those of gold sets and models, and survive every rerun.

    Example: ugcmill tag topic=billing --search "invoice OR refund"
    """
    if learn:
        if len(tags or ()) != 1 or ids or remove:
            raise UsageError("--learn takes the name of one tag, and neither --id nor --remove.")
        from ugcmill.core.tags import parse_tag

        name = parse_tag((tags or [""])[0])[0]
        _learn(corpus, name, filters)
    elif tags:
        verb = opened(corpus).untag if remove else opened(corpus).tag
        posts = pluralise(verb(*tags, ids=ids or (), **filters), "post")
        say(f"Took your tags off {posts}." if remove else f"Tagged {posts}.")
        return
    if ids or remove:
        raise UsageError("Name a tag, as in: ugcmill tag topic=billing --id ID")
    counts = [c for c in opened(corpus).tags(**filters) if not learn or c.name == name]
    if as_json:
        show_json(list(map(asdict, counts)))
    elif counts:
        rows: list[tuple[str | int, ...]] = [
            (f"{each.name}={each.value}", each.posts, *(each.origins.get(o, 0) for o in Origin))
            for each in counts
        ]
        show("\n".join(table([("Tag", "posts", *Origin), *rows])))
    else:
        say("No post has a tag. Set one with: ugcmill tag NAME=VALUE --search WORDS")


def _learn(corpus: Path, name: str, filters: Filters) -> None:
    from ugcmill.models.model_card import card_text

    with progress_bar("Tagging", "posts") as progress:
        trained, done = opened(corpus).learn_tag(name, progress, **filters)
    say("\n".join([card_text(trained.model, brief=True), *trained.notes]))
    if unknown := done.tallies[0].unknown_languages.total():
        say(f"{pluralise(unknown, 'post')} in other languages than the examples' got no tag.")
