"""Tell real quotes from a writer's own words behind a quote mark."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ugcmill.core.text.tokens import sentences, words

_MARK = re.compile(r"^(?:[ \t]*(?:>|&gt;))+")
_OMISSION = re.compile(r"\[?(?:\.{3,}|…)\]?")


def searchable(text: str) -> str:
    """Reduce a text to its words, so that a quote is found whatever its case and punctuation."""
    return f" {' '.join(words(text))} "


def unattributed(quoted: str, sources: Sequence[str]) -> list[str]:
    """List the sentences of a text that stand in none of the `searchable` sources."""
    return [
        piece
        for piece in _pieces(quoted.splitlines())
        if (sought := searchable(piece)).strip() and not any(sought in each for each in sources)
    ]


def without_real_quotes(text: str, *context: str) -> str:
    """Drop what a text quotes from its context with ">", and unmark its other quoted lines."""
    lines = text.splitlines()
    if not any(map(_MARK.match, lines)):
        return text
    sources = list(map(searchable, context))
    return "\n".join(
        " ".join(unattributed(line, sources)) if _MARK.match(line) else line for line in lines
    )


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        for part in _OMISSION.split(_MARK.sub("", line)):
            yield from sentences(part)
