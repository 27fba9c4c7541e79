"""Commands that say what came of the votes."""

import csv
import io
import re
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    corpus_flag,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.gold.sets import MethodOption, SetArgument, share_option
from ugcmill.core.errors import UsageError
from ugcmill.core.formats.files import write_text
from ugcmill.core.formatting import pluralise, shell_word
from ugcmill.core.gold import LABEL_SEPARATOR, Method, Part, VotingRules

if TYPE_CHECKING:
    from ugcmill.annotate.gold.vote_tables import VoteTable

app = typer.Typer()

_SOURCE = "A set's name, or a table with task, worker and label."
# Scripts join on these ids and labels, so -2 and -a8f stay; what could be a formula does not.
_FORMULA = re.compile(r"[=@＝＠]|[-+＋－].*[^\w .-]", re.DOTALL)


def _vote_table(source: str) -> "VoteTable | None":
    """Read the votes in the file of that name, unless it can only be the name of a set."""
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

    gold = opened(corpus).gold
    found = [gold.status(name, all_votes) for name in ([source] if source else gold.names())]
    if as_json:
        show_json(asdict(found[0]) if source else [asdict(one) for one in found])
    elif found:
        show("\n\n\n".join(map(set_report, found)))
    else:
        say("There are no gold sets yet. Make one with: ugcmill gold new NAME")


@app.command()
def adjudicate(
    name: SetArgument,
    item: Annotated[str | None, typer.Argument(metavar="ITEM", help="Its id or code.")] = None,
    answers: Annotated[
        list[str] | None,
        typer.Argument(metavar="LABEL...", help="A label, or QUESTION=LABEL for each question."),
    ] = None,
    leave_out: Annotated[bool, typer.Option("--leave-out", help="Give it no label.")] = False,
    reopen: Annotated[bool, typer.Option("--reopen", help="Take its decision back.")] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the ties to .xlsx or .csv."),
    ] = None,
    sheet: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Take decisions from that sheet.")
    ] = None,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """List the ties, and settle them one by one or in a spreadsheet.

    Example: ugcmill gold adjudicate pilot 4f2a9c editorial
    """
    from ugcmill.cli.gold.report import case_report

    gold, ways = opened(corpus).gold, [bool(answers), leave_out, reopen]
    if sum(ways) != bool(item) or sum(map(bool, (item, output, sheet))) > 1:
        raise UsageError(
            "Give an ITEM with a label, --leave-out or --reopen; or --output; or --from."
        )
    if output:
        rows = pluralise(gold.write_disputes(name, output), "tie")
        back = f"ugcmill gold adjudicate {name} --from {shell_word(output)}{corpus_flag(corpus)}"
        say(f"Wrote {rows} to {output}. Once filled in: {back}")
        return
    if sheet:
        say(f"New decisions: {gold.import_decisions(name, sheet):,}.")
    elif item:
        questions = [question.name for question in gold.study(name).codebook.questions]
        gold.adjudicate(name, item, None if reopen else _answers(answers or [], questions))
    else:
        study = gold.study(name)
        for case in gold.cases(study, "disputed"):
            show(case_report(study, case))
    say(f"Still disputed: {sum(each.state == 'disputed' for each in gold.study(name).outcomes):,}.")


def _answers(typed: Sequence[str], questions: Sequence[str]) -> dict[str, str]:
    """Read typed labels. A bare one answers the first question, and several are several choices."""
    given = defaultdict(list)
    for word in typed:
        name, has_name, label = word.partition("=")
        is_named = has_name and name.isidentifier()
        given[name if is_named else questions[0]].append(label if is_named else word)
    return {name: LABEL_SEPARATOR.join(labels) for name, labels in given.items()}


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
        labels = opened(corpus).gold.labels(source, question, method, threshold)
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
    from ugcmill.annotate.gold.load import unlabelled

    if folder and (part or output):
        raise UsageError("--folder writes all parts. Leave out --format and --output.")
    if output and output.suffix.lower() == ".xlsx":
        raise UsageError("Labels and votes are CSV, which Excel opens. End the name in .csv.")
    gold = opened(corpus, identify).gold
    if part in (None, Part.LABELS) and (note := unlabelled(gold.study(name))):
        say(note)
    if folder:
        say(f"Wrote {', '.join(gold.export_folder(name, folder))} to {folder}.")
        return
    text = gold.export(name, part or Part.LABELS)
    if output:
        write_text(output, text)
        say(f"Wrote {output}.")
    elif sys.stdout.isatty():
        show(text.replace("\r\n", "\n").rstrip("\n"))
    else:
        sys.stdout.write(text)
