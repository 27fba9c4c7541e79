"""Votes that come back in files: raters' sheets, tables of votes and Label Studio exports."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ugcmill.annotate.gold import label_studio
from ugcmill.annotate.gold.codebook import Codebook
from ugcmill.annotate.gold.load import find_set, load_study
from ugcmill.annotate.gold.queue import MAX_NOTE
from ugcmill.annotate.gold.raters import add_rater, as_person, name_key, pseudonym
from ugcmill.annotate.gold.recount import is_final, recount_all, set_standing, should_bar
from ugcmill.annotate.gold.sets import typed_answers
from ugcmill.annotate.gold.study import Study
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import truth
from ugcmill.core.formats.tables import Table, read_table
from ugcmill.core.gold import Channel, Item, Rater, Standing, Vote
from ugcmill.core.privacy.mask import Mask
from ugcmill.core.text.digests import text_digest
from ugcmill.storage.database import Connection
from ugcmill.storage.gold import leases, sets, votes
from ugcmill.storage.store import Store

MAX_NAMED = 10  # bad rows in a message


@dataclass(frozen=True, slots=True)
class Imported:
    added: int
    changed: int
    unchanged: int
    blank: int  # rows that nobody filled in
    new_raters: list[str]
    barred: list[str]  # by this import

    @property
    def summary(self) -> str:
        """Say what became of the rows."""
        return (
            f"Votes: {self.added:,} added, {self.changed:,} changed, "
            f"{self.unchanged:,} already there. Rows left blank: {self.blank:,}."
        )


@dataclass(frozen=True, slots=True)
class _Entry:
    """What may be a vote, as the file has it."""

    where: str
    item: str  # its code or id
    rater: str
    typed: Mapping[str, str]
    note: str = ""
    text: str = ""  # finds the item where the file has no id of ours
    seconds: float | None = None
    channel: Channel = Channel.TABLE


def import_votes(
    corpus: Store, name: str, paths: Sequence[Path], rater: str | None = None
) -> Imported:
    """Take all votes of the files or none. `rater` says whose they are, if all are one person's."""
    tables = [read_item_table(path) for path in paths]
    mask = corpus.mask()
    with corpus.database.write() as connection:
        study = load_study(connection, find_set(connection, name))
        importer = _Importer(connection, study, mask)
        for table in tables:
            entries = list(_entries(table, study.codebook, importer.problems))
            if rater and len({name_key(entry.rater) for entry in entries} - {""}) > 1:
                raise UgcmillError(f"{table.path} has several raters' votes. Leave --rater out.")
            for entry in entries:
                importer.take(replace(entry, rater=rater or entry.rater))
        if importer.problems:
            raise UgcmillError(_refusal(importer.problems))
        return importer.store()


def read_item_table(path: Path) -> Table:
    """Read a table with a column that names the item, in any of the forms that we take."""
    problems = []
    for column in ("item", "task", "annotations", "id"):
        try:
            return read_table(path, [column])
        except UgcmillError as error:
            problems.append(error)
    raise next((error for error in problems if "has no column" not in str(error)), problems[0])


def _entries(table: Table, codebook: Codebook, problems: list[str]) -> Iterator[_Entry]:
    if table.has("annotations") and table.has("data"):
        yield from _label_studio_entries(table, codebook, problems)
        return
    first = codebook.questions[0].name
    if not (table.has(first) or table.has("label")):
        raise UgcmillError(f'{table.path} has no column "{first}" or "label". Add the answers.')
    for row in table.rows:
        if truth(row["counted"]) is False:  # in our export, a model's or a barred rater's vote
            continue
        annotator = row["annotator"]  # in Label Studio's CSV and JSON-MIN
        yield _Entry(
            table.where(row),
            row["item"] or row["task"] or ("" if annotator else row["id"]),  # not its numbering
            row["rater"] or row["worker"] or (annotator and label_studio.rater_name(annotator)),
            typed_answers(row, codebook),
            row["note"],
            text=row["text"] if annotator and not row["item"] else "",
            channel=Channel.LABEL_STUDIO if annotator else Channel.TABLE,
        )


def _label_studio_entries(
    table: Table, codebook: Codebook, problems: list[str]
) -> Iterator[_Entry]:
    for number, row in enumerate(table.rows, 1):
        where = f"{table.path}, task {row['id'] or number}"
        try:
            task = label_studio.read_task(
                json.loads(row["data"] or "{}"), json.loads(row["annotations"] or "[]"), codebook
            )
        except ValueError as error:
            problems.append(f"{where}: {error}")
            continue
        except RecursionError:
            problems.append(f"{where}: it is nested too deeply; export as JSON again")
            continue
        for rater, typed, note, seconds in task.annotations:
            yield _Entry(
                where, task.item, rater, typed, note, task.text, seconds, Channel.LABEL_STUDIO
            )


