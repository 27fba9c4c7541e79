"""Charts as SVG images to put inside a page."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ugcmill.classify.evaluation import CurvePoint, Result

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.hashsalt": "ugcmill",  # the same data gives the same bytes
    "text.parse_math": False,  # a "$" in a name is just that
}
_BASELINE: Any = {"color": "#888888", "linestyle": "--", "linewidth": 1}


@matplotlib.rc_context(_STYLE)
def precision_recall_chart(results: Sequence[Result], positive_share: float) -> str:
    axes = _axes("Recall", "Precision")
    for result in results:
        ranking = result.repeats[0].ranking()
        recall, precision = [0, *ranking.recall], [ranking.precision[0], *ranking.precision]
        axes.step(recall, precision, where="pre", label=result.name)
    axes.axhline(positive_share, label="guessing", **_BASELINE)
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    return _image(axes)


@matplotlib.rc_context(_STYLE)
def learning_chart(curves: Mapping[str, Sequence[CurvePoint]]) -> str:
    axes = _axes("Training rows", "Balanced accuracy")
    for name, points in curves.items():
        rows = [point.rows for point in points]
        values, lows, highs = np.array([astuple(p.balanced_accuracy) for p in points], float).T
        axes.plot(rows, values, marker="o", label=name)
        axes.fill_between(rows, lows, highs, alpha=0.12)
    axes.axhline(0.5, label="guessing", **_BASELINE)
    ticks = sorted({point.rows for points in curves.values() for point in points})
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{rows:,}" for rows in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_ylim(top=1.01)
    return _image(axes)


def _axes(x: str, y: str) -> Axes:
    return Figure(figsize=(5, 4), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def _image(axes: Axes) -> str:
    """A data URL. As an image, the SVG can run nothing and its ids clash with no other's."""
    axes.legend(loc="best")
    svg = io.BytesIO()
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
