"""Figures for three or more labels, or several a text. Like `metrics`, each takes row weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ugcmill.classify.metrics import Predictions
from ugcmill.classify.model import Flags, Floats, Indices

CALIBRATION_BINS = 10


@dataclass(frozen=True, eq=False)
class LabelPredictions:
    """Matrices of rows by labels. `chosen` is 0 or 1, or the chance of a 1 for a guess."""

    truth: Flags
    chosen: Floats
    probabilities: Floats
    multiple: bool

    def figures(self, weights: Floats | float = 1.0) -> dict[str, float]:
        """Give the overall figures, and each label's by its column, as "f1 0".

        A macro mean leaves out the labels that no row has.
        """
        rows = np.broadcast_to(weights, len(self.truth))
        hits, has, called = rows @ (self.chosen * self.truth), rows @ self.truth, rows @ self.chosen
        absent = np.where(has > 0, 0, np.nan)
        each = {
            "precision": absent + hits / np.maximum(called, 1e-9),
            "recall": absent + hits / np.maximum(has, 1e-9),
            "f1": absent + 2 * hits / np.maximum(has + called, 1e-9),
        }
        figures = {
            "macro_f1": float(np.nanmean(each["f1"])) if has.any() else np.nan,
            "micro_f1": float(2 * hits.sum() / max((has + called).sum(), 1e-9)),
            "accuracy": float(rows @ self._right / rows.sum()),
            "calibration_error": self._calibration_error(rows),
        }
        return figures | {
            f"{name} {at}": value
            for name, values in each.items()
            for at, value in enumerate(values.tolist())
        }

    def of_label(self, at: int) -> Predictions:
        """Give the verdicts on one label against the rest."""
        return Predictions(self.truth[:, at], self.chosen[:, at], self.probabilities[:, at])

    def confusion(self) -> Floats:
        """Count the rows of each true label by the label that they got."""
        return self.truth.T @ self.chosen

    def subset(self, rows: Indices) -> "LabelPredictions":
        """Keep some rows."""
        parts = self.truth[rows], self.chosen[rows], self.probabilities[rows]
        return LabelPredictions(*parts, self.multiple)

    @cached_property
    def _right(self) -> Floats:
        """Whether a row got all its labels and no other."""
        if self.multiple:
            same: Floats = np.where(self.truth, self.chosen, 1 - self.chosen).prod(axis=1)
            return same
        hit: Floats = (self.chosen * self.truth).sum(axis=1)
        return hit

    @cached_property
    def _claims(self) -> tuple[Indices, Indices, Floats]:
        """The row, bin and overstatement of each probability that a label was chosen with."""
        rows, columns = np.nonzero(self.chosen == 1)
        claimed = self.probabilities[rows, columns]
        bins = np.minimum(claimed * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
        return rows, bins, claimed - self.truth[rows, columns]

    def _calibration_error(self, weights: Floats) -> float:
        """Measure how far the chosen labels' probabilities are from how often they are right."""
        rows, bins, gaps = self._claims
        total = weights[rows].sum()
        return (
            float(np.abs(np.bincount(bins, gaps * weights[rows])).sum() / total)
            if total
            else np.nan
        )


def label_baselines(truth: Flags, *, multiple: bool) -> dict[str, LabelPredictions]:
    """Give guesses that ignore the text. Their figures are expectations, not one draw."""
    shares = truth.mean(axis=0)
    guesses = {"majority": np.eye(len(shares))[shares.argmax()], "weighted random": shares}
    rows = (len(truth), 1)
    return {
        name: LabelPredictions(truth, np.tile(guess, rows), np.tile(shares, rows), multiple)
        for name, guess in guesses.items()
    }
