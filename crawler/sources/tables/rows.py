"""The rows of a table as posts, each checked before anything is stored."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.tables import Row, Table, column_key, read_table, truth
from ugcmill.core.records import Kind, Label
from ugcmill.core.text.language import main_language
from ugcmill.core.urls import site_name
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.sources.tables import cells

BY_IMPORT = "import"
DEFAULT_SITE = "imported"
SHOWN_ROWS = 10  # of those that are wrong
SAMPLE = 200  # rows that show a table's language and markup

# Each field, and the other names that its column may have.
COLUMNS = {
    "text": (),
    "own_text": (),
    "id": ("post_id", "comment_id", "review_id"),
    "thread_id": ("thread", "topic_id", "group", "product_id"),
    "title": ("thread_title", "subject"),
    "author": ("username", "user_name", "user", "reviewer"),
    "date": ("created_at", "created_utc", "timestamp"),
    "rating": ("stars",),
    "parent_id": ("reply_to",),
    "parent_text": (),
    "article": (),
    "url": (),
    "permalink": (),
    "site": (),
    "lang": (),
    "kind": (),
    "position": (),
    "label": (),
    "train_ok": (),
}
_NULLS = ("NULL", r"\N", "#N/A")  # as databases and Excel write a gap
_NO_VALUE = re.compile(r"|n/?a[nt]?|null|none|-|0000-00-00.*", re.IGNORECASE)  # but may be a name

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Layout:
    """What a table does not say of itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by field; "" passes one over
    site: str | None = None
    lang: str | None = None
    day_first: bool | None = None
    best_rating: int = 5
    markup: str = "plain"  # or html, or bbcode


@dataclass(frozen=True, slots=True)
class Entry:
    row: int
    post: Post
    site: str
    thread: str | None
    title: str | None
    url: str | None
    lang: str | None
    position: int | None
    parent_text: str
    article: str
    editorial: bool
    train_ok: bool


@dataclass(frozen=True, slots=True)
class Entries:
    entries: list[Entry]
    lang: str | None  # of most of them
    columns: dict[str, str]  # by field
    notes: list[str]


def _columns(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    taken = set(map(column_key, named.values()))
    usual = {
        name: next((c for c in (name, *others) if table.has(c) and c not in taken), "")
        for name, others in COLUMNS.items()
    }
    return {name: column_key(column) for name, column in (usual | dict(named)).items() if column}


@dataclass(frozen=True, slots=True)
class _Reader:
    layout: Layout
    columns: Mapping[str, str]
    day_first: bool | None
    lang: str | None

    def cell(self, row: Row, name: str) -> str:
        cell = row[self.columns[name]] if name in self.columns else ""
        return "" if cell in _NULLS else unicodedata.normalize("NFC", cell.replace("\0", ""))

    def value(self, row: Row, name: str, read: Callable[[str], T]) -> T | None:
        cell = self.cell(row, name)
        try:
            return None if _NO_VALUE.fullmatch(cell) else read(cell)
        except ValueError as error:
            raise ValueError(
                f'{self.columns[name]} "{" ".join(cell[:40].split())}": {error}'
            ) from None

    def entry(self, row: Row) -> Entry | None:
        """None for a row with no text."""
        cell, value, layout = partial(self.cell, row), self.value, self.layout
        text, own_text = cells.body(cell("text"), layout.markup)
        if not text:
            return None
        rating = value(row, "rating", lambda cell: cells.stars(cell, layout.best_rating))
        comment = Kind.COMMENT if cell("article") else Kind.POST
        post = Post(
            value(row, "kind", cells.kind) or (Kind.REVIEW if rating else comment),
            text,
            cell("own_text") or own_text,
            BY_IMPORT,
            source_id=value(row, "id", _key),
            author=" ".join(cell("author").split()) or None,
            date=value(row, "date", lambda cell: cells.iso_date(cell, self.day_first, self.lang)),
            permalink=value(row, "permalink", cells.address),
            rating=rating,
            parent_source_id=value(row, "parent_id", _key),
        )
        url = value(row, "url", _page) or post.permalink
        return Entry(
            row.number,
            post,
            site=site_name(layout.site or cell("site") or url or DEFAULT_SITE),
            thread=value(row, "thread_id", _key),
            title=" ".join(cell("title").split()) or None,
            url=url,
            lang=value(row, "lang", cells.language) or layout.lang,
            position=value(row, "position", cells.place),
            parent_text=cells.body(cell("parent_text"), layout.markup)[0],
            article=cells.body(cell("article"), layout.markup)[0],
            editorial=cell("label").lower() == Label.EDITORIAL,
            train_ok=truth(cell("train_ok")) is not False,
        )


def _key(cell: str) -> str:
    """pandas writes 12 as 12.0 in a column that has gaps."""
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", cell):
        raise ValueError("a spreadsheet has rounded this id; format its column as text")
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell)


def _page(cell: str) -> str | None:
    """An export names the table where an imported post has no address."""
    return None if cell.startswith(f"{BY_IMPORT}:") else cells.address(cell)


def refusal(path: Path, problems: Mapping[int, str]) -> UgcmillError:
    """One line: the first problem in full, and where the others are."""
    first, *others = problems
    listed = ", ".join(map(str, others[:SHOWN_ROWS]))
    beyond = f" and {len(others) - SHOWN_ROWS:,} more" * (len(others) > SHOWN_ROWS)
    also = f" Also wrong: row{'s' * (len(others) > 1)} {listed}{beyond}." if others else ""
    return UgcmillError(f"{path}, row {first}: {problems[first]}.{also} Nothing was imported.")


def read_entries(path: Path, layout: Layout) -> Entries:
    if unknown := layout.columns.keys() - COLUMNS.keys():
        near = difflib.get_close_matches(min(unknown), COLUMNS, len(COLUMNS), cutoff=0)
        raise UsageError(
            f"--column {min(unknown)}=: there is no such field. Use: {', '.join(near)}."
        )
    named = {**layout.columns, "text": layout.columns.get("text") or "text"}
    try:
        table = read_table(path, [column for column in named.values() if column])
    except UgcmillError as error:
        if 'no column "text"' in str(error):
            raise UgcmillError(f"{error} Or name it with --text-column.") from None
        raise
    columns = _columns(table, named)
    texts = [row[columns["text"]] for row in table.rows[:: len(table.rows) // SAMPLE + 1]]
    day_first = layout.day_first
    if day_first is None and "date" in columns:
        day_first = cells.day_comes_first(row[columns["date"]] for row in table.rows)
    reader = _Reader(layout, columns, day_first, layout.lang or main_language(texts))
    entries, problems, blank = [], {}, []
    for row in table.rows:
        try:
            if entry := reader.entry(row):
                entries.append(entry)
            else:
                blank.append(row.number)
        except ValueError as error:
            problems[row.number] = str(error)
    if problems:
        raise refusal(path, problems)
    if not entries:
        raise UgcmillError(f'{path} has no row with a text in its column "{columns["text"]}".')
    notes = []
    if unused := [column for column in table.columns if column not in columns.values()]:
        notes.append(f"Columns left out: {', '.join(unused)}. To use one: --column FIELD=NAME")
    if blank:
        notes.append(f"Rows left out for having no text: {len(blank):,}, the first is {blank[0]}.")
    if layout.markup == "plain" and (
        markup := next(filter(None, map(cells.markup_in, texts)), None)
    ):
        notes.append(f"Some texts hold {markup} tags, which stay as they are without --markup.")
    return Entries(entries, reader.lang, columns, notes)
