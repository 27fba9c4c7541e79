"""Commands that train, judge and apply models."""

import typer

app = typer.Typer()
