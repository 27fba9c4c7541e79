"""Read the rows of a table, a gold set or a corpus."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ugcmill.classify.datasets.cells import row_ids, row_post
from ugcmill.classify.datasets.examples import Data, Item, Labelled, fingerprint
from ugcmill.classify.datasets.labels import sides
from ugcmill.classify.estimator import NO_SIDE_LABELS, SideLabels
from ugcmill.classify.model import Card
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.tables import Row, Table, column_key, label_key, read_table, truth

if TYPE_CHECKING:
    from ugcmill.storage.posts.read import StoredBlock

GROUP_COLUMNS = ("group", "thread_id")


@dataclass(frozen=True, slots=True)
class Rows:
    """Items as they were read."""

    name: str
    items: list[Item]
    grouped_by: str | None

    def labelled(self, positive: str | None, card: Card | None = None) -> Labelled:
        """Those with a text and a label. With a model's `card`, labels are matched to its own."""
        usable, notes = [item for item in self.items if item.text and item.label], []
        if skipped := len(self.items) - len(usable):
            total = len(self.items)
            notes.append(f"Left out {skipped:,} of {total:,} rows that lack a text or a label.")
        tested = {fingerprint(item.text) for item in usable if item.test}
        items = [i for i in usable if i.test or not tested or fingerprint(i.text) not in tested]
        if leaked := len(usable) - len(items):
            notes.append(f"Left out {leaked:,} training rows whose text is also in the test part.")
        named = sides(self.name, items, positive, card)
        return Labelled(self.name, items, *named, self.grouped_by, notes)


def read_rows(data: Data, test: Path | None = None, *, default_label: str | None = None) -> Rows:
    """`test` is a table that becomes the test part. A `default_label` stands in for the column."""
    name = str(data.source)
    if data.is_table and data.question:
        raise UsageError("--question is for a gold set. For a table, use --label-column.")
    rows = _table_rows(Path(name), data, default_label) if data.is_table else _gold_rows(data)
    if not test:
        return rows
    tested = [replace(item, test=True) for item in _table_rows(test, data, default_label).items]
    others = [item for item in rows.items if not item.test]
    return Rows(f"{name} and {test}", others + tested, rows.grouped_by)


def block_items(blocks: Iterable["StoredBlock"]) -> list[Item]:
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


def placed(item: Item, data: Data, known: SideLabels = NO_SIDE_LABELS, domain: str = "") -> Item:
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
    label_of, labelled = cache(label_key), table.has(data.label_column)
    items = [
        Item(
            id=id,
            text=row[data.text_column],
            label=label_of(row[data.label_column]) if labelled else default_label or "",
            group=row[group] if group else "",
            where=table.where(row),
            cells=row.cells,
            test=_mark(table, row, "test") is True,
            train_ok=_mark(table, row, "train_ok") is not False,
        )
        for id, row in zip(row_ids(table.rows), table.rows, strict=True)
    ]
    return Rows(str(path), items, group)


def _mark(table: Table, row: Row, column: str) -> bool | None:
    """None for an empty cell. To guess at any other might train on a row that is barred."""
    if not (cell := row.cells.get(column)):
        return None
    if (said := truth(cell)) is None:
        raise UgcmillError(
            f'{table.where(row)}: {column} is "{cell[:30]}". '
            "Write true or false, or rename the column."
        )
    return said


def _gold_rows(data: Data) -> Rows:
    from ugcmill.annotate.gold.load import gold_examples  # a table needs no database

    name, group = str(data.source), column_key(data.group_column or "group")
    if not data.corpus.is_dir():
        raise UgcmillError(
            f"There is no table {name}, and no corpus at {data.corpus} to hold a gold set of that "
            "name. Check the name, or give the folder with --corpus."
        )
    examples = gold_examples(data.corpus, name, data.question)
    columns = dict.fromkeys(column for example in examples for column in example.cells)
    for column in filter(None, (data.group_column, data.category_column)):
        if column_key(column) not in columns:
            raise UgcmillError(f'{name} has no column "{column}". It has: {", ".join(columns)}.')
    items = [
        Item(
            id=example.id,
            text=example.text,
            label=label_key(example.label),
            group=example.cells.get(group, ""),
            where=f"{name}, item {example.id}",
            cells=example.cells,
            test=example.test,
        )
        for example in examples
    ]
    return Rows(name, items, group if group in columns else None)
