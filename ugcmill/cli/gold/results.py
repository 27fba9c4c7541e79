"""Commands that say what came of the votes."""

import csv
import io
import re
import sys
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import DEFAULT_CORPUS, CorpusOption, JsonOption, say, show, show_json
from ugcmill.cli.gold.sets import MethodOption, SetArgument, share_option
from ugcmill.core.errors import UsageError
from ugcmill.core.gold import Method, Part, VotingRules

if TYPE_CHECKING:
    from ugcmill.annotate.gold.vote_tables import VoteTable

app = typer.Typer()

_SOURCE = "A set's name, or a table with task, worker and label."
# Scripts join on these ids and labels, so -2 and -a8f stay; what could be a formula does not.
_FORMULA = re.compile(r"[=@＝＠]|[-+＋－].*[^\w .-]", re.DOTALL)


def _vote_table(source: str) -> "VoteTable | None":
    """The votes in the file of that name, unless it can only be the name of a set."""
    if re.fullmatch(r"[\w-]+", source) and not Path(source).is_file():
        return None
    from ugcmill.annotate.gold.vote_tables import read_votes

    table = read_votes(Path(source))
    for remark in table.remarks:
        say(remark)
    return table


@app.command()
def status(
    source: Annotated[str | None, typer.Argument(metavar="SET|VOTES", help=_SOURCE)] = None,
    all_votes: Annotated[
        bool, typer.Option("--all-votes", help="Agreement over more than each item's first votes.")
    ] = False,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Show progress, agreement and how each rater is doing."""
    from ugcmill.cli.gold.report import set_report, table_report

    if source and (table := _vote_table(source)):
        figures = table.agreement(None if all_votes else VotingRules().votes)
        if as_json:
            show_json(asdict(figures))
        else:
            show(table_report(table, figures, all_votes))
        return

    from ugcmill.annotate.gold.load import read_study, set_names
    from ugcmill.annotate.gold.status import status
    from ugcmill.storage.store import open_store

    with open_store(corpus) as opened:
        names = [source] if source else set_names(opened)
        found = [status(read_study(opened, name), all_votes) for name in names]
    if as_json:
        show_json(asdict(found[0]) if source else [asdict(one) for one in found])
    elif found:
        show("\n\n\n".join(map(set_report, found)))
    else:
        say("There are no gold sets yet. Make one with: ugcmill gold new NAME")


@app.command()
def resolve(
    source: Annotated[str, typer.Argument(metavar="SET|VOTES", help=_SOURCE)],
    method: MethodOption = None,
    threshold: Annotated[
        float | None,
        share_option("The consensus that a label needs.", "0.6; 0 for dawid-skene on a table"),
    ] = None,
    question: Annotated[
        str | None, typer.Option(help="Of a set's codebook.", show_default="the first")
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Print a label for each task as CSV. An unresolved task gets an empty one."""
    if table := _vote_table(source):
        if question:
            raise UsageError("A table of votes has one question. Leave --question out.")
        labels = table.labels(method or Method.MAJORITY, threshold)
    else:
        from ugcmill.annotate.gold.export import set_labels
        from ugcmill.storage.store import open_store

        with open_store(corpus) as opened:
            labels = set_labels(opened, source, question, method, threshold)
    show(_labels_csv(labels))
    say(f"Resolved {sum(map(bool, labels.values())):,} of {len(labels):,} tasks.")


def _labels_csv(labels: Mapping[str, str | None]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    for row in [("task", "label"), *labels.items()]:
        writer.writerow(f"'{cell}" if cell and _FORMULA.match(cell) else cell for cell in row)
    return stream.getvalue().removesuffix("\n")


@app.command()
def export(
    name: SetArgument,
    part: Annotated[
        Part | None, typer.Option("--format", help="What to export.", show_default="labels")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="A file.", show_default="stdout"),
    ] = None,
    folder: Annotated[
        Path | None, typer.Option(help="Write labels, votes, methods and codebook here.")
    ] = None,
    identify: Annotated[
        bool, typer.Option("--identify", help="Real names, and texts with nothing masked.")
    ] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Export labels, votes, methods or Label Studio tasks."""
    from ugcmill.annotate.gold.export import export, export_folder, write_text
    from ugcmill.annotate.gold.load import read_study, unlabelled
    from ugcmill.storage.store import open_store

    if folder and (part or output):
        raise UsageError("--folder writes all parts. Leave out --format and --output.")
    if output and output.suffix.lower() == ".xlsx":
        raise UsageError("Labels and votes are CSV, which Excel opens. End the name in .csv.")
    with open_store(corpus) as opened:
        if part in (None, Part.LABELS) and (note := unlabelled(read_study(opened, name))):
            say(note)
        if folder:
            files = export_folder(opened, name, folder, identify=identify)
            say(f"Wrote {', '.join(files)} to {folder}.")
            return
        text = export(opened, name, part or Part.LABELS, identify=identify)
    if output:
        write_text(output, text)
        say(f"Wrote {output}.")
    elif sys.stdout.isatty():
        show(text.replace("\r\n", "\n").rstrip("\n"))
    else:
        sys.stdout.write(text)
