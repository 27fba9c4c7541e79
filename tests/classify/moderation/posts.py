"""Made-up posts for the moderation tests."""

from itertools import product

from ugcmill.classify.estimator import SideLabels
from ugcmill.core.annotations import Post

NAMES = ["an idiot", "a moron", "a clown", "a loser"]
JOBS = ["a gardener", "a teacher", "a neighbour", "a cyclist"]
TOPICS = ["about the bridge", "on parking", "regarding schools", "as to the budget", "on trains"]


def conversation() -> tuple[list[Post], list[bool]]:
    """Comments, and whether each is malicious."""
    rows = list(product(["you are", "the mayor is"], NAMES + JOBS, TOPICS))
    texts = [Post(f"{topic}, {who} {what}", story=topic) for who, what, topic in rows]
    return texts, [who == "you are" and what in NAMES for who, what, _ in rows]


def side_labels(posts: list[Post]) -> list[SideLabels]:
    return [SideLabels(insults=post.text.endswith(tuple(NAMES))) for post in posts]
