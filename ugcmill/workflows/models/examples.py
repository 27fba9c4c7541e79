"""Labelled texts from a table or a gold set, made ready for training and evaluation."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from ugcmill.classify.estimator import Examples, numbered
from ugcmill.classify.model import Card, Indices
from ugcmill.core.errors import UgcmillError
from ugcmill.storage.tables import column_key, read_table
from ugcmill.workflows.models.prediction import language, row_ids

GROUP_COLUMNS = ("group", "thread_id")
LENGTHS = {150: "under 150", 400: "150 to 399", 1000: "400 to 999", np.inf: "1,000 or more"}
MAX_SLICES = 30
LANGUAGE_SAMPLE = 5000  # rows of each label
MIN_LANGUAGE_ROWS = 5  # of each label, for a model to claim a language

_YES = {"ugc", "1", "true", "yes", "y", "positive", "ja", "wahr"}
_NO = re.compile(r"editorial|0|-1|false|no|n|negative|nein|falsch|none|other|(not|non|no)[ _-].+")


@dataclass(frozen=True, slots=True)
class Data:
    """Where labelled texts are: a table, or the name of a gold set in a corpus."""

    source: str | Path
    corpus: Path = Path("corpus")
    question: str | None = None  # of a gold set's codebook
    text_column: str = "text"
    label_column: str = "label"
    group_column: str | None = None
    positive: str | None = None  # the label that a high score means
    category_column: str | None = None  # with it, each category gets a model
    unlabelled: Path | None = None  # a table, for the methods that learn from removed posts
    causes: Path | None = None  # the rules by which they read causes


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    label: str
    group: str
    where: str  # for messages
    cells: Mapping[str, str]
    test: bool = False  # never trained on

    @property
    def lang(self) -> str:
        return language(self.cells.get("lang", ""), self.text)


@dataclass(frozen=True, slots=True)
class Labelled:
    name: str
    items: list[Item]
    positive: str
    negative: str
    grouped_by: str | None
    notes: list[str] = field(default_factory=list)

    def examples(self) -> Examples:
        return Examples(
            [item.text for item in self.items],
            np.array([item.label == self.positive for item in self.items], dtype=bool),
            numbered(item.group or hash(fingerprint(item.text)) for item in self.items),
        )

    def part(self, *, test: bool) -> "Labelled":
        """The test part, or the rest. It must hold both labels."""
        items = [item for item in self.items if item.test == test]
        for label, truth in ((self.positive, True), (self.negative, False)):
            if not any((item.label == self.positive) == truth for item in items):
                raise UgcmillError(
                    f"The {'test' if test else 'training'} part of {self.name} has only one "
                    f'class: no row is labelled "{label}". Label more rows.'
                )
        return replace(self, items=items)

    def languages(self) -> list[str]:
        """Those with enough rows of both labels; failing that, the language of the whole."""
        sides = [[i for i in self.items if (i.label == self.positive) == s] for s in (True, False)]
        sample = [item for side in sides for item in side[:: len(side) // LANGUAGE_SAMPLE + 1]]
        counts = Counter((item.lang, item.label == self.positive) for item in sample)
        met = {lang for lang, _ in counts if lang}
        known = {m for m in met if min(counts[m, True], counts[m, False]) >= MIN_LANGUAGE_ROWS}
        whole = language(self.items[0].lang, " ".join(item.text[:100] for item in sample))
        return sorted(known or {whole} - {""})

    def slices(self, column: str) -> dict[str, Indices]:
        """The rows with each value in a column. `lang` and `length` need no column."""
        key = {"language": "lang"}.get(column_key(column), column_key(column))
        columns = dict.fromkeys(name for item in self.items for name in item.cells)
        rows = defaultdict(list)
        for row, item in enumerate(self.items):
            if key == "length":
                value = next(name for limit, name in LENGTHS.items() if len(item.text) < limit)
            else:
                value = item.lang if key == "lang" else item.cells.get(key, "")
            rows[value or "(empty)"].append(row)
        if key == "length":
            return {name: np.array(rows[name]) for name in LENGTHS.values() if name in rows}
        if key != "lang" and key not in columns:
            raise UgcmillError(
                f'{self.name} has no column "{column}". '
                f"--by takes: {', '.join({'lang': None, 'length': None} | columns)}."
            )
        common = sorted(rows, key=lambda value: (-len(rows[value]), value))
        parts = {value: np.array(rows[value]) for value in common[:MAX_SLICES]}
        if rest := [row for value in common[MAX_SLICES:] for row in rows[value]]:
            parts["(others)"] = np.array(rest)
        return parts


@dataclass(frozen=True, slots=True)
class Rows:
    """Items as they were read."""

    name: str
    items: list[Item]
    grouped_by: str | None

    def labelled(self, positive: str | None, card: Card | None) -> Labelled:
        """Those with a text and a label. With a model's `card`, labels are matched to its own."""
        usable, notes = [item for item in self.items if item.text and item.label], []
        if skipped := len(self.items) - len(usable):
            total = len(self.items)
            notes.append(f"Left out {skipped:,} of {total:,} rows that lack a text or a label.")
        tested = {fingerprint(item.text) for item in usable if item.test}
        items = [i for i in usable if i.test or not tested or fingerprint(i.text) not in tested]
        if leaked := len(usable) - len(items):
            notes.append(f"Left out {leaked:,} training rows whose text is also in the test part.")
        sides = _sides(self.name, items, positive, card)
        return Labelled(self.name, items, *sides, self.grouped_by, notes)


