"""A command's progress: a bar on a terminal, and a record for a job."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# What the running command last reported, as the fields of `JobProgress`. A job passes it on.
latest: tuple[object, ...] = ()


@contextmanager
def progress_bar(verb: str, unit: str) -> Iterator[Callable[..., None]]:
    """Give a function of the number done, the number in all, and perhaps a note."""

    def remember(done: int, total: int | None, note: str = "") -> None:
        global latest
        latest = (verb, done, total, unit, note)

    if not sys.stderr.isatty():
        yield remember
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (
        verb,
        BarColumn(),
        MofNCompleteColumn(),
        unit,
        TimeElapsedColumn(),
        "{task.description}",
    )
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)

    def update(done: int, total: int | None, note: str = "") -> None:
        bar.start()  # not before there is progress, so that earlier messages stand alone
        bar.update(task, completed=done, total=total, description=note)

    try:
        yield update
    finally:
        bar.stop()
