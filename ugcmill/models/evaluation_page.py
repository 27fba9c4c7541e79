"""An evaluation as one HTML file that needs nothing else."""

import secrets

from jinja2 import Environment, PackageLoader, StrictUndefined

from ugcmill.classify.evaluation import Evaluation
from ugcmill.core.privacy.mask import Mask
from ugcmill.models import evaluation_tables as tables
from ugcmill.models.charts import learning_chart, precision_recall_chart


def evaluation_html(evaluation: Evaluation) -> str:
    templates = Environment(
        loader=PackageLoader("ugcmill.report"), autoescape=True, undefined=StrictUndefined
    )
    curves = evaluation.learning_curves
    return templates.get_template("evaluation.html").render(
        evaluation=evaluation,
        summary=tables.summary(evaluation),
        about_intervals=tables.INTERVALS,
        comparison=tables.comparison(evaluation),
        intervals=tables.intervals(evaluation),
        breakdowns=tables.breakdowns(evaluation) + tables.sweeps(evaluation),
        precision_recall=precision_recall_chart(
            evaluation.results, evaluation.positives / evaluation.rows
        ),
        learning=learning_chart(curves) if curves else None,
        masked=Mask(secrets.token_bytes()).text,  # the page is for handing on
    )
