"""The `status` command."""

from dataclasses import asdict
from typing import Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    opened,
    show,
    show_json,
)
from ugcmill.cli.filters import IdentifyOption, SinceOption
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
