"""An evaluation as tables, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from ugcmill.classify.evaluation import Evaluation, Result
from ugcmill.classify.metrics import Estimate
from ugcmill.core.formats.text_table import TextTable

INTERVALS = "Brackets hold 95% bootstrap intervals. Baselines ignore the text."
_OVERALL = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "g_mean": "G-mean",
    "auc": "AUC",
    "break_even": "P-R break-even",
    "max_f1": "Maximum F1",
}
_PER_CLASS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def summary(evaluation: Evaluation) -> str:
    negatives = evaluation.rows - evaluation.positives
    return (
        f'{evaluation.rows:,} rows: {evaluation.positives:,} "{evaluation.positive}" (the positive '
        f'label) and {negatives:,} "{evaluation.negative}". Tested by {evaluation.design}.'
    )


def comparison(evaluation: Evaluation) -> TextTable:
    """Everything side by side. The first seven figures are those of the paper's Table 3."""
    keys = [
        "accuracy",
        *(
            f"{figure}_{side}"
            for side in ("positive", "negative")
            for figure in ("precision", "recall")
        ),
        *("f1_positive", "f1_negative", "balanced_accuracy", "g_mean", "auc"),
    ]
    names = _figure_names(evaluation)
    return TextTable(
        "Comparison",
        ["", *(names[key].replace(" ", "\n", 1) for key in keys)],
        [
            [result.name, *(_value(result.figures[key]) for key in keys)]
            for result in (*evaluation.results, *evaluation.baselines)
        ],
    )


def intervals(evaluation: Evaluation) -> list[TextTable]:
    """Every figure with its interval, for up to four results a table."""
    names = _figure_names(evaluation)
    results = evaluation.results
    return [
        TextTable(
            "With intervals",
            ["", *(result.name for result in some)],
            [[names[key], *(_interval(result.figures[key]) for result in some)] for key in names],
        )
        for some in (results[start : start + 4] for start in range(0, len(results), 4))
    ]


def breakdowns(evaluation: Evaluation) -> list[TextTable]:
    keys = ("accuracy", "balanced_accuracy", "auc", "recall_positive", "recall_negative")
    names = _figure_names(evaluation)
    return [
        TextTable(
            f"{result.name}, by {column}",
            [column, "Rows", *(names[key] for key in keys)],
            [
                [
                    part.value[:40],
                    f"{part.rows:,}",
                    *(_interval(part.figures[key]) for key in keys[:2]),
                    *(_value(part.figures[key]) for key in keys[2:]),
                ]
                for part in parts
            ],
        )
        for result in evaluation.results
        for column, parts in result.by.items()
    ]


def sweeps(evaluation: Evaluation) -> list[TextTable]:
    """The insults paper's table: the best that each SVM reaches at any cost factor."""
    rows = []
    for name, sweep in evaluation.sweeps.items():
        points = {factor: confusion.figures() for factor, confusion in sweep.items() if factor}
        best = max(points, key=lambda factor: points[factor]["f1_positive"])
        pairs = [
            (point["precision_positive"], point["recall_positive"]) for point in points.values()
        ]
        closest = min(pairs, key=lambda pair: (not any(pair), abs(pair[0] - pair[1])))
        accuracy = max(point["accuracy"] for point in points.values())
        figures = sum(closest) / 2, points[best]["f1_positive"], accuracy
        rows.append([name, *(f"{figure:.3f}" for figure in figures), f"{best:.1f}"])
    header = ["", "P-R\nbreak-even", "Maximum\nF1", "Maximum\naccuracy", "Factor of\nbest F1"]
    return [TextTable("Over cost factors from 0 to 9.9", header, rows)] if rows else []


def evaluation_text(evaluation: Evaluation) -> str:
    grids = [*intervals(evaluation), *breakdowns(evaluation), *sweeps(evaluation)]
    parts = [
        f"{evaluation.data}\n{summary(evaluation)}",
        comparison(evaluation).text(),
        "\n".join(f"{name} = {meaning}" for name, meaning in evaluation.legend.items()),
        *(grid.text() for grid in grids),
    ]
    return "\n\n".join([*parts, INTERVALS])


def evaluation_data(evaluation: Evaluation) -> dict[str, Any]:
    def described(result: Result) -> dict[str, Any]:
        return {
            "name": result.name,
            "figures": {name: asdict(figure) for name, figure in result.figures.items()},
            "confusion": result.confusion._asdict(),
            "by": {column: list(map(asdict, parts)) for column, parts in result.by.items()},
        }

    plain = ("data", "design", "positive", "negative", "rows", "positives", "notes", "legend")
    return {name: getattr(evaluation, name) for name in plain} | {
        "results": list(map(described, evaluation.results)),
        "baselines": list(map(described, evaluation.baselines)),
        "sweeps": {
            name: [{"cost_factor": factor} | each._asdict() for factor, each in sweep.items()]
            for name, sweep in evaluation.sweeps.items()
        },
    }


def _figure_names(evaluation: Evaluation) -> dict[str, str]:
    return _OVERALL | {
        f"{key}_{side}": f"{name} {label}"
        for side, label in (("positive", evaluation.positive), ("negative", evaluation.negative))
        for key, name in _PER_CLASS.items()
    }


def _value(figure: Estimate) -> str:
    return "-" if figure.value is None else f"{figure.value:.3f}"


def _interval(figure: Estimate) -> str:
    if figure.low is None or figure.high is None:
        return _value(figure)
    return f"{_value(figure)} [{figure.low:.3f}, {figure.high:.3f}]"
