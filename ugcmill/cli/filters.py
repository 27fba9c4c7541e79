"""The options that choose blocks. They are the same on every command that has them."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ugcmill.cli.shared_options import shared
from ugcmill.core.errors import UsageError

if TYPE_CHECKING:
    from ugcmill.storage.posts.read import Selection

SinceOption = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="Only what is new since last-run, a run's number or a date."),
]
IdentifyOption = Annotated[
    bool, typer.Option("--identify", help="Real names, e-mail addresses and phone numbers.")
]


@dataclass(frozen=True, slots=True)
class Filters:
    selection: "Selection"
    since: str | None

    def matching(self, words: list[str] | None) -> "Selection":
        """With an expression that was given as arguments."""
        if not words:
            return self.selection
        if self.selection.expression is not None:
            raise UsageError("There are two expressions. Drop --search.")
        return replace(self.selection, expression=" ".join(words))


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


def _filters(
    expression: Annotated[
        str | None, _option("--search", "EXPRESSION", 'Words, "phrases", prefix*, OR, NOT, NEAR.')
    ] = None,
    site: Annotated[list[str] | None, _option("--site", "SITE", "Only from this site.")] = None,
    lang: Annotated[list[str] | None, _option("--lang", "CODE", "Only in this language.")] = None,
    date: Annotated[
        str | None, _option("--date", "FROM..TO", "When written: 2026, 2026-03..2026-06.")
    ] = None,
    kind: Annotated[
        list[str] | None, _option("--kind", "KIND", "post, comment, review or text.")
    ] = None,
    rating: Annotated[str | None, _option("--rating", "FROM..TO", "Stars: 1, 1..2, 4..")] = None,
    valence: Annotated[
        str | None, _option("--valence", "FROM..TO", "negative, neutral, positive, or as -2..-1.")
    ] = None,
    flag: Annotated[
        list[str] | None, _option("--flag", "MODEL", "Flagged by this model, or by any.")
    ] = None,
    upheld: Annotated[
        bool, typer.Option("--upheld", help="With a flag that a moderator upheld.")
    ] = False,
    thread: Annotated[list[str] | None, _option("--thread", "ID", "Only in this thread.")] = None,
    author: Annotated[
        list[str] | None, _option("--author", "NAME", "Only by this name or pseudonym.")
    ] = None,
    on_topic: Annotated[bool, typer.Option("--on-topic", help="Only blocks on topic.")] = False,
    since: SinceOption = None,
    editorial: Annotated[bool, typer.Option("--all", help="Add editorial blocks.")] = False,
) -> Filters:
    from ugcmill.annotate.filters import typed_selection

    selection = typed_selection(
        expression=expression,
        site=site,
        lang=lang,
        date=date,
        kind=kind,
        rating=rating,
        valence=valence,
        flag=flag,
        upheld=upheld,
        thread=thread,
        author=author,
        on_topic=on_topic,
        editorial=editorial,
    )
    return Filters(selection, since)


with_filters = shared("filters", _filters)
