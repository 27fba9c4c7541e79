"""Wording that the terminal, the pages and the report share."""

import re

# Escapes, NUL, halves of surrogate pairs, and overrides that would turn the text after them.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return CONTROLS.sub("\ufffd", text)


def some(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rounded(estimate: float) -> int:
    """To two figures, so that it does not look exact."""
    return int(float(f"{estimate:.2g}"))
