"""The tour."""

from pathlib import Path

import typer

from ugcmill.cli.console import CorpusOption, corpus_flag, opened, say
from ugcmill.cli.harvest import run_harvest
from ugcmill.cli.report import DEFAULT_REPORT, announce
from ugcmill.core.formats.text_table import table

app = typer.Typer()


@app.command()
def demo(corpus: CorpusOption = Path("demo-corpus")) -> None:
    """Try ugcmill offline, on a small bundled web."""
    from ugcmill.demo import demo_options, examples

    with demo_options(corpus) as options:
        say("A small made-up web is running on this machine. Nothing leaves it.")
        run_harvest(opened(corpus), **options)
    say("\nSome of what people wrote:")
    for block in examples(opened(corpus)):
        stars = f", {block.rating:g} of 5" if block.rating else ""
        say(f"  {block.site} ({block.kind}{stars}): {' '.join(block.own_text.split())[:100]}...")
    say()
    path, flag = corpus / DEFAULT_REPORT, corpus_flag(corpus)
    announce(opened(corpus).report(path), path)
    say(f"Open it in your browser: {path.resolve().as_uri()}")
    steps = {
        "To read on:": [
            (f"ugcmill serve{flag}", "the report and its posts, in the web app"),
            (f"ugcmill search{flag} charger --valence negative", "find the complaints"),
            (f"ugcmill export{flag} -o posts.csv", "the posts, for Excel"),
        ],
        "To try rating:": [
            (f"ugcmill gold new trial{flag} --codebook valence --size 10", "draw ten posts"),
            (f"ugcmill gold invite trial Me{flag}", "get your link"),
            (f"ugcmill serve{flag}", "then open that link"),
        ],
    }
    for heading, rows in steps.items():
        say("\n".join(["", heading, *table(rows)]))
    say('\nOn the real web: ugcmill harvest "battery life"')
