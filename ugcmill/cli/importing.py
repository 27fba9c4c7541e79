"""The `import` command."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    corpus_flag,
    opened,
    say,
    show_json,
)
from ugcmill.cli.progress import progress_bar
from ugcmill.core.errors import UsageError
from ugcmill.core.formatting import pluralise
from ugcmill.core.query import language_option

app = typer.Typer()


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class Markup(StrEnum):
    PLAIN = "plain"
    HTML = "html"
    BBCODE = "bbcode"


def _named_column(typed: str) -> tuple[str, str]:
    field, equals, column = typed.partition("=")
    if not equals:
        raise UsageError(f"--column {typed}: write FIELD=NAME, such as author=poster.")
    return field.strip().lower(), column.strip()


@app.command("import")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="CSV, TSV, XLSX, JSON, or Disqus or WordPress XML."),
    ],
    site: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Where the posts are from.", show_default="by their URL"),
    ] = None,
    text_column: Annotated[
        str, typer.Option(metavar="NAME", help="The column with the text.")
    ] = "text",
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME",
            help="The column for id, thread_id, title, author, date, rating, parent_id, url...",
        ),
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="The posts' language.", show_default="identified"),
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="How to read 03/04/2026.")
    ] = None,
    best_rating: Annotated[
        int, typer.Option(min=2, metavar="N", help="The top of the rating scale.")
    ] = 5,
    markup: Annotated[
        Markup, typer.Option(case_sensitive=False, help="What the texts are written in.")
    ] = Markup.PLAIN,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Add your own posts or reviews to the corpus. Importing twice adds nothing.

    Exports of app stores, Trustpilot, Google Maps, Reddit, Disqus and WordPress need no options.

    Example: ugcmill import dump.csv --site myforum --text-column body --column author=poster
    """
    columns = {"text": text_column} | dict(map(_named_column, column or ()))
    day_first = None if date_order is None else date_order is DateOrder.DMY
    with progress_bar("Importing", "posts") as bar:
        result = opened(corpus).import_table(
            files,
            bar,
            columns=columns,
            site=site and site.strip(),
            lang=lang and language_option(lang),
            day_first=day_first,
            best_rating=best_rating,
            markup=markup,
        )
    if as_json:
        show_json(asdict(result))
        return
    used = (f if f == name else f"{f} (from {name})" for f, name in result.columns.items())
    others = ((result.edited, "edited"), (result.known, "already there"))
    say(
        f"Imported {pluralise(result.new, 'new post')} from {pluralise(result.threads, 'thread')}"
        + "".join(f"; {count:,} {what}" for count, what in others if count)
        + "."
    )
    read = f"Read as {result.layout}" if result.layout else "Read"
    say("\n".join([f"{read}: {', '.join(used)}.", *result.notes]))
    if result.new or result.edited:
        say(f"Next: ugcmill annotate{corpus_flag(corpus)}")
