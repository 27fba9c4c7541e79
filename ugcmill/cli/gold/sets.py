"""Commands that make and change gold sets."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, corpus_flag, opened, say, show
from ugcmill.cli.filters import Filters, with_filters
from ugcmill.cli.shared_options import shared
from ugcmill.core.gold import Method

if TYPE_CHECKING:
    from ugcmill.annotate.gold.draw import Drawn

app = typer.Typer()


def _a_number(share: float | None) -> float | None:
    if share is not None and math.isnan(share):
        raise typer.BadParameter("give a number from 0 to 1.")
    return share


def share_option(help: str, default: str | bool = True) -> Any:
    """Declare an option that takes a share from 0 to 1."""
    return typer.Option(
        min=0, max=1, metavar="SHARE", callback=_a_number, help=help, show_default=default
    )


_CODEBOOKS = "ugc, insults, valence, cause, or a TOML file."
SetArgument = Annotated[str, typer.Argument(metavar="SET", help="The set's name.")]
Votes = Annotated[
    int | None, typer.Option(min=1, max=99, help="Votes on each item.", show_default="3")
]
MaxVotes = Annotated[
    int | None,
    typer.Option(min=1, max=99, help="Votes at most, while raters disagree.", show_default="5"),
]
Threshold = Annotated[float | None, share_option("The consensus that a label needs.", "0.6")]
Bar = Annotated[float | None, share_option("Gold questions that a rater must get right.", "0.7")]
MethodOption = Annotated[
    Method | None, typer.Option(help="How votes become labels.", show_default="majority")
]


@with_filters
def _sampling(
    filters: Filters,
    table: Annotated[
        Path | None, typer.Option("--from", metavar="TABLE", help="Sample this, not the corpus.")
    ] = None,
    text_column: Annotated[
        str, typer.Option(metavar="NAME", help="The table's column of texts.")
    ] = "text",
    size: Annotated[
        int | None,
        typer.Option("--size", "-n", min=1, help="Items.", show_default="300, or a whole table"),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same sample.")] = 0,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STRATUM",
            help="Stratify by site, lang, label, kind, predicted or a table's column.",
        ),
    ] = None,
    equal: Annotated[bool, typer.Option("--equal", help="As many from each stratum.")] = False,
    middle: Annotated[
        bool, typer.Option("--middle", help="Only the middle two length quartiles.")
    ] = False,
    unsure: Annotated[bool, typer.Option("--unsure", help="Where a model is least sure.")] = False,
    model: Annotated[str, typer.Option(help="For --unsure and --by predicted.")] = "ugc",
    test: Annotated[float, share_option("Reserve random threads that training never sees.")] = 0.0,
) -> dict[str, Any]:
    sizes = {"size": size, "seed": seed, "test": test, "table": table, "text_column": text_column}
    ways = {"by": by, "equal": equal, "middle": middle, "unsure": unsure, "model": model}
    return filters | sizes | ways


def _rule_changes(
    votes: Votes = None,
    max_votes: MaxVotes = None,
    threshold: Threshold = None,
    method: MethodOption = None,
    bar: Bar = None,
) -> dict[str, Any]:
    return {
        "votes": votes,
        "max_votes": max_votes,
        "threshold": threshold,
        "method": method,
        "bar": bar,
    }


def _report(drawn: "Drawn", size: int | None) -> None:
    say(f"Drew {drawn.account}.")
    if size and len(drawn.items) < size:
        say(f"That is fewer than {size:,}: no other text fits, and copies count once.")
    if reserved := sum(item.test for item in drawn.items):
        say(f"{reserved:,} are reserved for testing, in whole threads.")
    if refused := sum(not (item.train_ok or item.test) for item in drawn.items):
        say(f"{refused:,} can be rated but not trained on, since their source refuses that.")


@app.command()
@shared("changes", _rule_changes)
@shared("sampling", _sampling)
def new(
    name: SetArgument,
    sampling: dict[str, Any],
    changes: dict[str, Any],
    codebook: Annotated[str, typer.Option(help=_CODEBOOKS)] = "ugc",
    gold: Annotated[bool, typer.Option(help="Mix in the codebook's gold questions.")] = True,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Sample a new set from the corpus or a table.

    Example: ugcmill gold new pilot --codebook insults --size 200 --middle --test 0.2
    """
    from ugcmill.annotate.gold.codebook import BUILT_IN

    drawn = opened(corpus).gold.new(name, codebook, gold=gold, **changes, **sampling)
    _report(drawn, sampling["size"])
    foreign = sum(item.lang not in (None, "en") for item in drawn.items)
    if gold and codebook in BUILT_IN and 2 * foreign > len(drawn.items):
        say("The built-in gold questions are in English, and will stand out. See --no-gold.")
    flag = corpus_flag(corpus)
    say(f"Next: ugcmill gold invite {name} RATER...{flag}\nThen: ugcmill serve{flag}")


@app.command()
@shared("sampling", _sampling)
def grow(
    name: SetArgument, sampling: dict[str, Any], corpus: CorpusOption = DEFAULT_CORPUS
) -> None:
    """Sample more items into a set."""
    _report(opened(corpus).gold.grow(name, **sampling), sampling["size"])


@app.command()
def questions(
    name: SetArgument,
    table: Annotated[Path, typer.Argument(help="With text, the answers and explanation.")],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Add gold questions, which train and test the raters."""
    say(f"Gold questions added: {opened(corpus).gold.add_questions(name, table):,}.")


@app.command("codebook")
def print_codebook(codebook: Annotated[str, typer.Argument(help=_CODEBOOKS)]) -> None:
    """Print a built-in codebook to start from, or check your own."""
    from ugcmill.annotate.gold.sets import codebook_source

    show("\n".join(codebook_source(codebook).splitlines()))


@app.command()
@shared("changes", _rule_changes)
def change(
    name: SetArgument,
    changes: dict[str, Any],
    codebook: Annotated[
        str | None, typer.Option(help="A codebook that words the same questions better.")
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Change a set's rules or instructions. What you do not name stays."""
    from ugcmill.annotate.gold.wording import rules_in_words

    say(rules_in_words(opened(corpus).gold.change(name, codebook, **changes)))


@app.command()
def delete(
    name: SetArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Even if it has votes.")] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Delete a set for good."""
    opened(corpus).gold.delete(name, with_votes=yes)
    say(f'Deleted "{name}".')
