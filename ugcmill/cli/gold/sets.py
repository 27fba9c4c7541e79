"""Commands that make and change gold sets."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, say, show
from ugcmill.cli.filters import Filters, with_filters
from ugcmill.cli.shared_options import shared
from ugcmill.cli.summaries import corpus_flag
from ugcmill.core.gold import Method, VotingRules
from ugcmill.core.query import Query

if TYPE_CHECKING:
    from ugcmill.annotate.gold.draw import Drawn, SampleSpec

app = typer.Typer()


def _a_number(share: float | None) -> float | None:
    if share is not None and math.isnan(share):
        raise typer.BadParameter("give a number from 0 to 1.")
    return share


def share_option(help: str, default: str | bool = True) -> Any:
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
def _recipe(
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
    test: Annotated[float, share_option("Reserve a random part that training never sees.")] = 0.0,
) -> "SampleSpec":
    from ugcmill.annotate.gold.draw import SampleSpec

    strata = tuple(part.strip() for names in by or () for part in names.split(","))
    return SampleSpec(
        table,
        text_column,
        size,
        seed,
        strata,
        equal,
        middle,
        Query.parse(filters),
        unsure,
        model,
        test,
    )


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


def _report(drawn: "Drawn", recipe: "SampleSpec") -> None:
    say(f"Drew {drawn.account}.")
    if recipe.size and len(drawn.items) < recipe.size:
        say(f"That is fewer than {recipe.size:,}: no other text fits, and copies count once.")
    if reserved := sum(item.test for item in drawn.items):
        say(f"{reserved:,} are reserved for testing.")
    if refused := sum(not (item.train_ok or item.test) for item in drawn.items):
        say(f"{refused:,} can be rated but not trained on, since their source refuses that.")


@app.command()
@shared("changes", _rule_changes)
@shared("recipe", _recipe)
def new(
    name: SetArgument,
    recipe: "SampleSpec",
    changes: dict[str, Any],
    codebook: Annotated[str, typer.Option(help=_CODEBOOKS)] = "ugc",
    gold: Annotated[bool, typer.Option(help="Mix in the codebook's gold questions.")] = True,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Sample a new set from the corpus or a table.

    Example: ugcmill gold new pilot --codebook insults --size 200 --middle --test 0.2
    """
    from ugcmill.annotate.gold.codebook import BUILT_IN
    from ugcmill.annotate.gold.sets import changed_rules, codebook_source, create_set
    from ugcmill.storage.store import open_store

    source = codebook_source(codebook)
    rules = changed_rules(VotingRules(), **changes)
    with open_store(corpus, create=bool(recipe.table)) as opened:
        drawn = create_set(opened, name, source, recipe, rules, with_gold=gold)
    _report(drawn, recipe)
    foreign = sum(item.lang not in (None, "en") for item in drawn.items)
    if gold and codebook in BUILT_IN and 2 * foreign > len(drawn.items):
        say("The built-in gold questions are in English, and will stand out. See --no-gold.")
    flag = corpus_flag(corpus)
    say(f"Next: ugcmill gold invite {name} RATER...{flag}\nThen: ugcmill serve{flag}")


@app.command()
@shared("recipe", _recipe)
def grow(name: SetArgument, recipe: "SampleSpec", corpus: CorpusOption = DEFAULT_CORPUS) -> None:
    """Sample more items into a set."""
    from ugcmill.annotate.gold.sets import grow_set
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        _report(grow_set(opened, name, recipe), recipe)


@app.command()
def questions(
    name: SetArgument,
    table: Annotated[Path, typer.Argument(help="With text, the answers and explanation.")],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Add gold questions, which train and test the raters."""
    from ugcmill.annotate.gold.sets import add_gold_questions
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        say(f"Gold questions added: {add_gold_questions(opened, name, table):,}.")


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
    from ugcmill.annotate.gold.sets import change_set, codebook_source
    from ugcmill.annotate.gold.status import rules_in_words
    from ugcmill.storage.store import open_store

    source = codebook and codebook_source(codebook)
    with open_store(corpus) as opened:
        say(rules_in_words(change_set(opened, name, source, **changes)))


@app.command()
def delete(
    name: SetArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Even if it has votes.")] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Delete a set for good."""
    from ugcmill.annotate.gold.sets import delete_set
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        delete_set(opened, name, with_votes=yes)
    say(f'Deleted "{name}".')
