"""An evaluation as one HTML file that needs nothing else."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ugcmill.annotate.datasets.blocks import has_corpus
from ugcmill.classify.evaluation import CurvePoint, Evaluation
from ugcmill.classify.label_evaluation import LabelEvaluation
from ugcmill.classify.metrics import Predictions
from ugcmill.core.privacy.mask import Mask
from ugcmill.models import evaluation_tables as tables
from ugcmill.models import label_tables
from ugcmill.models.charts import COLOURS, Chart, Series, log_axis, share_axis
from ugcmill.models.pages import render
from ugcmill.storage.posts.read import blocks_by_id
from ugcmill.storage.store import open_store

MAX_TEXT = 2000  # characters that are masked; the page shows fewer
MAX_MATRIX = 12  # labels; for more, the table of the commonest mistakes serves better


def evaluation_html(evaluation: Evaluation | LabelEvaluation, corpus: Path | None = None) -> str:
    """Write the page, with tables, curves and the worst mistakes.

    The page is for handing on, so texts are masked: a post of `corpus` as in an export.
    """
    shared = {
        "evaluation": evaluation,
        "about_intervals": tables.about_intervals(evaluation),
        "masked": _masked({each.text: each.id for each in evaluation.mistakes}, corpus),
    }
    if isinstance(evaluation, LabelEvaluation):
        return render("labels.html", **shared, **_label_parts(evaluation))
    verdicts = {result.name: result.repeats[0] for result in evaluation.results}
    return render(
        "binary.html",
        **shared,
        summary=tables.summary(evaluation),
        comparison=tables.comparison(evaluation),
        intervals=tables.intervals(evaluation),
        details=tables.details(evaluation),
        precision_recall=_precision_recall(verdicts, evaluation.positives / evaluation.rows),
        learning=_learning(evaluation.learning_curves, "Balanced accuracy", 0.5),
    )


def _masked(ids: Mapping[str, str], corpus: Path | None) -> dict[str, str]:
    """Mask the texts that have these ids. Only the corpus knows the writers of a thread."""
    if not (corpus and has_corpus(corpus)):
        mask = Mask(secrets.token_bytes())
        return {text: mask.text(text[:MAX_TEXT]) for text in ids}
    with open_store(corpus) as store:
        with store.database.read() as connection:
            posts = {post.id: post for post in blocks_by_id(connection, list(ids.values()))}
        mask = store.mask()

        def masked(text: str, id_: str) -> str:
            if not (post := posts.get(id_)):
                return mask.text(text)
            own = mask.within(post.thread_id, post.site)
            return own.text(text, post.site, post.lang, post.author)

        return {text: masked(text[:MAX_TEXT], id_) for text, id_ in ids.items()}


def _label_parts(evaluation: LabelEvaluation) -> dict[str, Any]:
    first, labels = evaluation.results[0], list(evaluation.labels)
    common = sorted(labels, key=lambda label: -evaluation.labels[label])[: len(COLOURS)]
    verdicts = {
        c: first.repeats[0].of_label(labels.index(c)) for c in common if evaluation.labels[c]
    }
    guessing = evaluation.baselines[-1].figures["macro_f1"].value
    has_matrix = not evaluation.multiple and len(labels) <= MAX_MATRIX
    return {
        "summary": label_tables.summary(evaluation),
        "comparison": label_tables.comparison(evaluation),
        "details": label_tables.details(evaluation),
        "matrix": label_tables.confusion(first).tolist() if has_matrix else None,
        "precision_recall": _precision_recall(verdicts, None),
        "learning": _learning(evaluation.learning_curves, "Macro F1", guessing),
    }


def _precision_recall(verdicts: Mapping[str, Predictions], guessing: float | None) -> Chart:
    def steps(found: Predictions) -> Series:
        ranking = found.ranking()
        recall = [0, *ranking.recall.tolist()]
        each = zip(recall, recall[1:], ranking.precision.tolist(), strict=False)
        return Series([point for start, end, at in each for point in ((start, at), (end, at))])

    series = {name: steps(found) for name, found in verdicts.items()}
    axes = share_axis("Recall"), share_axis("Precision")
    return Chart("Precision against recall", *axes, series, guessing)


def _learning(
    curves: Mapping[str, Sequence[CurvePoint]], measure: str, guessing: float | None
) -> Chart | None:
    def line(points: Sequence[CurvePoint]) -> Series:
        lows = [(p.rows, p.score.low) for p in points if p.score.low is not None]
        highs = [(p.rows, p.score.high) for p in reversed(points) if p.score.high is not None]
        return Series([(p.rows, p.score.value or 0) for p in points], [*lows, *highs], dots=True)

    series = {name: line(points) for name, points in curves.items() if points}
    if not (drawn := [point for each in series.values() for point in (*each.points, *each.band)]):
        return None
    across = log_axis("Training rows", (rows for rows, _ in drawn), at_values=True)
    up = share_axis(measure, min(guessing or 1, *(value for _, value in drawn)))
    return Chart(f"{measure} against the number of training rows", across, up, series, guessing)
