"""Made-up posts for the moderation tests."""

from itertools import product

from ugcmill.classify.context import Comment, Context

NAMES = ["an idiot", "a moron", "a clown", "a loser"]
JOBS = ["a gardener", "a teacher", "a neighbour", "a cyclist"]
TOPICS = ["about the bridge", "on parking", "regarding schools", "as to the budget", "on trains"]


def conversation() -> tuple[list[Comment], list[bool]]:
    """Comments, and whether each is malicious."""
    rows = list(product(["you are", "the mayor is"], NAMES + JOBS, TOPICS))
    texts = [
        Comment(f"{topic}, {who} {what}", Context(story=topic, insults=what in NAMES))
        for who, what, topic in rows
    ]
    return texts, [who == "you are" and what in NAMES for who, what, _ in rows]
