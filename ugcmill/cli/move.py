"""The command that moves a corpus to another database."""

import typer

app = typer.Typer()
