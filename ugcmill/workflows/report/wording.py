"""A selection in words, so that a reader knows which posts a report is about."""

from collections.abc import Iterator

from ugcmill.storage.selection import Selection, Span
from ugcmill.workflows.filters import MOODS


def _span(span: Span) -> str:
    low, high = span
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def describe(selection: Selection, identify: bool) -> Iterator[str]:
    if selection.since:
        yield f"first seen since {selection.since.astimezone():%Y-%m-%d %H:%M}"
    if selection.expression is not None:
        yield f"matching {selection.expression}"
    listed = {
        "from": selection.sites,
        "in language": selection.languages,
        "of kind": selection.kinds,
        "in thread": selection.threads,
        "by": selection.authors if identify else ("chosen writers",) * bool(selection.authors),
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
        moods = (name for name, span in MOODS.items() if span == selection.valence)
        yield next(moods, f"with valence {_span(selection.valence)}")
    if selection.editorial:
        yield "with editorial text"
