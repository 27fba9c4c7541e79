"""The rows of a file as posts, each checked before anything is stored."""

import difflib
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.streams import open_input
from ugcmill.core.formats.tables import (
    MissingColumnError,
    Row,
    cell_text,
    column_key,
    require_columns,
    stream_table,
    truth,
)
from ugcmill.core.formatting import pluralise, printable
from ugcmill.core.identity.ids import digest
from ugcmill.core.records import BY_IMPORT, Kind, Label
from ugcmill.core.text.language import block_language, main_language
from ugcmill.core.urls import site_name
from ugcmill.crawler.extract.records import Post
from ugcmill.crawler.extract.text import titled
from ugcmill.crawler.sources.tables import cells
from ugcmill.crawler.sources.tables.dumps import LEFT_OUT, reddit_rows, xml_rows
from ugcmill.crawler.sources.tables.layouts import PLAIN, Layout, layout_of, layouts

_RESULTS = re.compile(
    r"day|on_topic|queries|first_seen|edited_at|gone_at|duplicate_of|model|source_id|flags|cause"
    r"|valence|sentiment|themes|complaints|praise|tag_origins|(annotations|tags)(\..*)?|.*_(score|review|version)"
)
DEFAULT_SITE = "imported"
SHOWN_ROWS = 10  # of those that are wrong
SAMPLE = 200  # rows that show a table's language and markup

# Each field, and the names that its column may have in a table of no known layout.
COLUMNS = {
    "text": ("text",),
    "own_text": ("own_text",),
    "id": ("id", "post_id", "comment_id", "review_id"),
    "thread_id": ("thread_id", "thread", "topic_id", "group", "product_id"),
    "title": ("title", "thread_title", "subject"),
    "author": ("author", "username", "user_name", "user", "reviewer"),
    "date": ("date", "created_at", "created_utc", "timestamp"),
    "rating": ("rating", "stars"),
    "parent_id": ("parent_id", "reply_to"),
    **{
        name: (name,)
        for name in (
            "parent_text", "article", "url", "permalink", "site", "lang", "kind", "position",
            "label", "train_ok",
        )
    },
    "headline": (),
    "reply": (),
    "reply_date": (),
}  # fmt: skip
_NULLS = ("NULL", r"\N", "#N/A")  # as databases and Excel write a gap
_NO_VALUE = re.compile(r"|n/?a[nt]?|null|none|-|0000-00-00.*", re.IGNORECASE)  # but may be a name

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """What a file does not say of itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by field; "" passes one over
    site: str | None = None
    lang: str | None = None
    day_first: bool | None = None
    best_rating: int = 5
    markup: str = "plain"  # or html, or bbcode

    @property
    def text_column(self) -> str:
        return self.columns.get("text") or "text"


@dataclass(frozen=True, slots=True)
class Entry:
    """A row's post, with what the row says of its thread."""

    row: int
    post: Post
    reply: Post | None  # the company's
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
    fields: dict[str, str]  # the row's other cells


@dataclass(slots=True)
class RowTally:
    """Rows that have something in common: how many, the first few, and what is up with them."""

    count: int = 0
    rows: list[int] = field(default_factory=list)
    first: str = ""

    def add(self, row: int, problem: str = "") -> None:
        self.count, self.first = self.count + 1, self.first or problem
        if len(self.rows) <= SHOWN_ROWS:
            self.rows.append(row)

    def refuse(self, path: Path) -> None:
        """Raise one line with the first problem in full and where the others are, if any."""
        if not self.count:
            return
        first, *others = self.rows
        beyond = f" and {self.count - len(self.rows):,} more" * (self.count > len(self.rows))
        listed = f"row{'s' * (len(others) > 1)} {', '.join(map(str, others))}{beyond}"
        also = f" Also wrong: {listed}." if others else ""
        raise UgcmillError(f"{path}, row {first}: {self.first}.{also} Nothing was imported.")


