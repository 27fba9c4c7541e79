"""Read the rows of a table, a gold set or a corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.classify.datasets.cells import row_ids, row_post
from ugcmill.classify.datasets.examples import Data, Item, Labelled, ManyLabelled, fingerprint
from ugcmill.classify.datasets.labels import positive_and_negative, split_labels
from ugcmill.classify.estimator import NO_SIDE_LABELS, SideLabels
from ugcmill.classify.model import Card
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.cells import label_key, lacks_label, truth
from ugcmill.core.formats.rows import Row
from ugcmill.core.formats.tables import Table, read_table
from ugcmill.core.gold import NO_LABEL, listed_labels
from ugcmill.core.tags import tag_name

if TYPE_CHECKING:
    from ugcmill.core.stored_block import StoredBlock

GROUP_COLUMNS = ("group", "thread_id")
MAX_LABELS, FEW_LABELS = 200, 20  # so few may have a single row each


@dataclass(frozen=True, slots=True)
class Rows:
    """Items as they were read."""

    name: str
    items: list[Item]
    grouped_by: str | None
    tag: str | None = None  # the name that the data gives its labels
    multiple: bool | None = None  # whether a label lists several, where the data says so
    leaked: int = 0  # test items of a gold set that were left out

    def labelled(self, positive: str | None, card: Card | None = None) -> Labelled:
        """Keep the rows with a text and a label. With a `card`, labels are matched to its own."""
        items, notes = self._usable()
        named = positive_and_negative(self.name, items, positive, card)
        return Labelled(self.name, items, *named, self.grouped_by, notes, self.tag)

    def many_labelled(self, known: Sequence[str] = ()) -> ManyLabelled | None:
        """Keep the usable rows with their labels and the `known` ones. None if those are two."""
        listed, multiple = split_labels(self.items, self.multiple)
        items, notes = replace(self, items=listed)._usable()
        each = (listed_labels(item.label) if multiple else [item.label] for item in items)
        counts = Counter(label for labels in each for label in labels)
        if multiple:
            del counts[NO_LABEL]
            notes += [f'A row that has none of the labels needs "{NO_LABEL}".'] * (
                len(items) < len(listed)
            )
        labels = tuple(sorted({*counts, *known}))
        if not counts or (len(labels) <= 2 and not multiple):
            return None
        if len(counts) > max(MAX_LABELS if len(items) > 2 * len(counts) else 0, FEW_LABELS):
            raise UgcmillError(
                f"{self.name} has {len(counts):,} different labels in {len(items):,} rows. Up to "
                f"{MAX_LABELS} can be learnt, each from several rows. Check --label-column."
            )
        if once := [label for label, count in counts.items() if count == 1 and label not in known]:
            notes.append(f"Labels in one row only, perhaps mistyped: {', '.join(once[:8])}.")
        return ManyLabelled(
            self.name,
            items,
            "",
            "",
            self.grouped_by,
            notes,
            self.tag,
            labels=labels,
            multiple=multiple,
        )

    def _usable(self) -> tuple[list[Item], list[str]]:
        usable, notes = [item for item in self.items if item.text and item.label], []
        if self.leaked:
            notes.append(
                f"Left out {self.leaked:,} test items that share a thread with training items."
            )
        if by_model := sum(item.by_model for item in usable):
            notes.append(f"{by_model:,} rows are model-labelled. They train, and never test.")
        if skipped := len(self.items) - len(usable):
            total = len(self.items)
            notes.append(f"Left out {skipped:,} of {total:,} rows that lack a text or a label.")
        tested = {fingerprint(item.text) for item in usable if item.test}
        items = [i for i in usable if i.test or not tested or fingerprint(i.text) not in tested]
        if leaked := len(usable) - len(items):
            notes.append(f"Left out {leaked:,} training rows whose text is also in the test part.")
        return items, notes


def read_rows(data: Data, test: Path | None = None, *, default_label: str | None = None) -> Rows:
    """Read a table or a gold set.

    `test` is a table that becomes the test part. A `default_label` stands in for the column.
    """
    name = str(data.source)
    if data.is_table and data.question:
        raise UsageError("--question is for a gold set. For a table, use --label-column.")
    if data.is_table and data.model_votes:
        raise UsageError("--model-votes is for a gold set.")
    if data.is_table:
        rows = _table_rows(Path(name), data, default_label)
    else:
        from ugcmill.annotate.datasets.gold import gold_rows  # a table needs no database

        rows = gold_rows(data)
    if not test:
        return rows
    tested = [replace(item, test=True) for item in _table_rows(test, data, default_label).items]
    others = [item for item in rows.items if not item.test]
    return replace(rows, name=f"{name} and {test}", items=others + tested, leaked=0)


def block_items(blocks: Iterable["StoredBlock"]) -> list[Item]:
    """Make unlabelled rows of stored blocks."""
    return [
        Item(
            id=block.id,
            text=block.own_text,
            label="",
            group=block.thread_id,
            where=f"block {block.id}",
            cells={"lang": block.lang or "", "site": block.site, "rating": str(block.rating or "")},
        )
        for block in blocks
    ]


def with_context(
    item: Item, data: Data, known: SideLabels = NO_SIDE_LABELS, domain: str = ""
) -> Item:
    """Add an item's context and side labels. Its `domain` stands in for a category."""
    post = row_post(item.text, item.cells, data.category_column)
    if domain and not post.categories:
        post = replace(post, categories=(domain,))
    has_context = post.subject or post.categories or post.aspect
    return replace(item, context=post if has_context else None, known=known)


def _table_rows(path: Path, data: Data, default_label: str | None) -> Rows:
    optional = default_label is not None and data.label_column == "label"
    named = [data.text_column, data.group_column, data.category_column]
    required = list(filter(None, named if optional else [*named, data.label_column]))
    table = read_table(path, required)
    group = data.group_column or next(filter(table.has, GROUP_COLUMNS), None)
    label_of = cache(lambda cell: "" if lacks_label(cell) else label_key(cell))
    labelled = table.has(data.label_column)
    items = [
        Item(
            id=id,
            text=row[data.text_column],
            label=label_of(row[data.label_column]) if labelled else default_label or "",
            group=row[group] if group else "",
            where=table.where(row),
            cells=row.cells,
            test=_flag(table, row, "test") is True,
            train_ok=_flag(table, row, "train_ok") is not False,
        )
        for id, row in zip(row_ids(table.rows), table.rows, strict=True)
    ]
    return Rows(
        str(path),
        items,
        group,
        None if data.label_column == "label" else tag_name(data.label_column),
    )


def _flag(table: Table, row: Row, column: str) -> bool | None:
    """Read a cell as true, false or empty. A guess at any other might train on a barred row."""
    if not (cell := row.cells.get(column)):
        return None
    if (said := truth(cell)) is None:
        raise UgcmillError(
            f'{table.where(row)}: {column} is "{cell[:30]}". '
            "Write true or false, or rename the column."
        )
    return said