def read_labelled(data: Data, *, card: Card | None = None, test: Path | None = None) -> Labelled:
    return read_rows(data, test).labelled(data.positive, card)


def read_rows(data: Data, test: Path | None, *, default_label: str | None = None) -> Rows:
    """`test` is a table that becomes the test part. A `default_label` stands in for the column."""
    name = str(data.source)
    is_file = Path(name).is_file() or Path(name).suffix or Path(name).name != name
    items, grouped_by = (
        _table_items(Path(name), data, default_label) if is_file else _gold_items(data)
    )
    if test:
        tested = [replace(item, test=True) for item in _table_items(test, data, default_label)[0]]
        items = [item for item in items if not item.test] + tested
        name = f"{name} and {test}"
    return Rows(name, items, grouped_by)


def means_yes(label: str) -> bool:
    return label in _YES - {"ugc"}


def means_no(label: str) -> bool:
    return bool(_NO.fullmatch(label))


def fingerprint(text: str) -> str:
    return " ".join(text.casefold().split())


def label_key(label: str) -> str:
    """A label however it was typed or saved: "UGC." is `ugc`, and "1.0" is `1`."""
    plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return re.sub(r"(?<=\d)[.,]0+$|\.$", "", plain)


def _table_items(
    path: Path, data: Data, default_label: str | None
) -> tuple[list[Item], str | None]:
    optional = default_label is not None and data.label_column == "label"
    named = [
        data.text_column,
        data.label_column * (not optional),
        data.group_column,
        data.category_column,
    ]
    table = read_table(path, [column for column in named if column])
    group = data.group_column or next(filter(table.has, GROUP_COLUMNS), None)
    label_of, labelled = cache(label_key), table.has(data.label_column)
    items = [
        Item(
            id=id,
            text=row[data.text_column],
            label=label_of(row[data.label_column]) if labelled else default_label or "",
            group=row[group] if group else "",
            where=table.where(row),
            cells=row.cells,
        )
        for id, row in zip(row_ids(table.rows), table.rows, strict=True)
    ]
    return items, group


def _gold_items(data: Data) -> tuple[list[Item], str | None]:
    from ugcmill.workflows.gold.studies import gold_examples  # a table needs no database

    name = str(data.source)
    if not data.corpus.is_dir():
        raise UgcmillError(
            f"There is no table {name}, and no corpus at {data.corpus} to hold a gold set of that "
            "name. Check the name, or give the folder with --corpus."
        )
    items = [
        Item(
            id=example.id,
            text=example.text,
            label=label_key(example.label),
            group=example.group or "",
            where=f"{name}, item {example.id}",
            cells={"lang": example.lang or "", "group": example.group or ""},
            test=example.test,
        )
        for example in gold_examples(data.corpus, name, data.question)
    ]
    return items, "group" if any(item.group for item in items) else None


def _sides(
    name: str, items: Sequence[Item], chosen: str | None, card: Card | None
) -> tuple[str, str]:
    """The positive label, and a name for all the others."""
    counts = Counter(item.label for item in items)
    labels = [label for label, _ in counts.most_common()]
    listed = ", ".join(f'"{label[:30]}" ({counts[label]:,})' for label in labels[:8])
    if not labels:
        raise UgcmillError(f"{name} has no row with both a text and a label. Label some rows.")
    if len(labels) == 1:
        raise UgcmillError(f"{name} has only one class: {listed}. Add rows with another label.")
    if chosen is None and len(labels) > 2:
        rarest = next(item for item in items if item.label == labels[-1])
        raise UgcmillError(
            f'{rarest.where}: "{rarest.label[:30]}" is one of {len(labels)} labels: {listed}. '
            "Correct the stray ones, or set one against the rest with --positive."
        )
    positive = label_key(chosen) if chosen else _likely_positive(labels, card)
    if positive not in labels:
        raise UgcmillError(
            f'{name} has no label "{positive}", only {listed}. Name one of them with --positive.'
        )
    others = [label for label in labels if label != positive]
    return positive, others[0] if len(others) == 1 else f"not {positive}"


def _likely_positive(labels: list[str], card: Card | None) -> str:
    """Of two labels, the commoner first."""
    common, rare = labels
    if card and card.positive in labels:
        return card.positive
    for label, other in ((rare, common), (common, rare)):
        plain = label in _YES or means_no(other)
        if plain and (card is None or card.negative == other or means_yes(label)):
            return label
    return card.positive if card else rare
