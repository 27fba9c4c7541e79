"""How often majority vote and Dawid-Skene find the true label.

python benchmarks/votes.py FOLDER [--first N]

FOLDER holds NAME.csv.xz (task, worker, label) and NAME.truth.csv.xz (task, label).
"""

import argparse
import csv
import lzma
from pathlib import Path
from statistics import fmean

from ugcmill.annotate.gold.agreement import first_votes
from ugcmill.annotate.gold.consensus import Ballot, label_counts, verdicts
from ugcmill.core.gold import Method


def rows(path: Path) -> list[dict[str, str]]:
    with lzma.open(path, "rt", encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def ballots_in(path: Path) -> list[Ballot]:
    return [Ballot(row["task"], row["worker"], row["label"]) for row in rows(path)]


def majority_accuracy(ballots: list[Ballot], truth: dict[str, str]) -> float:
    """A tie earns what a random pick would, which favours the baseline."""
    counts = label_counts(ballots)

    def credit(task: str, label: str) -> float:
        most = max(counts[task].values())
        leaders = [one for one, count in counts[task].items() if count == most]
        return (label in leaders) / len(leaders)

    return fmean(credit(task, label) for task, label in truth.items())


def dawid_skene_accuracy(ballots: list[Ballot], truth: dict[str, str]) -> float:
    """A task left unresolved counts as wrong."""
    found = verdicts(ballots, Method.DAWID_SKENE, threshold=0)
    return fmean(found[task].label == label for task, label in truth.items())


def accuracies(folder: Path, first: int | None = None) -> dict[str, tuple[float, float]]:
    """For each set with a truth, those of majority vote and of Dawid-Skene."""
    results = {}
    for path in sorted(folder.glob("*.truth.csv.xz")):
        name = path.name.removesuffix(".truth.csv.xz")
        ballots = ballots_in(folder / f"{name}.csv.xz")
        ballots = first_votes(ballots, first) if first else ballots
        truth = {row["task"]: row["label"] for row in rows(path)}
        results[name] = majority_accuracy(ballots, truth), dawid_skene_accuracy(ballots, truth)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, help="keep only each task's first N votes")
    options = parser.parse_args()
    results = accuracies(options.folder, options.first)
    if not results:
        parser.error(f"{options.folder} holds no NAME.truth.csv.xz")
    majority, dawid_skene = map(fmean, zip(*results.values(), strict=True))
    print(f"{'':16}{'majority':>10}{'dawid-skene':>13}{'gain':>8}")
    for name, (plain, weighed) in (results | {"mean": (majority, dawid_skene)}).items():
        print(f"{name:16}{plain:10.3f}{weighed:13.3f}{weighed - plain:+8.3f}")


if __name__ == "__main__":
    main()
