"""An evaluation on many labels as tables, as text and as JSON."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ugcmill.classify.label_evaluation import LabelEvaluation, LabelResult
from ugcmill.core.formats.text_table import TextTable
from ugcmill.models.evaluation_tables import (
    curve_tables,
    figure_text,
    interval_text,
    terminal_text,
)

_OVERALL = {
    "macro_f1": "Macro F1",
    "micro_f1": "Micro F1",
    "accuracy": "Accuracy",
    "calibration_error": "Calibration error",
}
_PER_LABEL = ("precision", "recall", "f1")
CONFUSIONS = 10


def summary(evaluation: LabelEvaluation) -> str:
    """Say what was tested, and how."""
    several = ", of which a text may have several" * evaluation.multiple
    labels = len(evaluation.labels)
    return f"{evaluation.rows:,} rows with {labels} labels{several}. Tested by {evaluation.design}."


def comparison(evaluation: LabelEvaluation) -> TextTable:
    """Put all results side by side."""
    names = _OVERALL | ({"accuracy": "All labels right"} if evaluation.multiple else {})
    rows = [[r.name, *(interval_text(r.figures[key]) for key in names)] for r in evaluation.results]
    for guess in evaluation.baselines:
        rows.append(
            [guess.name, *(figure_text(guess.figures[key]) for key in list(names)[:-1]), "-"]
        )
    return TextTable("Comparison", ["", *names.values()], rows)


def _auc(result: LabelResult, at: int) -> float | None:
    mean = float(np.mean([repeat.of_label(at).figures()["auc"] for repeat in result.repeats]))
    return None if np.isnan(mean) else mean


def by_label(evaluation: LabelEvaluation, result: LabelResult) -> TextTable:
    """Give each label's figures, against all others."""
    rows = []
    for at, (label, count) in enumerate(evaluation.labels.items()):
        precision, recall, f1 = (result.figures[f"{name} {at}"] for name in _PER_LABEL)
        cells = figure_text(precision), figure_text(recall), interval_text(f1)
        auc = _auc(result, at)
        rows.append([label[:40], f"{count:,}", *cells, "-" if auc is None else f"{auc:.3f}"])
    return TextTable(
        f"{result.name}, by label", ["", "Rows", "Precision", "Recall", "F1", "AUC"], rows
    )


def confusion(result: LabelResult) -> Any:
    """Count rows by their true label and the one that they got, as a mean over the repeats."""
    return np.mean([repeat.confusion() for repeat in result.repeats], axis=0)


def confusions(evaluation: LabelEvaluation) -> list[TextTable]:
    """List the pairs of labels that the first result mixes up most."""
    first, labels = evaluation.results[0], list(evaluation.labels)
    counts = confusion(first) * (1 - np.eye(len(labels)))
    worst = np.unravel_index(
        np.argsort(-counts, axis=None, kind="stable")[:CONFUSIONS], counts.shape
    )
    rows = [
        [f"{labels[true][:40]} called {labels[called][:40]}", f"{counts[true, called]:,.0f}"]
        for true, called in zip(*worst, strict=True)
        if counts[true, called] > 0.5
    ]
    table = TextTable(f"Commonest mistakes of {first.name}", ["", "Rows"], rows)
    return [table] if rows and not evaluation.multiple else []


def details(evaluation: LabelEvaluation) -> list[TextTable]:
    """Give all tables but the comparison."""
    keys = ("macro_f1", "accuracy")
    slices = [
        TextTable(
            f"{result.name}, by {column}",
            [column, "Rows", *(_OVERALL[key] for key in keys)],
            [
                [p.value[:40], f"{p.rows:,}", *(interval_text(p.figures[k]) for k in keys)]
                for p in parts
            ],
        )
        for result in evaluation.results
        for column, parts in result.by.items()
    ]
    each = [by_label(evaluation, result) for result in evaluation.results]
    return [*each, *confusions(evaluation), *slices]


def evaluation_text(evaluation: LabelEvaluation) -> str:
    """Write the evaluation for the terminal."""
    tables = [*details(evaluation), *curve_tables(evaluation.learning_curves, "Macro F1")]
    return terminal_text(evaluation, summary(evaluation), comparison(evaluation), tables)


def evaluation_data(evaluation: LabelEvaluation) -> dict[str, Any]:
    """Give the evaluation as JSON values."""

    def described(result: LabelResult) -> dict[str, Any]:
        return {
            "name": result.name,
            "figures": {name: asdict(result.figures[name]) for name in _OVERALL},
            "labels": {
                label: {name: asdict(result.figures[f"{name} {at}"]) for name in _PER_LABEL}
                | {"auc": {"value": _auc(result, at), "low": None, "high": None}}
                for at, label in enumerate(evaluation.labels)
            },
            "confusion": None if evaluation.multiple else confusion(result).tolist(),
            "by": {column: list(map(asdict, parts)) for column, parts in result.by.items()},
        }

    plain = ("data", "design", "rows", "labels", "multiple", "notes", "legend")
    curves = evaluation.learning_curves
    return {name: getattr(evaluation, name) for name in plain} | {
        "results": list(map(described, evaluation.results)),
        "baselines": list(map(described, evaluation.baselines)),
        "learning_curves": {name: list(map(asdict, points)) for name, points in curves.items()},
    }
