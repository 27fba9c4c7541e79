"""Commands that read a corpus."""

from collections import Counter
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
from ugcmill.cli.filters import Filters, IdentifyOption, SinceOption, with_filters
from ugcmill.cli.summaries import (
    SHOWN_SITES,
    SHOWN_THREADS,
    count_lines,
    gap_lines,
    headline,
    outcome_lines,
)
from ugcmill.core.formatting import pluralise
from ugcmill.core.outcomes import Outcome
from ugcmill.export.formats import FORMATS

app = typer.Typer()


@app.command()
def status(
    urls: Annotated[bool, typer.Option("--urls", help="List each URL with its outcome.")] = False,
    outcome: Annotated[
        Outcome | None,
        typer.Option(metavar="CODE", case_sensitive=False, help="List the URLs with this outcome."),
    ] = None,
    since: SinceOption = None,
    as_json: JsonOption = False,
    identify: IdentifyOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Count by outcome, site and query, and say what was missed."""
    if urls or outcome:
        for row in opened(corpus, identify).urls(outcome, since):
            if as_json:
                show_json(row._asdict())
            else:
                show(f"{row.outcome}\t{row.url}\t{row.detail or ''}".rstrip())
        return
    result = opened(corpus, identify).status(since)
    coverage = result.coverage
    if as_json:
        show_json(
            coverage.as_dict()
            | {
                "runs": list(map(asdict, result.runs)),
                "searches": list(map(asdict, result.searches)),
            }
        )
        return
    lines = [headline(coverage, new=bool(since))]
    if result.runs:
        last = result.runs[-1]
        started = f"{last.started_at.astimezone():%Y-%m-%d %H:%M}"
        state = "" if last.finished_at else ", not finished"
        lines.append(f"Last run: {last.id} ({last.kind}), {started}{state}.")
    if coverage.outcomes:
        lines += ["", f"{pluralise(coverage.total.urls, 'URL')}:", *outcome_lines(coverage)]
    if coverage.sites:
        lines += ["", *count_lines("Site", "URLs", coverage.sites, SHOWN_SITES)]
    if coverage.queries:
        lines += ["", *count_lines("Query", "hits", coverage.queries, None)]
    gaps = [
        f'"{s.query}" on {s.service}: {s.outcome} ({s.detail})' for s in result.searches if s.detail
    ]
    if gaps := [*gaps, *gap_lines(coverage, corpus, SHOWN_THREADS)]:
        lines += ["", *gaps]
    show("\n".join(lines))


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
