"""The command that sums a corpus up."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, opened, say, show_json
from ugcmill.cli.filters import Filters, IdentifyOption, with_filters, with_words
from ugcmill.cli.progress import progress_bar
from ugcmill.core.errors import UsageError
from ugcmill.core.formatting import pluralise

if TYPE_CHECKING:
    from ugcmill.report.records import Report

app = typer.Typer()
DEFAULT_REPORT = Path("report.html")


@app.command()
@with_filters
def report(
    filters: Filters,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="EXPRESSION", help="Only posts that fit it, as in search."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The page to write.",
            show_default=str(DEFAULT_REPORT),
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="Compare by query, site, lang, a tag or a column of your table.",
            show_default="query, if there are several",
        ),
    ] = None,
    title: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The heading.", show_default="the queries")
    ] = None,
    off_topic: Annotated[bool, typer.Option("--off-topic", help="Add posts off topic.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the data; write a page only with --output.")
    ] = False,
    identify: IdentifyOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Sum up the posts on topic in one web page.

    It shows the top complaints and praise with their trends, stars and quotes.

    Example: ugcmill report --since last-run --output monday.html
    """
    if off_topic and "on_topic" in filters:
        raise UsageError("Give either --on-topic or --off-topic.")
    # Most posts on a product do not name it, so a saved query means its posts, not its words.
    saved = {query.casefold() for query in opened(corpus).settings().queries}
    if words and not off_topic and "query" not in filters and " ".join(words).casefold() in saved:
        filters, words = filters | {"query": " ".join(words)}, None
    filters = with_words(filters, words) | {"on_topic": not off_topic}
    path = output or (None if as_json else DEFAULT_REPORT)
    with progress_bar("Reading posts", "posts") as bar:
        made = opened(corpus, identify).report(path, by=by, title=title, progress=bar, **filters)
    if as_json:
        show_json(asdict(made))
    if path:
        announce(made, path)
    for problem in made.problems:
        say(f"The last harvest had trouble. {problem}")


def announce(made: "Report", path: Path) -> None:
    """Say where a report was written, and what it found."""
    from ugcmill.report.summary import headlines

    say(f"Wrote a report on {pluralise(made.total.posts, 'post')} to {path}.")
    if made.left_out.off_topic:
        say(f"It leaves out {pluralise(made.left_out.off_topic, 'post')} off topic.")
    if made.analysed < made.total.posts:
        say(f"Its themes rest on a sample of {made.analysed:,}. For all: ugcmill annotate themes")
    for label, sentence in headlines(made) if made.total.posts else ():
        say(f"{label}: {sentence}")
