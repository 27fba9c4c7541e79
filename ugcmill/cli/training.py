"""The commands that train and evaluate models."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    corpus_flag,
    say,
    show,
    show_json,
)
from ugcmill.cli.models import CategoryOption, TextOption, write_page
from ugcmill.cli.progress import progress_bar
from ugcmill.cli.shared_options import shared
from ugcmill.core.formatting import shell_word

if TYPE_CHECKING:
    from ugcmill.classify.datasets.examples import Data
    from ugcmill.models.methods import MethodSettings

app = typer.Typer()

DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="TABLE|GOLD_SET", help="A table with text and label columns, or a gold set's name."
    ),
]
QuestionOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which question of a gold set's codebook.")
]
LabelOption = Annotated[str, typer.Option(metavar="NAME", help="The column with the label.")]
GroupOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Rows that agree in this column stay in one fold.",
        show_default="group or thread_id",
    ),
]
PositiveOption = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The label that a high score means, against all others."),
]
StartOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="Build on this model, such as ugc.",
        show_default="none; for pu, insult; for a review set, the reviewed model",
    ),
]
EmbeddingsOption = Annotated[
    bool, typer.Option("--embeddings", help="Add the multilingual sentence encoder.")
]
UnlabelledOption = Annotated[
    Path | None,
    typer.Option(
        metavar="TABLE", help="For pu and pull: ordinary posts.", show_default="the corpus"
    ),
]
CausesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For pu and pull: clusters and keywords, in TOML."),
]
CostOption = Annotated[
    float | None,
    typer.Option(
        min=0,
        max=1000,
        metavar="FACTOR",
        help="For the svm methods: what a miss costs beside a false alarm.",
    ),
]
PriorOption = Annotated[
    float | None, typer.Option(metavar="SHARE", help="For pnb: the share of positive posts.")
]
ValenceOption = Annotated[
    str | None, typer.Option(metavar="MODEL", help="For multistep: its model of valence.")
]


@dataclass(frozen=True, slots=True)
class TrainOptions:
    """What a method learns from, and how."""

    data: "Data"
    settings: "MethodSettings"
    start_from: str | None
    embeddings: bool


def _train_options(
    data: DataArgument,
    start_from: StartOption = None,
    embeddings: EmbeddingsOption = False,
    positive: PositiveOption = None,
    text_column: TextOption = "text",
    label_column: LabelOption = "label",
    group_column: GroupOption = None,
    category_column: CategoryOption = None,
    unlabelled: UnlabelledOption = None,
    causes: CausesOption = None,
    cost_factor: CostOption = None,
    prior: PriorOption = None,
    valence: ValenceOption = None,
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A method's parameter, such as min_df=0.05."
        ),
    ] = None,
    question: QuestionOption = None,
    model_votes: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Also train on this language model's votes in a gold set."
        ),
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> TrainOptions:
    from ugcmill.classify.datasets.examples import Data
    from ugcmill.models.methods import MethodSettings
    from ugcmill.models.parameters import read_parameters

    columns = (text_column, label_column, group_column)
    source = Data(
        data, corpus, question, *columns, positive, category_column, unlabelled, causes, model_votes
    )
    return TrainOptions(
        source,
        MethodSettings(cost_factor, prior, valence, read_parameters(parameters or [])),
        start_from,
        embeddings,
    )


@app.command()
@shared("options", _train_options)
def train(
    method: Annotated[
        str,
        typer.Argument(
            metavar="METHOD",
            help="text for any labels; ugc, insult, pu or valence; or a paper's, such as dfpr.",
        ),
    ],
    options: TrainOptions,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="File to write.")],
    licence: Annotated[str, typer.Option(metavar="TEXT", help="For the model's card.")] = "",
) -> None:
    """Train a model on labelled texts.

    Example: ugcmill train text labels.csv --output corpus/models/topic.model
    """
    from ugcmill.classify.model import Role
    from ugcmill.models import train as training
    from ugcmill.models.model_card import card_text

    trained = training.train(
        method,
        options.data,
        output,
        start_from=options.start_from,
        embeddings=options.embeddings,
        licence=licence,
        settings=options.settings,
    )
    say(card_text(trained.model, brief=True))
    step = f"predict {shell_word(output)} TABLE"
    if trained.model.card.role == Role.MODERATION or method == "text":
        step = f"annotate {shell_word(output)}{corpus_flag(options.data.corpus)}"
    say("\n".join(["", *trained.notes, f"Next: ugcmill {step}"]))


@app.command()
@shared("options", _train_options)
def evaluate(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="METHOD|MODEL",
            help="A method or a model; several with commas; or paper, for its four experiments.",
        ),
    ],
    options: TrainOptions,
    folds: Annotated[
        int | None,
        typer.Option(
            min=2,
            help="Folds of cross-validation.",
            show_default="10; a 60/40 split for pu and pull",
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(min=1, help="Rounds of it.", show_default="3, or 1 above 2,000 rows"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For drawing the folds.")] = 0,
    test: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="A frozen test set, in place of folds.")
    ] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="By ugc, mean the shipped model and not the method.")
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Also by lang, length or any column. Repeatable."),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with curves and mistakes.")
    ] = None,
    cost_sweep: Annotated[
        bool,
        typer.Option("--cost-sweep", help="For svm-... and multistep: cost factors from 0 to 9.9."),
    ] = False,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also train on fewer and fewer rows.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Measure a method or a model on labelled texts.

    A method is trained and tested in folds; a model is tested as it is.

    Example: ugcmill evaluate ugc,dfpr labels.csv --by lang --html report.html
    """
    from ugcmill.classify.datasets.splits import CvSpec
    from ugcmill.classify.label_evaluation import LabelEvaluation
    from ugcmill.models import evaluate as evaluation
    from ugcmill.models import evaluation_tables, label_tables

    with progress_bar("Evaluating", "steps") as bar:
        found = evaluation.evaluate(
            subject,
            options.data,
            CvSpec(folds, repeats, seed, test),
            by=by or [],
            shipped=shipped,
            start_from=options.start_from,
            embeddings=options.embeddings,
            settings=options.settings,
            cost_sweep=cost_sweep,
            learning_curves=learning_curve or html is not None,
            sweep_sizes=learning_curve,
            progress=bar,
        )
    if html:
        from ugcmill.models.evaluation_page import evaluation_html

        corpus = None if options.data.is_table else options.data.corpus
        write_page(html, evaluation_html(found, corpus))
    tables = label_tables if isinstance(found, LabelEvaluation) else evaluation_tables
    if as_json:
        show_json(tables.evaluation_data(found))
    else:
        show(tables.evaluation_text(found))
    for note in [*found.notes, f"Wrote {html}."] if html else found.notes:
        say(note)
