"""The command that extracts from files."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ugcmill.cli.console import WorkersOption, say, show_json
from ugcmill.core.formatting import pluralise
from ugcmill.core.outcomes import MEANINGS, READ, Outcome
from ugcmill.core.records import Label

app = typer.Typer()

PRINTED = (
    "id", "url", "kind", "text", "own_text", "author", "date", "permalink", "thread_id", "title",
    "parent_id", "position", "rating", "lang", "label", "ugc_score", "model", "found_by",
)  # fmt: skip
SHOWN_TROUBLES = 10


@app.command()
def extract(
    sources: Annotated[list[Path], typer.Argument(metavar="FILE|FOLDER|WARC...")],
    explain: Annotated[
        Path | None,
        typer.Option(metavar="OUT.html", help="Also write a view of one page's blocks, in colour."),
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="Where a single saved page came from, for its links.")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Use this corpus's selectors and model.")
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Print the blocks of saved pages as JSONL. Names are not masked."""
    from ugcmill.crawler.offline.extract_files import explain_file, extract_files

    results = (
        [explain_file(sources, explain, corpus, url)]
        if explain
        else extract_files(sources, workers, corpus, url)
    )
    labels: Counter[Label | None] = Counter()
    pages = troubles = unread = 0
    for page, extraction in results:
        for block in extraction.blocks:
            show_json({name: getattr(block, name) for name in PRINTED})
            labels[block.label] += 1
        pages += 1
        if (trouble := extraction.trouble) and trouble.outcome is not Outcome.LISTING:
            troubles += 1
            unread += trouble.outcome not in READ
            if troubles <= SHOWN_TROUBLES:
                detail = f" ({trouble.detail})" if trouble.detail else ""
                say(f"{page.url}: {MEANINGS[trouble.outcome]}{detail}")
    if troubles > SHOWN_TROUBLES:
        say(f"... and {troubles - SHOWN_TROUBLES:,} more such pages")
    ugc, editorial = labels[Label.UGC], labels[Label.EDITORIAL]
    say(f"{pluralise(pages, 'page')}: {ugc:,} UGC and {pluralise(editorial, 'editorial block')}.")
    if unread == pages:
        raise typer.Exit(1)
