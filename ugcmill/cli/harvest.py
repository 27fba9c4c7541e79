"""Commands that fill a corpus."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    ClusterOption,
    CorpusOption,
    WorkersOption,
    opened,
    say,
)
from ugcmill.cli.progress import progress_bar
from ugcmill.cli.summaries import gap_lines, headline, next_steps, outcome_lines
from ugcmill.core.errors import INTERRUPTED, UgcmillError
from ugcmill.core.formatting import pluralise
from ugcmill.core.links import Follow

if TYPE_CHECKING:
    from ugcmill.corpus import Corpus
    from ugcmill.crawler.harvest import Harvest

app = typer.Typer()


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
            help="tavily, keenable, hackernews, searxng=BASE_URL, serper, mastodon=SERVER or "
            "bluesky. Repeat for several.",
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
    retry: Annotated[
        bool, typer.Option("--retry", help="Fetch only the URLs that failed, and search nothing.")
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
    # The shell makes `--warc *.warc.gz` one value of the option, and further arguments.
    archives = [word for word in queries or () if word.lower().endswith((".warc", ".warc.gz"))]
    result = run_harvest(
        opened(corpus),
        queries=[word for word in queries or () if word not in archives],
        urls=urls or (),
        search=search or (),
        lang=lang,
        follow=follow,
        max_pages=max_pages,
        delay=delay,
        workers=workers,
        refresh=refresh,
        retry=retry,
        warc=[*(warc or ()), *map(Path, archives)],
        cluster=cluster,
    )
    if result.problems:
        raise UgcmillError(" ".join(result.problems))
    has_posts = bool(result.coverage.total.ugc) or opened(corpus).has_posts()
    has_urls = bool(result.coverage.total.urls)
    say("\n" + "\n".join(next_steps(corpus, has_posts=has_posts, has_urls=has_urls)))


def run_harvest(corpus: "Corpus", **options: Any) -> "Harvest":
    """Harvest with a progress bar, and sum the run up."""
    with progress_bar("Harvesting", "pages") as show:
        result = corpus.crawl(
            say, lambda t: show(t.visited, t.expected, pluralise(t.ugc, "post")), **options
        )
    coverage = result.coverage
    if coverage.total.urls or not result.problems:
        say(f"\nRun {result.run.id} visited {pluralise(coverage.total.urls, 'URL')}.")
        for line in (*outcome_lines(coverage), headline(coverage, new=True)):
            say(line)
        for line in gap_lines(coverage, corpus.folder, threads=0):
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
    with progress_bar("Reprocessing", "pages") as show:
        done = opened(corpus).reprocess(workers, cluster, show)
    for line in done.describe():
        say(line)
    if done.failed:
        raise UgcmillError(
            f"{pluralise(done.failed, 'page')} failed, and kept their blocks. "
            "See: ugcmill status --outcome extraction_error"
        )
