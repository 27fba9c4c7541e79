"""Which rows a method is trained on, and which it is tested on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ugcmill.classify.datasets.examples import DataKind, Labelled, ManyLabelled, fingerprint
from ugcmill.classify.estimator import Examples
from ugcmill.classify.folds import (
    Split,
    grouped_folds,
    label_folds,
    most_folds,
    numbered,
    sixty_forty,
)
from ugcmill.classify.model import Indices
from ugcmill.core.errors import UgcmillError

FOLDS = 10
LABEL_FOLDS, LABEL_REPEAT_UP_TO = 5, 500  # for many labels, where each fold takes longer
PAPER_FOLDS = 5  # of which the 60/40 split is made
REPEAT_UP_TO = 2000  # rows; on more, the luck of the folds hardly matters


@dataclass(frozen=True, slots=True)
class CvSpec:
    """How to test a method: on a frozen test set where there is one, else in folds.

    Without `folds`, a method that learns from removed posts gets the PULL paper's 60/40 split.
    """

    folds: int | None = None
    repeats: int | None = None
    seed: int = 0
    test: Path | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    repeats: list[list[Split]]
    description: str


def plan(labelled: Labelled, examples: Examples, design: CvSpec, kind: DataKind) -> Plan:
    """Split the rows. None trains on a barred row, or on a copy of a text that it tests."""
    if labelled.frozen:
        return _frozen_plan(labelled)
    labelled.training()  # says so if there is nothing to train on
    one_split = kind is DataKind.REMOVALS and not (design.folds or design.repeats)
    folds = PAPER_FOLDS if one_split else design.folds or FOLDS
    if most_folds(examples.truth, examples.groups) < folds:
        raise _too_few(labelled, examples, folds)
    if one_split:
        repeats = [[sixty_forty(examples.truth, examples.groups, design.seed)]]
        description = f"a 60/40 split{_grouping(labelled)}, with unlabelled posts as negatives"
    else:
        count = design.repeats or (3 if len(examples) <= REPEAT_UP_TO else 1)
        seeds = range(design.seed, design.seed + count)
        repeats = [grouped_folds(examples.truth, examples.groups, folds, seed) for seed in seeds]
        description = _cross_validation(labelled, folds, count)
    repeats = _without_leaks(labelled, repeats)
    if any(len(set(examples.truth[train])) < 2 for splits in repeats for train, _ in splits):
        raise UgcmillError(
            f"{labelled.name} leaves a fold only one label to train on, as its other rows have "
            "train_ok set to false or are copies of test rows. Label more rows."
        )
    return Plan(repeats, description)


def label_plan(labelled: ManyLabelled, design: CvSpec) -> Plan:
    """Split rows with many labels. A rare label may be missing from some folds."""
    if labelled.frozen:
        return _frozen_plan(labelled)
    rows, folds = labelled.matrix(), design.folds or LABEL_FOLDS
    if (groups := len(set(rows.groups))) < folds:
        raise UgcmillError(
            f"{labelled.name} has only {groups} distinct row(s) or group(s), too few for "
            f"{folds} folds. Label more rows"
            + (f", or use --folds {groups}." if groups > 1 else ".")
        )
    count = design.repeats or (3 if len(rows) <= LABEL_REPEAT_UP_TO else 1)
    seeds = range(design.seed, design.seed + count)
    repeats = _without_leaks(
        labelled, [label_folds(rows.marks, rows.groups, folds, s) for s in seeds]
    )
    if not all(len(train) for splits in repeats for train, _ in splits):
        raise UgcmillError(f"{labelled.name} leaves a fold no row to train on. Label more rows.")
    return Plan(repeats, _cross_validation(labelled, folds, count))


def _grouping(labelled: Labelled) -> str:
    return f", grouped by {labelled.grouped_by}" if labelled.grouped_by else ""


def _cross_validation(labelled: Labelled, folds: int, repeats: int) -> str:
    repeated = f", {repeats} repeats" if repeats > 1 else ""
    return f"{folds}-fold cross-validation{_grouping(labelled)}{repeated}"


def _frozen_plan(labelled: Labelled) -> Plan:
    rows = len(labelled.training().items)
    train = np.flatnonzero([item.trainable for item in labelled.items])
    test = np.flatnonzero([item.test for item in labelled.items])
    return Plan([[(train, test)]], f"scoring the frozen test set, after training on {rows:,} rows")


def _without_leaks(labelled: Labelled, repeats: list[list[Split]]) -> list[list[Split]]:
    """Drop barred rows and copies of tested texts from training, and model labels from tests."""
    trainable = np.array([item.trainable for item in labelled.items])
    by_people = np.array([not item.by_model for item in labelled.items])
    if not by_people.any():
        raise UgcmillError(f"{labelled.name} has no label by people to test on. Have some rated.")
    texts = numbered(hash(fingerprint(item.text)) for item in labelled.items)

    def purged(train: Indices, left_out: Indices) -> Split:
        is_copy = np.isin(texts[train], texts[left_out])
        return train[trainable[train] & ~is_copy], left_out[by_people[left_out]]

    return [[s for split in splits if len((s := purged(*split))[1])] for splits in repeats]


def _too_few(labelled: Labelled, examples: Examples, folds: int) -> UgcmillError:
    count, label = min(
        (len(set(examples.groups[examples.truth])), labelled.positive),
        (len(set(examples.groups[~examples.truth])), labelled.negative),
    )
    unit = f'group(s) of the column "{labelled.grouped_by}"' if labelled.grouped_by else "row(s)"
    return UgcmillError(
        f'{labelled.name} has too few rows for {folds} folds: "{label}" is in only {count} '
        f"distinct {unit}. Label more rows" + (f", or use --folds {count}." if count > 1 else ".")
    )
