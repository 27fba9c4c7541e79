"""Split rows into folds, so that no group is on both sides and each fold has both labels."""

from collections.abc import Iterable

import numpy as np

from ugcmill.classify.model import Flags, Indices

Split = tuple[Indices, Indices]  # the rows to train on, and the rows left out


def most_folds(truth: Flags, groups: Indices) -> int:
    """Count the groups that hold the label that is in fewer of them."""
    return min(len(np.unique(groups[truth])), len(np.unique(groups[~truth])))


def sixty_forty(truth: Flags, groups: Indices, seed: int = 0) -> Split:
    """Three of five folds to train on, and two left out."""
    folds = [left_out for _, left_out in grouped_folds(truth, groups, 5, seed)]
    return np.sort(np.concatenate(folds[2:])), np.sort(np.concatenate(folds[:2]))


def grouped_folds(truth: Flags, groups: Indices, count: int, seed: int = 0) -> list[Split]:
    """Make `count` splits, which must be from 2 to `most_folds`.

    Unlike scikit-learn's StratifiedGroupKFold, this is quick for many groups, and every
    training part is sure to hold both labels.
    """
    return label_folds(np.column_stack([truth, ~truth]), groups, count, seed)


def label_folds(marks: Flags, groups: Indices, count: int, seed: int = 0) -> list[Split]:
    """Make up to `count` splits that spread each column of `marks` evenly; none of one group."""
    members = np.unique(groups, return_inverse=True)[1]
    if (count := min(count, int(members.max()) + 1)) < 2:
        return []
    columns = [*marks.T, ~marks.any(axis=1)] if not marks.any(axis=1).all() else marks.T
    sizes = np.column_stack([np.bincount(members, column) for column in columns])
    shares = sizes / np.maximum(sizes.sum(axis=0), 1)
    # Groups with all labels go first, then large ones; chance reorders those of a like size.
    luck = np.random.default_rng(seed).uniform(0.5, 1, len(sizes))
    order = np.lexsort((-sizes.sum(axis=1) * luck, ~sizes.all(axis=1)))
    filled = np.zeros((count, sizes.shape[1]))
    fold_of = np.empty(len(sizes), dtype=np.intp)
    for group in order:
        fold_of[group] = np.argmin(filled @ shares[group] + 1e-12 * filled.sum(axis=1))
        filled[fold_of[group]] += shares[group]
    folds = fold_of[members]
    return [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(count)]


def numbered(names: Iterable[object]) -> Indices:
    """Number names from 0 in the order that they are met. Equal names get equal numbers."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.intp)