@contextmanager
def open_rows(path: Path, options: ImportOptions) -> Iterator[tuple[Layout, Iterator[Row]]]:
    """Recognise a file, and give its rows. Naming the text's column makes it a plain table."""
    if unknown := {name for name, column in options.columns.items() if column} - COLUMNS.keys():
        near = difflib.get_close_matches(min(unknown), COLUMNS, len(COLUMNS), cutoff=0)
        raise UsageError(
            f"--column {min(unknown)}=: there is no such field. Use: {', '.join(near)}."
        )
    named = [column for name, column in options.columns.items() if column and name != "text"]
    known = layouts().values() if options.text_column == "text" else ()
    headers = ([*names, *named] for layout in known for names in layout.needs)
    with open_input(path) as file:
        if xml := xml_rows(file):
            yield layouts()[xml[0]], xml[1]
            return
        try:
            with stream_table(file, [options.text_column, *named], *headers) as (columns, rows):
                layout = layout_of(columns) if known else PLAIN
                rows = _with_required(path, rows, named, options.text_column * (layout is PLAIN))
                yield (
                    layout,
                    _used(layout, named, reddit_rows(rows) if layout.key == "reddit" else rows),
                )
        except MissingColumnError as error:
            if 'no column "text"' in str(error):
                raise MissingColumnError(f"{error} Or name it with --text-column.") from None
            raise


def _with_required(path: Path, rows: Iterable[Row], named: list[str], text: str) -> Iterator[Row]:
    """JSON has no header, so what it lacks shows at its end."""
    columns: dict[str, str] = {}
    for row in rows:
        columns.update(row.cells)
        yield row
    if columns:
        nested = [name for name in named if name.partition(".")[0] in columns]
        require_columns(path, [*filter(None, [text]), *named], [*columns, *map(column_key, nested)])


