"""Removed posts, and the unlabelled ones that they are set against."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

from ugcmill.annotate.datasets.blocks import has_corpus, trainable_blocks
from ugcmill.annotate.datasets.rows import Rows, block_items, read_rows, with_context
from ugcmill.classify.datasets.cause_rules import read_cause_rules
from ugcmill.classify.datasets.examples import Data, Item, Labelled, fingerprint
from ugcmill.classify.datasets.labels import means_no, means_yes
from ugcmill.classify.estimator import SideLabels
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import label_key

REMOVED = "removed"
_KEPT = {"unlabelled", "unlabeled", "unknown", "kept", "keep", "ok", "approved", "na", "n/a", "nan"}


def read_removals(data: Data, test: Path | None) -> Labelled:
    """Read removed posts, and unlabelled ones from the table, another table or the corpus."""
    rows = read_rows(data, test, default_label=REMOVED)
    removed, causes_of = _removal_labels(rows, data), cache(read_cause_rules(data.causes).causes)
    positive = next(iter(removed)) if len(removed) == 1 else REMOVED
    positive = REMOVED if means_yes(positive) else positive
    negative, items = f"not {positive}", rows.items
    discarded, counts = set(), Counter[str]()
    for at, item in enumerate(items):  # in place, as there may be millions
        if item.label in removed:
            stated = item.cells.get("cause") or item.label * (len(removed) > 1)
            causes = causes_of(stated, item.cells.get("moderator_comment", ""))
            counts.update([label_key(stated)] if stated else causes or ["(no cause)"])
            if causes is None:
                discarded.add(at)
            items[at] = replace(
                with_context(item, data, SideLabels(causes=causes or ())), label=positive
            )
        else:
            items[at] = replace(
                with_context(item, data) if data.category_column else item, label=negative
            )
    items, notes = [item for at, item in enumerate(items) if at not in discarded], []
    others = ""
    if discarded:
        notes.append(f"Posts left out for their cause (see --causes): {len(discarded):,}.")
    if data.unlabelled or not any(item.label == negative and not item.test for item in items):
        known = {fingerprint(item.text) for item in items if item.label == positive}
        added = [item for item in _unlabelled(data) if fingerprint(item.text) not in known]
        items += [replace(item, label=negative) for item in added]
        notes.append(f"{len(added):,} posts of {data.unlabelled or data.corpus} are unlabelled.")
        others = Path(data.unlabelled or data.corpus).resolve().name
    labelled = replace(rows, items=items).labelled(positive)
    causes_found = dict(counts.most_common())
    return replace(
        labelled, notes=notes + labelled.notes, causes=causes_found, unlabelled_from=others
    )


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
        return read_rows(table, default_label="").items
    if not has_corpus(data.corpus):
        raise UgcmillError(
            f"{data.source} has only removed posts, and there is no corpus in {data.corpus} to set "
            "them against. Name one with --corpus, or a table of posts with --unlabelled."
        )
    return block_items(trainable_blocks(data.corpus))
