"""themes.toml: the analyst's changes to the themes, which every run applies again."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

import tomlkit
from filelock import FileLock
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.files import write_text
from ugcmill.core.formats.toml import parse_document, read_source
from ugcmill.core.formatting import printable
from ugcmill.core.query import require_name
from ugcmill.core.settings import OneOrMany

FILE_NAME = "themes.toml"
MAX_NAME = 80  # characters
_HEADER = """\
# Your changes to the themes of this corpus. `ugcmill themes` writes here, and so may you:
# the next report applies what you save. Each [[themes]] entry has a name, and any of these:
#   found = ["Wifi", "Computers"]    the found themes that it renames or merges
#   words = ["refund", "money back"] a clause with one of these has the theme
#   examples = ["I waited an hour."] and so has a clause that is like these
#   hidden = true                    no post gets it

exclude_quotes = []  # ids of posts that no report may quote
"""


def _worded(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError(f'"{text}" has no word')
    return " ".join(text.split())


def _name(text: str) -> str:
    if len(text) > MAX_NAME or printable(text) != text:
        raise ValueError(f"a name is one line of up to {MAX_NAME} characters")
    return _worded(text)


_Texts = Annotated[tuple[Annotated[str, AfterValidator(_worded)], ...], OneOrMany]


class Edit(BaseModel):
    """One theme as the analyst wants it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, AfterValidator(_name)]
    found: _Texts = ()
    words: _Texts = ()
    examples: _Texts = ()
    hidden: bool = False


class Edits(BaseModel):
    """The content of themes.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    exclude_quotes: _Texts = ()
    themes: tuple[Edit, ...] = ()

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        names = [edit.name.casefold() for edit in self.themes]
        found = [name.casefold() for edit in self.themes for name in edit.found]
        for listed in (names, found):
            if twice := [name for name in listed if listed.count(name) > 1]:
                raise ValueError(f'"{twice[0]}" stands twice; keep one')
        return self

    def of(self, found: str) -> Edit | None:
        """Give the entry that a found theme falls under: by its `found`, or else by its name."""
        listing = (e for e in self.themes if found.casefold() in map(str.casefold, e.found))
        namesakes = (e for e in self.themes if found.casefold() == e.name.casefold())
        return next(listing, None) or next(namesakes, None)

    def name_of(self, found: str) -> str:
        """Give a found theme's present name."""
        return edit.name if (edit := self.of(found)) else found

    def names(self, found: Sequence[str]) -> list[str]:
        """List all themes under their present names, hidden ones too."""
        return list(
            dict.fromkeys([*map(self.name_of, found), *(edit.name for edit in self.themes)])
        )


def _checked(path: Path, document: tomlkit.TOMLDocument) -> Edits:
    try:
        return Edits.model_validate(document.unwrap())
    except ValidationError as error:
        problem = error.errors()[0]
        place = [f"entry {p + 1}" if isinstance(p, int) else p for p in problem["loc"]]
        known = ", ".join((Edit if len(place) > 1 else Edits).model_fields)
        why = problem["msg"].removeprefix("Value error, ")
        why = f"no such key; use {known}" if problem["type"] == "extra_forbidden" else why
        raise UgcmillError(f"{', '.join([str(path), *place])}: {why}") from None


def _document(path: Path) -> tomlkit.TOMLDocument:
    return parse_document(read_source(path) if path.exists() else _HEADER, path)


def read_edits(folder: Path) -> Edits:
    """Read a corpus's themes.toml, which need not exist."""
    path = folder / FILE_NAME
    return _checked(path, _document(path)) if path.exists() else Edits()


class Editor:
    """Changes themes.toml, and keeps its comments."""

    def __init__(self, document: Any, edits: Edits, found: Sequence[str]) -> None:
        self._document, self._edits, self._found = document, edits, found
        self._names = edits.names(found)

    def merge(self, names: Sequence[str], into: str | None) -> None:
        """Make one theme of several, or give one another name. A name in use joins them."""
        merged = [self._known(name) for name in names]
        into = " ".join((into or merged[0]).split())
        merged += [name for name in self._names if name.casefold() == into.casefold()]
        first, *others = map(self._entry, dict.fromkeys(merged))
        owned = [name for name in self._found if self._edits.name_of(name) in merged]
        for entry in others:
            for key in ("found", "words", "examples"):
                _extend(first, key, entry.get(key, ()))
            self._remove(entry)
        # Corrections of single posts know a theme by the name that it had then.
        _extend(first, "found", [*owned, *(n for n in merged if n.casefold() != into.casefold())])
        first["name"] = into

    def hide(self, name: str, hidden: bool = True) -> None:
        """Give no post this theme, or give it to them again."""
        self._entry(self._known(name))["hidden"] = hidden

    def add(self, name: str, words: Collection[str], examples: Collection[str]) -> None:
        """Make a theme of words and examples, or add them to one that exists."""
        if not (words or examples):
            raise UsageError("Say what the theme is, with --words or --example.")
        name = " ".join(name.split())
        entry = self._entry(next((n for n in self._names if n.casefold() == name.casefold()), name))
        _extend(entry, "words", words)
        _extend(entry, "examples", examples)
        entry.pop("hidden", None)

    def reset(self, name: str) -> None:
        """Undo all changes to a theme."""
        self._remove(self._entry(self._known(name)))

    def exclude_quotes(self, ids: Collection[str]) -> None:
        """Keep reports from quoting these posts."""
        _extend(self._document, "exclude_quotes", ids)

    def _known(self, name: str) -> str:
        return require_name("Theme", name, self._names)

    def _entry(self, name: str) -> Any:
        entries = self._document.setdefault("themes", tomlkit.aot())
        for entry in entries:
            if " ".join(entry["name"].split()) == name:
                return entry
        entries.append({"name": name})
        return entries[-1]

    def _remove(self, entry: Any) -> None:
        entries = self._document["themes"]
        del entries[[each["name"] for each in entries].index(entry["name"])]


def _extend(table: Any, key: str, values: Collection[str]) -> None:
    if values:
        before, more = (
            [each] if isinstance(each, str) else each for each in (table.get(key, ()), values)
        )
        table[key] = list(dict.fromkeys(each.strip() for each in (*before, *more)))


@contextmanager
def editing(folder: Path, found: Sequence[str]) -> Iterator[Editor]:
    """Change themes.toml. It is saved only if the result is valid."""
    path = folder / FILE_NAME
    with FileLock(folder / f".{FILE_NAME}.lock"):
        document = _document(path)
        yield Editor(document, _checked(path, document), found)
        text = tomlkit.dumps(document)
        _checked(path, parse_document(text, path))
        write_text(path, text)
