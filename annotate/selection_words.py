"""A selection in words, so that a reader knows which posts a file is about."""

from collections.abc import Iterator
from dataclasses import replace

from ugcmill.core.privacy.mask import PSEUDONYM
from ugcmill.core.privacy.names import Names, folded
from ugcmill.core.sentiment import SENTIMENTS
from ugcmill.storage.posts.authors import all_names
from ugcmill.storage.posts.read import Selection, Span
from ugcmill.storage.store import Store

NAME = "[name]"


def _span(span: Span) -> str:
    low, high = span
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def nameless_expression(corpus: Store, expression: str) -> str:
    """A search is typed in any case and in no sentence, so every writer's name in it counts."""
    typed = folded(expression)
    with corpus.database.read() as connection:
        named = {name for name in all_names(connection) if folded(name) in typed}
    names = Names(named, topic=corpus.settings.queries)
    return names.replace_all(corpus.mask().text(expression), NAME)


def describe(corpus: Store, selection: Selection, identify: bool) -> list[str]:
    """Each filter but `on_topic`. People select by names, which a file must not give away."""
    if not identify:
        selection = replace(
            selection,
            authors=tuple(a if PSEUDONYM.fullmatch(a) else NAME for a in selection.authors),
            expression=selection.expression and nameless_expression(corpus, selection.expression),
        )
    return list(_phrases(selection))


def _phrases(selection: Selection) -> Iterator[str]:
    if selection.since:
        yield f"first seen since {selection.since.astimezone():%Y-%m-%d %H:%M %Z}"
    if selection.expression is not None:
        yield f"matching {selection.expression}"
    listed = {
        "from": selection.sites,
        "in language": selection.languages,
        "of kind": selection.kinds,
        "in thread": selection.threads,
        "by": selection.authors,
        "flagged by": selection.flags,
    }
    yield from (f"{words} {' or '.join(values)}" for words, values in listed.items() if values)
    if selection.upheld:
        yield "with an upheld flag"
    if selection.dates:
        first, last = selection.dates
        ends = f" from {first}" * (first != "0001") + f" until {last}" * (last != "9999")
        yield f"written in {first}" if first == last else f"written{ends}"
    if selection.rating:
        yield f"rated {_span(selection.rating)}"
    if selection.valence:
        moods = (name for name, span in SENTIMENTS.items() if span == selection.valence)
        yield next(moods, f"with valence {_span(selection.valence)}")
    if selection.editorial:
        yield "with editorial text"
