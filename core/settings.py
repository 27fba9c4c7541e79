"""corpus.toml: what a corpus harvests and how. People edit it, so we keep their comments."""

import difflib
import os
import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qs, urlsplit

import tomlkit
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from tomlkit.items import AoT, Table
from w3lib.encoding import html_to_unicode

from ugcmill.core.errors import UgcmillError, UsageError
from ugcmill.core.formats.files import atomic_write, user_path
from ugcmill.core.formats.toml import BACKSLASH_ADVICE, parse_document
from ugcmill.core.links import Follow
from ugcmill.core.query import FILTERS, Query, language_code
from ugcmill.core.selectors import Selectors
from ugcmill.core.urls import covers

FILE_NAME = "corpus.toml"
NEVER = 1.0  # as a threshold: no model's score reaches it
_FILTER_NAMES = {spec.option: name for name, spec in FILTERS.items()}


def _site_name(name: str) -> str:
    """People paste whole addresses where a site is meant."""
    return name.strip().lower().rpartition("://")[2].partition("/")[0].removeprefix("www.")


def _css(selector: str) -> str:
    from cssselect import HTMLTranslator, SelectorError

    try:
        HTMLTranslator().css_to_xpath(selector)
    except SelectorError as error:
        raise ValueError(f"{selector!r} is not a CSS selector ({error})") from None
    return selector


def _language(code: str) -> str | None:
    if not code.strip():
        return None
    if not (language := language_code(code)):
        raise ValueError(f"{code!r} is not a two-letter language code, such as en or de")
    return language


def _query(query: str) -> str:
    if not any(map(str.isalnum, query)):
        raise ValueError("a query needs at least one word")
    return " ".join(query.split())


def _path(name: str) -> str:
    if re.search(r"[\x00-\x1f]", name):  # "reports\new.csv" holds a line break
        raise ValueError(BACKSLASH_ADVICE)
    return name


def _switch_or_folder(value: object) -> object:
    switches = {"true": True, "1": True, "false": False, "0": False, "": False}
    if not isinstance(value, bool | str):
        raise ValueError("give true, false, or in quotes the folder that holds the encoder")
    return switches.get(
        str(value).strip().lower(), _path(value) if isinstance(value, str) else value
    )


def database_url(url: str) -> str:
    """Check and normalise a PostgreSQL address, which must hold no password."""
    parts = urlsplit(url.strip())
    if parts.scheme.lower() not in ("postgresql", "postgres"):
        raise ValueError("give an address such as postgresql://user@host/name")
    if parts.password or "password" in parse_qs(parts.query):
        raise ValueError("leave the password out, and put it in PGPASSWORD or ~/.pgpass")
    return f"postgresql:{url.strip().partition(':')[2]}"


OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_SiteName = Annotated[str, AfterValidator(_site_name)]
_Css = Annotated[str, AfterValidator(_css)] | None


