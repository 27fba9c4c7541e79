"""Commands that get work to raters and votes back."""

import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, JsonOption, say, show, show_json
from ugcmill.cli.gold.sets import SetArgument
from ugcmill.cli.summaries import corpus_flag
from ugcmill.core.errors import UsageError
from ugcmill.core.formatting import pluralise, shell_word
from ugcmill.core.gold import Standing

app = typer.Typer()


def _base_url(url: str | None) -> str | None:
    if not url:
        return None
    with suppress(ValueError):  # a port or an IPv6 address that cannot be
        bare = re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", url, re.I)
        if bare and urlsplit(url).port != 0:
            # Browsers leave a default port out of the Origin that the server compares with this.
            return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", url.rstrip("/").lower())
    raise UsageError(f"--url {url}: give an address with no path, like https://rate.example.org")


RaterArgument = Annotated[str, typer.Argument(metavar="RATER", help="The rater's name.")]
UrlOption = Annotated[
    str | None,
    typer.Option(callback=_base_url, help="The address at which raters reach the server."),
]


@app.command()
def invite(
    names: Annotated[
        list[str],
        typer.Argument(metavar="[SET] RATER...", help="With only one set, SET may be left out."),
    ],
    url: UrlOption = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Print a private link for each rater. It replaces their earlier one."""
    from ugcmill.annotate.gold.load import set_names
    from ugcmill.annotate.gold.raters import invite
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        known = set_names(opened)
        if names[0] not in known and len(known) > 1:
            raise UsageError(f"Name the set first. The sets are: {', '.join(known)}.")
        name, *raters = names if names[0] in known or not known else [*known, *names]
        for rater, link in invite(opened, name, raters, url).items():
            say(f'Link for {rater} in "{name}":')
            show(link)
    say('Links work while "ugcmill serve" runs.')


@app.command()
def revoke(name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """End a rater's link and free their items. Their votes still count."""
    from ugcmill.annotate.gold.raters import revoke
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        say(revoke(opened, name, rater))


@app.command()
def bar(name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Stop a rater, and stop counting their votes."""
    _change_standing(corpus, name, rater, Standing.BARRED)


@app.command()
def reinstate(
    name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS
) -> None:
    """Undo a bar. Gold questions will not bar this rater again."""
    _change_standing(corpus, name, rater, Standing.REINSTATED)


def _change_standing(corpus: Path, name: str, rater: str, to: Standing) -> None:
    from ugcmill.annotate.gold.raters import change_standing
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        say(change_standing(opened, name, rater, to))


@app.command()
def sheet(
    name: SetArgument,
    rater: RaterArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="An .xlsx or .csv file.",
            show_default="SET-RATER.xlsx",
        ),
    ] = None,
    size: Annotated[
        int | None,
        typer.Option(
            "--size", "-n", min=1, max=10**6, help="Items.", show_default="all that are free"
        ),
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Write a rater's items to a spreadsheet."""
    from ugcmill.annotate.gold.export import write_sheet
    from ugcmill.storage.store import open_store

    path = output or Path(re.sub(r"[^\w-]+", "-", f"{name}-{rater}") + ".xlsx")
    with open_store(corpus) as opened:
        rows = write_sheet(opened, name, rater, path, size)
    back = f"ugcmill gold import {name} {shell_word(path)}{corpus_flag(corpus)}"
    say(f"Wrote {pluralise(rows, 'row')} to {path}. Once filled in: {back}")


@app.command("import")
def import_(
    name: SetArgument,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Sheets, tables of votes or Label Studio exports."),
    ],
    rater: Annotated[str | None, typer.Option(help="Whose votes these are.")] = None,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Take in votes from files: all or none, and safe to repeat."""
    from ugcmill.annotate.gold.import_votes import import_votes
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        done = import_votes(opened, name, files, rater)
    if as_json:
        show_json(asdict(done))
        return
    say(
        f"Votes: {done.added:,} added, {done.changed:,} changed, {done.unchanged:,} already there. "
        f"Rows left blank: {done.blank:,}."
    )
    if done.new_raters:
        more = " and others" if done.new_raters[12:] else ""
        say(f"New raters: {', '.join(done.new_raters[:12])}{more}.")
    if done.barred:
        say(
            f"Barred for missing gold questions: {', '.join(done.barred)}. "
            f"To undo that: ugcmill gold reinstate {name} RATER{corpus_flag(corpus)}"
        )