class _Importer:
    """Checks entries one by one, so that all bad rows can be named at once."""

    def __init__(self, connection: Connection, study: Study, mask: Mask) -> None:
        self.connection, self.study = connection, study
        self.problems: list[str] = []
        self.blank: list[_Entry] = []
        self.taken: dict[tuple[str, int], tuple[Vote, Item, str]] = {}
        self.items = {key: i for i in study.items for key in (i.digest, i.id, i.code)}
        # By pseudonym too, so that our own export comes back as the same raters.
        self.raters = {
            key: r for r in study.raters for key in (pseudonym(r.name, mask), name_key(r.name))
        }

    def take(self, entry: _Entry) -> None:
        if not (any(entry.typed.values()) or entry.note):
            self.blank.append(entry)
            return
        try:
            item, rater = self._item(entry), self._rater(entry)
            answers = {}
            if any(entry.typed.values()):  # a note alone is a skip
                # Label Studio can keep the answer to a question that it has hidden again.
                strict = entry.channel != Channel.LABEL_STUDIO
                answers = self.study.codebook.read(entry.typed, strict=strict)
            note = entry.note[:MAX_NOTE].encode(errors="replace").decode()  # half an emoji
            vote = Vote(item.code, rater.id, answers, note, entry.seconds, entry.channel)
            first, _, where = self.taken.setdefault(
                (item.code, rater.id), (vote, item, entry.where)
            )
            if first.answers != answers:
                raise ValueError(f"{rater.name} answered this item otherwise in {where}; keep one")
        except (ValueError, UgcmillError) as error:
            self.problems.append(f"{entry.where}: {str(error).removesuffix('.')}")

    def _item(self, entry: _Entry) -> Item:
        by_text = entry.text and self.items.get(text_digest(entry.text))
        item = by_text or self.items.get(entry.item) or self.items.get(entry.item.removeprefix("'"))
        if not item:
            raise ValueError(
                f'"{self.study.gold_set.name}" has no item "{entry.item[:40]}"; '
                "restore the cell, or name the set that it is from"
            )
        return item

    def _rater(self, entry: _Entry) -> Rater:
        if not entry.rater:
            raise ValueError("no rater is named; fill in the rater column, or give --rater")
        name = entry.rater.removeprefix("'")
        if name_key(name) not in self.raters:
            self.raters[name_key(name)] = add_rater(self.connection, self.study.gold_set, name)
        return as_person(self.raters[name_key(name)])

    def store(self) -> Imported:
        connection, gold_set = self.connection, self.study.gold_set
        stored = {(vote.item, vote.rater): vote for vote in self.study.votes}
        tally: Counter[str] = Counter()
        fresh = []
        for key, (vote, item, _) in self.taken.items():
            old = stored.get(key)
            if old and (not _says_more(vote, old) or is_final(old, item, gold_set)):
                tally["unchanged"] += 1
            else:
                tally["changed" if old else "added"] += 1
                fresh.append(vote)
        votes.save_votes(connection, fresh)
        leases.release_items(connection, list(self._unanswered()))
        raters = sets.raters_of(connection, gold_set)
        tested = {vote.rater for vote in fresh if vote.item in self.study.keys}
        barred = [r for r in raters if r.id in tested and should_bar(connection, gold_set, r)]
        for rater in barred:
            set_standing(connection, rater, Standing.BARRED)
        recount_all(connection, gold_set)
        return Imported(
            tally["added"],
            tally["changed"],
            tally["unchanged"],
            len(self.blank),
            new_raters=[rater.name for rater in raters if rater.id not in self.study.names],
            barred=[rater.name for rater in barred],
        )

    def _unanswered(self) -> Iterator[tuple[str, int]]:
        """List the item and rater of each empty row, so that others need not wait for it."""
        for entry in self.blank:
            rater = self.raters.get(name_key(entry.rater.removeprefix("'")))
            if rater and (item := self.items.get(entry.item)):
                yield item.code, rater.id


def _says_more(new: Vote, old: Vote) -> bool:
    """Say whether a vote has another answer, or a first note. A note never replaces an answer."""
    return bool(new.note and not old.note if new.answers == old.answers else new.answers)


def _refusal(problems: Sequence[str]) -> str:
    if len(problems) == 1:
        return f"{problems[0]}. Nothing was imported."
    lines = [f"Nothing was imported. Fix these {len(problems):,} rows:", *problems[:MAX_NAMED]]
    if len(problems) > MAX_NAMED:
        lines.append(f"and {len(problems) - MAX_NAMED:,} more")
    return "\n  ".join(lines)
