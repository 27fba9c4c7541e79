"""The commands that write an export, and check one against the corpus."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.filters import Filters, IdentifyOption, with_filters
from ugcmill.core.formatting import pluralise
from ugcmill.export.formats import FORMATS

app = typer.Typer()


@app.command()
@with_filters
def export(
    filters: Filters,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="|".join(FORMATS),
            help="What to write.",
            show_default="by the file's ending, or jsonl",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Where to write.", show_default="stdout"
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Only these: text,date. Or all but: -url,-permalink."),
    ] = None,
    identify: IdentifyOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Write the corpus's UGC, thread by thread, with pseudonyms. A file gets a datasheet.

    `ids` has ids, URLs, hashes and labels but no text. `warc` has the raw pages.
    `convokit` writes a folder, or a file that ends in .zip.

    Example: ugcmill export --search battery --rating 1..2 --output complaints.xlsx
    """
    done = opened(corpus, identify).export(output, format_name, columns=columns or (), **filters)
    say(f"Wrote {pluralise(done.blocks, 'block')}" + (f" to {output}." if output else "."))
    for note in done.notes:
        say(note)
    if done.datasheet:
        say(f"Datasheet: {done.datasheet}")


@app.command()
def verify(
    ids: Annotated[Path, typer.Argument(metavar="IDS", help="From export --format ids.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print each id with its state.")] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Check by hash which blocks of an ids file this corpus has.

    Example: ugcmill harvest --urls ids.jsonl, then ugcmill verify ids.jsonl
    """
    from ugcmill.export.verify import State

    states: Counter[State] = Counter()
    for checked in opened(corpus).verify(ids):
        states[checked.state] += 1
        if as_json:
            show_json(checked._asdict())
    counts = ", ".join(f"{states[state]:,} {state}" for state in State)
    (say if as_json else show)(f"{pluralise(states.total(), 'block')}: {counts}.")
