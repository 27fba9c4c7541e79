"""The `gold` commands."""

import typer

from ugcmill.cli.gold import raters, results, sets
from ugcmill.cli.help import Menu, add_section

gold = typer.Typer(
    cls=Menu,
    help="Have people rate texts, and turn their votes into labels.",
    no_args_is_help=True,
)
add_section(gold, "Sets", sets.app)
add_section(gold, "Raters", raters.app)
add_section(gold, "Results", results.app)
app = typer.Typer()
app.add_typer(gold, name="gold")
