"""Commands that make gold sets."""

import typer

app = typer.Typer()
