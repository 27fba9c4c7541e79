"""From votes to labels, for one question."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ugcmill.classify.folds import numbered
from ugcmill.core.gold import LABEL_SEPARATOR, Method

# Dawid-Skene. docs/gold.md says what these are for, and benchmarks/votes.py measures them.
CROWD_VOTES = 4.0
ANCHOR = 1 / 3
MAX_ROUNDS = 100
CONVERGED = 1e-4

TICKED, UNTICKED = "yes", "no"
_EPSILON = 1e-9


class Ballot(NamedTuple):
    task: str
    worker: str
    label: str


class Verdict(NamedTuple):
    label: str | None  # none for a tie or low consensus
    consensus: float  # the support for the leading label


def ballots_on(choice: str, ballots: Iterable[Ballot]) -> list[Ballot]:
    """Reduce answers to a multiple-choice question to whether each ticks this choice."""
    return [
        Ballot(task, worker, TICKED if choice in answer.split(LABEL_SEPARATOR) else UNTICKED)
        for task, worker, answer in ballots
    ]


def verdicts(
    ballots: Sequence[Ballot], method: str, threshold: float, quorum: int = 1
) -> dict[str, Verdict]:
    """Settle each task. Votes missing from the `quorum` count as support for nothing."""
    support = dawid_skene(ballots) if method == Method.DAWID_SKENE else vote_shares(ballots)
    turnout = Counter(ballot.task for ballot in ballots)
    return {
        task: _verdict(shares, min(turnout[task] / quorum, 1), threshold)
        for task, shares in support.items()
    }


def _verdict(shares: Mapping[str, float], turnout: float, threshold: float) -> Verdict:
    best = max(shares.values())
    leaders = [label for label, share in shares.items() if share > best - _EPSILON]
    decided = len(leaders) == 1 and best * turnout > threshold - _EPSILON
    return Verdict(leaders[0] if decided else None, best * turnout)


def label_counts(ballots: Iterable[Ballot]) -> dict[str, Counter[str]]:
    """Count each task's votes by label."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for task, _, label in ballots:
        counts[task][label] += 1
    return counts


def vote_shares(ballots: Sequence[Ballot]) -> dict[str, dict[str, float]]:
    """Give each label's share of each task's votes."""
    return {
        task: {label: count / counts.total() for label, count in counts.items()}
        for task, counts in label_counts(ballots).items()
    }


def dawid_skene(ballots: Sequence[Ballot]) -> dict[str, dict[str, float]]:
    """Estimate the belief in each label of each task, with a confusion matrix for each worker.

    This is the EM of Dawid and Skene (1979) with two guards. A worker's matrix starts from
    `CROWD_VOTES` votes per class of the average worker, so that a few votes make nobody an
    oracle. And an `ANCHOR` share of every belief stays with the plain vote, since workers do not
    err independently, and the hidden classes would otherwise drift from what the labels mean.
    """
    from scipy.sparse import csr_array
    from scipy.special import softmax

    if not ballots:
        return {}
    columns = list(zip(*ballots, strict=True))
    tasks, _, labels = map(dict.fromkeys, columns)
    task, worker, label = map(numbered, columns)
    classes = len(labels)
    # One column for each pair of a worker and a label that occurs.
    pairs, pair = np.unique(worker * classes + label, return_inverse=True)
    pair_worker, pair_label = np.divmod(pairs, classes)
    cast = csr_array((np.ones(len(ballots)), (task, pair)))
    of_worker, of_label = (
        csr_array((np.ones(len(pairs)), (part, np.arange(len(pairs)))))
        for part in (pair_worker, pair_label)
    )
    shares = (cast @ of_label.T).toarray()
    shares /= shares.sum(axis=1, keepdims=True)

    belief = shares
    for _ in range(MAX_ROUNDS):
        counts = cast.T @ belief  # of each pair, by true class
        crowd = of_label @ counts + 1
        crowd /= crowd.sum(axis=0)
        seen = (of_worker @ counts)[pair_worker]
        confusion = (counts + CROWD_VOTES * crowd[pair_label]) / (seen + CROWD_VOTES)
        posterior = softmax(cast @ np.log(confusion) + np.log(belief.mean(axis=0)), axis=1)
        earlier, belief = belief, (1 - ANCHOR) * posterior + ANCHOR * shares
        if np.abs(belief - earlier).max() < CONVERGED:
            break
    rows = (dict(zip(labels, row, strict=True)) for row in belief.tolist())
    return dict(zip(tasks, rows, strict=True))
