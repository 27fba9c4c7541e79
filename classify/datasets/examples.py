"""Labelled texts, ready for training and evaluation."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from pathlib import Path
from typing import Self

import numpy as np

from ugcmill.classify.datasets.cells import language
from ugcmill.classify.estimator import NO_SIDE_LABELS, Examples, LabelMatrix, SideLabels
from ugcmill.classify.folds import numbered
from ugcmill.classify.model import Flags, Indices, Source
from ugcmill.core.annotations import Post
from ugcmill.core.errors import UgcmillError
from ugcmill.core.formats.cells import column_key
from ugcmill.core.gold import REVIEW_PREFIX, listed_labels

LENGTHS = {150: "under 150", 400: "150 to 399", 1000: "400 to 999", np.inf: "1,000 or more"}
MAX_SLICES = 30
LANGUAGE_SAMPLE = 5000  # rows of each label
MIN_LANGUAGE_ROWS = 5  # of each label, for a model to claim a language


class DataKind(IntEnum):
    """What a method learns from. It can also do with the rows of a later kind."""

    LABELS = auto()
    REMOVALS = auto()
    REVIEWS = auto()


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
    model_votes: str | None = None  # a language model whose votes label the rest of a gold set

    @property
    def is_table(self) -> bool:
        path = Path(self.source)
        return path.is_file() or bool(path.suffix) or path.name != str(self.source)

    @property
    def reviewed(self) -> str | None:
        """For a set of a moderator's decisions, the name of the model that they are about."""
        name = str(self.source)
        is_review = name.startswith(REVIEW_PREFIX) and not self.is_table
        return name.removeprefix(REVIEW_PREFIX) if is_review else None


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    label: str
    group: str
    where: str  # for messages
    cells: Mapping[str, str]
    test: bool = False  # reserved for evaluation
    train_ok: bool = True
    context: Post | None = None  # most rows have none, and a plain text takes less memory
    known: SideLabels = NO_SIDE_LABELS
    by_model: bool = False  # a language model gave the label, so it may train but never test

    @property
    def trainable(self) -> bool:
        return self.train_ok and not self.test

    @property
    def lang(self) -> str:
        return language(self.cells.get("lang", ""), self.text)


