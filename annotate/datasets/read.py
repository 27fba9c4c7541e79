"""Training rows of three kinds: labelled posts, removed posts, and reviews with stars."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ugcmill.annotate.datasets.removals import read_removals
from ugcmill.annotate.datasets.reviews import read_reviews
from ugcmill.annotate.datasets.rows import read_rows, with_context
from ugcmill.classify.datasets.examples import Data, DataKind, Item, Labelled
from ugcmill.classify.datasets.labels import means_no, means_yes
from ugcmill.classify.estimator import SideLabels
from ugcmill.classify.model import Card
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.cells import label_key


def read_examples(
    data: Data,
    kind: DataKind = DataKind.LABELS,
    *,
    card: Card | None = None,
    test: Path | None = None,
    any_labels: Sequence[str] | None = None,
) -> Labelled:
    """Read training rows. With a model's `card`, labels are matched to its own.

    `test` becomes the test part. With `any_labels`, those that some models give, there may be more
    than two labels.
    """
    if kind is DataKind.REMOVALS:
        return read_removals(data, test)
    if data.unlabelled or data.causes:
        raise UsageError("--unlabelled and --causes are for the methods pu, pull, pnb and roc-svm.")
    if kind is DataKind.REVIEWS:
        return read_reviews(data, test)
    rows = read_rows(data, test)
    items = [with_context(item, data, SideLabels(insults=_insults(item))) for item in rows.items]
    rows = replace(rows, items=items)
    was_trained_on = card and any(source.name == rows.name for source in card.sources)
    if rows.leaked and was_trained_on and not any(item.test for item in items):
        raise UgcmillError(
            f"Every test item of {rows.name} shares a thread with the training items. Add new "
            f"threads with: ugcmill gold grow {rows.name} --test 1"
        )
    many = any_labels is not None and not data.positive and rows.many_labelled(any_labels)
    return many or rows.labelled(data.positive, card)


def _insults(item: Item) -> bool:
    said, target = (label_key(item.cells.get(name, "")) for name in ("insult", "insult_target"))
    return means_yes(said) or bool(target and not means_no(target))
