"""Commands that apply and describe models, and that measure a corpus as the papers do."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.filters import Filters, with_filters
from ugcmill.core.formats.files import write_text

app = typer.Typer()

ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or a shipped model such as ugc.")
]
TextOption = Annotated[str, typer.Option(metavar="NAME", help="The column with the text.")]
CategoryOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column by which each category has a model.")
]


@app.command()
def predict(
    model: ModelArgument,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A table with a text column, or - for stdin.")
    ],
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the terms that weigh most in each score.")
    ] = False,
    text_column: TextOption = "text",
    id_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column with the id.", show_default="id")
    ] = None,
    category_column: CategoryOption = None,
) -> None:
    """Label the texts of a table. Prints id, label, score and model as JSONL.

    Example: ugcmill predict ugc posts.csv --explain
    """
    from ugcmill.classify import predict as prediction

    predicted = prediction.predict(
        model,
        table,
        text_column=text_column,
        id_column=id_column,
        category_column=category_column,
        explain=explain,
    )
    for each in predicted.predictions:
        line: dict[str, Any] = {"id": each.id, "label": each.label, "score": each.score}
        line["model"] = each.model
        line |= {"cause": each.cause} if predicted.has_causes else {}
        line |= {"labels": each.labels, "scores": each.scores} if predicted.has_scores else {}
        show_json(line | {"terms": each.terms} if explain else line)
    for note in predicted.notes:
        say(note)


@app.command()
def relevance(
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE",
            help="With text, and article or parent_text.",
            show_default="the corpus",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, help="The least score that is relevant.", show_default="0.1"),
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Score how much each comment has to do with its story. Prints JSONL."""
    from ugcmill.models.relevance import relevance

    for each in relevance(table, corpus, threshold=threshold):
        show_json(asdict(each))


@app.command()
@with_filters
def statistics(
    filters: Filters,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page with the distributions.")
    ] = None,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Show posts per thread and per writer, and words per post."""
    from ugcmill.models.statistics import statistics_html, statistics_table

    found = opened(corpus).statistics(**filters)
    if as_json:
        show_json(list(map(asdict, found)))
    elif found:
        show(statistics_table(found).text())
    else:
        say("No post fits. Harvest or import some, or loosen the filters.")
    if html:
        write_page(html, statistics_html(found))
        say(f"Wrote {html}.")


def write_page(path: Path, page: str) -> None:
    """Write an HTML page, and any folder that it lies in."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, page)


@app.command()
def card(
    model: ModelArgument = "ugc",
    terms: Annotated[
        bool, typer.Option("--terms", help="List the terms that dft or dfpr kept.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Show a model's data, credit, licence and measured quality."""
    from ugcmill.classify.model_file import load_model
    from ugcmill.models.model_card import card_text, kept_terms

    loaded = load_model(model)
    if terms:
        show_json(kept_terms(loaded)) if as_json else show("\n".join(kept_terms(loaded)))
    elif as_json:
        show_json({"id": loaded.id} | asdict(loaded.card))
    else:
        show(card_text(loaded))