@dataclass(frozen=True, slots=True)
class Labelled:
    """Rows with a text and a label. One label is the positive one, against all others."""

    name: str
    items: list[Item]
    positive: str
    negative: str
    grouped_by: str | None
    notes: list[str] = field(default_factory=list)
    tag: str | None = None  # the name that the data gives its labels
    causes: dict[str, int] = field(default_factory=dict)  # removed posts by their stated cause
    unlabelled_from: str = ""  # the table or corpus that some of the rows come from

    def examples(self) -> Examples:
        """Give the rows as an estimator takes them."""
        has_context = any(item.context for item in self.items)
        return Examples(
            [item.text for item in self.items],
            np.array([item.label == self.positive for item in self.items], dtype=bool),
            self.groups(),
            [item.context or Post(item.text) for item in self.items] if has_context else None,
            [item.known for item in self.items],
        )

    def groups(self) -> Indices:
        """Number the rows, alike for those that must stay in one fold."""
        return numbered(item.group or hash(fingerprint(item.text)) for item in self.items)

    @property
    def source(self) -> Source:
        by_model = sum(item.by_model for item in self.items)
        credits = [f"{by_model:,} model-labelled"] if by_model else []
        if self.unlabelled_from:
            credits.append(f"counting the unlabelled posts of {self.unlabelled_from}")
        return Source(Path(self.name).name, len(self.items), "; ".join(credits))

    @property
    def scoring_description(self) -> str:
        """How a trained model is tested on these rows, in words."""
        return f"scoring {'the frozen test set' if self.frozen else 'every row, with no training'}"

    def tested(self, rows: Indices | None = None) -> Self:
        """Keep these rows, or else those on which a trained model is tested."""
        if rows is not None:
            return replace(self, items=[self.items[row] for row in rows])
        by_people = [item for item in self.items if not item.by_model]
        return self.reserved() if self.frozen else replace(self, items=by_people)

    @property
    def frozen(self) -> bool:
        return any(item.test for item in self.items)

    def training(self) -> Self:
        """Give the rows that may be trained on. They must hold both labels."""
        part = replace(self, items=[item for item in self.items if item.trainable])
        if label := part.missing_label():
            lacking = f'row labelled "{label}"' if part.items else "row"
            raise UgcmillError(
                f"{self.name} has no {lacking} to train on: each has test set to true or train_ok "
                "set to false. Label other rows, or evaluate a trained model (see --shipped)."
            )
        return part

    def reserved(self) -> Self:
        """Give the rows of the test part."""
        return replace(self, items=[item for item in self.items if item.test])

    def missing_label(self) -> str | None:
        """Name a label that no row has, if there is one."""
        met = {item.label == self.positive for item in self.items}
        return self.positive if True not in met else self.negative if False not in met else None

    def languages(self) -> list[str]:
        """List the languages with enough rows of both labels, or else that of the whole."""
        sides = [[i for i in self.items if (i.label == self.positive) == s] for s in (True, False)]
        sample = [item for side in sides for item in side[:: len(side) // LANGUAGE_SAMPLE + 1]]
        counts = Counter((item.lang, item.label == self.positive) for item in sample)
        met = {lang for lang, _ in counts if lang}
        known = {m for m in met if min(counts[m, True], counts[m, False]) >= MIN_LANGUAGE_ROWS}
        whole = language(self.items[0].lang, " ".join(item.text[:100] for item in sample))
        return sorted(known or {whole} - {""})

    def slices(self, column: str, category_column: str | None = None) -> dict[str, Indices]:
        """Give the rows with each value in a column. `lang` and `length` need no column."""
        key = {"language": "lang"}.get(column_key(column), column_key(column))
        columns = dict.fromkeys(name for item in self.items for name in item.cells)
        rows = defaultdict(list)
        for row, item in enumerate(self.items):
            if key == "length":
                values = [next(name for limit, name in LENGTHS.items() if len(item.text) < limit)]
            elif key == column_key(category_column or "category"):  # it counts in each of them
                values = list(item.context.categories if item.context else ())
            else:
                values = [item.lang if key == "lang" else item.cells.get(key, "")]
            for value in values or [""]:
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
class ManyLabelled(Labelled):
    """Rows with three or more labels, or several a text. No label is the positive one."""

    labels: tuple[str, ...] = ()
    multiple: bool = False  # an item's label then lists its labels

    def matrix(self) -> LabelMatrix:
        """Mark each row's labels."""
        marks: Flags = np.zeros((len(self.items), len(self.labels)), dtype=bool)
        column = {label: at for at, label in enumerate(self.labels)}
        for row, item in enumerate(self.items):
            listed = listed_labels(item.label) if self.multiple else [item.label]
            marks[row, [column[label] for label in listed if label in column]] = True
        texts = [item.text for item in self.items]
        return LabelMatrix(texts, list(self.labels), marks, self.groups(), self.multiple)

    def missing_label(self) -> str | None:
        """Name a label that is lacking, if the rows have fewer than two different answers."""
        met = {item.label for item in self.items}
        return None if len(met) > 1 else next(label for label in self.labels if label not in met)

    def languages(self) -> list[str]:
        """List those with enough rows; failing that, the language of the whole."""
        sample = self.items[:: len(self.items) // LANGUAGE_SAMPLE + 1]
        counts = Counter(item.lang for item in sample)
        known = {lang for lang, rows in counts.items() if lang and rows >= 2 * MIN_LANGUAGE_ROWS}
        whole = language(self.items[0].lang, " ".join(item.text[:100] for item in sample))
        return sorted(known or {whole} - {""})


def fingerprint(text: str) -> str:
    """Give a key that the copies of a text share."""
    return " ".join(text.casefold().split())
