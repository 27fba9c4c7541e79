"""A text that knows where it was posted."""

from typing import Self


class Comment(str):
    """Being a string, it passes through every estimator, fold and scorer; a few read the rest.

    `story` is the article or opening post. `causes` and `stars` are for training only.
    """

    story: str
    category: str
    target: str  # of an insult: "participant", "third_party" or ""
    causes: frozenset[str]
    stars: float | None

    def __new__(
        cls,
        text: str,
        story: str = "",
        category: str = "",
        target: str = "",
        causes: frozenset[str] = frozenset(),
        stars: float | None = None,
    ) -> Self:
        comment = super().__new__(cls, text)
        comment.story, comment.category, comment.target = story, category, target
        comment.causes, comment.stars = causes, stars
        return comment


def context(text: str) -> Comment:
    """The text with its context, which is empty for a plain string."""
    return text if isinstance(text, Comment) else Comment(text)
