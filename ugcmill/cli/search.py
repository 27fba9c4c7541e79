"""The `search` command."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, opened, say, show
from ugcmill.cli.filters import Filters, IdentifyOption, with_filters, with_words
from ugcmill.core.formatting import pluralise, printable
from ugcmill.core.query import Query

if TYPE_CHECKING:
    from ugcmill.core.stored_block import StoredBlock
    from ugcmill.core.text.highlights import Piece

app = typer.Typer()

SHOWN = 20  # matches
EXCERPT = 300  # characters
COUNTED = 10_000  # matches; to count them all takes longer than to show the first


def _styled(text: str, style: str) -> str:
    """Style a text for the terminal, which gets no escapes but our own."""
    colours = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{style}m{printable(text)}\x1b[0m" if colours else printable(text)


def _entry(block: "StoredBlock", pieces: Sequence["Piece"]) -> str:
    facts = (
        block.site,
        block.date and block.date[:10],
        block.author,
        block.rating and f"{block.rating:g}/5",
        block.valence is not None and f"valence {block.valence:+.1f}",
        block.flags and f"flagged: {', '.join(block.flags)}",
        block.cause not in block.flags and block.cause and f"cause: {block.cause}",
        block.duplicate_of and "a copy",
        block.gone_at and "now gone",
    )
    byline = " · ".join(fact for fact in facts if isinstance(fact, str))
    lines = (
        block.title and _styled(" ".join(block.title.split())[:EXCERPT], "1"),
        _styled(" ".join(byline.split()), "2"),
        "  " + "".join(_styled(p.text, "1;33") if p.marked else printable(p.text) for p in pieces),
        "  " + _styled(block.link or f"id {block.source_id or block.id}", "2"),
    )
    return "\n".join(filter(None, lines))


@app.command()
@with_filters
def search(
    filters: Filters,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXPRESSION", help="Without one, the filters alone choose."),
    ] = None,
    sort: Annotated[
        str,
        typer.Option(
            metavar="ORDER", help="best, newest, oldest, topic, flags, negative or positive."
        ),
    ] = "best",
    limit: Annotated[
        int | None,
        typer.Option(min=0, max=10**9, metavar="N", help="0 is all.", show_default="20; JSON: all"),
    ] = None,
    count: Annotated[bool, typer.Option("--count", help="Print only how many match.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSONL, as export does.")] = False,
    identify: IdentifyOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Find posts by words, site, date, rating, sentiment or flags.

    Example: ugcmill search '"battery life" (drain* OR dead) NOT phone' --rating 1..2
    """
    from ugcmill.core.text.highlights import excerpt
    from ugcmill.core.text.inflections import phrases_of

    most = SHOWN if limit is None and not as_json else limit or None
    filters = with_words(filters, words)
    Query.parse(filters)  # a wrong call is told before a missing corpus
    with opened(corpus, identify).held_open() as held:
        found = held.search(sort=sort, limit=most, **filters)
        hints = found.hints() if found.selection.search else []
        if count:
            show(str(replace(found, limit=None).count()))
            for hint in hints:
                say(hint)
            return
        if as_json:
            from ugcmill.export.writers import as_record, write_json_records

            write_json_records(map(as_record, found), sys.stdout.buffer)
        else:
            phrases = phrases_of(found.selection.search, found.selection.inflect)
            for block in found:
                print(_entry(block, excerpt(block.own_text, phrases, EXCERPT)), end="\n\n")
        sys.stdout.flush()
        enough = most and max(most, COUNTED)
        total = replace(found, limit=enough and enough + 1).count()
    matches = pluralise(total, "match", "matches")
    if enough and total > enough:
        say(
            f"The first {most:,} of more than {enough:,}. --count counts them, --limit 0 shows all."
        )
    elif most and total > most:
        say(f"The first {most:,} of {matches}. --limit 0 shows all.")
    else:
        say(f"{matches}.")
    for hint in hints:
        say(hint)