def _used(layout: Layout, named: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    """A dump's rows may have a hundred columns, which would fill the disk."""
    if layout.keeps_all:
        return rows
    names = [
        *COLUMNS,
        LEFT_OUT,
        *named,
        *layout.keep,
        *(n for v in layout.columns.values() for n in v),
    ]
    used = {key for name in map(column_key, names) for key in (name, name.partition(".")[0])}
    return (Row(row.number, {k: v for k, v in row.cells.items() if k in used}) for row in rows)


def field_columns(have: Collection[str], layout: Layout, options: ImportOptions) -> dict[str, str]:
    """Give the column of each field that has one."""
    named = {n: c for n, c in options.columns.items() if n != "text" or c not in ("", "text")}
    taken = set(map(column_key, named.values()))
    has_our_names = layout.keeps_all or "text" not in layout.columns

    def usual(name: str) -> str:
        names = [*(COLUMNS[name] if has_our_names else ()), *layout.columns.get(name, ())]
        free = (key for key in map(column_key, names) if key not in taken)
        return next((key for key in free if key in have or key.partition(".")[0] in have), "")

    chosen = {name: usual(name) for name in COLUMNS} | dict(named)
    return {name: column_key(column) for name, column in chosen.items() if column}


def _cell(row: Row, column: str) -> str:
    """A cell, where `reviewer.name` may also lead into the JSON object in the cell `reviewer`."""
    if column in row.cells or "." not in column:
        return row.cells.get(column, "")
    outer, _, inner = column.partition(".")
    try:
        values = json.loads(row.cells.get(outer, "")).items()
    except (ValueError, AttributeError, RecursionError):
        return ""
    return _cell(Row(0, {column_key(k): cell_text(v).strip() for k, v in values}), inner)


class EntryReader:
    """Reads the posts of a file whose rows can be gone through several times."""

    def __init__(
        self, path: Path, layout: Layout, options: ImportOptions, rows: Callable[[], Iterator[Row]]
    ) -> None:
        self._path, self._layout, self._options, self._rows = path, layout, options, rows
        self._markup = layout.markup if options.markup == "plain" else options.markup
        have: dict[str, str] = {}
        self.count = 0
        for row in rows():
            have.update(row.cells)
            self.count += 1
        self.columns = field_columns(have, layout, options)  # by field
        kept = have if layout.keeps_all else map(column_key, layout.keep)
        self._others = [key for key in kept if key in have and key not in self.columns.values()]
        passed = [name for name, column in options.columns.items() if not column]
        unwanted = {column_key(each) for name in passed for each in (name, *COLUMNS.get(name, ()))}
        self._others = [key for key in self._others if key not in unwanted]
        if unknown := {column_key(name) for name in passed if name not in COLUMNS} - set(have):
            raise UsageError(f"--column {min(unknown)}=: {path} has no such column.")
        if {"own_text", "first_seen"} <= set(have):  # an export of ours, whose results are no data
            self._others = [key for key in self._others if not _RESULTS.fullmatch(key)]
        sampled = islice(rows(), 0, None, self.count // SAMPLE + 1)
        self._sample = [self._text(row, "text")[:2000] for row in sampled]
        self.lang = options.lang or main_language(self._sample)  # of most of the posts
        self._left_out: dict[str, RowTally] = {}  # by reason
        self._emptied: dict[str, RowTally] = {}  # by column

    def entries(self) -> Iterator[Entry]:
        """Give each row's post. Rows that need the user's decision raise an error at the end."""
        wrong, any_post = RowTally(), False
        for row in self._rows():
            reason = "" if self._layout.keeps_all else row[LEFT_OUT]
            try:
                entry = None if reason else self._entry(row)
            except ValueError as error:
                wrong.add(row.number, str(error))
                continue
            if entry:
                any_post = True
                yield entry
            else:
                self._left_out.setdefault(reason or "no text", RowTally()).add(row.number)
        wrong.refuse(self._path)
        if not any_post:
            column = self.columns.get("text", "text")
            reasons = ", ".join(f"{why}: {rows.count:,}" for why, rows in self._left_out.items())
            raise UgcmillError(
                f'{self._path} has no row with a text in its column "{column}"'
                + (f" ({reasons})." if reasons else ".")
            )

    def notes(self) -> Iterator[str]:
        """Say which other columns were kept, and what was not imported as it stood."""
        if self._others:
            yield printable(f"Kept for --where and report --by: {', '.join(self._others)}.")
        for reason, rows in self._left_out.items():
            yield f"Rows left out ({reason}): {rows.count:,}, the first is {rows.rows[0]}."
        for column, rows in self._emptied.items():
            yield (
                f"Left empty: {column} in {pluralise(rows.count, 'row')}. "
                f"Row {rows.rows[0]} has {rows.first}."
            )
        markup = next(filter(None, map(cells.markup_in, self._sample)), None)
        if markup and self._markup == "plain":
            yield f"Some texts hold {markup} tags, which stay as they are without --markup."

    @cached_property
    def _day_first(self) -> bool | None:
        if self._options.day_first is not None:
            return self._options.day_first
        shown = cells.day_comes_first(self._text(row, "date") for row in self._rows())
        return self._layout.day_first if shown is None else shown

    def _text(self, row: Row, name: str) -> str:
        cell = _cell(row, self.columns[name]) if name in self.columns else ""
        if not cell or cell in _NULLS:
            return ""
        if name not in self._options.columns and (pattern := self._layout.patterns.get(name)):
            cell = found[1] if (found := re.search(pattern, cell)) else ""
        return unicodedata.normalize("NFC", cell.replace("\0", ""))

    def _value(self, row: Row, name: str, read: Callable[[str], T]) -> T | None:
        cell = self._text(row, name)
        return None if _NO_VALUE.fullmatch(cell) else self._read(row, name, cell, read)

    def _words(self, row: Row, name: str) -> str:
        cell = self._text(row, name)
        return cell and (self._read(row, name, cell, str) or "")

    def _read(self, row: Row, name: str, cell: str, read: Callable[[str], T]) -> T | None:
        try:
            return read(cells.computed(cell))
        except ValueError as error:
            problem = printable(f'"{" ".join(cell[:40].split())}": {error}')
            if not isinstance(error, cells.UnreadableError):
                raise ValueError(f"{self.columns[name]} {problem}") from None
            self._emptied.setdefault(self.columns[name], RowTally()).add(row.number, problem)
            return None

    def _date(self, cell: str) -> str:
        day_first = self._day_first if cells.depends_on_order(cell) else None
        date = cells.iso_date(cell, day_first, self.lang)
        lacks_zone = re.search(r"T[\d:]+$", date)
        return f"{date}+00:00" if self._layout.utc and lacks_zone else date

    def _entry(self, row: Row) -> Entry | None:
        """None for a row with no text."""
        words, value = partial(self._words, row), partial(self._value, row)
        options, layout = self._options, self._layout
        text, own_text = cells.body(words("text"), self._markup)
        if headline := " ".join(words("headline").split()):
            text, own_text = titled(headline, text), titled(headline, own_text)
        if not text:
            return None
        rating = self._value(row, "rating", lambda cell: cells.stars(cell, options.best_rating))
        usual = Kind.REVIEW if rating else Kind.COMMENT if words("article") else Kind.POST
        author = " ".join(words("author").split())
        post = Post(
            self._value(row, "kind", cells.kind) or Kind(layout.kind or usual),
            text,
            words("own_text") or own_text,
            BY_IMPORT,
            source_id=value("id", cells.key),
            author=None if author in layout.anonymous else author or None,
            date=value("date", self._date),
            permalink=value("permalink", cells.address),
            rating=rating,
            parent_source_id=value("parent_id", cells.key),
        )
        url = self._value(row, "url", _page) or post.permalink
        lang = self._value(row, "lang", cells.language)
        if lang and not layout.keeps_all:  # a maker states that of the writer's device or account
            lang = block_language(own_text, lang) or lang
        return Entry(
            row.number,
            post,
            self._reply(row, post),
            site=_site_name(options.site or words("site") or layout.site or url or DEFAULT_SITE),
            thread=value("thread_id", cells.key),
            title=" ".join(words("title").split()) or None,
            url=url,
            lang=lang or options.lang,
            position=self._value(row, "position", cells.place),
            parent_text=cells.body(words("parent_text"), self._markup)[0],
            article=cells.body(words("article"), self._markup)[0],
            editorial=words("label").lower() == Label.EDITORIAL,
            train_ok=truth(words("train_ok")) is not False,
            fields=self._fields(row),
        )

    def _fields(self, row: Row) -> dict[str, str]:
        found = {column: _cell(row, column) for column in self._others}
        if found.get("fields", "").startswith("{"):  # as in our own JSONL
            with suppress(ValueError):
                nested = json.loads(found["fields"])
                found |= {"fields": ""} | {column_key(k): str(v) for k, v in nested.items() if v}
        return {
            column: unicodedata.normalize("NFC", cell.replace("\0", ""))
            for column, cell in found.items()
            if column and cell and cell not in _NULLS
        }

    def _reply(self, row: Row, review: Post) -> Post | None:
        text, own_text = cells.body(self._value(row, "reply", str) or "", self._markup)
        if not text:
            return None
        # Companies answer in the same words again and again, so the review tells them apart.
        known_by = (review.author or "", review.date or "", review.text)
        answered = review.source_id or digest(*known_by)
        return Post(
            Kind.COMMENT,
            text,
            own_text,
            BY_IMPORT,
            source_id=f"{answered}:reply",
            date=self._value(row, "reply_date", self._date),
            staff=True,
            parent=review,
        )


_site_name = lru_cache(maxsize=1024)(site_name)


@lru_cache(maxsize=1024)
def _page(cell: str) -> str | None:
    """An export names the table where an imported post has no address."""
    return None if cell.startswith(f"{BY_IMPORT}:") else cells.address(cell)
