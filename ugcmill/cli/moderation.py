"""Commands that flag a corpus's posts and say where the flags are."""

from collections.abc import Sequence
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    ClusterOption,
    CorpusOption,
    JsonOption,
    WorkersOption,
    corpus_flag,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.filters import Filters, IdentifyOption, with_filters
from ugcmill.cli.progress import progress_bar
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.text_table import table
from ugcmill.core.formatting import pluralise

if TYPE_CHECKING:
    from ugcmill.annotate.run import Tally
    from ugcmill.core.annotations import AnalysisInfo

app = typer.Typer()

SHOWN = 20  # rows


class Grouping(StrEnum):
    MODEL = "model"
    THREAD = "thread"
    AUTHOR = "author"
    SITE = "site"


class Ranking(StrEnum):
    SHARE = "share"
    FLAGGED = "flagged"
    UPHELD = "upheld"


def _record(tally: "Tally") -> dict[str, Any]:
    counts = {name: getattr(tally, name) for name in ("judged", "flagged", "unchanged")}
    model = {"model": tally.analysis.name, "version": tally.analysis.version}
    return model | counts | {"unknown_languages": dict(tally.unknown_languages)}


def _row(tally: "Tally") -> tuple[str | int, ...]:
    unknown = ", ".join(f"{lang} {n:,}" for lang, n in tally.unknown_languages.most_common(5))
    flagged = "" if tally.analysis.threshold is None else f"{tally.flagged:,}"
    return (
        tally.analysis.name,
        tally.judged,
        flagged.rjust(len("flagged")),
        tally.unchanged,
        unknown,
    )


def _note_silent(models: "Sequence[AnalysisInfo]") -> None:
    """Name the models that only score, since their lack of flags means nothing."""
    from ugcmill.core.settings import NEVER

    if silent := [model.name for model in models if model.threshold == NEVER]:
        say(
            f"These only score: {', '.join(silent)}. To have one flag, put threshold = 0.8 "
            f"under [moderation.{silent[-1]}] in corpus.toml."
        )


@app.command()
@with_filters
def annotate(
    filters: Filters,
    models: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="MODEL...",
            help="Shipped names or model files.",
            show_default="the shipped moderation models, and your own in use",
        ),
    ] = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Take the named models' scores and flags out instead.")
    ] = False,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Score and flag the posts that are new or have changed.

    Nothing is deleted. Flags show in search, export, flags and the review queue of serve.
    """
    from ugcmill.core.parallel import cores

    if drop:
        if not models or filters:
            raise UsageError("--drop takes the names of models, and no filters.")
        opened(corpus).drop_annotations(*models)
        say(f"Dropped the scores and flags of {', '.join(models)}. Your decisions stay.")
        return
    with progress_bar("Annotating", "posts") as bar:
        result = opened(corpus).annotate(
            *models or (), workers=workers or cores(), cluster=cluster, progress=bar, **filters
        )
    tallies = result.tallies
    if not models and (own := [one for one in result.sources if one.endswith(".model")]):
        say(f"Used your own {', '.join(own)}.")
    if as_json:
        show_json({"posts": result.posts, "models": list(map(_record, tallies))})
    elif not result.posts:
        show("No posts to annotate. Harvest or import some, or loosen the filters.")
    elif all(tally.unchanged == result.posts for tally in tallies):
        show(f"Nothing is new or changed among {pluralise(result.posts, 'post')}.")
    else:
        unknown = "language not known" * any(tally.unknown_languages for tally in tallies)
        heading = ("Model", "scored", "flagged", "unchanged", unknown)
        show(
            "\n".join(
                [f"{pluralise(result.posts, 'post')}:", *table([heading, *map(_row, tallies)])]
            )
        )
        _note_silent([tally.analysis for tally in tallies])
        if any(tally.flagged for tally in tallies):
            say(f"To decide on the flags, open Review in: ugcmill serve{corpus_flag(corpus)}")


@app.command()
@with_filters
def flags(
    filters: Filters,
    by: Annotated[
        Grouping, typer.Option(case_sensitive=False, help="What each row is about.")
    ] = Grouping.MODEL,
    sort: Annotated[
        Ranking, typer.Option(case_sensitive=False, help="What puts a row first.")
    ] = Ranking.SHARE,
    limit: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="0 is all.", show_default="20; JSON: all"),
    ] = None,
    as_json: JsonOption = False,
    identify: IdentifyOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Show the share flagged, by model, thread, author or site.

    Example: ugcmill flags --by author --flag insult
    """
    most = SHOWN if limit is None and not as_json else limit or None
    shares = opened(corpus, identify).flags(by, most, sort, **filters)
    if as_json:
        for share in shares:
            ratios = {"share": round(share.share, 4), "at_least": round(share.at_least, 4)}
            show_json(asdict(share) | ratios)
        return
    if not shares:
        show("No flags.")
        return
    about = {Grouping.THREAD: ("Thread", "site", "id"), Grouping.AUTHOR: ("Author", "site")}
    names = about.get(by, (by.capitalize(),))
    rows: list[Sequence[str | int]] = [(*names, "flagged", "of", " share", "upheld", "dismissed")]
    for one in shares:
        named = (" ".join((one.name or "").split())[:50], one.site or "", one.key)[: len(names)]
        rows.append(
            (*named, one.flagged, one.posts, f"{one.share:6.1%}", one.upheld, one.dismissed)
        )
    show("\n".join(table(rows)))
    if by is Grouping.MODEL:
        _note_silent(opened(corpus).flag_models())
    if len(shares) == most:
        say(f"The first {most:,}. --limit 0 shows all.")


@app.command()
def thresholds(as_json: JsonOption = False, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Show the share of flags that you upheld at each score, and suggest thresholds."""
    from ugcmill.annotate.moderation.thresholds import MIN_DECISIONS

    advice = opened(corpus).thresholds()
    if as_json:
        for each in advice:
            show_json(asdict(each))
        return
    if not (decided := [each for each in advice if each.bands]):
        show(f"No decisions yet. Open Review in: ugcmill serve{corpus_flag(corpus)}")
    for each in decided:
        rows = [
            (f"{b.low:.1f} to {b.high:.1f}", b.upheld, b.dismissed, f"{b.share:6.0%}")
            for b in each.bands
        ]
        show(f"{each.model} flags from {each.threshold:g}:")
        show("\n".join(table([("Score", "upheld", "dismissed", " share"), *rows])))
        if not (best := each.suggested):
            show(f"A suggestion needs {MIN_DECISIONS} decisions.\n")
        elif best.low == each.threshold:
            show("No other threshold agrees better with your decisions.\n")
        else:
            show(
                f"Suggested: {best.low:g}. It keeps {best.upheld:,} upheld and {best.dismissed:,} "
                f"dismissed flags, and loses {each.lost:,} upheld. In corpus.toml:\n"
                f"[moderation.{each.model}]\nthreshold = {best.low:g}\n"
            )
