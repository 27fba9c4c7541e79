"""What the papers measure beyond the usual figures: sweeps of the cost factor, and causes."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ugcmill.classify.estimator import Examples, TextClassifier
from ugcmill.classify.evaluation import (
    CURVE_SHARES,
    CauseAccuracy,
    fitted,
    left_out_rows,
    thinned_splits,
)
from ugcmill.classify.folds import Split
from ugcmill.classify.methods.categories import MAX_CATEGORIES, PerCategory
from ugcmill.classify.methods.causes import CauseScorer
from ugcmill.classify.papers.insult_svm import TermSvm
from ugcmill.classify.papers.multistep import Multistep

MIN_ROWS = 5  # of each label, for a category to be swept


def sweepable(estimator: TextClassifier) -> TermSvm | Multistep | None:
    """Give the part of a method that has a cost factor, if any."""
    inner = estimator.estimator if isinstance(estimator, PerCategory) else estimator
    return inner if isinstance(inner, TermSvm | Multistep) else None


def sweep_designs(
    examples: Examples, splits: Sequence[Split], *, by_category: bool, by_size: bool
) -> Iterator[tuple[str, list[Split]]]:
    """Give the splits of each sweep, after a suffix for its name.

    A category is trained and tested on its own rows, and a post counts in each of its categories.
    """
    yield "", list(splits)
    posts = examples.posts if by_category else []
    for name, _ in Counter(c for post in posts for c in post.categories).most_common(
        MAX_CATEGORIES
    ):
        inside = np.array([name in post.categories for post in posts])
        within = [(train[inside[train]], test[inside[test]]) for train, test in splits]
        usable = [(a, b) for a, b in within if len(b) and len(set(examples.truth[a])) == 2]
        if usable and np.bincount(examples.truth[inside], minlength=2).min() >= MIN_ROWS:
            yield f": {name}", usable
    for share in CURVE_SHARES[:-1] if by_size else ():
        fewer = thinned_splits(examples, splits, share)
        yield f", trained on {round(np.mean([len(train) for train, _ in fewer])):,} rows", fewer


def cause_accuracy(
    estimator: TextClassifier, examples: Examples, splits: Sequence[Split]
) -> CauseAccuracy | None:
    """Measure how often the cause that is assigned to a left-out removed post is one of its own."""
    causes = [known.causes for known in examples.side_labels]
    right, flagged = [], []
    for train, left_out in splits:
        scorer = fitted(estimator, examples.subset(train)).scorer_
        rows = np.array([row for row in left_out if causes[row]], dtype=np.intp)
        if not isinstance(scorer, CauseScorer):
            return None
        if len(rows):
            posts = examples.subset(rows).posts
            right += [c in causes[row] for c, row in zip(scorer.causes(posts), rows, strict=True)]
            flagged += (scorer.score_posts(posts) >= 0).tolist()
    if not right:
        return None
    commonest = Counter(cause for row in left_out_rows(splits) for cause in causes[row])
    among_flagged = [hit for hit, is_flagged in zip(right, flagged, strict=True) if is_flagged]
    return CauseAccuracy(
        posts=len(right),
        accuracy=float(np.mean(right)),
        flagged=len(among_flagged),
        flagged_accuracy=float(np.mean(among_flagged)) if among_flagged else None,
        commonest=max(commonest.values()) / len(right),
    )
