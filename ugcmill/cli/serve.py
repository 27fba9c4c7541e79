"""The `serve` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, opened, say, show
from ugcmill.cli.gold.raters import UrlOption

app = typer.Typer()


def _show_new_link(link: str) -> None:
    say("Every browser was signed out, and the link above no longer works. This is the new one:")
    show(link)
    sys.stdout.flush()


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="Where to listen. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    url: UrlOption = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Do the whole job in the browser: collect, read, report, review and rate.

    Prints the owner's link. A browser that has opened it stays signed in for 30 days.
    """
    from ugcmill.core.settings import FILE_NAME
    from ugcmill.corpus import open_corpus
    from ugcmill.web.server import listening

    # Within a corpus's own folder, a new one below it would be a mistake.
    open_corpus(corpus, create=corpus != DEFAULT_CORPUS or not Path(FILE_NAME).exists())
    with (
        opened(corpus).held_open() as held,
        listening(held, host, port, url, _show_new_link) as server,
    ):
        if server.exposed:
            say("Other machines can connect, without encryption. Use a network that you trust.")
        say("Open this link as the owner, and keep it to yourself. Ctrl-C stops the server.")
        show(server.owner_link)
        sys.stdout.flush()
        server.run()
