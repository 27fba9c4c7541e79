"""Training rows of three kinds: labelled posts, removed posts, and reviews with stars."""

import math
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.annotate.moderation.cause_rules import read_cause_rules
from ugcmill.annotate.moderation.context import Context
from ugcmill.classify.model import Card
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.workflows.models.contexts import has_corpus, in_context, row_context, trainable_blocks
from ugcmill.workflows.models.examples import (
    Data,
    Item,
    Labelled,
    Rows,
    fingerprint,
    label_key,
    means_no,
    means_yes,
    read_rows,
)

if TYPE_CHECKING:
    from ugcmill.storage.selection import StoredBlock

REMOVED = "removed"
_KEPT = {"unlabelled", "unlabeled", "unknown", "kept", "keep", "ok", "approved", "na", "n/a", "nan"}


class Kind(Enum):
    """What a method learns from."""

    LABELS = auto()
    REMOVALS = auto()
    REVIEWS = auto()


def read_examples(
    kind: Kind, data: Data, *, card: Card | None = None, test: Path | None = None
) -> Labelled:
    if kind is Kind.REMOVALS:
        return _removals(data, test)
    if data.unlabelled or data.causes:
        raise UsageError("--unlabelled and --causes are for the methods pu, pull, pnb and roc-svm.")
    if kind is Kind.REVIEWS:
        return _reviews(data, test)
    rows = read_rows(data, test)
    items = [_placed(item, data, Context(insults=_insults(item))) for item in rows.items]
    return replace(rows, items=items).labelled(data.positive, card)


def _insults(item: Item) -> bool:
    target = label_key(item.cells.get("insult_target", ""))
    return means_yes(label_key(item.cells.get("insult", ""))) or bool(
        target and not means_no(target)
    )


def _placed(item: Item, data: Data, known: Context) -> Item:
    """The item with a text that carries its context."""
    found = row_context(item.cells, data.category_column)
    context = replace(known, story=found.story, categories=found.categories or known.categories)
    return replace(item, text=in_context(item.text, context))


def _removals(data: Data, test: Path | None) -> Labelled:
    """Removed posts against unlabelled ones: the table's own, another table's or the corpus's."""
    rows = read_rows(data, test, default_label=REMOVED)
    removed, causes_of = _removal_labels(rows, data), cache(read_cause_rules(data.causes).causes)
    positive = next(iter(removed)) if len(removed) == 1 else REMOVED
    positive = REMOVED if means_yes(positive) else positive
    negative, items = f"not {positive}", rows.items
    discarded = set()
    for at, item in enumerate(items):  # in place, as there may be millions
        if item.label in removed:
            stated = item.cells.get("cause") or item.label * (len(removed) > 1)
            causes = causes_of(stated, item.cells.get("moderator_comment", ""))
            if causes is None:
                discarded.add(at)
            items[at] = replace(_placed(item, data, Context(causes=causes or ())), label=positive)
        else:
            items[at] = replace(
                _placed(item, data, Context()) if data.category_column else item, label=negative
            )
    items, notes = [item for at, item in enumerate(items) if at not in discarded], []
    if discarded:
        notes.append(f"Posts left out for their cause (see --causes): {len(discarded):,}.")
    if data.unlabelled or not any(item.label == negative and not item.test for item in items):
        known = {fingerprint(item.text) for item in items if item.label == positive}
        added = [item for item in _unlabelled(data) if fingerprint(item.text) not in known]
        items += [replace(item, label=negative) for item in added]
        notes.append(f"{len(added):,} posts of {data.unlabelled or data.corpus} are unlabelled.")
    labelled = replace(rows, items=items).labelled(positive, None)
    return replace(labelled, notes=notes + labelled.notes)


def _removal_labels(rows: Rows, data: Data) -> set[str]:
    labels = {item.label for item in rows.items}
    removed = {label for label in labels if label and label not in _KEPT and not means_no(label)}
    if data.positive:
        removed = labels & {label_key(data.positive)}
    if not removed:
        raise UgcmillError(
            f"{rows.name} has no removed post. Give them a label such as "
            f'"{data.positive or REMOVED}", and leave the label of all others empty.'
        )
    if len(removed) > 1 and removed == labels:
        listed = ", ".join(f'"{label[:30]}"' for label in sorted(removed)[:8])
        raise UgcmillError(
            f"Every row of {rows.name} has a label: {listed}. Name the one for removed posts with "
            '--positive; if these are causes, rename the column to "cause".'
        )
    return removed


def _unlabelled(data: Data) -> list[Item]:
    if data.unlabelled:
        table = Data(data.unlabelled, text_column=data.text_column)
        return read_rows(table, None, default_label="").items
    if not has_corpus(data.corpus):
        raise UgcmillError(
            f"{data.source} has only removed posts, and there is no corpus in {data.corpus} to set "
            "them against. Name one with --corpus, or a table of posts with --unlabelled."
        )
    return _block_items(trainable_blocks(data.corpus))


def _reviews(data: Data, test: Path | None) -> Labelled:
    """A table's, or those of the corpus whose folder is named. Neutral ones are left out."""
    if not (folder := Path(data.source)).is_dir():
        rows = read_rows(data, test, default_label="")
    elif test:
        raise UsageError("--test goes with a table of reviews, and not with a corpus.")
    else:
        rated = (block for block in trainable_blocks(folder) if block.rating)
        rows = Rows(str(folder), _block_items(rated), "thread_id")
    items = []
    for item in rows.items:
        stars = _stars(item)
        label = item.label if stars is None else ("negative", "", "positive")[_side(stars)]
        domain = item.cells.get("domain") or item.cells.get("site", "")
        placed = _placed(item, data, Context(categories=(domain,), stars=stars))
        items.append(replace(placed, label="" if label == "neutral" else label))
    if not any(item.label for item in items):
        raise UgcmillError(
            f"{rows.name} has no review with other than three stars. Harvest reviews, or give a "
            'table with a column "rating" (1 to 5) or "label" (positive, negative).'
        )
    praise = next((item.label for item in items if means_yes(item.label)), "positive")
    return replace(rows, items=items).labelled(data.positive or praise, None)


def _side(stars: float) -> int:
    return (stars > 2.5) + (stars >= 3.5)


def _stars(item: Item) -> float | None:
    cell = item.cells.get("rating") or item.cells.get("stars")
    if not cell:
        return None
    try:
        stars = float(cell.replace(",", ".").removesuffix("/5"))
    except ValueError:
        stars = math.nan
    if not 1 <= stars <= 5:
        raise UgcmillError(f'{item.where}: the rating "{cell[:30]}" is not a number from 1 to 5.')
    return stars


def _block_items(blocks: Iterable["StoredBlock"]) -> list[Item]:
    return [
        Item(
            id=block.id,
            text=block.own_text,
            label="",
            group=block.thread_id,
            where=f"block {block.id}",
            cells={"lang": block.lang or "", "site": block.site, "rating": str(block.rating or "")},
        )
        for block in blocks
    ]
