"""A text that knows where it was posted."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Context:
    story: str = ""  # the article or opening post
    categories: tuple[str, ...] = ()
    # The rest is known for training rows only.
    insults: bool = False  # anyone, even a third party
    causes: tuple[str, ...] = ()
    stars: float | None = None


NO_CONTEXT = Context()


class Comment(str):
    """Being a string, it passes through every estimator, fold and scorer; a few read the rest."""

    context: Context

    def __new__(cls, text: str, context: Context = NO_CONTEXT) -> Self:
        comment = super().__new__(cls, text)
        comment.context = context
        return comment


def context_of(text: str) -> Context:
    return text.context if isinstance(text, Comment) else NO_CONTEXT
