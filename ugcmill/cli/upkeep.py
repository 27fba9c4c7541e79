"""Commands that keep a corpus going."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ugcmill.cli.console import (
    DEFAULT_CORPUS,
    CorpusOption,
    JsonOption,
    opened,
    say,
    show,
    show_json,
)
from ugcmill.cli.harvest import run_harvest
from ugcmill.cli.progress import progress_bar
from ugcmill.cli.report import announce
from ugcmill.cli.summaries import SHOWN_SITES
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.text_table import table
from ugcmill.core.formatting import pluralise

if TYPE_CHECKING:
    from ugcmill.corpus import Corpus
    from ugcmill.export.write import Exported
    from ugcmill.storage.posts.forget import ErasurePlan

app = typer.Typer()


@app.command()
def schedule(
    cron: Annotated[
        str | None, typer.Argument(help='In your time zone. "0 6 * * 1" is Mondays at 6:00.')
    ] = None,
    crontab: Annotated[bool, typer.Option("--crontab", help="Print a line for cron.")] = False,
    once: Annotated[bool, typer.Option("--now", help="Run once, at once.")] = False,
    test_alerts: Annotated[
        bool, typer.Option("--test-alerts", help="Only send each alert a test message.")
    ] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Harvest, annotate, export and report, again and again. corpus.toml lists the files."""
    from ugcmill.upkeep.alerts import Alerts
    from ugcmill.upkeep.post_harvest import check_deliveries
    from ugcmill.upkeep.schedule import crontab_line, due_times

    if test_alerts:
        say(f"Sent {pluralise(Alerts(corpus).send_test(), 'test message')}.")
        return
    if once == bool(cron) or (once and crontab):
        raise UsageError('Give either a schedule, such as "0 6 * * 1", or --now.')
    alerts = Alerts(corpus)
    if not cron:
        with alerts.watching():
            check_deliveries(corpus)
            _run_once(opened(corpus))
        return
    check_deliveries(corpus)
    if crontab:
        show(crontab_line(cron, corpus))
    else:
        for _ in due_times(cron, corpus, say):
            # A process for each run: Scrapy starts once, and a crash ends only that run.
            if (state := opened(corpus).start("schedule", now=True).wait(say)) != "done":
                say(f"That run ended as {state}. The schedule goes on.")
            if state == "killed":  # so it could not say so itself
                alerts.send_failure("The run was killed, perhaps for lack of memory.")


def _run_once(corpus: "Corpus") -> None:
    def exported(done: "Exported", path: Path) -> None:
        say(f"Wrote {pluralise(done.blocks, 'block')} to {path}.")

    result = run_harvest(corpus)
    if sent := corpus.deliver(exported, announce):
        say(f"Sent {pluralise(sent, 'alert')}.")
    if result.problems:
        raise UgcmillError(" ".join(result.problems))


@app.command()
def forget(
    author: Annotated[str | None, typer.Option(help="A name, or its pseudonym.")] = None,
    site: Annotated[str | None, typer.Option(help="A site, as `status` names it.")] = None,
    url: Annotated[str | None, typer.Option(help="Any page of a thread: all of it goes.")] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="90d, 6mo, 2y, or a date.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Remove the blocks that fit all given options, for good. It first shows what will go."""

    def agree(plan: "ErasurePlan") -> bool:
        say(
            f"This removes {pluralise(sum(plan.sites.values()), 'block')}, "
            f"{pluralise(plan.raw_pages, 'raw page')} "
            f"and {pluralise(plan.gold_items, 'gold item')}."
        )
        largest = sorted(plan.sites.items(), key=lambda item: -item[1])[:SHOWN_SITES]
        for line in (*table(largest), *(f'  "{" ".join(t.split())[:80]}"' for t in plan.examples)):
            say(line)
        if plan.previews:
            say(f"That includes {pluralise(plan.previews, 'preview')} of them on other pages.")
        for copy in plan.old_copies:
            say(f"The same is removed from the old copy in {copy}.")
        return yes or (sys.stdin.isatty() and typer.confirm("Go on?", err=True))

    plan = opened(corpus).forget(
        author=author, site=site, url=url, older_than=older_than, confirm=agree
    )
    if not plan:
        raise UgcmillError("Nothing was removed. To remove it without a question, add --yes.")
    if not plan.sites and (author or site or url):
        raise UgcmillError(
            "No stored block fits that, so check the spelling. If it is right, there is no more to "
            "do: later harvests will leave it out."
        )
    say("Forgotten, and kept out of later harvests.")
    say("Earlier exports, reports and backups may still hold it.")
    if plan.files:
        say("Check these in the corpus folder, and edit, delete or rewrite those that do:")
        say("\n".join(f"  {path}" for path in plan.files))


@app.command()
def doctor(
    offline: Annotated[bool, typer.Option("--offline", help="Ask no search service.")] = False,
    as_json: JsonOption = False,
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Check settings, database, models, extras and search services."""
    findings = []
    for finding in opened(corpus).doctor(offline):
        findings.append(finding)
        if not as_json:
            show(f"{finding.state:7}{finding.subject}: {finding.detail}")
    if as_json:
        show_json(list(map(asdict, findings)))
    if any(finding.state == "failed" for finding in findings):
        raise typer.Exit(1)


@app.command()
def move(
    database: Annotated[str, typer.Argument(help="postgresql://user@host/name, or sqlite.")],
    corpus: CorpusOption = DEFAULT_CORPUS,
) -> None:
    """Move the corpus to PostgreSQL, or back to SQLite."""
    with progress_bar("Moving", "rows") as report:
        moved = opened(corpus).move(database, report)
    say(f"Moved {pluralise(moved.blocks, 'block')}, with pages, votes and scores, to {moved.to}.")
    say(f"The old copy stays in {moved.old_copy}.")
    say("Check the corpus with `ugcmill status`, and then delete that copy.")
