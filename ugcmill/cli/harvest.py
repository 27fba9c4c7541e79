"""Commands that fill a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, ClusterOption, CorpusOption, WorkersOption, say
from ugcmill.cli.progress import progress_bar
from ugcmill.cli.summaries import gap_lines, headline, next_steps, outcome_lines
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formatting import pluralise
from ugcmill.core.links import Follow

if TYPE_CHECKING:
    from ugcmill.crawler.harvest import Harvest, HarvestOptions

app = typer.Typer()
INTERRUPTED = 130


@app.command()
def harvest(
    queries: Annotated[
        list[str] | None,
        typer.Argument(metavar="QUERY...", help="Put each in quotes. None: rerun the saved ones."),
    ] = None,
    urls: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Pages, feeds or sitemaps: a file of URLs, or one URL."),
    ] = None,
    search: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=BASE_URL]",
            help="tavily, keenable, hackernews, searxng=BASE_URL or serper. Repeat for several.",
            show_default="tavily, then keenable, plus hackernews",
        ),
    ] = None,
    lang: Annotated[str | None, typer.Option(metavar="CODE", help="Language to search in.")] = None,
    follow: Annotated[
        Follow | None,
        typer.Option(case_sensitive=False, help="Which links to follow.", show_default="threads"),
    ] = None,
    max_pages: Annotated[
        int | None,
        typer.Option(min=1, help="Pages for this run.", show_default="all seeds and 1,000 more"),
    ] = None,
    delay: Annotated[
        float | None,
        typer.Option(
            min=0, metavar="S", help="Seconds between requests to a host.", show_default="1"
        ),
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Reread whole threads, for edits and deletions.")
    ] = False,
    warc: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Read a WARC file, or a folder of them, not the web."),
    ] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Search, crawl the hits, and store their posts. A rerun stores only what is new."""
    from ugcmill.crawler.harvest import HarvestOptions

    # The shell makes `--warc *.warc.gz` one value of the option, and further arguments.
    archives = [word for word in queries or () if word.lower().endswith((".warc", ".warc.gz"))]
    order = HarvestOptions(
        corpus,
        [word for word in queries or () if word not in archives],
        urls or (),
        search or (),
        lang,
        follow,
        max_pages,
        delay,
        workers,
        refresh,
        [*(warc or ()), *map(Path, archives)],
        cluster,
    )
    result = run_harvest(order)
    if result.problems:
        raise UgcmillError(" ".join(result.problems))
    say("\n" + "\n".join(next_steps(corpus)))


def run_harvest(order: "HarvestOptions") -> "Harvest":
    from ugcmill.crawler.harvest import harvest

    with progress_bar("Harvesting", "pages") as show:
        result = harvest(
            order, say, lambda t: show(t.visited, t.expected, pluralise(t.ugc, "UGC block"))
        )
    coverage = result.coverage
    if coverage.total.urls or not result.problems:
        say(f"\nRun {result.run.id} visited {pluralise(coverage.total.urls, 'URL')}.")
        for line in (*outcome_lines(coverage), headline(coverage, new=True)):
            say(line)
        for line in gap_lines(coverage, order.corpus, threads=0):
            say(line)
    if not result.completed:
        say("Interrupted. Nothing is lost: the same command continues.")
        raise typer.Exit(INTERRUPTED)
    return result


@app.command()
def reprocess(
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Extract and label the stored pages again, offline. Ids and votes stay."""
    from ugcmill.crawler.offline.reprocess import reprocess

    with progress_bar("Reprocessing", "pages") as show:
        done = reprocess(corpus, workers, lambda tally: show(tally.pages, tally.total), cluster)
    say(
        f"Read {pluralise(done.pages, 'page')} again with {done.model}: "
        f"{pluralise(done.kept, 'block')} kept "
        f"({done.relabelled:,} relabelled), {done.new:,} new, {done.retired:,} no longer found."
    )
    for site in sorted(done.idle_sites):
        say(f'[sites."{site}"] found no post on any stored page. Check its name and selectors.')
    if done.failed:
        raise UgcmillError(
            f"{pluralise(done.failed, 'page')} failed, and kept their blocks. "
            "See: ugcmill status --outcome extraction_error"
        )
