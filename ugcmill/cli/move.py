"""The command that moves a corpus to another database."""

from typing import Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, say
from ugcmill.cli.progress import progress_bar
from ugcmill.cli.summaries import some

app = typer.Typer()


@app.command()
def move(
    database: Annotated[str, typer.Argument(help="postgresql://user@host/name, or sqlite.")],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Move the corpus to PostgreSQL, or back to SQLite. Stop `serve` first."""
    from ugcmill.workflows.move import move

    with progress_bar("Moving", "rows") as show:
        moved = move(corpus, database, show)
    say(f"Moved {some(moved.blocks, 'block')}, with pages, votes and scores, to {moved.to}.")
    say(f"The old copy stays in {moved.old_copy}. Delete it soon: `forget` does not reach it.")
