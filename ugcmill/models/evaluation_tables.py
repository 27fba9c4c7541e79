"""An evaluation as tables, as text and as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ugcmill.classify.evaluation import CurvePoint, Evaluation, Result
from ugcmill.classify.label_evaluation import LabelEvaluation
from ugcmill.classify.metrics import MIN_GROUPS, Estimate, sweep_figures
from ugcmill.core.batches import batched
from ugcmill.core.formats.text_table import TextTable

MAX_CAUSES = 30  # the commonest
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
    """Say what was tested, and how."""
    negatives = evaluation.rows - evaluation.positives
    return (
        f'{evaluation.rows:,} rows: {evaluation.positives:,} "{evaluation.positive}" (the positive '
        f'label) and {negatives:,} "{evaluation.negative}". Tested by {evaluation.design}.'
    )


def comparison(evaluation: Evaluation) -> TextTable:
    """Set all results side by side. The first seven figures are those of the paper's Table 3."""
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
            [result.name, *(figure_text(result.figures[key]) for key in keys)]
            for result in (*evaluation.results, *evaluation.baselines)
        ],
    )


def intervals(evaluation: Evaluation) -> list[TextTable]:
    """Give every figure with its interval, for up to four results a table."""
    names = _figure_names(evaluation)
    results = evaluation.results
    return [
        TextTable(
            "With intervals" if _has_intervals(evaluation) else "All figures",
            ["", *(result.name for result in some)],
            [
                [names[key], *(interval_text(result.figures[key]) for result in some)]
                for key in names
            ],
        )
        for some in batched(results, 4)
    ]


def about_intervals(evaluation: Evaluation | LabelEvaluation) -> str:
    """Say what the intervals are, or why there are none."""
    intervals = (
        "Brackets hold 95% bootstrap intervals."
        if _has_intervals(evaluation)
        else f"There are no intervals, since the tested rows come from fewer than {MIN_GROUPS} "
        "threads or groups."
    )
    return f"{intervals} Baselines ignore the text."


def _has_intervals(evaluation: Evaluation | LabelEvaluation) -> bool:
    return any(figure.low is not None for figure in evaluation.results[0].figures.values())


def breakdowns(evaluation: Evaluation) -> list[TextTable]:
    """Make a table for each result and each column that it was broken down by."""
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
                    *(interval_text(part.figures[key]) for key in keys[:2]),
                    *(figure_text(part.figures[key]) for key in keys[2:]),
                ]
                for part in parts
            ],
        )
        for result in evaluation.results
        for column, parts in result.by.items()
    ]


def sweeps(evaluation: Evaluation) -> list[TextTable]:
    """Give the insults paper's table: the best that each SVM reaches at any cost factor."""
    rows = []
    for name, sweep in evaluation.sweeps.items():
        *figures, factor = sweep_figures(sweep).values()
        counts = sum(sweep[0]), sweep[0].true_positive + sweep[0].false_negative
        cells = ("not met" if figure is None else f"{figure:.3f}" for figure in figures)
        rows.append([name, *(f"{count:,.0f}" for count in counts), *cells, f"{factor:.1f}"])
    header = ["", "Tested\nrows", "Positive", "P-R\nbreak-even", "Maximum\nF1", "Maximum\naccuracy"]
    title = "Over cost factors from 0 to 9.9"
    return [TextTable(title, [*header, "Factor of\nbest F1"], rows)] if rows else []


def causes(evaluation: Evaluation) -> list[TextTable]:
    """Give the PULL paper's count of causes, and how often the assigned one is right."""
    total, tables = sum(evaluation.causes.values()), []
    if len(evaluation.causes) > 1:
        rows = [[name[:40], f"{n:,}", f"{n / total:.1%}"] for name, n in evaluation.causes.items()]
        tables.append(
            TextTable("Removed posts by cause", ["", "Posts", "Share"], rows[:MAX_CAUSES])
        )
    if evaluation.cause_accuracy:
        header = [
            "",
            "Removed\nposts",
            "Right",
            "Of those,\nflagged",
            "Right",
            "Always the\ncommonest",
        ]
        rows = [
            [
                *(name, f"{each.posts:,}", f"{each.accuracy:.3f}", f"{each.flagged:,}"),
                *(figure_text(Estimate(each.flagged_accuracy)), f"{each.commonest:.3f}"),
            ]
            for name, each in evaluation.cause_accuracy.items()
        ]
        tables.append(TextTable("Accuracy of the assigned cause", header, rows))
    return tables


def curve_tables(curves: Mapping[str, Sequence[CurvePoint]], measure: str) -> list[TextTable]:
    """Give each learning curve as a table."""
    return [
        TextTable(
            f"Learning curve of {name}",
            ["Training rows", measure],
            [[f"{point.rows:,}", interval_text(point.score)] for point in points],
        )
        for name, points in curves.items()
        if points
    ]


def details(evaluation: Evaluation) -> list[TextTable]:
    """Give the tables that options and causes add."""
    return [*breakdowns(evaluation), *sweeps(evaluation), *causes(evaluation)]


def evaluation_text(evaluation: Evaluation) -> str:
    """Write the evaluation for the terminal."""
    curves = curve_tables(evaluation.learning_curves, "Balanced accuracy")
    tables = [*intervals(evaluation), *details(evaluation), *curves]
    return terminal_text(evaluation, summary(evaluation), comparison(evaluation), tables)


def terminal_text(
    evaluation: Evaluation | LabelEvaluation, lead: str, main: TextTable, others: list[TextTable]
) -> str:
    """Join an evaluation's summary, main table, legend and other tables."""
    legend = "\n".join(f"{name} = {meaning}" for name, meaning in evaluation.legend.items())
    parts = [f"{evaluation.data}\n{lead}", main.text(), legend, *(each.text() for each in others)]
    return "\n\n".join([*parts, about_intervals(evaluation)])


def evaluation_data(evaluation: Evaluation) -> dict[str, Any]:
    """Give an evaluation as plain values, for JSON."""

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
        "sweep_figures": {name: sweep_figures(sweep) for name, sweep in evaluation.sweeps.items()},
        "causes": evaluation.causes,
        "cause_accuracy": {name: asdict(each) for name, each in evaluation.cause_accuracy.items()},
        "learning_curves": {
            name: list(map(asdict, points)) for name, points in evaluation.learning_curves.items()
        },
    }


def _figure_names(evaluation: Evaluation) -> dict[str, str]:
    return _OVERALL | {
        f"{key}_{side}": f"{name} {label}"
        for side, label in (("positive", evaluation.positive), ("negative", evaluation.negative))
        for key, name in _PER_CLASS.items()
    }


def figure_text(figure: Estimate) -> str:
    """Write a figure without its interval."""
    return "-" if figure.value is None else f"{figure.value:.3f}"


def interval_text(figure: Estimate) -> str:
    """Write a figure with its interval."""
    if figure.low is None or figure.high is None:
        return figure_text(figure)
    return f"{figure_text(figure)} [{figure.low:.3f}, {figure.high:.3f}]"
