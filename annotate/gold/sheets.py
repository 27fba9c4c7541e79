"""A rater's items as a spreadsheet."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ugcmill.annotate.gold.codebook import Codebook, Question, condition
from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.spreadsheets import csv_writer
from ugcmill.core.gold import NO_LABEL, Item

CONTEXT_COLUMNS = {"story": "story", "parent": "parent_text"}
TO_RATE = "Fill in the empty columns of Items. To skip a row, write only a note."
MAX_CELL = 32_767  # characters, in Excel
_WIDTHS = {
    "item": 19,
    "rater": 12,
    "story": 40,
    "parent_text": 40,
    "text": 70,
    "note": 30,
    "votes": 40,
}


def context_of(item: Item, codebook: Codebook) -> dict[str, str]:
    """Give the context that raters see with an item, by column."""
    columns = (CONTEXT_COLUMNS[part] for part in codebook.context)
    return {column: getattr(item, column) or "" for column in columns}


def rows(items: Sequence[Item], codebook: Codebook, rater: str) -> list[list[str]]:
    """Give the header, and a row for each item with empty cells for the answers."""
    to_fill = [*(question.name for question in codebook.questions), "note"]
    context = [CONTEXT_COLUMNS[part] for part in codebook.context]
    table = [["item", "rater", *context, "text", *to_fill]]
    for item in items:
        texts = [*context_of(item, codebook).values(), item.text]
        table.append([item.code, rater, *map(fitted_cell, texts), *[""] * len(to_fill)])
    return table


def fitted_cell(text: str) -> str:
    """Cut a text to what a cell can hold."""
    limit = MAX_CELL // 2  # an emoji counts twice there
    return text if len(text) <= limit else f"{text[: limit - 2]} …"


def check_new_sheet(path: Path) -> None:
    """Refuse a name of another format, and a file that may hold a day's work."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise UsageError(f"{path}: a sheet's name ends in .xlsx or .csv.")
    if path.exists():
        raise UgcmillError(f"{path} exists. Move it away, or name another file with --output.")


def sheet_bytes(
    path: Path, table: Sequence[Sequence[str]], codebook: Codebook, how: str = TO_RATE
) -> bytes:
    """Write the rows in the format of the file's name. `how` says what to do with them."""
    is_csv = path.suffix.lower() == ".csv"
    return csv_text(table).encode() if is_csv else _workbook(table, codebook, how)


def csv_text(table: Iterable[Sequence[object]]) -> str:
    """Write rows as CSV in which no cell is a formula."""
    stream = io.StringIO(newline="")
    write = csv_writer(stream)
    for row in table:
        write(row)
    return stream.getvalue()


def _workbook(table: Sequence[Sequence[str]], codebook: Codebook, how: str) -> bytes:
    """Write rows as XLSX, with a drop-down for each answer and the codebook on a second sheet."""
    from openpyxl.utils import get_column_letter

    from ugcmill.core.formats.xlsx import DropDown, Sheet, write_workbook

    # The lists point at cells, since a list written out cannot hold commas or many labels.
    drop_downs = {
        question.name: DropDown(
            f"Labels!$A${row}:${get_column_letter(len(question.labels))}${row}",
            question.prompt + _several(question),
        )
        for row, question in enumerate(codebook.questions, 2)
    }
    (header, *items), (top, *guide) = table, _guide(codebook, how)
    labels = [question.labels for question in codebook.questions]
    sheets = (
        Sheet("Items", header, items, _WIDTHS, typed_in=header, drop_downs=drop_downs),
        Sheet(
            "Instructions", top, guide, dict(zip(top, (22, 90), strict=True)), top, sortable=False
        ),
        Sheet("Labels", ["Labels"], labels, sortable=False, hidden=True),
    )
    write_workbook(sheets, stream := io.BytesIO())
    return stream.getvalue()


def _guide(codebook: Codebook, how: str) -> Iterator[list[str]]:
    yield ["Codebook", codebook.title]
    yield ["Instructions", codebook.instructions]
    yield ["This file", how]
    for question in codebook.questions:
        only = f" (Only if {condition(question)}.)" if question.only_if else ""
        yield []
        yield [f"Column {question.name}", question.prompt + only + _several(question)]
        for choice in question.choices:
            examples = (f"Example: {example}" for example in choice.examples)
            yield [choice.label, "\n".join(filter(None, (choice.title, choice.help, *examples)))]


def _several(question: Question) -> str:
    return f' (List all that apply with ; between them, or write "{NO_LABEL}".)' * question.multiple