class Site(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    post: _Css = None
    text: _Css = None
    author: _Css = None
    date: _Css = None
    permalink: _Css = None
    rating: _Css = None
    staff: _Css = None
    remove: _Css = None
    next_page: _Css = None
    render: bool = False

    @property
    def selectors(self) -> Selectors | None:
        given = self.model_dump(exclude={"render"}, exclude_none=True)
        return Selectors(**given) if given else None


class _Filtered(BaseModel):
    """A table whose further keys are filters."""

    model_config = ConfigDict(extra="allow", frozen=True)

    @property
    def filters(self) -> dict[str, Any]:
        """As keywords for `Corpus`. The names of the commands' options will do too."""
        return {
            _FILTER_NAMES.get(key, key): value for key, value in (self.model_extra or {}).items()
        }

    @model_validator(mode="after")
    def _check_filters(self) -> Self:
        for key in self.filters.keys() & Settings.model_fields.keys() - FILTERS.keys():
            raise ValueError(f"{key}: move this setting above the first heading in brackets")
        try:
            Query.parse(self.filters)
        except UsageError as error:
            raise ValueError(str(error).removeprefix("--")) from None
        return self


class ScheduledFile(_Filtered):
    """A file that each scheduled run writes."""

    output: Annotated[str, AfterValidator(_path)] = Field(min_length=1)

    @property
    def keywords(self) -> dict[str, Any]:
        """Its options and filters, for the verb of `Corpus` that writes it."""
        options = type(self).model_fields.keys() - {"output"}
        return {name: getattr(self, name) for name in options} | self.filters


class ScheduledExport(ScheduledFile):
    columns: Annotated[tuple[str, ...], OneOrMany] = ()


class ScheduledReport(ScheduledFile):
    by: str | None = None
    title: str | None = None


def _alert_url(url: str) -> str:
    password = re.match(r"\w+://[^/:@?]*:([^/?]*)@", url.strip())
    if password and not re.fullmatch(r"\$\{\w+\}", password[1]):
        raise ValueError("put the password in an environment variable, and write ${ITS_NAME} here")
    return url.strip()


class Alert(_Filtered):
    """Where a scheduled run sends a message, and about what."""

    url: Annotated[str, AfterValidator(_alert_url)]
    on: Annotated[tuple[Literal["rising", "new", "failure"], ...], OneOrMany] = (
        "rising",
        "new",
        "failure",
    )


def _rule_word(entry: str) -> str:
    if not any(map(str.isalnum, entry)) or "*" in entry.strip().removesuffix("*"):
        raise ValueError(f"{entry!r} is not a word or a phrase; a * may stand only at its end")
    return entry.strip()


_RuleWords = Annotated[tuple[Annotated[str, AfterValidator(_rule_word)], ...], OneOrMany]


class FlagRules(BaseModel):
    """What a moderator changes about one model."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    threshold: float | None = Field(default=None, gt=0, le=NEVER)
    words: _RuleWords = ()  # that always raise its flag
    allow: _RuleWords = ()  # that it does not read


class Moderation(BaseModel):
    """The table [moderation]. Its further keys are the names of models."""

    model_config = ConfigDict(extra="allow", frozen=True)
    __pydantic_extra__: dict[str, FlagRules]

    allow: _RuleWords = ()  # for all models
    texts_per_minute: int = Field(default=60_000, ge=1)  # of live scoring, for each key

    @model_validator(mode="before")
    @classmethod
    def _check_tables(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, dict) else ():
            if key in Settings.model_fields:
                raise ValueError(f"{key}: move this setting above the first heading in brackets")
            if key not in cls.model_fields and not isinstance(value, dict | FlagRules):
                raise ValueError(
                    f"{key}: only allow and texts_per_minute stand here. A model's threshold and "
                    "words go under a heading such as [moderation.insult]"
                )
        return given

    @property
    def models(self) -> dict[str, FlagRules]:
        return self.__pydantic_extra__

    def rules(self, model: str) -> FlagRules:
        """Give a model's rules, with the words that are allowed for all."""
        own = self.models.get(model, FlagRules())
        return own.model_copy(update={"allow": self.allow + own.allow})


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    queries: Annotated[tuple[Annotated[str, AfterValidator(_query)], ...], OneOrMany] = ()
    search: Annotated[tuple[str, ...], OneOrMany] = ()
    lang: Annotated[str, AfterValidator(_language)] | None = None
    max_hits: int = Field(default=200, ge=1)
    follow: Annotated[Follow, _AnyCase] = Follow.THREADS
    max_pages: int | None = Field(default=None, ge=1)
    delay: float = Field(default=1.0, ge=0, le=3600)
    contact: str | None = Field(default=None, pattern=r"^[ -~]+$")  # goes into a header
    barred_sites: Annotated[tuple[_SiteName, ...], OneOrMany] = (
        "reddit.com",
        "redd.it",
        "amazon.*",
        "yelp.*",
        "trustpilot.com",
    )
    local_hosts: Annotated[tuple[_SiteName, ...], OneOrMany] = ()
    ignore_tdm_reservation: bool = False
    model: Annotated[str, AfterValidator(_path)] = "ugc"
    embeddings: Annotated[bool | str, BeforeValidator(_switch_or_folder)] = Field(
        default_factory=lambda: os.environ.get("UGCMILL_EMBEDDINGS") or True, validate_default=True
    )
    database: Annotated[str, AfterValidator(database_url)] | None = None
    old_databases: Annotated[
        tuple[Annotated[str, AfterValidator(database_url)], ...], OneOrMany
    ] = ()
    exports: tuple[ScheduledExport, ...] = ()
    reports: tuple[ScheduledReport, ...] = Field(
        default_factory=lambda: (ScheduledReport(output="reports/{run}.html"),)
    )
    alerts: tuple[Alert, ...] = ()
    sites: dict[_SiteName, Site] = {}
    moderation: Moderation = Field(default_factory=lambda: Moderation.model_construct())

    def model_source(self, folder: Path) -> str:
        """Give the model's shipped name, or its path, which starts at the corpus."""
        in_corpus = folder / user_path(self.model)
        return (
            str(in_corpus.resolve()) if self.model != "ugc" and in_corpus.exists() else self.model
        )

    @property
    def renders(self) -> bool:
        return any(site.render for site in self.sites.values())

    def site(self, host: str) -> Site:
        """Give the most specific `[sites]` entry for a host."""
        names = [name for name in self.sites if covers(name, host)]
        return self.sites[max(names, key=len)] if names else _NO_SITE


_NO_SITE = Site()
_OPENING_COMMENT = re.compile(r"\A(?:(?:#.*\n)+\r?\n)?")
_TABLES: dict[str, type[BaseModel]] = {"sites": Site, "moderation": FlagRules}


def explain(error: ValidationError) -> tuple[str, str]:
    """Name the first wrong setting, and what is wrong with it."""
    problem = error.errors()[0]
    path = [part for part in problem["loc"] if isinstance(part, str)]
    if problem["type"] != "extra_forbidden":
        return ".".join(path), problem["msg"].removeprefix("Value error, ")
    if path[0] == "sites" and isinstance(problem["input"], dict):
        return ".".join(path), 'put the site in quotes: [sites."example.com"]'
    if len(path) > 1 and path[-1] in Settings.model_fields:
        return ".".join(path), f"move this setting above the first [{path[0]}] heading"
    known = list(_TABLES.get(path[0], Settings).model_fields)
    close = difflib.get_close_matches(path[-1].lower(), known, 1)
    hint = f"did you mean {close[0]}?" if close else f"known ones are {', '.join(known)}"
    return ".".join(path), f"no such setting; {hint}"


def _document(path: Path) -> tomlkit.TOMLDocument:
    source = path if path.exists() else files("ugcmill.core") / FILE_NAME
    # Every command reads this file, and guessing an encoding would cost each a tenth of a second.
    _, text = html_to_unicode(None, source.read_bytes())  # obeys Notepad's byte order mark
    if "\ufffd" in text:
        raise UgcmillError(f"{path} is not in UTF-8. Save it again with that encoding.")
    return parse_document(text, path)


def _with_key(document: tomlkit.TOMLDocument, name: str) -> tomlkit.TOMLDocument:
    """Add a key below the file's opening comment.

    At the end of the file, it would fall into the first example table that the user uncomments.
    """
    line = tomlkit.dumps({name: 0})
    return tomlkit.parse(_OPENING_COMMENT.sub(lambda top: top[0] + line, tomlkit.dumps(document)))


def read_settings(folder: Path, *, must_exist: bool = False) -> Settings:
    """Read and check corpus.toml. Without the file, give the defaults."""
    path = folder / FILE_NAME
    if must_exist and not path.exists():
        raise UgcmillError(f"There is no {path}. Name the corpus's folder with --corpus.")
    try:
        return Settings.model_validate(_document(path).unwrap())
    except ValidationError as error:
        raise UgcmillError("{}: {}: {}".format(path, *explain(error))) from None


def save_settings(folder: Path, changes: Mapping[str, Any]) -> None:
    """Write changes to corpus.toml unchecked, with its comments. None removes a setting."""
    path = folder / FILE_NAME
    document = _document(path)
    for name, value in changes.items():
        if value is None:
            document.pop(name, None)
        else:
            if name not in document and not isinstance(tomlkit.item(value), Table | AoT):
                document = _with_key(document, name)
            document[name] = value
    text = tomlkit.dumps(document)
    if changes or not path.exists():
        with atomic_write(path) as draft:
            draft.write_text(text, encoding="utf-8", newline="")


def change_settings(folder: Path, changes: Mapping[str, Any]) -> None:
    """Save changes to corpus.toml, if they are valid."""
    try:
        Settings.model_validate(_document(folder / FILE_NAME).unwrap() | dict(changes))
    except ValidationError as error:
        raise UsageError("{}: {}".format(*explain(error))) from None
    save_settings(folder, changes)


def save_threshold(folder: Path, model: str, threshold: float) -> None:
    """Set a model's threshold in corpus.toml, and keep the other rules and their comments."""
    table = _document(folder / FILE_NAME).get("moderation", tomlkit.table(is_super_table=True))
    table.setdefault(model, {})["threshold"] = threshold
    change_settings(folder, {"moderation": table})
