"""Tables of votes from anywhere, which need no corpus: task, worker, label."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from ugcmill.annotate.gold.agreement import Agreement, agreement, first_votes
from ugcmill.annotate.gold.consensus import Ballot, verdicts
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import label_key, lacks_label, truth
from ugcmill.core.formats.tables import read_table
from ugcmill.core.gold import Method, VotingRules

MAX_LABELS = 1000


@dataclass(frozen=True, slots=True)
class VoteTable:
    tasks: list[str]  # even those with no vote
    ballots: list[Ballot]
    remarks: list[str]  # on what was not taken as it stood

    def labels(self, method: Method, threshold: float | None = None) -> dict[str, str | None]:
        """Settle each task. By default, Dawid-Skene leaves only ties open."""
        if threshold is None:
            threshold = VotingRules().threshold if method == Method.MAJORITY else 0.0
        found = verdicts(self.ballots, method, threshold)
        return {task: found[task].label if task in found else None for task in self.tasks}

    def agreement(self, first: int | None) -> Agreement:
        """Measure agreement on all votes, or on each task's `first`."""
        labels = sorted({ballot.label for ballot in self.ballots})
        return agreement(first_votes(self.ballots, first) if first else self.ballots, labels)


def read_votes(path: Path) -> VoteTable:
    """Read a table of votes, less rows with no label or whose `counted` is false."""
    table = read_table(path, ["task", "worker", "label"])
    tasks: dict[str, None] = {}
    cast: dict[tuple[str, str], str] = {}
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    gaps, repeats = [], []
    for row in table.rows:
        task, worker, label = row["task"], row["worker"], row["label"]
        if not task or (label and not worker):
            missing = "worker" if task else "task"
            raise UgcmillError(
                f"{table.where(row)}: the {missing} is empty. Fill it in, or delete the row."
            )
        if truth(row["gold_question"]):
            continue
        tasks[task] = None
        if truth(row["counted"]) is False:
            continue
        if lacks_label(label):
            gaps.append(row.number)
        elif (task, worker) in cast:
            repeats.append(row.number)
        else:
            cast[task, worker] = key = label_key(label)
            spellings[key][label] += 1
    if not cast:
        raise UgcmillError(f"{path} holds no votes. Each row needs a task, a worker and a label.")
    if len(spellings) > MAX_LABELS:
        raise UgcmillError(f"{path} has over {MAX_LABELS:,} labels. Check the label column.")

    usual = {key: written.most_common(1)[0][0] for key, written in spellings.items()}
    remarks = [
        f'Read "{other}" as "{usual[key]}".'
        for key, written in spellings.items()
        for other in written
        if other != usual[key]
    ]
    left_out = {"an empty or NA label": gaps, "a worker's second vote on a task": repeats}
    remarks += [
        f"Rows left out for {reason}: {len(rows):,}, the first in row {rows[0]}."
        for reason, rows in left_out.items()
        if rows
    ]
    ballots = [Ballot(task, worker, usual[key]) for (task, worker), key in cast.items()]
    return VoteTable(list(tasks), ballots, remarks)
