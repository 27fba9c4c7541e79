"""Training rows of three kinds: labelled posts, removed posts, and reviews with stars."""

from dataclasses import replace
from enum import IntEnum, auto
from pathlib import Path

from ugcmill.annotate.moderation.context import Context
from ugcmill.classify.model import Card
from ugcmill.core.errors import UsageError
from ugcmill.storage.tables import label_key
from ugcmill.workflows.models.examples import Data, Item, Labelled
from ugcmill.workflows.models.labels import means_no, means_yes
from ugcmill.workflows.models.removals import read_removals
from ugcmill.workflows.models.reviews import read_reviews
from ugcmill.workflows.models.rows import placed, read_rows


class Kind(IntEnum):
    """What a method learns from. It can also do with the rows of a later kind."""

    LABELS = auto()
    REMOVALS = auto()
    REVIEWS = auto()


def read_examples(
    data: Data, kind: Kind = Kind.LABELS, *, card: Card | None = None, test: Path | None = None
) -> Labelled:
    """With a model's `card`, labels are matched to its own. `test` becomes the test part."""
    if kind is Kind.REMOVALS:
        return read_removals(data, test)
    if data.unlabelled or data.causes:
        raise UsageError("--unlabelled and --causes are for the methods pu, pull, pnb and roc-svm.")
    if kind is Kind.REVIEWS:
        return read_reviews(data, test)
    rows = read_rows(data, test)
    items = [placed(item, data, Context(insults=_insults(item))) for item in rows.items]
    return replace(rows, items=items).labelled(data.positive, card)


def _insults(item: Item) -> bool:
    said, target = (label_key(item.cells.get(name, "")) for name in ("insult", "insult_target"))
    return means_yes(said) or bool(target and not means_no(target))
