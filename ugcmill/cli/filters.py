"""The options that choose blocks, made from the fields of `Query`."""

import inspect
from typing import Annotated, Any, TypeAlias

import typer

from ugcmill.cli.shared_options import shared
from ugcmill.core.errors import UsageError
from ugcmill.core.query import FILTERS

Filters: TypeAlias = dict[str, Any]  # those that were given, as keywords for `Corpus`
SinceOption = Annotated[
    str | None, typer.Option(metavar=FILTERS["since"].metavar, help=FILTERS["since"].help)
]
IdentifyOption = Annotated[
    bool, typer.Option("--identify", help="Real names and personal data, with nothing masked.")
]


def with_words(filters: Filters, words: list[str] | None) -> Filters:
    """Add a search expression that was given as arguments."""
    if words and "search" in filters:
        raise UsageError("There are two expressions. Drop --search.")
    return filters | {"search": " ".join(words)} if words else filters


def _parameter(name: str) -> inspect.Parameter:
    spec = FILTERS[name]
    kind = {"switch": bool, "many": list[str] | None}.get(spec.shape, str | None)
    option = typer.Option(f"--{spec.option}", metavar=spec.metavar or None, help=spec.help)
    default = False if kind is bool else None
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _given(**options: Any) -> Filters:
    return {name: value for name, value in options.items() if value not in (None, False, [])}


_given.__dict__["__signature__"] = inspect.Signature(list(map(_parameter, FILTERS)))
with_filters = shared("filters", _given)
