"""Commands that get work to raters and votes back."""

import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    corpus_flag,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.gold.sets import SetArgument
from ugcmill.cli.progress import progress_bar
from ugcmill.core.errors import UsageError
from ugcmill.core.formatting import pluralise, shell_word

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
    from ugcmill.annotate.gold.raters import link_warning

    gold = opened(corpus).gold
    known = gold.names()
    if names[0] not in known and len(known) > 1:
        raise UsageError(f"Name the set first. The sets are: {', '.join(known)}.")
    name, *raters = names if names[0] in known or not known else [*known, *names]
    links = gold.invite(name, *raters, url=url)
    for rater, link in links.items():
        say(f'Link for {rater} in "{name}":')
        show(link)
    say('Links work while "ugcmill serve" runs.')
    if warning := link_warning(next(iter(links.values()))):
        say(warning)


@app.command()
def revoke(name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """End a rater's link and free their items. Their votes still count."""
    say(opened(corpus).gold.revoke(name, rater))


@app.command()
def bar(name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Stop a rater, and stop counting their votes."""
    say(opened(corpus).gold.bar(name, rater))


@app.command()
def reinstate(
    name: SetArgument, rater: RaterArgument, corpus: CorpusOption = DEFAULT_CORPUS
) -> None:
    """Undo a bar. Only gold questions from now on can bar this rater again."""
    say(opened(corpus).gold.reinstate(name, rater))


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
    path = output or Path(re.sub(r"[^\w-]+", "-", f"{name}-{rater}") + ".xlsx")
    rows = opened(corpus).gold.sheet(name, rater, path, size)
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
    done = opened(corpus).gold.import_votes(name, *files, rater=rater)
    if as_json:
        show_json(asdict(done))
        return
    say(done.summary)
    if done.new_raters:
        more = " and others" if done.new_raters[12:] else ""
        say(f"New raters: {', '.join(done.new_raters[:12])}{more}.")
    if done.barred:
        say(
            f"Barred for missing gold questions: {', '.join(done.barred)}. "
            f"To undo that: ugcmill gold reinstate {name} RATER{corpus_flag(corpus)}"
        )


@app.command()
def ask(
    name: SetArgument,
    endpoint: Annotated[
        str,
        typer.Option(
            metavar="URL", help="An OpenAI-compatible server, such as http://127.0.0.1:11434/v1."
        ),
    ],
    model: Annotated[str, typer.Option(metavar="NAME", help="The model's name at that server.")],
    size: Annotated[
        int | None, typer.Option("--size", "-n", min=1, help="Items.", show_default="all")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also the items that it has answered.")
    ] = False,
    max_tokens: Annotated[int, typer.Option(min=1, help="Of a reply, with any reasoning.")] = 1000,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Have a language model vote. Its votes never count among people's.

    It gets the codebook and masked texts. A key is read from UGCMILL_LLM_API_KEY.
    """
    with progress_bar("Asking", "items") as progress:
        done = opened(corpus).gold.ask(
            name, endpoint, model, progress, size=size, again=again, max_tokens=max_tokens
        )
    if as_json:
        show_json(asdict(done))
        return
    unusable = f" No valid reply: {done.unusable:,}; the next run tries those again."
    left = f" Not yet asked: {done.left:,}."
    say(
        f"Model-labelled {pluralise(done.labelled, 'item')}."
        f"{unusable * bool(done.unusable)}{left * bool(done.left)}"
    )
    say(f"To see how it agrees with people: ugcmill gold status {name}{corpus_flag(corpus)}")
